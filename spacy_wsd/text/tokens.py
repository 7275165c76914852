"""The tokens of a folded batch, from a pipeline's annotation or from jieba's dictionary."""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache, partial
from threading import Lock
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from .fold import FoldedText
from .hashing import RangeHasher, hash_name, spelt

_SHORT_TEXT = 400  # Picking sentences out of a shorter one costs more than it saves.
_TAG_BITS, _SLOT_MASK = np.uint64(8), np.uint64(2**19 - 1)

# Words that were tagged before, each as its hash with its tag's number in the last byte.
_remembered = np.zeros(2**19, np.uint64)
_tag_numbers: dict[str, int] = {}
_numbering = Lock()


class TagSet(NamedTuple):
    names: tuple[str, ...]
    hashes: np.ndarray  # The empty name hashes to 0, like empty text.
    is_noun: np.ndarray
    is_verb: np.ndarray


@lru_cache(maxsize=256)
def tag_set(names: tuple[str, ...]) -> TagSet:
    return TagSet(
        names,
        np.array([hash_name(name) if name else 0 for name in names], np.uint64),
        np.array([name.startswith(("n", "N")) for name in names], bool),
        np.array([name.startswith(("v", "V")) for name in names], bool),
    )


class Tags(NamedTuple):
    """A name for each token, such as its part of speech, as an index into the few there are."""

    ids: np.ndarray
    tag_set: TagSet


class Tokens:
    """Ranges of the folded text, between two empty ones that stand for all beyond its ends."""

    def __init__(
        self,
        text: FoldedText,
        starts: np.ndarray,
        ends: np.ndarray,
        read_tags: Callable[[], Tags],
        read_entities: Callable[[], Tags] | None = None,
    ) -> None:
        """Tokens that are only white space are left out. Tags are read if they are asked for."""
        is_visible = starts < ends
        if " " in text.text:
            is_visible &= (ends - starts > 1) | (text.codes.take(starts, mode="clip") != ord(" "))
        self._kept = slice(None) if is_visible.all() else is_visible
        self._read_tags, self._read_entities = read_tags, read_entities
        self.starts = _padded(starts[self._kept], len(text.codes))
        self.ends = _padded(ends[self._kept], len(text.codes))

    @cached_property
    def tags(self) -> Tags:
        return self._of_visible(self._read_tags())

    @cached_property
    def entities(self) -> Tags:
        if self._read_entities is None:
            return Tags(np.zeros_like(self.starts), tag_set(("",)))
        return self._of_visible(self._read_entities())

    def _of_visible(self, tags: Tags) -> Tags:
        names = tags.tag_set.names
        ids = _padded(tags.ids[self._kept], len(names))
        ids[0] = len(names)
        return Tags(ids, tag_set((*names, "")))


def _padded(values: np.ndarray, last: int) -> np.ndarray:
    padded = np.empty(len(values) + 2, np.intp)
    padded[0], padded[1:-1], padded[-1] = 0, values, last
    return padded


class _Segmented(NamedTuple):
    tokens: Tokens
    sentences: np.ndarray | None  # Whether each is segmented. None: all are.


_segmented: WeakKeyDictionary[FoldedText, _Segmented] = WeakKeyDictionary()


def segment(
    text: FoldedText, starts: np.ndarray | None = None, ends: np.ndarray | None = None
) -> Tokens:
    """jieba's words and tags, at least in the sentences of these ranges, worked out once."""
    known = _segmented.get(text)
    if known and known.sentences is None:
        return known.tokens
    wanted = None
    if starts is not None and ends is not None and len(text.codes) > _SHORT_TEXT:
        bounds = text.sentence_bounds
        opened = np.bincount(bounds.searchsorted(starts, "right") - 1, minlength=len(bounds))
        wanted = (opened - np.bincount(bounds.searchsorted(ends), minlength=len(bounds))).cumsum()
        wanted = wanted[:-1] > 0
        if known and known.sentences is not None and known.sentences[wanted].all():
            return known.tokens
    _segmented[text] = _Segmented(_cut(text, wanted), wanted)
    return _segmented[text].tokens


def _cut(text: FoldedText, sentences: np.ndarray | None) -> Tokens:
    places = None
    if sentences is not None:
        places = sentences.repeat(np.diff(text.sentence_bounds)).nonzero()[0]
    words = _jieba().cut(text.text if places is None else spelt(text.codes[places]), False)
    lengths = np.fromiter(map(len, words), np.intp, len(words))
    starts = lengths.cumsum() - lengths
    starts = starts if places is None else places[starts]
    ends = starts + lengths
    # It must not hold the FoldedText, which is the weak key of these tokens.
    return Tokens(text, starts, ends, partial(_read_tags, text.text, text.hash, starts, ends))


def _read_tags(text: str, hasher: RangeHasher, starts: np.ndarray, ends: np.ndarray) -> Tags:
    keys = hasher(starts, ends) >> _TAG_BITS
    slots = (keys & _SLOT_MASK).view(np.int64)
    entries = _remembered.take(slots)
    unknown = (entries >> _TAG_BITS != keys).nonzero()[0]
    if len(unknown):
        words = (
            text[a:b] for a, b in zip(starts[unknown].tolist(), ends[unknown].tolist(), strict=True)
        )
        numbers = np.fromiter(map(_tag_number, words), np.uint64, len(unknown))
        _remembered[slots[unknown]] = entries[unknown] = keys[unknown] << _TAG_BITS | numbers
    return Tags(entries.astype(np.uint8), tag_set(tuple(_tag_numbers)))


@lru_cache(maxsize=2**14)
def _tag_number(word: str) -> int:
    tag = dictionary_tag(word)
    with _numbering:
        return _tag_numbers.setdefault(tag, len(_tag_numbers))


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
