"""How much a use resembles the labelled uses of its word, from 0 to 1.

Two signs count: how near the nearest uses are, and how well any one sense's uses account for it.
"""

from collections.abc import Mapping

import numpy as np

from ..features.encoded import at_target
from ..features.vectors import unit
from .base import Params, Task
from .levels import from_levels, to_levels

_LEAST_SENTENCES, _MOST_NEAREST = 4, 5
_MOST_PER_SENSE = 60
_L2 = 2.0
_SIGN_WEIGHTS = np.array([1, 0.6])
_LEAST_SPREAD = 0.02
_NEW_SENSE_SKEW = 0.4  # Its uses' familiarity is taken to be Beta(this, 1).
_LOGISTIC_TO_NORMAL = 1.7


def common_centres(tasks: Mapping[str, Task]) -> dict[str, np.ndarray]:
    """What each word's uses have in common with other words', which says nothing of their sense.

    The one under "" is for words that come later.
    """
    means = {w: at_target(own.features).mean(0, np.float32) for w, own in tasks.items() if len(own)}
    if not means:
        return {}
    total = np.sum(list(means.values()), axis=0)
    others = {word: total - mean for word, mean in means.items()} | {"": total}
    return {word: (own / len(means)).astype(np.float16) for word, own in others.items()}


def fit_familiarity(task: Task, centre: np.ndarray) -> Params:
    """Keeps some of each sense's vectors. Empty if there are too few sentences to compare."""
    senses = np.where(task.rows["is_kept"], task.gold.argmax(axis=1), -1)
    once = np.sort(np.unique(task.rows["sentence"], return_index=True)[1])
    rows = np.concatenate([once[senses[once] == n][:_MOST_PER_SENSE] for n in range(task.n_senses)])
    if len(rows) < _LEAST_SENTENCES:
        return {}
    params: Params = {"senses": senses[rows], "centre": centre}
    params |= to_levels("uses", _compared(params, task.features[rows]))
    cosines = cosines_to_uses(params, task.features[rows])
    gold = params["senses"][:, None] == np.unique(params["senses"])
    inverse = np.linalg.inv(cosines + _L2 * np.eye(len(rows)))
    params["ridge"] = (inverse @ gold).astype(np.float32)
    left_out = gold - params["ridge"] / inverse.diagonal()[:, None]
    np.fill_diagonal(cosines, -1)
    signs = _signs(cosines, left_out)
    params["weights"] = _SIGN_WEIGHTS / np.hypot(signs.std(axis=0), _LEAST_SPREAD)
    sums = signs @ params["weights"]
    return params | {"usual": float(np.median(sums)), "spread": max(float(sums.std()), 1.0)}


def familiarity(params: Params, rows: np.ndarray) -> np.ndarray:
    """About the share of labelled uses that are less like the others than these are."""
    cosines = cosines_to_uses(params, rows)
    sums = _signs(cosines, cosines @ params["ridge"]) @ params["weights"]
    return 1 / (1 + np.exp(-_LOGISTIC_TO_NORMAL * (sums - params["usual"]) / params["spread"]))


def log_odds_of_new_sense(known: np.ndarray) -> np.ndarray:
    """What a familiarity says for a sense with no label. For the others, any value is as likely."""
    return np.log(_NEW_SENSE_SKEW) + (_NEW_SENSE_SKEW - 1) * np.log(np.maximum(known, 1e-3))


def cosines_to_uses(params: Params, rows: np.ndarray) -> np.ndarray:
    return _compared(params, rows) @ from_levels("uses", params).T


def _compared(params: Params, rows: np.ndarray) -> np.ndarray:
    return unit(at_target(rows).astype(float) - params.get("centre", 0))


def _signs(cosines: np.ndarray, by_sense: np.ndarray) -> np.ndarray:
    nearest = min(_MOST_NEAREST, cosines.shape[1] // 2)
    nearness = np.sort(cosines, axis=1)[:, -nearest:].sum(axis=1) / nearest
    return np.array([nearness, by_sense.max(axis=1)]).T
