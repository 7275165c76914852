"""What every head offers: it is fitted to each word's instances, and scores that word's senses."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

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


@dataclass(frozen=True)
class Task:
    """The training instances of one word."""

    features: np.ndarray
    gold: np.ndarray  # Instances × senses: the weight of each times its share of the sense.
    sentences: np.ndarray  # Digests: copies of a sentence are held out together.
    is_taught: np.ndarray  # A teacher's labels are learnt from, but never held out.
    by_fold: np.ndarray | None = None  # Their `gold` from a teacher that has not seen each fold.
    glosses: Glosses | None = None

    def __len__(self) -> int:
        return len(self.gold)

    @property
    def n_senses(self) -> int:
        return self.gold.shape[1]

    def counts(self) -> np.ndarray:
        return self.gold.sum(axis=0)

    def without(self, held_out: np.ndarray, fold: int | None = None) -> "Task":
        rows = ~held_out
        gold, is_taught = self.gold[rows], self.is_taught[rows]
        if fold is not None and self.by_fold is not None:
            gold[is_taught] = self.by_fold[fold]
        return Task(self.features[rows], gold, self.sentences[rows], is_taught, None, self.glosses)

    def with_senses(self, senses: np.ndarray) -> "Task":
        if len(senses) == self.n_senses:
            return self
        glosses = Glosses(*(own[senses] for own in self.glosses)) if self.glosses else None
        return replace(self, gold=self.gold[:, senses], glosses=glosses, by_fold=None)

    def with_columns(self, columns: np.ndarray | None) -> "Task":
        return self if columns is None else replace(self, features=self.features.take(columns, -1))


@dataclass(frozen=True)
class Head:
    """Fields are settings. They are saved with the model, so later defaults cannot change it."""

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
        return task.gold

    def fit(self, tasks: Iterable[Task], features: Features) -> Learnt:
        words = [self.fit_word(task, features) if task.n_senses > 1 else {} for task in tasks]
        return Learnt(words, {})

    def fit_word(self, task: Task, features: Any) -> Params:
        raise NotImplementedError

    def score(self, params: Params, rows: np.ndarray, shared: Mapping[str, Any]) -> np.ndarray:
        """Log-probabilities up to a constant: a row per target, a column per candidate."""
        raise NotImplementedError

    def declines(self, params: Params, rows: np.ndarray) -> np.ndarray | None:
        """Which targets it would rather not answer, if it ever declines."""
        return None
