"""A cache of integers under 64-bit hashes, which answers a whole array of them at once."""

from collections.abc import Callable, Sequence
from threading import Lock

import numpy as np


class Memo:
    """A hash has one slot, and takes it from any other. So its memory never grows."""

    def __init__(self, bits: int = 18) -> None:
        self._mask = 2**bits - 1
        self._slots = np.zeros((2**bits, 2), np.int64)  # A hash, and its value beside it.
        self._slots[0, 0] = 1  # Or the hash 0 would seem to be known.
        self._lock = Lock()

    def __call__(
        self, hashes: np.ndarray, work_out: Callable[[np.ndarray], Sequence[int] | np.ndarray]
    ) -> np.ndarray:
        """`work_out` gives the values at some places among the hashes, one for each new hash."""
        keys = hashes.view(np.int64)
        with self._lock:
            rows = self._slots.take(keys & self._mask, axis=0)
            unknown = (rows[:, 0] != keys).nonzero()[0]
            if len(unknown):
                new, firsts, copies = np.unique(keys[unknown], True, True)
                values = np.asarray(work_out(unknown[firsts]), np.int64)
                self._slots[new & self._mask] = np.array([new, values]).T
                rows[unknown, 1] = values[copies]
        return rows[:, 1]
