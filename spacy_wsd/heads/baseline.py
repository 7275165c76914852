from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..features.base import Features
from .base import Head, Params, Task
from .classifier import Classifier, Recipe


@dataclass(frozen=True)
class MostFrequentSense(Head):
    """Answers with the senses' shares of the training data, whatever the context."""

    adds_labels = True

    calibrate: bool = False

    def fit_word(self, task: Task, features: Features) -> Params:
        return {"bias": np.log(task.counts() / task.counts().sum())}

    def score(self, params: Params, rows: np.ndarray, shared: Mapping[str, Any]) -> np.ndarray:
        return np.tile(params["bias"], (len(rows), 1))


def most_frequent_sense() -> Recipe:
    return Recipe([Classifier(Features(), MostFrequentSense())])
