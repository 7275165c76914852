"""What a passage is like, from its own text: Classical or modern, traditional or simplified."""

from collections import Counter
from functools import cache, cached_property

import numpy as np

from .fold import BY_PHRASE, TABLES, FoldedText, Folding, builtin_folding, is_common_traditional
from .hashing import code_points, running_sums

N_WEIGHTS = 2**16 + 2**15
STEP = 1 / 40  # The log-odds of one unit of a weight.

_FIRST_HAN, _LAST_HAN = 0x3400, 0x9FFF
_CLEAR = 3.0  # In log-odds.
_OWN_REACH, _WIDE_REACH = 20, 150
# What the surroundings can add, in log-odds. A clearly Classical quotation outweighs them.
_WIDE_SHARE, _MOST_FROM_SURROUNDINGS = 0.3, 4.0


@cache
def builtin_style_weights() -> np.ndarray:
    return np.load(TABLES / "style.npy")


def weight_numbers(codes: np.ndarray) -> np.ndarray:
    """A row for the characters and one for the pairs that they start. Punctuation gets 0."""
    numbers = np.zeros((2, len(codes)), np.intp)
    han = _han_numbers().take(codes, out=numbers[0], mode="clip")
    firsts, seconds = han[:-1], han[1:]
    pairs = (firsts * 40_503 + seconds & 0xFFFF) + 2**15
    numbers[1, :-1] = pairs * np.logical_and(firsts, seconds)
    return numbers


@cache
def _han_numbers() -> np.ndarray:
    """By code point, from 1."""
    return np.pad(np.arange(_LAST_HAN + 1 - _FIRST_HAN) + 1, (_FIRST_HAN, 1))


class Passages:
    """The surroundings of places in a batch. They stop at a text's ends, unless it `runs_on`."""

    def __init__(self, text: FoldedText, style_weights: np.ndarray, runs_on: bool = False) -> None:
        self.text, self.style_weights, self.runs_on = text, style_weights, runs_on

    def are_classical(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        firsts, lasts = self.text.sentences(starts, ends)
        firsts, lasts = (
            np.maximum(firsts, starts - _OWN_REACH),
            np.minimum(lasts, ends + _OWN_REACH),
        )
        own = self.style_sums[lasts] - self.style_sums[firsts]
        wide = _WIDE_SHARE * (self.around(self.style_sums, starts) - own)
        most = _MOST_FROM_SURROUNDINGS / STEP
        return own + np.minimum(np.maximum(wide, -most), most) > 0

    def scripts(self, places: np.ndarray) -> np.ndarray:
        """1 for traditional, -1 for simplified, and 0 where no character tells."""
        return np.sign(self.around(self._script_sums, places))

    @cached_property
    def style_sums(self) -> np.ndarray:
        return running_sums(np.add.reduce(self.style_weights.take(weight_numbers(self.text.codes))))

    @cached_property
    def _script_sums(self) -> np.ndarray:
        written = self.text.original_codes.take(self.text.to_original)
        return running_sums(script_signs(self.text.folding).take(written))

    def around(self, sums: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The total of some values in each place's surroundings, from their running sums."""
        firsts, lasts = places - _WIDE_REACH, places + _WIDE_REACH
        if not self.runs_on:
            bounds = self.text.to_folded[self.text.text_starts]
            after = bounds.searchsorted(places, "right")
            firsts, lasts = np.maximum(firsts, bounds[after - 1]), np.minimum(lasts, bounds[after])
        return sums.take(lasts, mode="clip") - sums.take(firsts, mode="clip")


def style_shares(text: FoldedText, style_weights: np.ndarray) -> tuple[float, float]:
    """Of the characters in sentences that are clearly modern, and in those clearly Classical."""
    bounds, sums = text.sentence_bounds, Passages(text, style_weights).style_sums
    odds, sizes = STEP * np.diff(sums[bounds]), np.diff(bounds) / len(text.codes)
    return float(sizes @ (odds < -_CLEAR)), float(sizes @ (odds > _CLEAR))


@cache
def script_signs(folding: Folding) -> np.ndarray:
    """By code point: 1 if only traditional script writes it, and -1 if only simplified does."""
    signs = np.zeros(len(folding.codes), np.int8)
    for traditional, simplified in zip(
        folding.tables["unfolded"], folding.tables["folded"], strict=True
    ):
        if is_common_traditional(traditional):
            signs[ord(traditional)] = 1
            signs[ord(simplified)] = 0 if is_common_traditional(simplified) else -1
    signs[code_points("".join([*BY_PHRASE, *BY_PHRASE.values()]))] = 0
    return signs


@cache
def merged_characters() -> frozenset[str]:
    """The simplified characters that stand for several common traditional ones, all unlike them."""
    tables = builtin_folding().tables
    pairs = zip(tables["unfolded"], tables["folded"], strict=True)
    sizes = Counter(new for old, new in pairs if is_common_traditional(old))
    return frozenset(char for char, size in sizes.items() if size > 1 and script_of(char) < 0)


def script_of(text: str) -> int:
    """As `Passages.scripts`, for a whole text."""
    return int(np.sign(script_signs(builtin_folding()).take(code_points(text)).sum()))
