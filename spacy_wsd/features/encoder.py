"""What the built-in encoder and Hugging Face's have in common."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Sized
from typing import NamedTuple, Protocol

import numpy as np


class Encoded(NamedTuple):
    """One passage's tokens. Those that mark its two ends have empty ranges."""

    number: int
    ranges: np.ndarray  # Tokens × (start, end).
    vectors: np.ndarray


class Focus(NamedTuple):
    """The characters of a passage that matter for one target."""

    number: int
    start: int
    end: int

    def tokens_in(self, ranges: np.ndarray) -> list[int]:
        """With those that mark the passage's ends."""
        starts, ends = ranges.T
        return np.flatnonzero(
            (starts == ends) | ((ends > self.start) & (starts < self.end))
        ).tolist()


class Encoder(Protocol):
    def encode(self, passages: Sequence[str]) -> Iterator[Encoded]:
        """Folded passages, in any order. Each one's vectors depend on it alone."""

    def check_reads(self, passages: Sequence[str]) -> None:
        """Raise a WsdError if its vectors of such text would mean nothing."""

    def to_files(self) -> dict[str, bytes]: ...

    def cache_name(self) -> bytes | None:
        """Tells its vectors from any other encoder's. None if they are not worth caching."""


def equal_length_batches(passages: Sequence[Sized], size: int) -> Iterator[list[int]]:
    """Numbers of passages, `size` tokens at a time. Padding would tie a passage to its batch."""
    by_length = defaultdict(list)
    for number, passage in enumerate(passages):
        by_length[len(passage)].append(number)
    for length, numbers in by_length.items():
        step = max(1, size // length)
        yield from (numbers[at : at + step] for at in range(0, len(numbers), step))
