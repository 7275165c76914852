"""The teacher's pass: its vector for each character, compressed, in a file for each shard."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...util.atomic import replacing
from ...util.progress import track
from .lessons import character_weights, shard_codes, vectors_file
from .passages import read_passages

OUTPUT_WIDTH = 256
_LEVELS_PER_DEVIATION = 24

Teacher = Callable[[Sequence[str]], Iterable[tuple[int, np.ndarray]]]
"""Gives each passage's number, and a vector for each of its characters."""


class Projection(NamedTuple):
    """To the axes along which a character's vector varies most with its context."""

    centre: np.ndarray
    axes: np.ndarray
    steps: np.ndarray  # What one level of an 8-bit number is worth on each axis.

    def compress(self, vectors: np.ndarray) -> np.ndarray:
        levels = np.rint((vectors - self.centre) @ self.axes / self.steps)
        return levels.clip(-127, 127).astype(np.int8)


def teach(teacher: Teacher, shards: Sequence[Path]) -> Projection:
    """Shards that have their vectors already are skipped."""
    projection = _projection(teacher, shards[0])
    for shard in track(shards, "Reading with the teacher"):
        if not vectors_file(shard).is_file():
            passages = read_passages(shard)
            levels = {number: projection.compress(rows) for number, rows in teacher(passages)}
            _save(shard, np.concatenate([levels[number] for number in range(len(passages))]))
    return projection


def _projection(teacher: Teacher, shard: Path) -> Projection:
    path = shard.with_name("projection.npz")
    if path.is_file():
        return Projection(**np.load(path))
    by_number = dict(teacher(read_passages(shard)))
    vectors = np.concatenate([by_number.pop(number) for number in range(len(by_number))])
    codes = shard_codes(shard)
    _, rows, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), vectors.shape[1]), np.float32)
    np.add.at(sums, rows, vectors)
    residuals = vectors - (sums / sizes[:, None].astype(np.float32))[rows]
    residuals *= np.sqrt(character_weights(np.bincount(codes))[codes])[:, None]
    axes = np.linalg.eigh(residuals.T @ residuals)[1][:, ::-1][:, :OUTPUT_WIDTH].copy()
    centre = vectors.mean(axis=0)
    steps = ((vectors - centre) @ axes).std(axis=0) / _LEVELS_PER_DEVIATION
    projection = Projection(centre, axes, np.maximum(steps, 1e-6))
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, centre=centre, axes=axes, steps=projection.steps)
    _save(shard, projection.compress(vectors))
    return projection


def _save(shard: Path, levels: np.ndarray) -> None:
    with replacing(vectors_file(shard)) as draft, draft.open("wb") as file:
        np.save(file, levels)
