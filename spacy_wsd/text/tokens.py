"""The tokens of a folded batch, from a pipeline's annotation or from jieba's dictionary."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from .fold import FoldedText
from .hashing import hash_name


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
        n_visible = np.count_nonzero(is_visible)
        self._kept = slice(None) if n_visible == len(starts) else is_visible
        self._read_tags, self._read_entities = read_tags, read_entities
        self.bounds = bounds = np.zeros((2, n_visible + 2), np.intp)
        self.starts, self.ends = bounds[0], bounds[1]
        self.starts[1:-1], self.ends[1:-1] = starts[self._kept], ends[self._kept]
        self.starts[-1] = self.ends[-1] = len(text.codes)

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
        ids = np.empty(len(self.starts), np.intp)
        ids[0], ids[1:-1], ids[-1] = len(names), tags.ids[self._kept], len(names)
        return Tags(ids, tag_set((*names, "")))
