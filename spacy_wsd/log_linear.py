"""Fits a few non-negative weights to held-out scores.

Template weights, ensemble weights and calibration are all this one problem.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Block(NamedTuple):
    """One word's held-out instances."""

    scores: np.ndarray  # Instances × senses × sources.
    possible: np.ndarray  # Instances × senses: whether the sense was left in the training data.
    labels: np.ndarray


def log_softmax(scores: np.ndarray) -> np.ndarray:
    return scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True)


def fit_weights(
    blocks: Iterable[Block], usual: np.ndarray, l2: float, l1: np.ndarray | float = 0.0
) -> tuple[np.ndarray, float]:
    """The weights that make the labels likeliest, pulled towards `usual`, and their loss."""
    from scipy.optimize import minimize

    margins, sizes = _margins(blocks)
    if not len(sizes):
        return usual, 0.0
    starts = sizes.cumsum() - sizes

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = margins @ weights
        highest = np.maximum.reduceat(scores, starts)
        odds = np.exp(scores - highest.repeat(sizes))
        totals = np.add.reduceat(odds, starts)
        penalty = l2 * np.square(weights - usual).sum() + (l1 * weights).sum()
        gradient = (odds / totals.repeat(sizes)) @ margins + 2 * l2 * (weights - usual) + l1
        return (np.log(totals) + highest).sum() + penalty, gradient

    bounds = [(0, None)] * len(usual)
    result = minimize(
        loss_and_gradient, usual, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-8}
    )
    return result.x, float(result.fun)


def _margins(blocks: Iterable[Block]) -> tuple[np.ndarray, np.ndarray]:
    """A row per instance and possible sense, less the gold sense's row, and the rows each has."""
    margins, sizes = [], []
    for scores, possible, labels in blocks:
        usable = possible[np.arange(len(labels)), labels] & (possible.sum(axis=1) > 1)
        scores, possible, labels = scores[usable], possible[usable], labels[usable]
        sizes.append(possible.sum(axis=1))
        margins.append(
            scores[possible] - scores[np.arange(len(labels)), labels].repeat(sizes[-1], 0)
        )
    if not sizes:
        return np.zeros(0), np.zeros(0, int)
    return np.concatenate(margins), np.concatenate(sizes)
