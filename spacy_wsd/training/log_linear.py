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


def fit_weights(
    blocks: Iterable[Block], usual: np.ndarray, l2: float, l1: np.ndarray | float = 0.0
) -> tuple[np.ndarray, float]:
    """The weights that make the labels likeliest, pulled towards `usual`, and their loss."""
    from scipy.optimize import minimize

    parts = [_margins(block) for block in blocks]
    if not any(len(sizes) for _, sizes, _ in parts):
        return usual, 0.0
    margins, sizes, importance = map(np.concatenate, zip(*parts, strict=True))
    del parts
    starts = sizes.cumsum() - sizes

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = margins @ weights
        highest = np.maximum.reduceat(scores, starts)
        odds = np.exp(scores - highest.repeat(sizes))
        totals = np.add.reduceat(odds, starts)
        penalty = l2 * np.square(weights - usual).sum() + (l1 * weights).sum()
        gradient = (odds * (importance / totals).repeat(sizes)) @ margins
        loss = importance @ (np.log(totals) + highest)
        return loss + penalty, gradient + 2 * l2 * (weights - usual) + l1

    bounds = [(0, None)] * len(usual)
    result = minimize(
        loss_and_gradient, usual, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-8}
    )
    return result.x, float(result.fun)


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
