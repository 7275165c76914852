"""The tokens of a folded batch, from a pipeline's annotation or from jieba's dictionary."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from .fold import FoldedText
from .hashing import hash_name


@dataclass
class Labels:
    """An array of strings, kept as indices into the few distinct ones."""

    ids: np.ndarray
    names: list[str]

    def hashes(self) -> np.ndarray:
        """The empty label hashes to 0, like empty text."""
        table = [hash_name(name) if name else 0 for name in self.names]
        return np.array(table, np.uint64).take(self.ids)

    def start_with(self, letters: str) -> np.ndarray:
        return np.array([name.startswith(tuple(letters)) for name in self.names], bool)[self.ids]

    def at(self, places: np.ndarray, present: np.ndarray | bool = True) -> "Labels":
        ids = np.where(present, self.ids.take(places, mode="clip"), np.intp(len(self.names)))
        return Labels(ids, [*self.names, ""])


@dataclass
class Tokens:
    starts: np.ndarray
    ends: np.ndarray
    tags: Labels
    read_entities: Callable[[], Labels] | None = None  # Put off, since few models need them.

    @cached_property
    def entities(self) -> Labels:
        return (
            self.read_entities() if self.read_entities else Labels(np.zeros_like(self.starts), [""])
        )

    def visible(self, text: FoldedText) -> "Tokens":
        """Without the tokens that are only white space."""
        lengths = self.ends - self.starts
        is_gap = (lengths == 1) & (text.codes.take(self.starts, mode="clip") == ord(" "))
        kept = np.flatnonzero((lengths > 0) & ~is_gap)
        return Tokens(
            self.starts[kept], self.ends[kept], self.tags.at(kept), lambda: self.entities.at(kept)
        )


_segmented: WeakKeyDictionary[FoldedText, Tokens] = WeakKeyDictionary()


def segment(text: FoldedText) -> Tokens:
    """jieba's words and tags, worked out once for a text."""
    if text not in _segmented:
        words = cut(text.text)
        lengths = np.fromiter(map(len, words), np.intp, len(words))
        tags = list(map(dictionary_tag, words))
        numbers = {tag: number for number, tag in enumerate(dict.fromkeys(tags))}
        tag_ids = np.fromiter(map(numbers.__getitem__, tags), np.intp, len(tags))
        ends = lengths.cumsum()
        tokens = Tokens(ends - lengths, ends, Labels(tag_ids, list(numbers)))
        _segmented[text] = tokens.visible(text)
    return _segmented[text]


def words_around(
    text: FoldedText, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends of jieba's words, but only in the clauses that hold these ranges."""
    wanted = np.zeros(text.clauses[-1] + 1, bool)
    wanted[text.clauses[starts]] = wanted[text.clauses[ends - 1]] = True
    places = np.flatnonzero(wanted[text.clauses[:-1]])
    words = cut(text.codes[places].tobytes().decode("utf-32-le"))
    lengths = np.fromiter(map(len, words), np.intp, len(words))
    firsts = places[lengths.cumsum() - lengths]
    return firsts, firsts + lengths


def cut(text: str) -> list[str]:
    import rjieba  # Slow to load, and spaCy imports this package for every pipeline.

    return rjieba.cut(text, False)


@lru_cache(maxsize=2**16)
def dictionary_tag(word: str) -> str:
    """Without its HMM, jieba tags a word alike in any context. "" if it is not one word."""
    import rjieba

    pairs = rjieba.tag(word, False)
    return pairs[0][1] if len(pairs) == 1 else ""


@lru_cache(maxsize=2**14)
def dictionary_count(word: str) -> int:
    import rjieba

    return rjieba.suggest_freq(word)
