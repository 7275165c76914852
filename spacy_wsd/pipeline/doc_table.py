"""Reads a batch of Docs into arrays, all at once."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE, IDX, LENGTH, ORTH, SPACY, TAG
from spacy.tokens import Doc

from ..text.tokens import Tags, tag_set

_ATTRIBUTES = [ORTH, SPACY, IDX, LENGTH, ENT_IOB, TAG, ENT_TYPE]
_MOST_STRINGS = 2**17

_strings: dict[int, str] = {0: ""}  # A hash means the same in every vocabulary.


class DocTable:
    """Offsets are into each Doc's own text."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        arrays = [doc.to_array(_ATTRIBUTES) for doc in docs]
        table = arrays[0] if len(docs) == 1 else np.concatenate(arrays)
        self._orths, self._tags, self._entities = table[:, 0], table[:, 5], table[:, 6]
        self._spaces, self.starts, self.lengths, self.entity_marks = table.view(np.int64).T[1:5]
        self.sizes = np.fromiter(map(len, arrays), np.intp, len(docs))
        self.first_tokens = np.zeros(len(docs) + 1, np.intp)
        self.sizes.cumsum(out=self.first_tokens[1:])

    @cached_property
    def texts(self) -> list[str]:
        """Several times quicker than `doc.text`, which builds a Token for each token."""
        words = self._spelt(self._orths.tolist())
        for number in self._spaces.nonzero()[0].tolist():
            words[number] += " "
        return ["".join(words[a:b]) for a, b in pairwise(self.first_tokens.tolist())]

    @cached_property
    def tags(self) -> Tags:
        return self._named(self._tags)

    @cached_property
    def entities(self) -> Tags:
        return self._named(self._entities)

    def count_per_doc(self, per_token: np.ndarray) -> np.ndarray:
        sums = np.zeros(len(per_token) + 1, np.intp)
        per_token.cumsum(out=sums[1:])
        sums = sums.take(self.first_tokens)
        return sums[1:] - sums[:-1]

    def covers(self, places: np.ndarray) -> list[list[int]]:
        """The tokens that hold each target, from first to past the last, and its offset in them."""
        numbers = places[:, 0]
        starts = self.starts + (np.arange(len(self.docs)) << 32).repeat(self.sizes)
        ranges = places[:, 1:] + (numbers << 32)[:, None]
        ranges[:, 1] -= 1
        covers = np.empty((len(places), 3), np.intp)
        covers[:, :2] = starts.searchsorted(ranges, "right")
        covers[:, 0] -= 1
        covers[:, 2] = ranges[:, 0] - starts.take(covers[:, 0])
        covers[:, :2] -= self.first_tokens.take(numbers)[:, None]
        return covers.tolist()

    def _named(self, hashes: np.ndarray) -> Tags:
        ordered = np.sort(hashes)
        distinct = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
        return Tags(distinct.searchsorted(hashes), tag_set(tuple(self._spelt(distinct.tolist()))))

    def _spelt(self, hashes: list[int]) -> list[str]:
        global _strings
        known = _strings
        try:
            return list(map(known.__getitem__, hashes))
        except KeyError:
            if len(known) > _MOST_STRINGS:
                _strings = known = {0: ""}
            missing = {key for key in hashes if key not in known}
            strings: Any
            for strings in {id(doc.vocab): doc.vocab.strings for doc in self.docs}.values():
                known.update((key, strings[key]) for key in missing if key in strings)
            return list(map(known.__getitem__, hashes))
