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
    gold: np.ndarray  # Instances × senses: weights.


class Parabola(NamedTuple):
    """A loss near its lowest point, which stands for labels that are gone, or for a mere pull."""

    lowest: np.ndarray
    curvature: np.ndarray

    @classmethod
    def pull(cls, usual: np.ndarray, strength: float) -> "Parabola":
        return cls(usual, 2 * strength * np.eye(len(usual)))


class Weights(NamedTuple):
    values: np.ndarray
    loss: float
    parabola: Parabola  # Of that loss, for a later fit to start from.


def fit_weights(blocks: Iterable[Block], pull: Parabola, l1: np.ndarray | float = 0.0) -> Weights:
    """The weights that make the labels likeliest, with the loss of `pull` added."""
    from scipy.optimize import minimize

    parts, start = [_margins(block) for block in blocks], np.maximum(pull.lowest, 0)
    if not any(len(sizes) for _, sizes, _ in parts):
        return Weights(start, 0.0, pull)
    margins, sizes, importance = map(np.concatenate, zip(*parts, strict=True))
    del parts
    starts = sizes.cumsum() - sizes

    def predict(weights: np.ndarray) -> tuple[np.ndarray, float]:
        scores = margins @ weights
        highest = np.maximum.reduceat(scores, starts)
        odds = np.exp(scores - highest.repeat(sizes))
        totals = np.add.reduceat(odds, starts)
        return odds / totals.repeat(sizes), importance @ (np.log(totals) + highest)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        probs, loss = predict(weights)
        slope = pull.curvature @ (weights - pull.lowest)
        penalty = slope @ (weights - pull.lowest) / 2 + (l1 * weights).sum()
        return loss + penalty, (probs * importance.repeat(sizes)) @ margins + slope + l1

    bounds = [(0, None)] * len(start)
    best = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-8}
    )
    weighted = margins * predict(best.x)[0][:, None]
    means = np.add.reduceat(weighted, starts)
    weighted *= importance.repeat(sizes)[:, None]
    curvature = pull.curvature + weighted.T @ margins - (means * importance[:, None]).T @ means
    lowest = best.x - np.linalg.solve(curvature, loss_and_gradient(best.x)[1] - l1)
    return Weights(best.x, float(best.fun), Parabola(lowest, curvature))


def _margins(block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A row per instance and possible sense, less the gold row; each instance's rows and weight."""
    gold = block.gold * block.possible
    usable = gold.any(axis=1) & (block.possible.sum(axis=1) > 1)
    possible, gold = block.possible & usable[:, None], gold[usable]
    sizes, importance = possible.sum(axis=1)[usable], gold.sum(axis=1)
    rows = block.scores[possible]
    if len(rows):
        shares = (gold / importance[:, None])[possible[usable]]
        rows -= np.add.reduceat(rows * shares[:, None], sizes.cumsum() - sizes).repeat(sizes, 0)
    return rows, sizes, importance
