"""How models of formats 1 and 2 know the uses that they were trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..data.label import Label
from ..text.contexts import Contexts
from ..text.fold import fold_word
from ..text.hashing import hash_strings, look_up, scramble
from ..text.lexicon import Lexicon


class OldDigests(NamedTuple):
    """Sorted hashes. They see punctuation, and do not say who gave a label."""

    instances: np.ndarray  # Of a use with its word and label.
    sentences: np.ndarray
    uses: np.ndarray

    def has_sentences(self, contexts: Contexts) -> np.ndarray:
        return look_up(self.sentences, contexts.text.hash(contexts.firsts, contexts.lasts))[1]

    def has_uses(self, contexts: Contexts) -> np.ndarray:
        return look_up(self.uses, old_use_digests(contexts))[1]

    def has_labels(
        self, contexts: Contexts, words: Sequence[str], labels: Sequence[Label]
    ) -> np.ndarray:
        names = [
            "\0".join([fold_word(word, contexts.text.folding), *sorted(label.shares)])
            for word, label in zip(words, labels, strict=True)
        ]
        return look_up(self.instances, scramble(old_use_digests(contexts) + hash_strings(names)))[1]

    def labels_of(
        self, contexts: Contexts, words: Sequence[str], lexicon: Lexicon
    ) -> dict[int, Label]:
        """By row. They are found by trying each of the word's senses."""
        rows = np.flatnonzero(self.has_uses(contexts)).tolist()
        tries = [(row, Label.of([sense])) for row in rows for sense in lexicon.glosses(words[row])]
        if not tries:
            return {}
        rows, labels = map(list, zip(*tries, strict=True))
        fits = self.has_labels(contexts.subset(np.array(rows)), [words[n] for n in rows], labels)
        return dict(pair for pair, is_label in zip(tries, fits.tolist(), strict=True) if is_label)


def old_use_digests(contexts: Contexts) -> np.ndarray:
    ranges = contexts.starts - contexts.firsts << 20 | contexts.ends - contexts.starts
    return scramble(contexts.text.hash(contexts.firsts, contexts.lasts) + scramble(ranges))
