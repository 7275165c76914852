"""Splits of the training data, and scores for the instances that each split holds out."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ..heads.base import Params, Task
from ..heads.classifier import Classifier
from ..model.voter import labels_per_sense
from ..text.hashing import scramble
from ..util.progress import track
from .log_linear import Block, Parabola, fit_weights

N_FOLDS = 5

_PULL, _LOSS_OF_ONE, _UNSEEN_ERRORS = 2.0, 0.8, 0.35
_SMALLEST_FACTOR = 0.01  # Never 0, which would turn every answer into a tie.

Tuner = Callable[[Sequence[Task]], Classifier]
"""Chooses a classifier's settings from some tasks."""


def assign_folds(task: Task, n_folds: int = N_FOLDS, seed: int = 0) -> np.ndarray:
    """Spreads each sense over the folds, keeping each group together.

    Rows that are never held out get -1, and change nothing for the others.
    """
    folds, rows = np.full(len(task), -1), np.flatnonzero(task.rows["group"])
    if len(rows):
        groups, firsts, copies = np.unique(task.rows["group"][rows], True, True)
        shuffle = scramble(groups ^ scramble(np.array([seed])))
        order = np.lexsort([shuffle, task.gold[rows[firsts]].argmax(axis=1)])
        folds[rows] = ((order.argsort() + int(shuffle[0] >> np.uint64(32))) % n_folds)[copies]
    return folds


def score_held_out(
    classifier: Classifier,
    tasks: Sequence[Task],
    held_out: Sequence[np.ndarray],
    tune: Tuner | None = None,
    fold: int | None = None,
    shared: Params | None = None,
) -> list[np.ndarray]:
    """Train on the other rows and score these. A sense with no evidence left gets -inf."""
    training: Iterable[Task] = (
        task.without(mask, fold) for task, mask in zip(tasks, held_out, strict=True)
    )
    tuned = tune(training := list(training)) if tune else classifier
    columns = classifier.columns_of(tuned)
    words, shared = tuned.fit((task.with_columns(columns) for task in training), shared)
    results = []
    for task, mask, params in zip(tasks, held_out, words, strict=True):
        rows = task.features[mask]
        rows = rows if columns is None else rows.take(columns, -1)
        results.append(tuned.score(params, rows, shared, task.n_senses))
    return results


def cross_validate(
    classifier: Classifier,
    tasks: Sequence[Task],
    tune: Tuner | None = None,
    shared: Params | None = None,
) -> list[np.ndarray]:
    """Out-of-fold scores for every instance that can be held out. `tune` runs in each fold."""
    folds = [assign_folds(task) for task in tasks]
    results = [np.full(task.gold.shape, -np.inf) for task in tasks]
    for fold in track(range(N_FOLDS), "Cross-validating"):
        held_out = [assigned == fold for assigned in folds]
        if any(mask.any() for mask in held_out):
            for n, scores in enumerate(
                score_held_out(classifier, tasks, held_out, tune, fold, shared)
            ):
                results[n][held_out[n]] = scores
    return results


def fit_factors(
    classifiers: Sequence[Classifier],
    tasks: Sequence[Task],
    scores: Sequence[Sequence[np.ndarray]],
) -> tuple[list[float], float]:
    """The factors that calibrate the sum of classifiers' out-of-fold scores, and the loss left."""
    usual = np.array([classifier.usual_weight for classifier in classifiers])

    def block(task: Task, of_word: Sequence[np.ndarray]) -> Block:
        stacked = np.stack(of_word, axis=2)
        # With two or three labels a sense, losing one makes a model much worse than it is.
        trust = 1 - _LOSS_OF_ONE / max(labels_per_sense(task.counts()), 1) ** 2
        gold = classifiers[-1].head.calibration_gold(task)
        return Block(trust * usual * stacked, np.isfinite(stacked).all(axis=2), gold)

    blocks = map(block, tasks, zip(*scores, strict=True))
    factors, loss, _ = fit_weights(blocks, Parabola.pull(np.ones(len(usual)), _PULL))
    if loss:  # A sense with one label cannot be held out, so the errors on it go unseen.
        sizes = np.concatenate([np.count_nonzero(task.gold, axis=0) for task in tasks])
        factors = factors * (1 - _UNSEEN_ERRORS * np.mean(sizes[sizes > 0] == 1))
    return (usual * np.maximum(factors, _SMALLEST_FACTOR)).tolist(), loss
