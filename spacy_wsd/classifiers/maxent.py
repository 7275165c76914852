from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .base import Params, Task
from .table import TableClassifier, Vocabulary, make_table


@dataclass
class MaxEnt(TableClassifier):
    """Multinomial logistic regression. `l2` is scikit-learn's 1 / C; 0 means no smoothing.

    A template's weight is the value of its features.
    """

    templates: Sequence[str] = (
        *("W-1", "W+1", "W[-3,3]", "Host", "N-1", "N+1", "V-1", "V+1", "N[-3,3]"),
        *("P-2", "P-1", "P0", "P+1", "P+2", "P-1P0", "P0P+1", "P[-3,-1]", "P[1,3]"),
        *("C-1", "C+1", "C[-2,2]", "C[-3,-1]", "C[1,3]", "C[-5,5]", "C[-30,30]"),
    )
    l2: float = 0.3
    iterations: int = 200

    def fit_word(self, task: Task) -> Params:
        from scipy.optimize import minimize
        from scipy.sparse import csr_array

        vocabulary = Vocabulary(task.features)
        values = vocabulary.per_feature(self.template_weights[self.extractor.column_templates])
        cells = values[vocabulary.ids], (vocabulary.rows, vocabulary.ids)
        design = csr_array(cells, shape=(len(task), len(vocabulary)))
        transposed = design.T.tocsr()
        gold = np.eye(task.n_senses)[task.labels]

        def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
            bias, weights = flat[: task.n_senses], flat[task.n_senses :].reshape(-1, task.n_senses)
            scores = design @ weights + bias
            scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
            errors = np.exp(scores) - gold
            gradient = np.append(errors.sum(0), transposed @ errors + self.l2 * weights)
            return self.l2 / 2 * np.vdot(weights, weights) - np.vdot(scores, gold), gradient

        start = np.zeros((len(vocabulary) + 1) * task.n_senses)
        options = {"maxiter": self.iterations, "maxcor": 5, "ftol": 1e-7}
        best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
        best = best.reshape(-1, task.n_senses)
        return make_table(vocabulary.keys, best[1:] * values[:, None], best[0])
