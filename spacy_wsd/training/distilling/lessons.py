"""The teacher's vectors, as the batches that the student learns from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...features.meanings import Meanings
from ...features.vectors import unit
from ...text.hashing import code_points
from .passages import read_passages

SHARDS_AT_ONCE = 8  # What is in memory, however much text there is.
LEAST_COUNT = 3  # A rarer character is an unknown one.

_BATCH_CHARACTERS = 1024
_SHARDS_FOR_MEANS, _BATCHES_FOR_SPREAD = 32, 40
_COMMON_SHARE = 0.001
_OTHER_THAN_HAN = 0.2


class Batch(NamedTuple):
    codes: np.ndarray  # Passages × characters.
    vectors: np.ndarray
    weights: np.ndarray


def character_weights(counts: np.ndarray) -> np.ndarray:
    """By code point. Very common characters, and those that are not Han, count for less."""
    is_han = _are_han(np.arange(len(counts)))
    rarity = np.sqrt(_COMMON_SHARE * counts.sum() / np.maximum(counts, 1))
    return (np.minimum(rarity, 1) * np.where(is_han, 1, _OTHER_THAN_HAN)).astype(np.float32)


def _are_han(codes: np.ndarray) -> np.ndarray:
    return (codes >= 0x3400) & (codes <= 0x9FFF) | (codes >= 0x20000) & (codes <= 0x323AF)


def shard_codes(shard: Path) -> np.ndarray:
    return code_points("".join(read_passages(shard)))


def vectors_file(shard: Path) -> Path:
    return shard.with_suffix(".npy")


class Lessons:
    """Each vector less its character's mean, which leaves only what depends on the context."""

    def __init__(self, shards: Sequence[Path], steps: np.ndarray) -> None:
        self.shards = shards
        self.counts = sum(
            (np.bincount(shard_codes(shard), minlength=0x110000) for shard in shards),
            np.zeros(0x110000, np.int64),
        )
        self._steps = steps.astype(np.float32)
        self._weights = character_weights(self.counts)
        self._rows = np.cumsum(self.counts > 0) - 1
        sums = np.zeros((self._rows[-1] + 1, len(steps)), np.float32)
        sizes = np.ones(len(sums), np.float32)
        for shard in shards[:_SHARDS_FOR_MEANS]:
            rows = self._rows[shard_codes(shard)]
            np.add.at(sums, rows, np.load(vectors_file(shard)).astype(np.float32))
            sizes += np.bincount(rows, minlength=len(sums))
        self._means = sums / sizes[:, None]

    def meanings(self) -> Meanings:
        """Each Chinese character's mean, on axes that are scaled as the exported student's are."""
        codes = np.flatnonzero(self.counts >= LEAST_COUNT)
        codes = codes[_are_han(codes)]
        batches = islice(self.batches(self.shards[:1], 0), _BATCHES_FOR_SPREAD)
        spread = np.concatenate([np.concatenate(batch.vectors) for batch in batches]).std(axis=0)
        vectors = self._means[self._rows[codes]] * self._steps / np.sqrt(np.maximum(spread, 1e-6))
        return Meanings.of(codes, unit(vectors) * self._weights[codes, None])

    def rounds(self, epochs: int) -> list[list[Path]]:
        """The shards that are mixed and read together, for all the epochs."""
        generator, rounds, shards = np.random.default_rng(0), [], list(self.shards)
        for _ in range(epochs):
            rounds += [
                shards[at : at + SHARDS_AT_ONCE] for at in range(0, len(shards), SHARDS_AT_ONCE)
            ]
            shards = [shards[n] for n in generator.permutation(len(shards))]
        return rounds

    def batches(self, shards: Sequence[Path], seed: int) -> Iterator[Batch]:
        generator = np.random.default_rng(seed)
        codes, levels = defaultdict(list), defaultdict(list)
        for shard in shards:
            vectors, at = np.load(vectors_file(shard)), 0
            for length, passages in groupby(read_passages(shard), len):
                block = code_points("".join(passages)).reshape(-1, length)
                codes[length].append(block)
                levels[length].append(vectors[at : at + block.size].reshape(*block.shape, -1))
                at += block.size
        pieces = []
        for length in codes:
            block, vectors = np.concatenate(codes[length]), np.concatenate(levels[length])
            order = generator.permutation(len(block))
            parts = np.array_split(order, -(-block.size // _BATCH_CHARACTERS))
            pieces += [(block[part], vectors[part]) for part in parts]
        for number in generator.permutation(len(pieces)):
            block, vectors = pieces[number]
            residuals = (vectors - self._means[self._rows[block]]) * self._steps
            yield Batch(block.astype(np.int64), residuals, self._weights[block])
