from dataclasses import dataclass

import numpy as np

from ..text.contexts import Contexts
from .base import Classifier, Params, Task


@dataclass
class MostFrequentSense(Classifier):
    """Answers with the senses' shares of the training data, whatever the context."""

    calibrate: bool = False

    def featurize(self, contexts: Contexts) -> np.ndarray:
        return np.zeros((len(contexts), 0))

    def fit_word(self, task: Task) -> Params:
        return {"bias": np.log(task.counts() / len(task))}

    def score(self, params: Params, features: np.ndarray) -> np.ndarray:
        return np.tile(params["bias"], (len(features), 1))
