"""Naive Bayes after He and Wang, and the counts that let selection skip refitting it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..features.templates import DEFAULT_POOL, TemplateFeatures
from ..text.hashing import look_up
from ..util.errors import WsdError
from .base import Params, Task
from .classifier import Classifier, Recipe, Selection
from .feature_counts import FeatureCounts, sum_rows
from .table import TableHead, Vocabulary, as_table

_CELLS_PER_STEP = 500_000
_SUMMARY_FEATURES, _DAMPING = 300, 0.5


class TemplateCounts:
    """A word's counts with their sums by template, from which selection scores any subset."""

    def __init__(self, task: Task, features: TemplateFeatures) -> None:
        self.n_templates, columns = len(features.templates), features.column_templates
        vocabulary = Vocabulary(task.features)
        counts = _with_earlier(FeatureCounts.of(vocabulary, task.gold, columns), task, columns)
        self.keys, self.templates, self.of_features = counts
        shape = len(task), self.n_templates
        self.in_instances = _tally(vocabulary.rows, columns[vocabulary.columns], shape)
        self.of_templates = sum_rows(self.templates, self.of_features, self.n_templates).toarray()
        self.distinct = np.bincount(self.templates, minlength=self.n_templates)


def _with_earlier(counts: FeatureCounts, task: Task, columns: np.ndarray) -> FeatureCounts:
    """With a saved model's counts, less those of the labels that were taken back."""
    if not (summary := task.summary):
        return counts
    removed = FeatureCounts.of(Vocabulary(summary.removed_features), -summary.removed_gold, columns)
    return counts.plus(FeatureCounts.from_params(summary.params, summary.senses).plus(removed))


