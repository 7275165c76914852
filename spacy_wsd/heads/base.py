"""What every head offers: it is fitted to each word's instances, and scores that word's senses."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..features.base import Features

Params = dict[str, Any]
"""What was learnt, as arrays and bytes. Names that start with _ are not saved."""


class Glosses(NamedTuple):
    """What an inventory says of each sense."""

    features: np.ndarray  # Zeros for a sense with no gloss.
    ranks: np.ndarray  # Its place in the list, from 0. All are 0 where labels tell more.


class Learnt(NamedTuple):
    words: list[Params]
    shared: Params


class Summary(NamedTuple):
    """Stands for the labels whose features a saved model did not keep."""

    params: Params  # What this head had learnt of the word.
    senses: np.ndarray  # Its columns × the present senses: 1 where they are the same.
    counts: np.ndarray  # By sense, the weight of the labels that are no row of the task.
    # Labels that `params` has, but that were replaced or removed since.
    removed_features: np.ndarray
    removed_gold: np.ndarray

    def with_senses(self, senses: np.ndarray) -> "Summary":
        return self._replace(
            senses=self.senses[:, senses],
            counts=self.counts[senses],
            removed_gold=self.removed_gold[:, senses],
        )


ROW = np.dtype(
    [
        ("sentence", np.uint64),
        ("group", np.uint64),  # Near copies share it, and are held out together. 0: never.
        ("is_test", bool),  # Whether its label is fit to choose settings by.
        ("is_taught", bool),
        ("is_kept", bool),  # Whether a saved model keeps it, rather than a summary.
    ]
)


@dataclass(frozen=True)
class Task:
    """The training instances of one word."""

    features: np.ndarray
    gold: np.ndarray  # Instances × senses: the weight of each times its share of the sense.
    rows: np.ndarray  # Of the type ROW.
    by_fold: np.ndarray | None = None  # The taught rows' `gold`, had the teacher not seen a fold.
    glosses: Glosses | None = None
    summary: Summary | None = None
    guide: Params | None = None  # What a ready-made model learnt of the word, for its own senses.

    def __len__(self) -> int:
        return len(self.gold)

    @property
    def n_senses(self) -> int:
        return self.gold.shape[1]

    @property
    def test_gold(self) -> np.ndarray:
        return self.gold * self.rows["is_test"][:, None]

    def counts(self) -> np.ndarray:
        return self.gold.sum(axis=0) + (self.summary.counts if self.summary else 0)

    def without(self, held_out: np.ndarray, fold: int | None = None) -> "Task":
        gold, rows = self.gold[~held_out], self.rows[~held_out]
        if fold is not None and self.by_fold is not None:
            gold[rows["is_taught"]] = self.by_fold[fold]
        return replace(self, features=self.features[~held_out], gold=gold, rows=rows, by_fold=None)

    def with_senses(self, senses: np.ndarray) -> "Task":
        if len(senses) == self.n_senses:
            return self
        return replace(
            self,
            gold=self.gold[:, senses],
            by_fold=None,
            glosses=Glosses(*(own[senses] for own in self.glosses)) if self.glosses else None,
            summary=self.summary.with_senses(senses) if self.summary else None,
        )

    def with_columns(self, columns: np.ndarray | None) -> "Task":
        return self if columns is None else replace(self, features=self.features.take(columns, -1))


@dataclass(frozen=True)
class Head:
    """Fields are settings. They are saved with the model, so later defaults cannot change it."""

    # Whether what it learnt of a word can take more labels, with no features of the old ones.
    adds_labels: ClassVar[bool] = False

    calibrate: bool = True

    def check(self, features: Any) -> None:
        """Raise a WsdError if the settings do not suit these features."""

    def options(self) -> list[dict[str, Any]]:
        """Settings for cross-validation to choose among, the safest first."""
        return [{}]

    def candidates(self, task: Task) -> np.ndarray:
        """The senses that it can answer with. It is fitted to these alone."""
        return np.flatnonzero(task.counts())

    def calibration_gold(self, task: Task) -> np.ndarray:
        """How much each held-out instance counts in calibrating the scores."""
        return task.test_gold

    def fit(self, tasks: Iterable[Task], features: Features, shared: Params) -> Learnt:
        """`shared` is what it has learnt of all words together, which is then held. Or empty."""
        least = 1 if self.adds_labels else 2  # A second sense may come later.
        words = [self.fit_word(task, features) if task.n_senses >= least else {} for task in tasks]
        return Learnt(words, {})

    def fit_word(self, task: Task, features: Any) -> Params:
        raise NotImplementedError

    def score(self, params: Params, rows: np.ndarray, shared: Mapping[str, Any]) -> np.ndarray:
        """Log-probabilities up to a constant: a row per target, a column per candidate."""
        raise NotImplementedError

    def declines(self, params: Params, rows: np.ndarray) -> np.ndarray | None:
        """Which targets it would rather not answer, if it ever declines."""
        return None
