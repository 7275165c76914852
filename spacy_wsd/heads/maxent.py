from dataclasses import dataclass
from typing import Any

import numpy as np

from ..features.templates import TemplateFeatures
from .base import Params, Task
from .classifier import Classifier, Recipe, Selection
from .table import TableHead, Vocabulary, make_table

_TEMPLATES = (
    *("W-1", "W+1", "W[-3,3]", "Host", "N-1", "N+1", "V-1", "V+1", "N[-3,3]"),
    *("P-2", "P-1", "P0", "P+1", "P+2", "P-1P0", "P0P+1", "P[-3,-1]", "P[1,3]"),
    *("C-1", "C+1", "C[-2,2]", "C[-3,-1]", "C[1,3]", "C[-5,5]", "C[-30,30]"),
)


@dataclass(frozen=True)
class MaxEnt(TableHead):
    """Multinomial logistic regression. `l2` is scikit-learn's 1 / C; 0 means no smoothing.

    A template's weight is the value of its features.
    """

    l2: float = 0.3
    iterations: int = 200

    def fit_word(self, task: Task, features: TemplateFeatures) -> Params:
        from scipy.optimize import minimize

        vocabulary, gold = Vocabulary(task.features), task.gold
        values = vocabulary.per_feature(self.template_weights(features)[features.column_templates])
        design = vocabulary.design(values[vocabulary.ids])
        transposed, importance = design.T.tocsr(), gold.sum(axis=1, keepdims=True)

        def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
            bias, weights = flat[: task.n_senses], flat[task.n_senses :].reshape(-1, task.n_senses)
            scores = design @ weights + bias
            scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
            errors = importance * np.exp(scores) - gold
            gradient = np.append(errors.sum(0), transposed @ errors + self.l2 * weights)
            return self.l2 / 2 * np.vdot(weights, weights) - np.vdot(scores, gold), gradient

        start = np.zeros((len(vocabulary) + 1) * task.n_senses)
        options = {"maxiter": self.iterations, "maxcor": 5, "ftol": 1e-7}
        best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
        best = best.reshape(-1, task.n_senses)
        return make_table(vocabulary.keys, best[1:] * values[:, None], best[0])


def maxent(
    templates: list[str] | None = None,
    weights: list[float] | None = None,
    selection: str = "none",
    greedy: dict[str, Any] | None = None,
    l2: float = MaxEnt.l2,
    iterations: int = MaxEnt.iterations,
    calibrate: bool = True,
) -> Recipe:
    features = TemplateFeatures(_TEMPLATES if templates is None else templates)
    head = MaxEnt(calibrate, weights, l2, iterations)
    return Recipe([Classifier(features, head)], Selection.of(selection, greedy))
