"""What surrounds each target of a batch, seen so that the target is one item."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from .fold import FoldedText
from .hashing import hash_name, slices
from .segmenting import segment
from .tokens import Tokens

Tokenize = Callable[[FoldedText, np.ndarray, np.ndarray], Tokens]
"""Gives a text's tokens, at least in some ranges."""


class Annotation(NamedTuple):
    """Where a batch's tokens and word vectors come from."""

    tokenize: Tokenize = segment
    embed: Callable[[str], np.ndarray] | None = None


class Ranges(NamedTuple):
    """Strings, kept as ranges of the text. An empty one means "nothing there"."""

    starts: np.ndarray
    ends: np.ndarray


class Window(NamedTuple):
    """A run of offsets from a target, which is at 0."""

    offsets: np.ndarray
    sides: np.ndarray  # 0 for left, 1 for the target, 2 for right.
    next_sides: np.ndarray  # One more.
    centre: slice  # The column of offset 0, if there is one.


@cache
def window(first: int, last: int) -> Window:
    offsets = np.arange(first, last + 1)
    sides, centre = np.sign(offsets) + 1, slice(-first, 1 - first) if first <= 0 else slice(0)
    return Window(offsets, sides, sides + 1, centre)


class Contexts:
    """Targets as ranges of a folded text.

    The methods that take a window return a row per target and a column per offset. The rest of a
    token that holds the target stands beside it, with its tag.
    """

    def __init__(
        self,
        text: FoldedText,
        starts: np.ndarray,
        ends: np.ndarray,
        annotation: Annotation | None = None,
    ) -> None:
        self.text, self.starts, self.ends = text, starts, ends
        self.annotation = annotation or Annotation()
        self.firsts, self.lasts = text.sentences(starts, ends)
        limits = np.array([self.firsts, starts, ends, self.lasts])
        self._limits, self._target_bounds = limits.T.copy(), limits[1:3, :, None]

    def __len__(self) -> int:
        return len(self.starts)

    def subset(self, rows: np.ndarray | slice) -> "Contexts":
        """It shares the tokens, which are worked out for all the targets at once."""
        annotation = self.annotation._replace(tokenize=lambda *_: self.tokens)
        return Contexts(self.text, self.starts[rows], self.ends[rows], annotation)

    @cached_property
    def tokens(self) -> Tokens:
        return self.annotation.tokenize(self.text, self.firsts, self.lasts)

    def word_ranges(self, around: Window) -> Ranges:
        return self._on_their_side(self._token_numbers(around), around)

    def noun_ranges(self, around: Window) -> Ranges:
        return self._nearest(self.tokens.tags.tag_set.is_noun, around)

    def host_ranges(self) -> Ranges:
        """The whole token or tokens that hold the target."""
        starts = self.tokens.starts.take(self._anchors[:, 1])
        ends = self.tokens.ends.take(self.tokens.ends.searchsorted(self.ends), mode="clip")
        return Ranges(np.maximum(starts, self.firsts), np.minimum(ends, self.lasts))

    # These give hashes, and 0 where there is nothing.

    def words(self, around: Window) -> np.ndarray:
        return self.text.hash(*self.word_ranges(around))

    def nouns(self, around: Window) -> np.ndarray:
        return self.text.hash(*self.noun_ranges(around))

    def verbs(self, around: Window) -> np.ndarray:
        return self.text.hash(*self._nearest(self.tokens.tags.tag_set.is_verb, around))

    def hosts(self, around: Window) -> np.ndarray:
        return self.text.hash(*self.host_ranges())[:, None]

    def tags(self, around: Window) -> np.ndarray:
        numbers, (ids, tag_set) = self._token_numbers(around), self.tokens.tags
        starts, ends = self._on_their_side(numbers, around)
        return tag_set.hashes.take(ids.take(numbers, mode="clip")) * (starts < ends)

    def characters(self, around: Window) -> np.ndarray:
        places = np.array([self.starts, self.starts, self.ends - 1]).T.take(around.sides, axis=1)
        places += around.offsets
        hashes = self.text.hash.characters.take(places, mode="clip")
        hashes *= (places >= self._limits[:, :1]) & (places < self._limits[:, 3:])
        hashes[:, around.centre] = self.text.hash(self.starts, self.ends)[:, None]
        return hashes

    def entity_types(self, around: Window) -> np.ndarray:
        ids, tag_set = self.tokens.entities
        return tag_set.hashes.take(ids.take(self._anchors[:, 1:2]))

    def in_entity(self, around: Window) -> np.ndarray:
        return np.where(self.entity_types(around) > 0, hash_name("yes"), hash_name("no"))

    def spellings(self, around: Window) -> dict[int, str]:
        """The string behind each hash that the methods above can give."""
        characters = np.arange(self.firsts.min(), self.lasts.max())
        tokens = self.tokens
        groups = [
            *(self.word_ranges(around), self.host_ranges()),
            *(Ranges(characters, characters + 1), Ranges(tokens.starts, tokens.ends)),
        ]
        starts, ends = (np.concatenate([own[side].ravel() for own in groups]) for side in (0, 1))
        strings = slices(self.text.text, starts, ends)
        names = {*tokens.tags.tag_set.names, *tokens.entities.tag_set.names, "yes", "no"}
        spellings = dict(zip(self.text.hash(starts, ends).tolist(), strings, strict=True))
        return spellings | {int(hash_name(name)): name for name in names}

    @cached_property
    def _anchors(self) -> np.ndarray:
        """For each side, the token from which its offsets count."""
        anchors = np.empty((len(self), 3), np.intp)
        anchors[:, 0] = self.tokens.starts.searchsorted(self.starts)
        anchors[:, 1:] = self.tokens.ends.searchsorted(self._limits[:, 1:3], "right")
        anchors[:, 2] -= 1
        return anchors

    def _token_numbers(self, around: Window) -> np.ndarray:
        return self._anchors.take(around.sides, axis=1) + around.offsets

    def _on_their_side(self, numbers: np.ndarray, around: Window) -> Ranges:
        """Tokens, cut to the part of the sentence that is left or right of the target."""
        bounds = self.tokens.bounds.take(numbers, axis=1, mode="clip")
        np.maximum(bounds, self._limits.take(around.sides, axis=1), out=bounds)
        np.minimum(bounds, self._limits.take(around.next_sides, axis=1), out=bounds)
        bounds[:, :, around.centre] = self._target_bounds
        return Ranges(bounds[0], bounds[1])

    def _nearest(self, is_wanted: np.ndarray, around: Window) -> Ranges:
        """The first, second... token of a class on either side, within the target's clause."""
        of_class = is_wanted.take(self.tokens.tags.ids)
        of_class[0] = of_class[-1] = True
        numbers = of_class.nonzero()[0]
        ranks = numbers.searchsorted(self._anchors + _PAST_ANCHOR) - _PAST_ANCHOR
        found = numbers.take(ranks.take(around.sides, axis=1) + around.offsets, mode="clip")
        starts, ends = self._on_their_side(found, around)
        clauses = self.text.clause_ends
        in_clause = clauses.searchsorted(starts) == clauses.searchsorted(self.starts)[:, None]
        return Ranges(starts, np.where(in_clause, ends, starts))


_PAST_ANCHOR = np.array([0, 0, 1])
