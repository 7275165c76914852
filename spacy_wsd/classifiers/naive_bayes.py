"""Naive Bayes after He and Wang, and the counts that let selection skip refitting it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..text.hashing import look_up
from ..text.templates import DEFAULT_POOL
from ..util.errors import WsdError
from .base import Params, Task
from .table import TableClassifier, Vocabulary, make_table, tally


class Counts:
    """How often one word's features occur with each of its senses."""

    def __init__(self, task: Task, column_templates: np.ndarray) -> None:
        self.n_templates = n_templates = int(column_templates[-1]) + 1
        self.vocabulary = vocabulary = Vocabulary(task.features)
        self.labels = task.labels[vocabulary.rows]
        self.templates = vocabulary.per_feature(column_templates)
        self.of_features = tally(vocabulary.ids, self.labels, (len(vocabulary), task.n_senses))
        self.of_templates = tally(
            column_templates[vocabulary.columns], self.labels, (n_templates, task.n_senses)
        )
        self.distinct = np.bincount(self.templates, minlength=n_templates)


@dataclass
class NaiveBayes(TableClassifier):
    """P(feature | sense) = (alpha + its count) / (alpha * m + the count of all features).

    m is the number of distinct features seen with the word. Under "pooled" smoothing, the
    paper's, the denominator runs over all templates; under "template", over the feature's own.
    """

    calibrate: bool = False
    templates: Sequence[str] = DEFAULT_POOL
    alpha: float = 0.1
    smoothing: str = "template"
    prior_weight: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.smoothing not in ("template", "pooled") or self.alpha <= 0:
            raise WsdError('Naive Bayes needs alpha > 0 and smoothing "template" or "pooled".')

    def count(self, task: Task) -> Counts:
        return Counts(task, self.extractor.column_templates)

    def denominators(self, counts: Counts) -> np.ndarray:
        """Templates × senses, before any pooling."""
        return counts.of_templates + self.alpha * counts.distinct[:, None]

    def log_prior(self, task: Task) -> np.ndarray:
        return self.prior_weight * np.log(task.counts() / len(task))

    def fit_word(self, task: Task) -> Params:
        counts = self.count(task)
        totals = self.denominators(counts)
        totals = totals.sum(0) if self.smoothing == "pooled" else totals[counts.templates]
        weights = np.log((counts.of_features + self.alpha) / totals)
        weights *= self.template_weights[counts.templates, None]
        return make_table(counts.vocabulary.keys, weights, self.log_prior(task))

    def numerators(self, counts: Counts, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each target and template: summed log numerators by sense, and how many there are."""
        places, found = look_up(counts.vocabulary.keys, features)
        rows, columns = np.nonzero(found)
        logs = np.log(counts.of_features[places[rows, columns]] + self.alpha)
        templates, shape = (
            self.extractor.column_templates[columns],
            (len(features), counts.n_templates),
        )
        return _sum_by_template(rows, templates, logs, shape), tally(rows, templates, shape)

    def leave_one_out(self, task: Task) -> tuple[np.ndarray, np.ndarray]:
        """Each instance scored exactly as if its sentence, in all its copies, were unseen.

        Returns each template's log-likelihood (instances × senses × templates), with
        "template" smoothing, and the sense counts that remain (instances × senses).
        """
        counts = self.count(task)
        rows, ids, labels = counts.vocabulary.rows, counts.vocabulary.ids, counts.labels
        templates, n_templates, n_senses = counts.templates[ids], counts.n_templates, task.n_senses
        distinct_sentences, sentences = np.unique(task.sentences, return_inverse=True)
        n_sentences = len(distinct_sentences)

        pairs, pair = np.unique(sentences[rows] * len(counts.templates) + ids, return_inverse=True)
        pair_sentence, pair_feature = np.divmod(pairs, max(len(counts.templates), 1))
        elsewhere = counts.of_features[pair_feature] - tally(pair, labels, (len(pairs), n_senses))
        is_private = ~elsewhere.any(axis=1)
        private = tally(
            pair_sentence, counts.templates[pair_feature], (n_sentences, n_templates), is_private
        )
        own = tally(
            sentences[rows] * n_templates + templates, labels, (n_sentences * n_templates, n_senses)
        ).reshape(n_sentences, n_templates, n_senses)
        totals = self.denominators(counts) - own - self.alpha * private[:, :, None]

        shared = ~is_private[pair]
        rows, templates = rows[shared], templates[shared]
        logs = np.log((elsewhere[pair[shared]] + self.alpha) / totals[sentences[rows], templates])
        own_senses = tally(sentences, task.labels, (n_sentences, n_senses))
        scores = _sum_by_template(rows, templates, logs, (len(task), n_templates))
        return scores, task.counts() - own_senses[sentences]


def _sum_by_template(
    rows: np.ndarray, templates: np.ndarray, logs: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    return np.stack([tally(rows, templates, shape, column) for column in logs.T], axis=1)
