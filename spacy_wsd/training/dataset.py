"""The instances that a model learns from, with their features. They are never saved."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..data.inventory import NOT_THIS_WORD, Inventory
from ..data.label import Label, LabelledText
from ..features.base import Features
from ..text.contexts import Contexts
from ..text.fold import fold_word
from ..text.hashing import hash_strings, scramble
from ..text.style import Passages, builtin_style_weights
from ..util.progress import track

_TARGETS_PER_STEP = 512
_MANY_EXAMPLES, _EXAMPLES_PER_SENSE = 20_000, 6


class Instance(NamedTuple):
    id: int  # A digest of its sentence, range and label, the same in every run.
    word: str
    spelling: str  # The text at the target, which may be another form of the word.
    script: int
    label: Label
    sentence: int  # Digests.
    use: int


class Verdicts(NamedTuple):
    """Texts, and for some ranges of their folded form whether each really is its word."""

    texts: Sequence[str]
    is_word: dict[tuple[int, int], bool]


class Dataset:
    def __init__(self, features: Sequence[Features], inventory: Inventory | None = None) -> None:
        self.features, self.inventory = features, inventory or {}
        self.instances: list[Instance] = []
        self.rows: list[list[np.ndarray]] = [[] for _ in features]  # Each instance's features.
        self.verdicts: list[Verdicts] = []
        self.is_dictionary = False

    def add(self, contexts: Contexts, words: Sequence[str], labels: Sequence[Label]) -> None:
        """Repeats count: they carry the prior."""
        self.instances += make_instances(contexts, words, labels)
        for at in track(range(0, len(contexts), _TARGETS_PER_STEP), "Reading contexts"):
            some = contexts.subset(slice(at, at + _TARGETS_PER_STEP))
            for rows, features in zip(self.rows, self.features, strict=True):
                rows.extend(features.for_training(some))
        ranges = zip(contexts.starts.tolist(), contexts.ends.tolist(), strict=True)
        is_word: dict[tuple[int, int], bool] = {}
        for place, label in zip(ranges, labels, strict=True):
            # A dictionary's examples are often longer words, which have entries of their own.
            if not label.is_taught and not (label.is_example and self.is_dictionary):
                is_word[place] = is_word.get(place) or set(label.shares) != {NOT_THIS_WORD}
        if is_word:
            self.verdicts.append(Verdicts(contexts.text.texts, is_word))

    def gather(self, which: int, numbers: Sequence[int]) -> np.ndarray:
        """Some instances' features as one array, in which they are kept from now on."""
        rows = self.rows[which]
        stacked = np.stack([rows[number] for number in numbers])
        for number, row in zip(numbers, stacked, strict=True):
            rows[number] = row
        return stacked


def make_instances(
    contexts: Contexts, words: Sequence[str], labels: Sequence[Label]
) -> list[Instance]:
    text, uses = contexts.text, contexts.use_digests()
    names = [
        "\0".join([fold_word(word, text.folding), *sorted(label.shares)])
        for word, label in zip(words, labels, strict=True)
    ]
    columns = (
        scramble(uses + hash_strings(names)).tolist(),
        words,
        text.as_written(contexts.starts, contexts.ends),
        Passages(text, builtin_style_weights()).scripts(contexts.starts).tolist(),
        labels,
        contexts.sentence_digests().tolist(),
        uses.tolist(),
    )
    return list(map(Instance, *columns))


def is_dictionary(texts: Sequence[LabelledText]) -> bool:
    return (
        sum(label.is_example for text in texts for label in text.labels.values()) > _MANY_EXAMPLES
    )


def thinned(texts: Sequence[LabelledText], inventory: Inventory) -> list[LabelledText]:
    """A few of a dictionary's examples stand for all of a sense's. A lone sense needs none."""
    keys = [
        {
            target: (target.word, *label.shares)
            for target, label in labels.items()
            if label.is_example
        }
        for _, labels in texts
    ]
    totals, results = Counter(key for examples in keys for key in examples.values()), []
    taken: Counter[tuple[str, ...]] = Counter()
    for (text, labels), examples in zip(texts, keys, strict=True):
        labels = dict(labels)
        for target, key in examples.items():
            taken[key] += 1
            is_lone = len(glosses := inventory.get(target.word, {})) == 1 and any(glosses.values())
            if is_lone or taken[key] > _EXAMPLES_PER_SENSE:
                del labels[target]
            else:
                weight = totals[key] / min(totals[key], _EXAMPLES_PER_SENSE)
                labels[target] = labels[target]._replace(weight=weight)
        results.append(LabelledText(text, labels))
    return results
