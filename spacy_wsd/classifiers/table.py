"""The one scoring path of Naive Bayes, MaxEnt and RFR_SUM: a look-up and a sum."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..text.contexts import Contexts
from ..text.hashing import KeyIndex
from ..util.errors import WsdError
from .base import Params, TemplateClassifier


class Vocabulary:
    """The distinct features of a matrix, and the cell of each of their occurrences."""

    def __init__(self, features: np.ndarray) -> None:
        self.rows, self.columns = np.nonzero(features)
        self.keys, self.ids = np.unique(features[self.rows, self.columns], return_inverse=True)

    def __len__(self) -> int:
        return len(self.keys)

    def per_feature(self, per_column: np.ndarray) -> np.ndarray:
        """Something that belongs to a template, such as its number, for each feature."""
        values = np.zeros(len(self), per_column.dtype)
        values[self.ids] = per_column[self.columns]
        return values


def tally(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], amounts: np.ndarray | None = None
) -> np.ndarray:
    sums = np.bincount(rows * shape[1] + columns, amounts, minlength=shape[0] * shape[1])
    return sums.reshape(shape).astype(float)


def make_table(keys: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> Params:
    """Row 0 belongs to the key 0, "no feature", and also stands for every unseen feature."""
    blank = np.zeros((1, len(bias)))
    # Only differences between senses matter, and they keep more digits in 32 bits.
    weights = weights - weights[:, :1]
    return {
        "keys": np.concatenate([np.zeros(1, np.uint64), keys]),
        "weights": np.concatenate([blank, weights]).astype(np.float32),
        "bias": bias,
    }


@dataclass
class TableClassifier(TemplateClassifier):
    weights: Sequence[float] | None = None  # One for each template.
    repeats: bool = False  # Whether a feature that is twice in a bag counts twice.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is not None and len(self.weights) != len(self.templates):
            raise WsdError(
                f"There are {len(self.templates)} templates but {len(self.weights)} weights. "
                "Give one weight for each template, or set `weights` to null."
            )

    @property
    def template_weights(self) -> np.ndarray:
        return np.ones(len(self.templates)) if self.weights is None else np.array(self.weights)

    def keeping(self, templates: Sequence[str]) -> dict[str, Any]:
        if self.weights is None:
            return super().keeping(templates)
        weights = dict(zip(self.templates, self.weights, strict=True))
        return {**super().keeping(templates), "weights": [weights[name] for name in templates]}

    def featurize(self, contexts: Contexts) -> np.ndarray:
        features = self.extractor.features(contexts)
        return features if self.repeats else self.extractor.without_repeats(features)

    def contributions(self, params: Params, features: np.ndarray) -> np.ndarray:
        """What each feature adds to each sense: targets × columns × senses."""
        if "_index" not in params:
            params["_index"] = KeyIndex(params["keys"])
        return params["weights"].take(params["_index"].rows(features), axis=0)

    def score(self, params: Params, features: np.ndarray) -> np.ndarray:
        contributions = self.contributions(params, features)
        return np.ones(contributions.shape[1]) @ contributions + params["bias"]
