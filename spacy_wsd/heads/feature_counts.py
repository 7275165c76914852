"""How often each feature occurs with each of a word's senses: all that Naive Bayes saves."""

from typing import Any, NamedTuple

import numpy as np

from .base import Params
from .table import Vocabulary, index_rows

_NOTHING = 1e-4  # Less than this is left by rounding, when a label is taken away.


class FeatureCounts(NamedTuple):
    keys: np.ndarray  # Sorted.
    templates: np.ndarray  # The number of each feature's template.
    counts: Any  # A sparse matrix, features × senses.

    @classmethod
    def of(
        cls, vocabulary: Vocabulary, gold: np.ndarray, column_templates: np.ndarray
    ) -> "FeatureCounts":
        from scipy.sparse import csr_array

        counts = (csr_array(gold.T) @ vocabulary.design()).T.tocsr()
        return cls(vocabulary.keys, vocabulary.per_feature(column_templates), counts)

    @classmethod
    def from_params(cls, params: Params, senses: np.ndarray) -> "FeatureCounts":
        """`senses` maps the saved columns to the present senses."""
        from scipy.sparse import csr_array

        rows = params["rows"][1:].astype(np.intp) - 1
        counts = csr_array(params["counts"] @ senses)[rows]
        return cls(params["keys"][1:], params["templates"][rows].astype(np.intp), counts)

    def to_params(self) -> Params:
        firsts, rows = self._distinct_rows()
        templates = self.templates[firsts]
        return index_rows(self.keys, rows) | {
            "counts": self.counts[firsts].astype(np.float32).toarray(),
            "templates": templates.astype(np.min_scalar_type(templates.max(initial=0))),
        }

    def plus(self, other: "FeatureCounts") -> "FeatureCounts":
        """The other's counts may be negative. None falls below 0, and a feature at 0 goes."""
        from scipy.sparse import vstack

        keys, firsts, ids = np.unique(np.append(self.keys, other.keys), True, True)
        counts = sum_rows(ids, vstack([self.counts, other.counts], "csr"), len(keys)).tocsr()
        counts.data[counts.data < _NOTHING] = 0
        counts.eliminate_zeros()
        both = FeatureCounts(keys, np.append(self.templates, other.templates)[firsts], counts)
        return both.take(np.flatnonzero(np.diff(counts.indptr)))

    def take(self, numbers: np.ndarray) -> "FeatureCounts":
        return FeatureCounts(self.keys[numbers], self.templates[numbers], self.counts[numbers])

    def _distinct_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Most features were seen once, so they share a few rows. Returns a feature for each row,
        and each feature's row. Only equal rows have equal sums under a random mixture."""
        mixture = np.random.default_rng(0).random(self.counts.shape[1] + 1)
        sums = self.counts @ mixture[1:] + self.templates * mixture[0]
        return np.unique(sums, return_index=True, return_inverse=True)[1:]


def sum_rows(groups: np.ndarray, rows: Any, n_groups: int) -> Any:
    from scipy.sparse import csc_array

    cells = np.ones(len(groups)), groups, np.arange(len(groups) + 1)
    return csc_array(cells, (n_groups, len(groups))) @ rows
