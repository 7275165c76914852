"""Tells the parts of names, such as 高 in 高明, from words. One filter serves all words."""

from typing import NamedTuple

import numpy as np

from ..features.vectors import unit

_ITERATIONS = 60


class NameFilter(NamedTuple):
    weights: np.ndarray
    biases: dict[str, float]  # For each word that it judges.

    def log_odds(self, word: str, rows: np.ndarray) -> np.ndarray:
        rows = rows.astype(np.float32)
        lengths = np.maximum(np.sqrt(np.einsum("nd,nd->n", rows, rows)), 1e-4)
        return np.einsum("nd,d->n", rows, self.weights) / lengths + self.biases[word]

    def in_name(self, word: str, rows: np.ndarray) -> np.ndarray | None:
        return self.log_odds(word, rows) > 0 if word in self.biases else None

    def without(self, word: str) -> "NameFilter":
        return self._replace(biases={w: bias for w, bias in self.biases.items() if w != word})


def fit_name_filter(
    rows: np.ndarray, words: list[str], shares: np.ndarray, l2: float
) -> NameFilter:
    """Logistic regression. `shares` says how likely each row is to be part of a name."""
    from scipy.optimize import minimize
    from scipy.special import expit

    inputs, (names, numbers) = unit(rows.astype(np.float32)), np.unique(words, return_inverse=True)
    width, scale = inputs.shape[1], np.sqrt(inputs.shape[1]) / 4  # So all steps are of one size.

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, offsets = scale * flat[:width], flat[width + 1 :]
        scores = inputs @ weights.astype(np.float32) + flat[width] + offsets[numbers]
        errors = expit(scores) - shares
        loss = np.logaddexp(0, scores).sum() - shares @ scores
        loss += (l2 * weights @ weights + offsets @ offsets / 4) / 2
        of_weights = scale * (errors.astype(np.float32) @ inputs + l2 * weights)
        of_offsets = np.bincount(numbers, errors) + offsets / 4
        return loss, np.concatenate([of_weights, [errors.sum()], of_offsets])

    start, options = np.zeros(width + 1 + len(names)), {"maxiter": _ITERATIONS}
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
    biases = dict(zip(names.tolist(), (best[width] + best[width + 1 :]).tolist(), strict=True))
    return NameFilter((scale * best[:width]).astype(np.float32), biases)
