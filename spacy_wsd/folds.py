"""Splits of the training data, and scores for the instances that each split holds out."""

from collections.abc import Callable, Sequence

import numpy as np

from .classifiers.base import Classifier, Task, score_word
from .context.hashing import scramble
from .log_linear import Block, fit_weights
from .progress import track

N_FOLDS = 5

Tuner = Callable[[Sequence[Task]], tuple[Classifier, np.ndarray | None]]
"""Chooses a classifier for some tasks, and the feature columns that it reads (None: all)."""


def assign_folds(task: Task, n_folds: int = N_FOLDS, seed: int = 0) -> np.ndarray:
    """Spreads each sense over the folds, keeping copies of a sentence together."""
    sentences, firsts, copies = np.unique(task.sentences, return_index=True, return_inverse=True)
    shuffle = scramble(sentences ^ scramble(np.array([seed])))
    order = np.lexsort([shuffle, task.labels[firsts]])
    return ((order.argsort() + int(shuffle[0] >> np.uint64(32))) % n_folds)[copies]


def score_held_out(
    tune: Tuner, tasks: Sequence[Task], held_out: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Train on the other rows and score these. A sense with no instance left gets -inf."""
    results = [
        np.full((mask.sum(), task.n_senses), -np.inf)
        for task, mask in zip(tasks, held_out, strict=True)
    ]
    subsets = {n: tasks[n].subset(~mask) for n, mask in enumerate(held_out) if not mask.all()}
    training = [subset for subset, _ in subsets.values()]
    classifier, columns = tune(training)
    if columns is not None:
        training = [task.with_columns(columns) for task in training]
    for (n, (_, senses)), params in zip(subsets.items(), classifier.fit(training), strict=True):
        features = tasks[n].features[held_out[n]]
        if len(features):
            features = features if columns is None else features[..., columns]
            results[n][:, senses] = score_word(classifier, params, features)
    return results


def cross_validate(tune: Tuner, tasks: Sequence[Task]) -> list[np.ndarray]:
    """Out-of-fold scores for every instance. Tuning is repeated inside each fold."""
    folds = [assign_folds(task) for task in tasks]
    results = [np.zeros((len(task), task.n_senses)) for task in tasks]
    for fold in track(range(N_FOLDS), "Cross-validating"):
        held_out = [assigned == fold for assigned in folds]
        for n, scores in enumerate(score_held_out(tune, tasks, held_out)):
            results[n][held_out[n]] = scores
    return results


def as_it_is(classifier: Classifier) -> Tuner:
    return lambda tasks: (classifier, None)


def fit_scale(
    classifier: Classifier, tasks: Sequence[Task], scores: Sequence[np.ndarray]
) -> tuple[float, float]:
    """The factor that calibrates out-of-fold scores, and the log loss that is left."""
    usual = classifier.usual_scale
    blocks = (
        Block(usual * rows[:, :, None], np.isfinite(rows), task.labels)
        for task, rows in zip(tasks, scores, strict=True)
    )
    factors, loss = fit_weights(blocks, np.ones(1), l2=2.0)
    # Never 0, which would turn every answer into a tie.
    return usual * max(float(factors[0]), 0.01), loss
