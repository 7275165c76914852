"""How much a use resembles the labelled uses of its word, from 0 to 1."""

import numpy as np

from ..features.encoded import N_PARTS
from ..features.vectors import unit
from .base import Params, Task
from .levels import from_levels, to_levels

_NEAREST = 3
_MOST_PER_SENSE = 60
_LEAST_SPREAD = 0.02
_LOGISTIC_TO_NORMAL = 1.7


def fit_familiarity(task: Task) -> Params:
    """Keeps some of each sense's vectors. Empty if there are too few sentences to compare."""
    senses = np.where(task.is_taught, -1, task.gold.argmax(axis=1))
    kept = [np.flatnonzero(senses == n)[:_MOST_PER_SENSE] for n in range(task.n_senses)]
    rows = np.concatenate(kept)
    sentences = task.sentences[rows]
    if len(np.unique(sentences)) <= _NEAREST:
        return {}
    params = {"senses": senses[rows], **to_levels("uses", _compared(task.features[rows]))}
    cosines = cosines_to_uses(params, task.features[rows])
    cosines[sentences == sentences[:, None]] = -1
    nearness = _nearness(cosines)
    spread = float(np.hypot(nearness.std(), _LEAST_SPREAD))
    return params | {"usual": float(np.median(nearness)), "spread": spread}


def familiarity(params: Params, rows: np.ndarray) -> np.ndarray:
    """About the share of labelled uses that lie further from the others than these do."""
    deviations = (_nearness(cosines_to_uses(params, rows)) - params["usual"]) / params["spread"]
    return 1 / (1 + np.exp(-_LOGISTIC_TO_NORMAL * deviations))


def cosines_to_uses(params: Params, rows: np.ndarray) -> np.ndarray:
    return _compared(rows) @ from_levels("uses", params).T


def _compared(rows: np.ndarray) -> np.ndarray:
    return unit(rows[:, : rows.shape[1] // N_PARTS].astype(float))


def _nearness(cosines: np.ndarray) -> np.ndarray:
    return np.sort(cosines, axis=1)[:, -_NEAREST:].sum(axis=1) / _NEAREST
