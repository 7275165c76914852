"""Chooses a classifier's templates from its training data."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..features.templates import TemplateFeatures
from ..heads.base import Task
from ..heads.classifier import Classifier, Selection
from ..heads.naive_bayes import NaiveBayes, TemplateCounts
from ..model.tuning import TemplateFit
from ..util.errors import WsdError
from ..util.progress import track
from .folds import assign_folds, score_held_out
from .log_linear import Block, Parabola, fit_weights
from .metrics import harmonic_mean

_USUAL_WEIGHT, _USUAL_PRIOR_WEIGHT, _PULL = 0.08, 0.5, 30.0
_SMALLEST_WEIGHT = 0.01
_ENTITY_COST = 20.0  # Entities make a model run NER, so their weight has to earn more.
_CELLS_PER_STEP = 2_000_000
_MOST_CELLS = 3_000_000  # A few dozen weights need no more, so a larger corpus is sampled.

Subset = tuple[int, ...]
SubsetScorer = Callable[[Sequence[Subset]], np.ndarray]


class Choice(NamedTuple):
    """Settings that replace the classifier's own, and for greedy selection how they came about."""

    settings: dict[str, Any]
    steps: Sequence[dict[str, Any]] = ()
    template_fit: TemplateFit | None = None


def choose(
    selection: Selection,
    classifier: Classifier,
    tasks: Sequence[Task],
    earlier: TemplateFit | None = None,
) -> Choice:
    """`earlier` stands for the labels of a saved model."""
    if selection.method == "weights":
        return weigh_templates(classifier, tasks, earlier)
    held_out = [assign_folds(task, 4, selection.seed) == 0 for task in tasks]
    if selection.method == "none" or not any(mask.any() and not mask.all() for mask in held_out):
        return Choice({})
    head = classifier.head
    is_additive = isinstance(head, NaiveBayes) and head.weights is None
    make_scorer = pooled_scorer if is_additive else refitting_scorer
    return grow(selection, classifier, make_scorer(classifier, tasks, held_out))


def grow(selection: Selection, classifier: Classifier, score: SubsetScorer) -> Choice:
    """He and Wang's figure 1: the best n0 templates, then the best addition each round."""
    names = classifier.templates
    options = list(combinations(range(len(names)), min(selection.n0, len(names))))
    chosen: Subset = ()
    scores: list[float] = []
    steps = []
    while options and not _has_fallen(scores, selection.delta):
        results = score(options).round(10)
        best = options[int(results.argmax())]
        scores.append(float(results.max()))
        steps.append({"added": [names[n] for n in best[len(chosen) :]], "score": scores[-1]})
        chosen = best
        options = [(*chosen, n) for n in range(len(names)) if n not in chosen]
    size = len(chosen) - (len(scores) - 1 - int(np.argmax(scores)))
    return Choice(classifier.keeping([names[n] for n in chosen[:size]]), steps)


def _has_fallen(scores: list[float], delta: float | None) -> bool:
    if delta is None or len(scores) < 3:
        return False
    return scores[-1] < scores[-2] < scores[-3] and scores[-1] < delta


def weigh_templates(
    classifier: Classifier, tasks: Sequence[Task], earlier: TemplateFit | None = None
) -> Choice:
    """One weight per template, and one for the prior, fitted to the leave-one-out likelihood."""
    head, features = _naive_bayes(classifier)
    templates = features.parsed
    n_cells = sum(task.rows["is_test"].sum() * task.n_senses * len(templates) for task in tasks)
    share = min(1, _MOST_CELLS / max(n_cells, 1))

    def block(task: Task) -> Block:
        groups = np.unique(task.rows["group"][task.rows["is_test"]])  # In the order of digests.
        sample = groups[: int(np.ceil(share * len(groups)))]
        numbers, scores, remaining = head.leave_one_out(task, features, sample)
        prior = np.log(np.maximum(remaining, 1e-3))[:, :, None]
        return Block(
            np.concatenate([scores, prior], axis=2), remaining > 1e-6, task.test_gold[numbers]
        )

    # A short list of templates shares out what the default pool has between many.
    usual_weight = min(max(_USUAL_WEIGHT, 2 / len(templates)), 0.5)
    usual = np.append(np.full(len(templates), usual_weight), _USUAL_PRIOR_WEIGHT)
    costs = np.array([_ENTITY_COST * ("entities" in t.needs) for t in templates] + [0.0])
    blocks = (
        block(task.with_senses(senses))
        for task in track(tasks, "Weighing templates")
        if len(senses := head.candidates(task)) > 1 and task.rows["is_test"].any()
    )
    pull = Parabola(earlier.lowest, earlier.curvature) if earlier else Parabola.pull(usual, _PULL)
    fitted = fit_weights(blocks, pull, costs)
    *weights, prior_weight = fitted.values.round(3).tolist()
    kept = [n for n, weight in enumerate(weights) if weight >= min(_SMALLEST_WEIGHT, max(weights))]
    settings = {
        "templates": [templates[n].name for n in kept],
        "weights": [weights[n] for n in kept],
        "prior_weight": prior_weight,
        "smoothing": "template",
    }
    # Counting more templates must not make a model need more of its base.
    needs = set().union(*(templates[n].needs for n in kept))
    counted = [n for n, template in enumerate(templates) if earlier or template.needs <= needs]
    lowest, curvature = fitted.parabola
    axes = [*counted, len(templates)]
    template_fit = TemplateFit(
        [templates[n].name for n in counted],
        lowest[axes],
        curvature[np.ix_(axes, axes)],
    )
    return Choice(settings, template_fit=template_fit)


