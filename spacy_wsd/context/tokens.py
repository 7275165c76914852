"""The tokens of a folded batch, from a pipeline's annotation or from jieba's dictionary."""

from dataclasses import dataclass
from operator import itemgetter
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
        ids = np.where(present, self.ids.take(places, mode="clip"), len(self.names))
        return Labels(ids, [*self.names, ""])


@dataclass
class Tokens:
    starts: np.ndarray
    ends: np.ndarray
    tags: Labels
    entities: Labels

    def visible(self, text: FoldedText) -> "Tokens":
        """Without the tokens that are only white space."""
        lengths = self.ends - self.starts
        is_gap = (lengths == 1) & (text.codes.take(self.starts, mode="clip") == ord(" "))
        kept = np.flatnonzero((lengths > 0) & ~is_gap)
        return Tokens(
            self.starts[kept], self.ends[kept], self.tags.at(kept), self.entities.at(kept)
        )


_segmented: WeakKeyDictionary[FoldedText, Tokens] = WeakKeyDictionary()


def segment(text: FoldedText) -> Tokens:
    """jieba's words and tags, worked out once for the finder and the templates."""
    if text not in _segmented:
        _segmented[text] = _run_jieba(text)
    return _segmented[text]


def _run_jieba(text: FoldedText) -> Tokens:
    import rjieba  # Slow to load, and spaCy imports this package for every pipeline.

    pairs = rjieba.tag(text.text, False)
    lengths = np.fromiter(map(len, map(itemgetter(0), pairs)), np.intp, len(pairs))
    tags = list(map(itemgetter(1), pairs))
    numbers = {tag: number for number, tag in enumerate(dict.fromkeys(tags))}
    tag_ids = np.fromiter(map(numbers.__getitem__, tags), np.intp, len(tags))
    ends = lengths.cumsum()
    no_entities = Labels(np.zeros(len(pairs), np.intp), [""])
    return Tokens(ends - lengths, ends, Labels(tag_ids, list(numbers)), no_entities).visible(text)
