"""The classifier that sits on dense features, from word vectors or an encoder."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..util.errors import WsdError
from .base import Classifier, Params, Task

_ENOUGH_EXAMPLES = 10  # Beyond this, a sense's size is left to speak as its prior.


@dataclass
class RidgeClassifier(Classifier):
    """Ridge regression on vectors centred on the word's mean and scaled to length 1.

    With few examples it is close to nearest centroid, and with many to logistic regression.
    An instance counts as its sense's size to the power -`balance`, which keeps rare senses alive.
    """

    l2: float | None = None  # None: chosen by cross-validation.
    balance: float = 0.7
    usual_scale: ClassVar[float] = 6.0

    def __post_init__(self) -> None:
        if self.l2 is not None and self.l2 <= 0:
            raise WsdError("`l2` must be above 0, or null to choose it by cross-validation.")

    def candidates(self) -> list[dict[str, Any]]:
        return [{"l2": l2} for l2 in (0.3, 1.0, 0.1)] if self.l2 is None else [{}]

    def fit_word(self, task: Task) -> Params:
        centre = task.features.mean(axis=0, dtype=np.float32)
        sizes = np.minimum(task.counts(), _ENOUGH_EXAMPLES)
        importance = sizes[task.labels] ** -float(self.balance)
        importance /= importance.mean()
        gold = np.eye(task.n_senses)[task.labels]
        bias = importance @ gold / len(task)
        roots = np.sqrt(importance)[:, None]
        inputs, outputs = unit(task.features - centre) * roots, (gold - bias) * roots
        # The same solution either way; the smaller system is the cheaper.
        ridge = (self.l2 or 0.0) * np.eye(min(inputs.shape))
        if len(task) <= inputs.shape[1]:
            weights = inputs.T @ np.linalg.solve(inputs @ inputs.T + ridge, outputs)
        else:
            weights = np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ outputs)
        return {"centre": centre, "weights": weights.astype(np.float32), "bias": bias}

    def score(self, params: Params, features: np.ndarray) -> np.ndarray:
        return unit(features - params["centre"]).astype(float) @ params["weights"] + params["bias"]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-4)
