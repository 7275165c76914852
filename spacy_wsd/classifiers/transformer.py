from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ..text.contexts import Contexts
from ..util.errors import WsdError
from .ridge import RidgeClassifier

if TYPE_CHECKING:
    from .encoder import Encoder

MAX_WINDOW = 128
_NEIGHBOUR_WEIGHT, _PASSAGE_WEIGHT = 0.25, 0.5


@dataclass
class Transformer(RidgeClassifier):
    """Features from a frozen encoder: the target, its two neighbours, and the whole passage."""

    name: str = "google-bert/bert-base-chinese"
    layers: int | None = None  # None: all of them.
    window: int = 24  # The encoder sees at least this many characters on each side.
    precision: str = "auto"
    encoder: "Encoder | None" = field(default=None, compare=False, repr=False)
    usual_scale: ClassVar[float] = 12.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.precision not in ("auto", "float32", "bfloat16"):
            raise WsdError('`precision` must be "auto", "float32" or "bfloat16".')
        if not 1 <= self.window <= MAX_WINDOW or (self.layers is not None and self.layers < 1):
            raise WsdError(f"`window` must be from 1 to {MAX_WINDOW}, and `layers` at least 1.")

    def featurize(self, contexts: Contexts) -> np.ndarray:
        firsts, lasts = self._passages(contexts)
        passages: dict[str, list[int]] = {}
        for row, (first, last) in enumerate(zip(firsts.tolist(), lasts.tolist(), strict=True)):
            passages.setdefault(contexts.text.text[first:last], []).append(row)
        rows_by_passage, pooled = list(passages.values()), {}
        starts, ends = contexts.starts - firsts, contexts.ends - firsts
        for number, ranges, vectors in self._loaded().encode(list(passages), self.precision):
            for row in rows_by_passage[number]:
                pooled[row] = _pool(ranges, vectors, starts[row], ends[row])
        return np.array([pooled[row] for row in range(len(contexts))], np.float16)

    def _passages(self, contexts: Contexts) -> tuple[np.ndarray, np.ndarray]:
        """Passages lie on a grid, so nearby targets share one, whichever of them are asked for."""
        cell = max(self.window // 2, 1)
        cell_starts = contexts.starts - (contexts.starts - contexts.firsts) % cell
        cell_ends = np.maximum(cell_starts + cell, contexts.ends)
        firsts = np.maximum(cell_starts - self.window, contexts.firsts)
        return firsts, np.minimum(cell_ends + self.window, contexts.lasts)

    @property
    def _storage(self) -> str:
        """Weights are rounded once, so that a saved model answers as the trained one did."""
        return "float32" if self.precision == "float32" else "bfloat16"

    def _loaded(self) -> "Encoder":
        if self.encoder is None:
            from .encoder import Encoder

            self.encoder = Encoder.fetch(self.name, self.layers, self._storage)
        return self.encoder

    def to_files(self) -> dict[str, bytes]:
        return self._loaded().to_files(self._storage)

    def from_files(self, files: Mapping[str, bytes]) -> None:
        from .encoder import Encoder

        self.encoder = Encoder.from_files(files)


def _pool(ranges: np.ndarray, vectors: np.ndarray, start: int, end: int) -> np.ndarray:
    """By character offsets, since a token may be several characters or an unknown one."""
    inside = np.flatnonzero((ranges[:, 1] > start) & (ranges[:, 0] < end))
    if not len(inside):  # The tokenizer dropped the target's characters.
        inside = np.arange(len(vectors))
    neighbours = vectors.take([inside[0] - 1, inside[-1] + 1], axis=0, mode="clip").ravel()
    passage = _PASSAGE_WEIGHT * vectors.mean(0)
    return np.concatenate([vectors[inside].mean(0), _NEIGHBOUR_WEIGHT * neighbours, passage])