def _naive_bayes(classifier: Classifier) -> tuple[NaiveBayes, TemplateFeatures]:
    head, features = classifier.head, classifier.features
    if not (isinstance(head, NaiveBayes) and isinstance(features, TemplateFeatures)):
        raise WsdError("Selection by weights is for Naive Bayes. Use greedy selection.")
    return head, features


def refitting_scorer(
    classifier: Classifier, tasks: Sequence[Task], held_out: Sequence[np.ndarray]
) -> SubsetScorer:
    """Works for any classifier, by training it again for each subset."""

    def count_right(subset: Subset) -> list[int]:
        settings = classifier.keeping([classifier.templates[n] for n in subset])
        narrowed = classifier.with_settings(settings)
        scores = score_held_out(classifier, tasks, held_out, lambda _: narrowed)
        return [
            int(_is_right(rows[:, :, None], task.gold[mask]).sum()) if not mask.all() else 0
            for rows, task, mask in zip(scores, tasks, held_out, strict=True)
        ]

    def score(subsets: Sequence[Subset]) -> np.ndarray:
        right = [count_right(subset) for subset in track(subsets, "Trying templates")]
        return _micro_macro_mean(np.array(right), held_out)

    return score


class _Cached(NamedTuple):
    numerators: np.ndarray
    n_seen: np.ndarray
    totals: np.ndarray
    log_prior: np.ndarray
    gold: np.ndarray


def pooled_scorer(
    classifier: Classifier, tasks: Sequence[Task], held_out: Sequence[np.ndarray]
) -> SubsetScorer:
    """Adds up each template's cached numerators, totals and m instead of refitting."""
    head, features = _naive_bayes(classifier)
    cached = {}
    for n, (task, mask) in enumerate(zip(tasks, held_out, strict=True)):
        if mask.any() and not mask.all():
            senses = head.candidates(training := task.without(mask))
            counts = TemplateCounts(training := training.with_senses(senses), features)
            totals = np.maximum(head.denominators(counts).T, 1e-300)
            numerators, n_seen = head.numerators(counts, task.features[mask])
            gold = task.gold[mask][:, senses]
            cached[n] = _Cached(numerators, n_seen, totals, head.log_prior(training), gold)

    def count_right(word: _Cached, members: np.ndarray) -> np.ndarray:
        numerators, n_seen, totals, log_prior, gold = word
        if head.smoothing == "pooled":
            scores = numerators @ members - (n_seen @ members)[:, None] * np.log(totals @ members)
        else:
            scores = (numerators - n_seen[:, None] * np.log(totals)) @ members
        return _is_right(scores + log_prior[:, None], gold).sum(axis=0)

    def score(subsets: Sequence[Subset]) -> np.ndarray:
        members = np.zeros((len(classifier.templates), len(subsets)))
        members[np.array(subsets).T, np.arange(len(subsets))] = 1
        right = np.zeros((len(subsets), len(tasks)))
        for n, word in cached.items():
            step = max(1, _CELLS_PER_STEP // word.gold.size)
            for at in range(0, len(subsets), step):
                right[at : at + step, n] = count_right(word, members[:, at : at + step])
        return _micro_macro_mean(right, held_out)

    return score


def _is_right(scores: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """From instances × senses × subsets. Scores equal but for rounding tie, and the first wins."""
    guesses = (scores >= scores.max(axis=1, keepdims=True) - 1e-5).argmax(axis=1)
    return np.take_along_axis(gold > 0, guesses, axis=1)


def _micro_macro_mean(right: np.ndarray, held_out: Sequence[np.ndarray]) -> np.ndarray:
    """The paper's formula 6, from the right answers of each subset (rows) and word (columns)."""
    sizes = np.array([mask.sum() for mask in held_out])
    macro = (right[:, sizes > 0] / sizes[sizes > 0]).mean(axis=1)
    return harmonic_mean(right.sum(axis=1) / sizes.sum(), macro)
