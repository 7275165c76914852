"""Naive Bayes after He and Wang, and the counts that let selection skip refitting it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..features.templates import DEFAULT_POOL, TemplateFeatures
from ..text.hashing import look_up
from ..util.errors import WsdError
from .base import Params, Task
from .classifier import Classifier, Recipe, Selection
from .table import TableHead, Vocabulary, make_table

_CELLS_PER_STEP = 500_000


class Counts:
    """How often one word's features occur with each of its senses."""

    def __init__(self, task: Task, features: TemplateFeatures) -> None:
        from scipy.sparse import csr_array

        self.n_templates = len(features.templates)
        self.vocabulary = vocabulary = Vocabulary(task.features)
        self.templates = vocabulary.per_feature(features.column_templates)
        self.of_features = (csr_array(task.gold.T) @ vocabulary.design()).T.tocsr()
        self.in_instances = _tally(
            vocabulary.rows, self.templates[vocabulary.ids], (len(task), self.n_templates)
        )
        self.of_templates = self.in_instances.T @ task.gold
        self.distinct = np.bincount(self.templates, minlength=self.n_templates)


@dataclass(frozen=True)
class NaiveBayes(TableHead):
    """P(feature | sense) = (alpha + its count) / (alpha * m + the count of all features).

    m is the number of distinct features seen with the word. Under "pooled" smoothing, the
    paper's, the denominator runs over all templates; under "template", over the feature's own.
    """

    calibrate: bool = False
    alpha: float = 0.1
    smoothing: str = "template"
    prior_weight: float = 1.0

    def __post_init__(self) -> None:
        if self.smoothing not in ("template", "pooled") or self.alpha <= 0:
            raise WsdError('Naive Bayes needs alpha > 0 and smoothing "template" or "pooled".')

    def denominators(self, counts: Counts) -> np.ndarray:
        """Templates × senses, before any pooling."""
        return counts.of_templates + self.alpha * counts.distinct[:, None]

    def log_prior(self, task: Task) -> np.ndarray:
        return self.prior_weight * np.log(task.counts() / task.gold.sum())

    def fit_word(self, task: Task, features: TemplateFeatures) -> Params:
        counts = Counts(task, features)
        # Most features were seen once, so they share a few rows. Equal sums here mean equal rows.
        mixture = np.random.default_rng(0).random(task.n_senses + 1)
        sums = counts.of_features @ mixture[1:] + counts.templates * mixture[0]
        _, firsts, rows = np.unique(sums, return_index=True, return_inverse=True)
        templates, totals = counts.templates[firsts], self.denominators(counts)
        weights = counts.of_features[firsts].toarray()
        weights += self.alpha
        weights /= totals.sum(0) if self.smoothing == "pooled" else totals[templates]
        np.log(weights, out=weights)
        weights *= self.template_weights(features)[templates, None]
        return make_table(counts.vocabulary.keys, weights, self.log_prior(task), rows)

    def numerators(self, counts: Counts, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each target and template: summed log numerators by sense, and how many there are."""
        places, found = look_up(counts.vocabulary.keys, rows)
        targets, ids = np.nonzero(found)[0], places[found]
        logs = np.log(counts.of_features[ids].toarray() + self.alpha)
        templates, shape = counts.templates[ids], (len(rows), counts.n_templates)
        sums = _sum_rows(targets * shape[1] + templates, logs, shape[0] * shape[1])
        return sums.reshape(*shape, -1).transpose(0, 2, 1), _tally(targets, templates, shape)

    def leave_one_out(
        self, task: Task, features: TemplateFeatures, sentences: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The instances of some sentences, each scored exactly as if its sentence were unseen.

        Returns their numbers; each template's log-likelihood (instances × senses × templates),
        with "template" smoothing; and the sense counts that remain (instances × senses).
        """
        counts = Counts(task, features)
        n_steps = -(-len(sentences) * task.features[0].size * task.n_senses // _CELLS_PER_STEP)
        parts = [
            self._leave_out(task, counts, np.flatnonzero(np.isin(task.sentences, some)))
            for some in np.array_split(sentences, min(n_steps, len(sentences)))
        ]
        numbers, scores, remaining = map(np.concatenate, zip(*parts, strict=True))
        return numbers, scores, remaining

    def _leave_out(self, task: Task, counts: Counts, numbers: np.ndarray) -> tuple[np.ndarray, ...]:
        gold, n_templates = task.gold[numbers], counts.n_templates
        sentences = np.unique(task.sentences[numbers], return_inverse=True)[1]
        n_sentences = sentences.max() + 1
        rows, columns = np.nonzero(task.features[numbers])
        ids = counts.vocabulary.keys.searchsorted(task.features[numbers[rows], columns])
        templates = counts.templates[ids]

        pairs, pair = np.unique(sentences[rows] * len(counts.templates) + ids, return_inverse=True)
        pair_sentence, pair_feature = np.divmod(pairs, max(len(counts.templates), 1))
        elsewhere = counts.of_features[pair_feature].toarray()
        elsewhere -= _sum_rows(pair, gold[rows], len(pairs))
        is_private = elsewhere.sum(axis=1) < 1e-9
        private = _tally(
            pair_sentence, counts.templates[pair_feature], (n_sentences, n_templates), is_private
        )
        in_instances = counts.in_instances[numbers, :, None] * gold[:, None]
        in_sentences = _sum_rows(sentences, in_instances.reshape(len(gold), -1), n_sentences)
        totals = self.denominators(counts) - in_sentences.reshape(n_sentences, n_templates, -1)
        totals -= self.alpha * private[:, :, None]

        shared = ~is_private[pair]
        rows, templates = rows[shared], templates[shared]
        logs = np.log((elsewhere[pair[shared]] + self.alpha) / totals[sentences[rows], templates])
        scores = _sum_rows(rows * n_templates + templates, logs, len(gold) * n_templates)
        remaining = task.counts() - _sum_rows(sentences, gold, n_sentences)[sentences]
        return numbers, scores.reshape(len(gold), n_templates, -1).transpose(0, 2, 1), remaining


def _tally(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], amounts: np.ndarray | None = None
) -> np.ndarray:
    sums = np.bincount(rows * shape[1] + columns, amounts, minlength=shape[0] * shape[1])
    return sums.reshape(shape).astype(float)


def _sum_rows(groups: np.ndarray, rows: np.ndarray, n_groups: int) -> np.ndarray:
    from scipy.sparse import csc_array

    cells = np.ones(len(groups)), groups, np.arange(len(groups) + 1)
    return csc_array(cells, (n_groups, len(groups))) @ rows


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