@dataclass(frozen=True)
class NaiveBayes(TableHead):
    """P(feature | sense) = (alpha + its count) / (alpha * m + the count of all features).

    m is the number of distinct features seen with the word. Under "pooled" smoothing, the
    paper's, the denominator runs over all templates; under "template", over the feature's own.
    """

    adds_labels = True

    calibrate: bool = False
    alpha: float = 0.1
    smoothing: str = "template"
    prior_weight: float = 1.0

    def __post_init__(self) -> None:
        if self.smoothing not in ("template", "pooled") or self.alpha <= 0:
            raise WsdError('Naive Bayes needs alpha > 0 and smoothing "template" or "pooled".')

    def denominators(self, counts: TemplateCounts) -> np.ndarray:
        """Templates × senses, before any pooling."""
        return counts.of_templates + self.alpha * counts.distinct[:, None]

    def log_prior(self, task: Task) -> np.ndarray:
        return self.prior_weight * np.log(task.counts() / task.counts().sum())

    def fit_word(self, task: Task, features: TemplateFeatures) -> Params:
        """Counts. Smoothing them is a step of its own, so that more can be added."""
        templates = features.column_templates
        counts = FeatureCounts.of(Vocabulary(task.features), task.gold, templates)
        if not (is_kept := task.rows["is_kept"]).all():
            counts = self._most_telling(counts, task.features[is_kept])
        return _with_earlier(counts, task, templates).to_params() | {
            "bias": self.log_prior(task),
            "template_weights": self.template_weights(features),
        }

    def _most_telling(self, counts: FeatureCounts, kept: np.ndarray) -> FeatureCounts:
        """The features of the labels that are kept, and a few of all the others."""
        cells = counts.counts.toarray()
        expected = cells.sum(axis=1, keepdims=True) * cells.sum(axis=0) / max(cells.sum(), 1e-9)
        gains = (cells * np.log((cells + _DAMPING) / (expected + _DAMPING))).sum(axis=1)
        gains *= np.take(self.weights, counts.templates) if self.weights else 1
        is_wanted = np.isin(counts.keys, kept)
        is_wanted[np.argsort(np.where(is_wanted, np.inf, -gains))[:_SUMMARY_FEATURES]] = True
        return counts.take(np.flatnonzero(is_wanted))

    def table(self, params: Params) -> np.ndarray:
        if "counts" not in params:  # Formats 1 and 2 saved only the smoothed table.
            return params["weights"]
        templates, smoothed = params["templates"], params["counts"] + np.float64(self.alpha)
        n_features = np.bincount(params["rows"], minlength=len(templates) + 1)[1:]
        is_of_template = templates == np.arange(int(templates.max(initial=0)) + 1)[:, None]
        totals = (is_of_template * n_features) @ smoothed
        smoothed /= totals.sum(0) if self.smoothing == "pooled" else totals[templates]
        np.log(smoothed, out=smoothed)
        smoothed *= params["template_weights"][templates, None]
        return as_table(smoothed)

    def numerators(self, counts: TemplateCounts, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each target and template: summed log numerators by sense, and how many there are."""
        places, found = look_up(counts.keys, rows)
        targets, ids = np.nonzero(found)[0], places[found]
        logs = np.log(counts.of_features[ids].toarray() + self.alpha)
        templates, shape = counts.templates[ids], (len(rows), counts.n_templates)
        sums = sum_rows(targets * shape[1] + templates, logs, shape[0] * shape[1])
        return sums.reshape(*shape, -1).transpose(0, 2, 1), _tally(targets, templates, shape)

    def leave_one_out(
        self, task: Task, features: TemplateFeatures, groups: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The instances of some groups, each scored exactly as if its group were unseen.

        Returns their numbers; each template's log-likelihood (instances × senses × templates),
        with "template" smoothing; and the sense counts that remain (instances × senses).
        """
        counts = TemplateCounts(task, features)
        n_steps = -(-len(groups) * task.features[0].size * task.n_senses // _CELLS_PER_STEP)
        parts = [
            self._leave_out(task, counts, np.flatnonzero(np.isin(task.rows["group"], some)))
            for some in np.array_split(groups, min(n_steps, len(groups)))
        ]
        numbers, scores, remaining = map(np.concatenate, zip(*parts, strict=True))
        return numbers, scores, remaining

    def _leave_out(
        self, task: Task, counts: TemplateCounts, numbers: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        gold, n_templates = task.gold[numbers], counts.n_templates
        groups = np.unique(task.rows["group"][numbers], return_inverse=True)[1]
        n_groups = groups.max() + 1
        rows, columns = np.nonzero(task.features[numbers])
        ids = counts.keys.searchsorted(task.features[numbers[rows], columns])
        templates = counts.templates[ids]

        pairs, pair = np.unique(groups[rows] * len(counts.templates) + ids, return_inverse=True)
        pair_group, pair_feature = np.divmod(pairs, max(len(counts.templates), 1))
        elsewhere = counts.of_features[pair_feature].toarray()
        elsewhere -= sum_rows(pair, gold[rows], len(pairs))
        is_private = elsewhere.sum(axis=1) < 1e-9
        private = _tally(
            pair_group, counts.templates[pair_feature], (n_groups, n_templates), is_private
        )
        in_instances = counts.in_instances[numbers, :, None] * gold[:, None]
        in_groups = sum_rows(groups, in_instances.reshape(len(gold), -1), n_groups)
        totals = self.denominators(counts) - in_groups.reshape(n_groups, n_templates, -1)
        totals -= self.alpha * private[:, :, None]

        shared = ~is_private[pair]
        rows, templates = rows[shared], templates[shared]
        logs = np.log((elsewhere[pair[shared]] + self.alpha) / totals[groups[rows], templates])
        scores = sum_rows(rows * n_templates + templates, logs, len(gold) * n_templates)
        remaining = task.counts() - sum_rows(groups, gold, n_groups)[groups]
        return numbers, scores.reshape(len(gold), n_templates, -1).transpose(0, 2, 1), remaining


def _tally(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], amounts: np.ndarray | None = None
) -> np.ndarray:
    sums = np.bincount(rows * shape[1] + columns, amounts, minlength=shape[0] * shape[1])
    return sums.reshape(shape).astype(float)


def naive_bayes(
    templates: list[str] | None = None,
    weights: list[float] | None = None,
    selection: str | None = None,
    greedy: dict[str, Any] | None = None,
    alpha: float = NaiveBayes.alpha,
    smoothing: str = NaiveBayes.smoothing,
    prior_weight: float = NaiveBayes.prior_weight,
    repeats: bool = False,
    calibrate: bool = False,
) -> Recipe:
    features = TemplateFeatures(DEFAULT_POOL if templates is None else templates, repeats)
    head = NaiveBayes(calibrate, weights, alpha, smoothing, prior_weight)
    method = selection or ("none" if weights else "weights")
    return Recipe([Classifier(features, head)], Selection.of(method, greedy))
