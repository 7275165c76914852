"""How often a model is right, by the checks of a random sample."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..training.metrics import wilson_interval
from .checks import Check
from .frames import Cell


class Accuracy(NamedTuple):
    """On the uses that have no label, with a 95% interval."""

    right: float
    low: float
    high: float
    n_checks: int


def accuracy_of(cells: Iterable[Cell]) -> Accuracy | None:
    """A check counts for as many uses as it stands for, since groups are drawn from unevenly."""
    pairs = [
        (max(cell.size, 1) / len(cell.checks), _is_right(check))
        for cell in cells
        for check in cell.checks
    ]
    if not pairs:
        return None
    weights, are_right = np.array(pairs).T
    right, worth = weights @ are_right / weights.sum(), weights.sum() ** 2 / (weights @ weights)
    low, high = map(float, wilson_interval(right * worth, worth))
    return Accuracy(float(right), low, high, len(pairs))


def _is_right(check: Check) -> bool:
    return max(check.probs, key=check.probs.__getitem__, default=None) in check.label
