"""From tokens' hashes to their text, many times quicker than `doc.text`, which builds Tokens."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..text.hashing import code_points, running_sums, spelt
from ..text.memo import Memo

_MOST_CHARACTERS = 2**21


class Joined(NamedTuple):
    text: str
    offsets: np.ndarray  # Of each token, and then of the end.


class _Store:
    """The words seen so far, each with a space after it. A hash means the same in any Vocab."""

    def __init__(self) -> None:
        self.codes, self.size = np.zeros(0, np.uint32), 0
        self.places = Memo()  # Start and length, in 32 bits each.

    def add(self, words: list[str]) -> np.ndarray:
        codes = code_points(" ".join(words) + " ")
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        start, self.size = self.size, self.size + len(codes)
        if self.size > len(self.codes):
            self.codes = np.resize(self.codes, 2 * self.size)
        self.codes[start : self.size] = codes
        return (start + running_sums(lengths + 1)[:-1]) << 32 | lengths


_store = _Store()


def join_tokens(
    hashes: np.ndarray, spaces: np.ndarray, look_up: Callable[[list[int]], list[str]]
) -> Joined:
    """`spaces` has 1 where a space follows. `look_up` is asked only for new words."""
    global _store
    if _store.size > _MOST_CHARACTERS:
        _store = _Store()
    store = _store
    places = store.places(hashes, lambda some: store.add(look_up(hashes[some].tolist())))
    lengths = (places & 0xFFFFFFFF) + spaces
    offsets = running_sums(lengths)
    sources = ((places >> 32) - offsets[:-1]).repeat(lengths)
    sources += np.arange(len(sources))
    return Joined(spelt(store.codes.take(sources)), offsets)
