"""jieba's words and tags, worked out once, and only for the parts of a batch that need them."""

from functools import cache, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .fold import FoldedText
from .hashing import RangeHasher, code_points, slices, spelt
from .memo import Memo
from .tokens import Tags, Tokens, tag_set

_SHORT_TEXT = 400  # Picking parts out of a shorter one costs more than it saves.
# No word holds one of these, so jieba cuts a run that ends with one alike in any surroundings.
_RUN_ENDS = "，、；：。！？“”‘’（）《》\n"

_tags = Memo(19)
_tag_numbers: dict[str, int] = {}


class Words:
    """The words of the runs that have been cut. It must not hold the text, its weak key."""

    def __init__(self, text: FoldedText, is_whole: bool) -> None:
        self.is_whole = is_whole
        self.tokens: Tokens | None = None
        if is_whole:
            self.starts, self.ends = _cut(text.text)
        else:
            self.starts = self.ends = np.zeros(0, np.intp)
            self._bounds = np.append(0, text.places_of(_RUN_ENDS) + 1)
            self._is_uncut = np.ones(len(self._bounds) - 1, bool)

    def cover(self, text: FoldedText, starts: np.ndarray, ends: np.ndarray) -> None:
        """Cuts the runs that these ranges touch."""
        bounds, size = self._bounds, len(self._bounds)
        opened = np.bincount(bounds.searchsorted(starts, "right") - 1, minlength=size)
        closed = np.bincount(bounds.searchsorted(ends), minlength=size)
        wanted = ((opened - closed).cumsum()[:-1] > 0) & self._is_uncut
        if wanted.any():
            places = wanted.repeat(np.diff(bounds)).nonzero()[0]
            firsts, lasts = _cut(spelt(text.codes.take(places)))
            self.starts = np.sort(np.append(self.starts, places.take(firsts)), kind="stable")
            self.ends = np.sort(np.append(self.ends, places.take(lasts - 1) + 1), kind="stable")
            self._is_uncut ^= wanted
            self.tokens = None


_words: WeakKeyDictionary[FoldedText, Words] = WeakKeyDictionary()


def words_around(text: FoldedText, starts: np.ndarray, ends: np.ndarray) -> Words:
    """At least the words that overlap these ranges."""
    if (words := _words.get(text)) is None:
        words = _words[text] = Words(text, len(text.codes) <= _SHORT_TEXT)
    if not words.is_whole:
        words.cover(text, starts, ends)
    return words


def segment(text: FoldedText, starts: np.ndarray, ends: np.ndarray) -> Tokens:
    """jieba's words and tags, at least in these ranges."""
    words = words_around(text, starts, ends)
    if words.tokens is None:
        read_tags = partial(_read_tags, text.text, text.hash, words.starts, words.ends)
        words.tokens = Tokens(text, words.starts, words.ends, read_tags)
    return words.tokens


def _cut(text: str) -> tuple[np.ndarray, np.ndarray]:
    """Folded text has no NUL, and finding those is quicker than asking each word its length."""
    gaps = (code_points("\0".join(["", *_jieba().cut(text, False), ""])) == 0).nonzero()[0]
    gaps -= np.arange(len(gaps))
    return gaps[:-1], gaps[1:]


def _read_tags(text: str, hasher: RangeHasher, starts: np.ndarray, ends: np.ndarray) -> Tags:
    def look_up(some: np.ndarray) -> list[int]:
        tags = map(dictionary_tag, slices(text, starts[some], ends[some]))
        return [_tag_numbers.setdefault(tag, len(_tag_numbers)) for tag in tags]

    numbers = _tags(hasher(starts, ends), look_up)
    return Tags(numbers, tag_set(tuple(_tag_numbers)))


def dictionary_tag(word: str) -> str:
    """Without its HMM, jieba tags a word alike in any context. "" if it is not one word."""
    pairs = _jieba().tag(word, False)
    return pairs[0][1] if len(pairs) == 1 else ""


def dictionary_count(word: str) -> int:
    return _jieba().suggest_freq(word)


@cache
def _jieba() -> Any:
    """A dictionary of our own, since the host program may add words to the module's."""
    import rjieba  # Slow to load, and spaCy imports this package for every pipeline.

    return rjieba.Jieba()
