"""When two targets are the same use, or nearly so. Saved models depend on these digests.

A use is known by its characters and the letters around it, whatever its label, script,
punctuation and white space. Those letters are read twice: to the ends of the sentence, so that a
sentence is the same alone and in its paragraph, and to the ends of the text, so that it does not
matter where an editor ends the sentences. Targets that agree in either reading are one use.
"""

from functools import cache

import numpy as np

from .contexts import Contexts
from .fold import unify
from .hashing import RangeHasher, code_points, look_up, running_sums, scramble

_REACH = 32
_NEAR_REACH, _LEAST_NEAR, _ONE_SIDE = 5, 6, 10
_LONGEST_SENTENCE = 200  # A longer one is text with no punctuation, and its uses are far apart.
N_LIKENESSES = 2 * _NEAR_REACH + 3

# By range and not by Unicode's categories, which change with Python's version.
_PUNCTUATION = (
    *((0, 0x2F), (0x3A, 0x40), (0x5B, 0x60), (0x7B, 0xBF), (0x2000, 0x206F), (0x2500, 0x257F)),
    *((0x25CB, 0x25CF), (0x2E00, 0x2E7F), (0x3000, 0x3004), (0x3008, 0x3020), (0x3030, 0x3030)),
    *((0x30FB, 0x30FB), (0xFE10, 0xFE6F), (0xFF01, 0xFF0F), (0xFF1A, 0xFF20), (0xFF3B, 0xFF40)),
    (0xFF5B, 0xFF65),
)
_MIX = np.uint64(0xD6E8FEB86659FD93)


def are_letters(codes: np.ndarray) -> np.ndarray:
    """Whether each is anything but punctuation and white space."""
    return _letter_table().take(codes, mode="clip")


@cache
def _letter_table() -> np.ndarray:
    table = np.ones(0x10001, bool)
    for first, last in _PUNCTUATION:
        table[first : last + 1] = False
    return table


class Identity:
    """Of some targets. Its offsets count only letters."""

    def __init__(self, contexts: Contexts) -> None:
        text = contexts.text
        codes = code_points(unify(text.text))
        is_letter = are_letters(codes)
        self._hash, to_letters = RangeHasher(codes[is_letter]), running_sums(is_letter)
        self._starts, self._ends = to_letters[contexts.starts], to_letters[contexts.ends]
        self._sentences = to_letters[contexts.firsts], to_letters[contexts.lasts]
        bounds = text.to_folded[text.text_starts]
        after = bounds.searchsorted(contexts.starts, "right")
        self._texts = to_letters[bounds[after - 1]], to_letters[bounds[after]]
        self._targets = RangeHasher(codes)(contexts.starts, contexts.ends)

    @property
    def uses(self) -> np.ndarray:
        """Two digests for each target."""
        readings = (self._around(bounds, _REACH) for bounds in (self._sentences, self._texts))
        return np.stack([self._digest(*reading) for reading in readings], axis=1)

    @property
    def sentences(self) -> np.ndarray:
        """A digest of each target's sentence. Where that has no end, the use stands for it."""
        firsts, lasts = self._sentences
        is_sentence = (lasts - firsts <= _LONGEST_SENTENCE) & (firsts < lasts)
        return np.where(is_sentence, self._hash(firsts, lasts), self.uses[:, 0])

    @property
    def likenesses(self) -> np.ndarray:
        """Short digests, or 0, of which near copies share at least one.

        Those have the same five letters on each side, but for one that was added, dropped or
        changed. Or they have the same ten on one side.
        """
        (firsts, lasts), starts, ends = (
            self._around(self._texts, _NEAR_REACH),
            self._starts,
            self._ends,
        )
        size = starts - firsts + lasts - ends
        columns = [self._digest(firsts, lasts) * (size >= _LEAST_NEAR - 1)]
        for distance in range(_NEAR_REACH):
            for gaps in starts - 1 - distance, ends + distance:
                is_there = (firsts <= gaps) & (gaps < lasts) & (size >= _LEAST_NEAR)
                columns.append(self._digest(firsts, lasts, np.where(is_there, gaps, -1)) * is_there)
        firsts, lasts = self._around(self._texts, _ONE_SIDE)
        columns.append(self._digest(firsts, ends) * (starts - firsts == _ONE_SIDE))
        columns.append(self._digest(starts, lasts) * (lasts - ends == _ONE_SIDE))
        return (np.stack(columns, axis=1) >> np.uint64(32)).astype(np.uint32)

    def _around(self, bounds: tuple[np.ndarray, np.ndarray], reach: int) -> tuple[np.ndarray, ...]:
        return np.maximum(bounds[0], self._starts - reach), np.minimum(
            bounds[1], self._ends + reach
        )

    def _digest(
        self, firsts: np.ndarray, lasts: np.ndarray, gaps: np.ndarray | int = -1
    ) -> np.ndarray:
        """Of the target and the letters on each side, without the one at `gaps`."""
        left = self._hash.without(firsts, self._starts, gaps)
        right = self._hash.without(self._ends, lasts, gaps)
        return scramble(scramble(left + self._targets) * _MIX + right)


def link(digests: np.ndarray) -> np.ndarray:
    """A number for each row. Rows that share a digest, directly or through others, get the same."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows, columns = digests.nonzero()
    _, firsts, copies = np.unique(digests[rows, columns], True, True)
    edges = coo_array((np.ones(len(rows), bool), (rows, rows[firsts][copies])), (len(digests),) * 2)
    return connected_components(edges, directed=False)[1]


def are_among(digests: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each row shares a digest with the others."""
    return (look_up(np.sort(others, axis=None), digests)[1] & (digests > 0)).any(axis=1)
