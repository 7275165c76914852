from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..text.contexts import Contexts


@dataclass(frozen=True)
class Features:
    """Reads nothing. A subclass's fields are settings, and are saved with the model."""

    @property
    def needs(self) -> frozenset[str]:
        """The annotation that it reads: "tokens", "tags", "entities", "vectors"."""
        return frozenset()

    def __call__(self, contexts: Contexts) -> np.ndarray:
        """An array with a row for each target, whatever other targets there are."""
        return np.zeros((len(contexts), 0))

    def for_training(self, contexts: Contexts) -> np.ndarray:
        """The same array, for contexts that are likely to come again."""
        return self(contexts)

    def blank(self) -> np.ndarray:
        """The row of a label whose features were not kept."""
        return np.zeros(0)

    def for_dense_targets(self) -> Self:
        """The settings for a model that finds several targets in most sentences."""
        return self

    def to_files(self) -> dict[str, bytes]:
        """Large parts, which are saved in files of their own."""
        return {}

    def with_files(self, files: Mapping[str, bytes]) -> Self:
        return self
