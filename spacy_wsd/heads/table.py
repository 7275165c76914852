"""The one scoring path of Naive Bayes, MaxEnt and RFR_SUM: a look-up and a sum."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..features.templates import TemplateFeatures
from ..text.hashing import KeyIndex
from ..util.errors import WsdError
from .base import Head, Params

_CELLS_PER_STEP = 200_000


class Vocabulary:
    """The distinct features of a matrix, and the cell of each of their occurrences."""

    def __init__(self, features: np.ndarray) -> None:
        self.n_rows = len(features)
        self.rows, self.columns = np.nonzero(features)
        self.keys, self.ids = np.unique(features[self.rows, self.columns], return_inverse=True)

    def __len__(self) -> int:
        return len(self.keys)

    def per_feature(self, per_column: np.ndarray) -> np.ndarray:
        """Something that belongs to a template, such as its number, for each feature."""
        values = np.zeros(len(self), per_column.dtype)
        values[self.ids] = per_column[self.columns]
        return values

    def design(self, values: np.ndarray | None = None) -> Any:
        """A sparse matrix, instances × features, from the value of each occurrence."""
        from scipy.sparse import csr_array

        values = np.ones(len(self.ids)) if values is None else values
        starts = self.rows.searchsorted(np.arange(self.n_rows + 1))
        return csr_array((values, self.ids, starts), (self.n_rows, len(self)))


def make_table(keys: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> Params:
    return index_rows(keys, np.arange(len(keys))) | {"weights": as_table(weights), "bias": bias}


def index_rows(keys: np.ndarray, rows: np.ndarray) -> Params:
    """Keys may share rows. Row 0 is of the key 0, "no feature", and of every unseen feature."""
    rows = np.append(0, rows + 1)
    return {
        "keys": np.concatenate([np.zeros(1, np.uint64), keys]),
        "rows": rows.astype(np.min_scalar_type(rows.max())),
    }


def as_table(weights: np.ndarray) -> np.ndarray:
    """Only differences between senses matter, and they keep more digits in 32 bits."""
    table = np.zeros((len(weights) + 1, weights.shape[1]), np.float32)
    np.subtract(weights, weights[:, :1], out=table[1:], casting="same_kind")
    return table


@dataclass(frozen=True)
class TableHead(Head):
    weights: Sequence[float] | None = None  # One for each template.

    def check(self, features: TemplateFeatures) -> None:
        if self.weights is not None and len(self.weights) != len(features.templates):
            raise WsdError(
                f"There are {len(features.templates)} templates but {len(self.weights)} weights. "
                "Give one weight for each template, or set `weights` to null."
            )

    def template_weights(self, features: TemplateFeatures) -> np.ndarray:
        return np.array(self.weights or [1.0] * len(features.templates))

    def table(self, params: Params) -> np.ndarray:
        return params["weights"]

    def contributions(self, params: Params, rows: np.ndarray) -> np.ndarray:
        """What each feature adds to each sense: targets × columns × senses."""
        if "_index" not in params:
            params["_weights"] = self.table(params)
            params["_index"] = KeyIndex(params["keys"])
        return params["_weights"].take(params["rows"].take(params["_index"].rows(rows)), axis=0)

    def score(self, params: Params, rows: np.ndarray, shared: Mapping[str, Any]) -> np.ndarray:
        step = max(1, _CELLS_PER_STEP // (rows.shape[1] * len(params["bias"])))
        if len(rows) > step:
            parts = (rows[at : at + step] for at in range(0, len(rows), step))
            return np.concatenate([self.score(params, part, shared) for part in parts])
        contributions = self.contributions(params, rows)
        return np.ones(contributions.shape[1]) @ contributions + params["bias"]
