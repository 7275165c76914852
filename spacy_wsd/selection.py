"""Chooses a classifier's templates and settings from its training data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from .classifiers.base import Classifier, Task, TemplateClassifier
from .classifiers.naive_bayes import NaiveBayes
from .errors import WsdError
from .folds import as_it_is, assign_folds, cross_validate, fit_scale, score_held_out
from .log_linear import Block, fit_weights
from .metrics import harmonic_mean
from .progress import track

METHODS = ("weights", "greedy", "none")

_USUAL_WEIGHT, _USUAL_PRIOR_WEIGHT, _PULL = 0.08, 0.5, 30.0
_SMALLEST_WEIGHT = 0.01
_ENTITY_COST = 20.0  # Entities make a model run NER, so their weight has to earn more.
_CELLS_PER_STEP = 2_000_000

Subset = tuple[int, ...]
SubsetScorer = Callable[[Sequence[Subset]], np.ndarray]


@dataclass
class Choice:
    """Settings that replace the classifier's own, and for greedy selection how they came about."""

    settings: dict[str, Any] = field(default_factory=dict)
    steps: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Selection:
    method: str = "none"
    n0: int = 3
    seed: int = 0
    delta: float | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise WsdError(f"Unknown selection {self.method!r}. Choose from: {', '.join(METHODS)}.")
        if not (type(self.n0) is type(self.seed) is int and self.n0 >= 1 and self.seed >= 0):
            raise WsdError("Greedy selection needs whole numbers: n0 from 1, and seed from 0.")

    @classmethod
    def from_config(cls, method: str, greedy: dict[str, Any] | None) -> "Selection":
        if unknown := set(greedy or ()) - {"n0", "seed", "delta"}:
            raise WsdError(f"`greedy` takes n0, seed and delta, not {', '.join(sorted(unknown))}.")
        return cls(method, **(greedy or {}))

    def choose(self, classifier: Classifier, tasks: Sequence[Task]) -> Choice:
        if self.method == "weights":
            if not isinstance(classifier, NaiveBayes):
                raise WsdError("Selection by weights is for Naive Bayes. Use greedy selection.")
            return weigh_templates(classifier, tasks)
        if self.method == "greedy":
            if not isinstance(classifier, TemplateClassifier):
                raise WsdError(f"{type(classifier).__name__} has no templates to select from.")
            held_out = [assign_folds(task, 4, self.seed) == 0 for task in tasks]
            if not any(mask.any() and not mask.all() for mask in held_out):
                return Choice()
            is_additive = isinstance(classifier, NaiveBayes) and classifier.weights is None
            make_scorer: Any = pooled_scorer if is_additive else refitting_scorer
            return self.grow(classifier, make_scorer(classifier, tasks, held_out))
        return _best_candidate(classifier, tasks)

    def grow(self, classifier: TemplateClassifier, score: SubsetScorer) -> Choice:
        """He and Wang's figure 1: the best n0 templates, then the best addition each round."""
        names = classifier.templates
        options = list(combinations(range(len(names)), min(self.n0, len(names))))
        chosen: Subset = ()
        scores: list[float] = []
        steps = []
        while options and not self._has_fallen(scores):
            results = score(options).round(10)
            best = options[int(results.argmax())]
            scores.append(float(results.max()))
            steps.append({"added": [names[n] for n in best[len(chosen) :]], "score": scores[-1]})
            chosen = best
            options = [(*chosen, n) for n in range(len(names)) if n not in chosen]
        size = len(chosen) - (len(scores) - 1 - int(np.argmax(scores)))
        return Choice(classifier.keeping([names[n] for n in chosen[:size]]), steps)

    def _has_fallen(self, scores: list[float]) -> bool:
        if self.delta is None or len(scores) < 3:
            return False
        return scores[-1] < scores[-2] < scores[-3] and scores[-1] < self.delta


def apply(classifier: Classifier, choice: Choice) -> tuple[Classifier, np.ndarray | None]:
    """The classifier with the chosen settings, and the feature columns that it still reads."""
    chosen = replace(classifier, **choice.settings)
    if isinstance(classifier, TemplateClassifier) and "templates" in choice.settings:
        return chosen, classifier.columns(choice.settings["templates"])
    return chosen, None


