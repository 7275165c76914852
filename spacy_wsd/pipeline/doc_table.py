"""Reads a batch of Docs into arrays, all at once."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE, ORTH, SPACY, TAG
from spacy.tokens import Doc

from ..text.hashing import KeyIndex, running_sums, slices
from ..text.tokens import Tags, tag_set
from .token_texts import join_tokens

_ATTRIBUTES = {"tags": [TAG], "entities": [ENT_IOB, ENT_TYPE]}


class DocTable:
    """A row for each token."""

    def __init__(self, docs: Sequence[Doc], needs: Iterable[str] = ()) -> None:
        """What `needs` names is read along with the text. Anything else takes another pass."""
        self.docs = docs
        self._columns: dict[int, np.ndarray] = {}
        more = [attribute for need in needs for attribute in _ATTRIBUTES.get(need, ())]
        self.sizes = np.fromiter(map(len, self._read([ORTH, SPACY, *more])), np.intp, len(docs))
        self.first_tokens = running_sums(self.sizes)
        self._spaces = self._columns[SPACY].view(np.int64)
        text, self._offsets = join_tokens(self._columns[ORTH], self._spaces, self._strings)
        self._text_starts = self._offsets.take(self.first_tokens)
        self.texts = slices(text, self._text_starts[:-1], self._text_starts[1:])

    def token_ranges(self, text_starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Starts and ends, in a text where each Doc starts at the given offset."""
        shifts = (text_starts - self._text_starts[:-1]).repeat(self.sizes)
        return self._offsets[:-1] + shifts, self._offsets[1:] - self._spaces + shifts

    @cached_property
    def tags(self) -> Tags:
        return self._named(self._column(TAG))

    @cached_property
    def entities(self) -> Tags:
        return self._named(self._column(ENT_TYPE))

    @property
    def entity_marks(self) -> np.ndarray:
        return self._column(ENT_IOB)

    def count_per_doc(self, per_token: np.ndarray) -> np.ndarray:
        sums = running_sums(per_token).take(self.first_tokens)
        return sums[1:] - sums[:-1]

    def covers(self, places: np.ndarray) -> list[list[int]]:
        """Columns: each target's first token, the one past its last, and its offset in them."""
        numbers, starts, ends = places.T
        shifts, first_tokens = self._text_starts.take(numbers), self.first_tokens.take(numbers)
        starts = starts + shifts
        firsts = self._offsets.searchsorted(starts, "right") - 1
        lasts = self._offsets.searchsorted(ends + shifts)
        columns = firsts - first_tokens, lasts - first_tokens, starts - self._offsets.take(firsts)
        return [column.tolist() for column in columns]

    def _read(self, attributes: list[int]) -> list[np.ndarray]:
        arrays = [doc.to_array(attributes) for doc in self.docs]  # type: ignore[arg-type]
        table = np.frombuffer(b"".join(arrays), np.uint64)  # type: ignore[arg-type]
        self._columns.update(zip(attributes, table.reshape(-1, len(attributes)).T, strict=True))
        return arrays

    def _column(self, attribute: int) -> np.ndarray:
        if attribute not in self._columns:
            self._read([attribute])
        return self._columns[attribute]

    def _named(self, hashes: np.ndarray) -> Tags:
        ordered = np.sort(hashes)
        distinct = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
        names = tuple(self._strings(distinct.tolist()))
        return Tags(KeyIndex(distinct).rows(hashes), tag_set(names))

    def _strings(self, hashes: list[int]) -> list[str]:
        try:
            return list(map(self.docs[0].vocab.strings.__getitem__, hashes))
        except KeyError:  # The Docs have several vocabularies.
            stores: Any = {id(doc.vocab): doc.vocab.strings for doc in self.docs}.values()
            return [next(store[key] for store in stores if key in store) for key in hashes]
