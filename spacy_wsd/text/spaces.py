"""The spaces by which a writer divided words or clauses, which folding takes out."""

import re

import numpy as np

from .hashing import running_sums
from .hosts import Hosted
from .style import Passages

_GAP = re.compile(r"[^\S\r\n]++(?=\w)")
_LONGEST_WORD = 4


def boundaries(passages: Passages) -> np.ndarray:
    """As offsets in the folded text. A word that is s p a c e d out has none inside it."""
    text = passages.text
    if len(text.codes) == len(text.original):
        return np.zeros(0, np.intp)
    original, gaps, are_lone, word_ends = text.original, [], [], np.zeros(len(text.codes), int)
    for match in _GAP.finditer(original):
        start, end = match.span()
        if not start or original[start - 1] in "\0\r\n":  # An indent.
            continue
        if original[start - 1].isalnum():
            is_lone = not (
                original[max(start - 2, 0) : start - 1].isalnum() or original[end + 1].isalnum()
            )
            gaps.append(end)
            are_lone.append(is_lone)
        word = original[end : end + _LONGEST_WORD + 1].partition(original[start])
        if word[1] and len(word[0]) > 1 and word[0].isalpha() and not word[0].isascii():
            word_ends[text.to_folded[end]] = 1
    places = text.to_folded.take(gaps)
    if not any(are_lone):
        return places
    # Where longer words stand between spaces too, lone characters are words.
    is_segmented = passages.around(running_sums(word_ends), places) > 0
    return places[is_segmented | ~np.array(are_lone, bool)]


def crosses(bounds: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return bounds.searchsorted(starts, "right") < bounds.searchsorted(ends)


def cut_hosts(hosted: Hosted, bounds: np.ndarray) -> Hosted:
    """No host reaches past a boundary."""
    padded = np.concatenate([[0], bounds, [np.iinfo(np.intp).max]])
    starts = np.maximum(hosted.host_starts, padded[bounds.searchsorted(hosted.starts, "right")])
    ends = np.minimum(hosted.host_ends, padded[bounds.searchsorted(hosted.ends) + 1])
    return hosted._replace(host_starts=starts, host_ends=ends)