def weigh_templates(classifier: NaiveBayes, tasks: Sequence[Task]) -> Choice:
    """One weight per template, and one for the prior, fitted to the leave-one-out likelihood."""

    def block(task: Task) -> Block:
        scores, remaining = classifier.leave_one_out(task)
        prior = np.log(np.maximum(remaining, 1))[:, :, None]
        return Block(np.concatenate([scores, prior], axis=2), remaining > 0, task.labels)

    templates = classifier.extractor.templates
    # A short list of templates shares out what the default pool has between many.
    usual_weight = min(max(_USUAL_WEIGHT, 2 / len(templates)), 0.5)
    usual = np.append(np.full(len(templates), usual_weight), _USUAL_PRIOR_WEIGHT)
    costs = np.array([_ENTITY_COST * ("entities" in t.needs) for t in templates] + [0.0])
    blocks = (block(task) for task in track(tasks, "Weighing templates") if task.n_senses > 1)
    fitted = fit_weights(blocks, usual, _PULL, costs)[0]
    *weights, prior_weight = fitted.round(3).tolist()
    kept = [n for n, weight in enumerate(weights) if weight >= min(_SMALLEST_WEIGHT, max(weights))]
    return Choice(
        {
            "templates": [templates[n].name for n in kept],
            "weights": [weights[n] for n in kept],
            "prior_weight": prior_weight,
            "smoothing": "template",
        }
    )


def _best_candidate(classifier: Classifier, tasks: Sequence[Task]) -> Choice:
    def loss(settings: dict[str, Any]) -> float:
        candidate = replace(classifier, **settings)
        return fit_scale(candidate, tasks, cross_validate(as_it_is(candidate), tasks))[1]

    candidates = classifier.candidates()
    return Choice(min(candidates, key=loss) if len(candidates) > 1 else candidates[0])


def refitting_scorer(
    classifier: TemplateClassifier, tasks: Sequence[Task], held_out: Sequence[np.ndarray]
) -> SubsetScorer:
    """Works for any classifier, by training it again for each subset."""

    def count_right(subset: Subset) -> list[int]:
        choice = Choice(classifier.keeping([classifier.templates[n] for n in subset]))
        scores = score_held_out(lambda _: apply(classifier, choice), tasks, held_out)
        return [
            int(_is_right(rows, task.labels[mask]).sum()) if not mask.all() else 0
            for rows, task, mask in zip(scores, tasks, held_out, strict=True)
        ]

    def score(subsets: Sequence[Subset]) -> np.ndarray:
        right = [count_right(subset) for subset in track(subsets, "Trying templates")]
        return _micro_macro_mean(np.array(right), held_out)

    return score


def pooled_scorer(
    classifier: NaiveBayes, tasks: Sequence[Task], held_out: Sequence[np.ndarray]
) -> SubsetScorer:
    """Adds up each template's cached numerators, totals and m instead of refitting."""
    cached = {}
    for n, (task, mask) in enumerate(zip(tasks, held_out, strict=True)):
        if mask.any() and not mask.all():
            training, senses = task.subset(~mask)
            counts = classifier.count(training)
            numerators, n_seen = classifier.numerators(counts, task.features[mask])
            totals = np.maximum(classifier.denominators(counts).T, 1e-300)
            labels = np.where(np.isin(task.labels, senses), senses.searchsorted(task.labels), -1)
            cached[n] = numerators, n_seen, totals, classifier.log_prior(training), labels[mask]

    def count_right(n: int, members: np.ndarray) -> np.ndarray:
        numerators, n_seen, totals, log_prior, labels = cached[n]
        if classifier.smoothing == "pooled":
            scores = numerators @ members - (n_seen @ members)[:, None] * np.log(totals @ members)
        else:
            scores = (numerators - n_seen[:, None] * np.log(totals)) @ members
        return _is_right(scores + log_prior[:, None], labels[:, None]).sum(axis=0)

    def score(subsets: Sequence[Subset]) -> np.ndarray:
        members = np.zeros((len(classifier.templates), len(subsets)))
        members[np.array(subsets).T, np.arange(len(subsets))] = 1
        right = np.zeros((len(subsets), len(tasks)))
        for n, (numerators, *_) in cached.items():
            step = max(1, _CELLS_PER_STEP // numerators[:, :, 0].size)
            for at in range(0, len(subsets), step):
                right[at : at + step, n] = count_right(n, members[:, at : at + step])
        return _micro_macro_mean(right, held_out)

    return score


def _is_right(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Senses run along axis 1. Scores equal but for rounding tie, and the first sense wins."""
    return (scores >= scores.max(axis=1, keepdims=True) - 1e-5).argmax(axis=1) == labels


def _micro_macro_mean(right: np.ndarray, held_out: Sequence[np.ndarray]) -> np.ndarray:
    """The paper's formula 6, from the right answers of each subset (rows) and word (columns)."""
    sizes = np.array([mask.sum() for mask in held_out])
    macro = (right[:, sizes > 0] / sizes[sizes > 0]).mean(axis=1)
    return harmonic_mean(right.sum(axis=1) / sizes.sum(), macro)
