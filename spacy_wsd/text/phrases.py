"""Longer words that settle a sense, as 银[行] does."""

from typing import NamedTuple

import numpy as np

from ..data.inventory import Phrases
from .fold import FoldedText, Folding
from .hashing import look_up, scramble
from .hosts import with_hosts


class Phrase(NamedTuple):
    marked: str
    word: str
    sense: str


def unmarked(marked: str) -> tuple[str, tuple[int, int]]:
    """The phrase without its brackets, and its word's range there."""
    return marked.replace("[", "").replace("]", ""), (marked.index("["), marked.index("]") - 1)


class PhraseIndex:
    def __init__(self, phrases: Phrases, folding: Folding) -> None:
        listed = [
            Phrase(marked, word, sense)
            for word, own in phrases.items()
            for marked, sense in own.items()
        ]
        texts, ranges = zip(*(unmarked(own.marked) for own in listed), strict=True)
        text = FoldedText(texts, folding)
        starts, ends = text.locate(np.arange(len(listed)), *np.array(ranges).T)
        bounds = text.to_folded[text.text_starts]
        firsts, lasts = bounds[:-1], bounds[1:] - 1
        keys = _keys(text, firsts, starts, ends, lasts)
        order = keys.argsort(kind="stable")
        self._keys, self._phrases = keys[order], [listed[n] for n in order.tolist()]
        shapes = np.unique(np.array([starts - firsts, lasts - ends]), axis=1)
        # How far each kind of phrase reaches on either side, the longest first.
        self._before, self._after = shapes[:, (-shapes.sum(0)).argsort(kind="stable")]

    def around(self, text: FoldedText, starts: np.ndarray, ends: np.ndarray) -> dict[int, Phrase]:
        """By the number of the range: the longest phrase that cuts across none of the words."""
        firsts = np.maximum(starts[:, None] - self._before, 0)
        lasts = np.minimum(ends[:, None] + self._after, len(text.codes))
        keys = _keys(text, firsts, starts[:, None], ends[:, None], lasts)
        numbers, is_spelt = look_up(self._keys, keys)
        if not len(rows := is_spelt.nonzero()[0]):
            return {}
        hosted = with_hosts(text, firsts[is_spelt], lasts[is_spelt])
        holds = ~(hosted.straddles & hosted.is_bound)
        pairs = zip(rows[holds].tolist(), numbers[is_spelt][holds].tolist(), strict=True)
        return {row: self._phrases[number] for row, number in reversed(list(pairs))}


def _keys(
    text: FoldedText, firsts: np.ndarray, starts: np.ndarray, ends: np.ndarray, lasts: np.ndarray
) -> np.ndarray:
    return text.hash(firsts, lasts) + scramble((starts - firsts) << 16 | (ends - starts))
