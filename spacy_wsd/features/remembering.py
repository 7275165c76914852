"""An encoder's features for a program that asks about the same uses again and again."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from hashlib import sha256

import numpy as np

from ..text.contexts import Contexts
from . import vector_cache
from .encoded import EncoderFeatures, Use


@dataclass(frozen=True)
class Remembering(EncoderFeatures):
    """It and its copies encode a use once. A saved model holds nothing of this."""

    _rows: dict[Use, np.ndarray] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def like(cls, features: EncoderFeatures) -> "Remembering":
        return cls(**{own.name: getattr(features, own.name) for own in fields(features)})

    def __call__(self, contexts: Contexts) -> np.ndarray:
        uses, encode = self.uses(contexts), super().__call__
        if new := [row for row, use in enumerate(uses) if use not in self._rows]:
            some, unread = contexts.subset(np.array(new)), [uses[row] for row in new]
            rows = vector_cache.recall_or_encode(
                self._name, unread, lambda rows: encode(some.subset(np.array(rows)))
            )
            self._rows.update(zip(unread, rows, strict=True))
        return np.array([self._rows[use] for use in uses])

    def for_training(self, contexts: Contexts) -> np.ndarray:
        return self(contexts)

    @cached_property
    def _name(self) -> bytes:
        name = self.encoder.cache_name() or sha256(b"".join(self.to_files().values())).digest()
        return name + f"pooled {self.pooled} near {self.near}".encode()
