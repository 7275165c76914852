"""Reads a batch of Docs into arrays, all at once."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE, ORTH, SPACY, TAG
from spacy.tokens import Doc
from thinc.api import to_numpy

from ..text.contexts import Contexts
from ..text.fold import FoldedText
from ..text.hashing import KeyIndex
from ..text.tokens import Labels, Tokens, segment
from ..util.errors import WsdError
from .answers import Cover

_ATTRIBUTES = [ORTH, SPACY, TAG]


class Batch:
    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        self._has_one_vocab = len({id(doc.vocab) for doc in docs}) == 1
        table = np.concatenate([doc.to_array(_ATTRIBUTES) for doc in docs])
        orths, spaces, self._tags = table.T
        sizes = np.array([len(doc) for doc in docs])
        self.first_tokens = np.append(0, sizes.cumsum())

        # Several times quicker than `doc.text`, which builds a Token for each token.
        words = self._labels(orths)
        lengths = np.array(list(map(len, words.names)), np.intp)[words.ids]
        spelt = np.array(words.names, object)[words.ids]
        spelt[spaces > 0] += " "
        offsets = np.append(0, (lengths + spaces.astype(np.intp)).cumsum())
        joined, bounds = "".join(spelt.tolist()), offsets[self.first_tokens].tolist()
        self.texts = [joined[a:b] for a, b in zip(bounds, bounds[1:], strict=False)]
        self.text = FoldedText(self.texts)
        shifts = self.text.text_starts[:-1] - offsets[self.first_tokens[:-1]]
        self._starts = offsets[:-1] + shifts.repeat(sizes)
        self._ends = self._starts + lengths

    @cached_property
    def tags(self) -> Labels:
        return self._labels(self._tags)

    @cached_property
    def entity_marks(self) -> np.ndarray:
        return np.concatenate([doc.to_array(ENT_IOB) for doc in self.docs])

    def _entities(self) -> Labels:
        return self._labels(np.concatenate([doc.to_array(ENT_TYPE) for doc in self.docs]))

    def _labels(self, hashes: np.ndarray) -> Labels:
        ordered = np.sort(hashes)
        distinct = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
        ids, keys = KeyIndex(distinct).rows(hashes), distinct.tolist()
        if self._has_one_vocab:
            return Labels(ids, list(map(self.docs[0].vocab.strings.__getitem__, keys)))
        # Any Doc that holds a hash knows its string.
        holders = np.zeros(len(keys), np.intp)
        holders[ids] = np.arange(len(self.docs)).repeat(np.diff(self.first_tokens))
        pairs = zip(holders.tolist(), keys, strict=True)
        return Labels(ids, [self.docs[number].vocab.strings[key] for number, key in pairs])

    @cached_property
    def tokens(self) -> Tokens:
        text = self.text
        starts, ends = text.to_folded[self._starts], text.to_folded[self._ends]
        return Tokens(starts, ends, self.tags, self._entities).visible(text)

    def count_per_doc(self, per_token: np.ndarray) -> np.ndarray:
        return np.diff(np.append(0, per_token.cumsum())[self.first_tokens])

    def contexts(self, places: np.ndarray, own_tokens: bool) -> Contexts:
        """`places` has a row per target: the Doc's number, and start and end in its text."""
        starts, ends = self.text.locate(*places.T)
        if (starts >= ends).any():
            number, start, end = places[(starts >= ends).argmax()].tolist()
            raise WsdError(
                f"The target at characters {start} to {end} of {self.texts[number][:40]!r} "
                "is empty or only white space."
            )
        tokenize = (lambda _: self.tokens) if own_tokens else segment
        return Contexts(self.text, starts, ends, tokenize, self._vector)

    def _vector(self, word: str) -> np.ndarray:
        """Unlike `vocab.get_vector`, this leaves no new string behind."""
        vectors = self.docs[0].vocab.vectors
        if vectors.mode == "floret":
            return to_numpy(vectors.get_batch([word])[0])
        row = vectors.find(key=word) if word else -1
        return to_numpy(vectors.data[row]) * np.float32(row >= 0)

    def covers(self, places: np.ndarray) -> list[Cover]:
        numbers, starts, ends = places.T
        shifts = self.text.text_starts[numbers]
        firsts = self._starts.searchsorted(starts + shifts, "right") - 1
        lasts = self._starts.searchsorted(ends + shifts)
        before = self.first_tokens[numbers]
        columns = firsts - before, lasts - before, starts + shifts - self._starts[firsts]
        return list(zip(*(column.tolist() for column in columns), strict=True))


def to_places(targets: Sequence[Sequence[tuple]]) -> np.ndarray:
    """Each Doc's targets, tuples that begin with start and end, as rows for `Batch`."""
    rows = ((n, target[0], target[1]) for n, own in enumerate(targets) for target in own)
    return np.fromiter(chain.from_iterable(rows), np.intp).reshape(-1, 3)
