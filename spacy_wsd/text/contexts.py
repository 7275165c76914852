"""What surrounds each target of a batch, seen so that the target is one item."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .fold import FoldedText
from .hashing import scramble
from .tokens import Labels, Tokens, segment


@dataclass
class Ranges:
    """An array of strings, kept as ranges of the text. An empty one means "nothing there"."""

    text: FoldedText
    starts: np.ndarray
    ends: np.ndarray

    def hashes(self) -> np.ndarray:
        return self.text.hash(self.starts, self.ends)


def spell(cells: Ranges | Labels, row: int) -> list[str]:
    if isinstance(cells, Labels):
        return [cells.names[label] for label in cells.ids[row]]
    return [cells.text.text[a:b] for a, b in zip(cells.starts[row], cells.ends[row], strict=True)]


class Contexts:
    """Targets as ranges of a folded text.

    The methods that take `offsets` return a row per target and a column per offset, where 0
    is the target. The rest of a token that holds the target stands beside it, with its tag.
    """

    def __init__(
        self,
        text: FoldedText,
        starts: np.ndarray,
        ends: np.ndarray,
        tokenize: Callable[[FoldedText], Tokens] = segment,
        embed: Callable[[str], np.ndarray] | None = None,
    ) -> None:
        self.text, self.starts, self.ends = text, starts, ends
        self.firsts, self.lasts = text.sentences(starts, ends)
        self._tokenize = tokenize
        self.embed = embed

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def tokens(self) -> Tokens:
        return self._tokenize(self.text)

    def digests(self) -> np.ndarray:
        """A hash of each target's sentence."""
        return self.text.hash(self.firsts, self.lasts)

    def place_digests(self) -> np.ndarray:
        """A hash of each target's sentence and its range in that sentence."""
        return scramble(
            self.digests() + scramble(self.starts - self.firsts << 20 | self.ends - self.starts)
        )

    def words(self, offsets: np.ndarray) -> Ranges:
        return self._token_ranges(self._token_places(offsets), offsets)

    def tags(self, offsets: np.ndarray) -> Labels:
        places = self._token_places(offsets)
        words = self._token_ranges(places, offsets)
        return self.tokens.tags.at(places, words.starts < words.ends)

    def characters(self, offsets: np.ndarray) -> Ranges:
        starts = np.where(offsets > 0, self.ends[:, None] - 1, self.starts[:, None]) + offsets
        return self._on_their_side(starts, starts + 1, offsets)

    def nouns(self, offsets: np.ndarray) -> Ranges:
        return self._nearest("nN", offsets)

    def verbs(self, offsets: np.ndarray) -> Ranges:
        return self._nearest("vV", offsets)

    def hosts(self, offsets: np.ndarray) -> Ranges:
        """The whole token or tokens that hold the target."""
        starts = self.tokens.starts.take(self._anchors[1], mode="clip")
        ends = self.tokens.ends.take(self.tokens.ends.searchsorted(self.ends), mode="clip")
        starts, ends = np.maximum(starts, self.firsts), np.minimum(ends, self.lasts)
        return Ranges(self.text, starts[:, None], ends[:, None])

    def entity_types(self, offsets: np.ndarray) -> Labels:
        return self.tokens.entities.at(self._anchors[1][:, None])

    def in_entity(self, offsets: np.ndarray) -> Labels:
        types = self.entity_types(offsets)
        return Labels(types.ids, ["yes" if name else "no" for name in types.names])

    @cached_property
    def _anchors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The tokens at offsets -1, 0 and +1, which may be one and the same."""
        tokens = self.tokens
        return (
            tokens.starts.searchsorted(self.starts) - 1,
            tokens.ends.searchsorted(self.starts, "right"),
            tokens.ends.searchsorted(self.ends, "right"),
        )

    def _token_places(self, offsets: np.ndarray) -> np.ndarray:
        left, own, right = self._anchors
        return np.stack([left + 1, own, right - 1], 1)[:, np.sign(offsets) + 1] + offsets

    def _token_ranges(self, places: np.ndarray, offsets: np.ndarray) -> Ranges:
        starts = self.tokens.starts.take(places, mode="clip")
        ends = self.tokens.ends.take(places, mode="clip")
        exists = (places >= 0) & (places < len(self.tokens.starts))
        return self._on_their_side(starts, np.where(exists, ends, starts), offsets)

    def _on_their_side(self, starts: np.ndarray, ends: np.ndarray, offsets: np.ndarray) -> Ranges:
        """Ranges cut to the part of the sentence that is left or right of the target."""
        sides = np.sign(offsets) + 1
        lowest = np.stack([self.firsts, self.starts, self.ends], 1)[:, sides]
        highest = np.stack([self.starts, self.ends, self.lasts], 1)[:, sides]
        starts = np.minimum(np.maximum(starts, lowest), highest)
        ends = np.minimum(np.maximum(ends, lowest), highest)
        own = offsets == 0
        starts[:, own], ends[:, own] = self.starts[:, None], self.ends[:, None]
        return Ranges(self.text, starts, ends)

    def _nearest(self, tag_letters: str, offsets: np.ndarray) -> Ranges:
        """The first, second... token of a class on either side, within the target's clause."""
        left, _, right = self._anchors
        of_class = np.flatnonzero(self.tokens.tags.start_with(tag_letters))
        before = of_class.searchsorted(left, "right")[:, None]
        after = of_class.searchsorted(right)[:, None] - 1
        ranks = np.where(offsets < 0, before, after) + offsets
        places = np.concatenate([[-1], of_class, [-1]]).take(ranks + 1, mode="clip")
        found = self._token_ranges(places, offsets)
        in_clause = self.text.clauses[found.starts] == self.text.clauses[self.starts][:, None]
        return Ranges(self.text, found.starts, np.where(in_clause, found.ends, found.starts))
