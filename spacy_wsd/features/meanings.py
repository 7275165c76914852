"""What each character means on the whole, in a small encoder's space.

That encoder gives only what a context adds to a character, and so cannot see what a gloss says.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..text.hashing import code_points, look_up
from .vectors import unit

MEANINGS_FILE = "meanings.npz"


class Meanings(NamedTuple):
    codes: np.ndarray  # Sorted.
    levels: np.ndarray  # A vector of 8-bit numbers for each, the shorter the commoner it is.

    @classmethod
    def of(cls, codes: np.ndarray, vectors: np.ndarray) -> "Meanings":
        levels = np.rint(vectors * (127 / max(np.abs(vectors).max(), 1e-9)))
        return cls(codes.astype(np.uint32), levels.astype(np.int8))

    def save(self, folder: Path) -> None:
        np.savez_compressed(folder / MEANINGS_FILE, codes=self.codes, levels=self.levels)

    def of_text(self, folded: str) -> np.ndarray:
        """A unit vector, or zeros if none of the characters is known."""
        rows, is_known = look_up(self.codes, code_points(folded))
        return unit(self.levels[rows[is_known]].sum(axis=0, dtype=np.float32))


def load_meanings(folder: Path) -> Meanings | None:
    if not (folder / MEANINGS_FILE).is_file():
        return None
    with np.load(folder / MEANINGS_FILE) as saved:
        return Meanings(saved["codes"], saved["levels"])
