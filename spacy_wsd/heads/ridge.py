"""The head for dense features, and the architectures that read word vectors or an encoder."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..features.base import Features
from ..features.encoded import EncoderFeatures
from ..features.hub_encoder import DEFAULT_TEACHER
from ..features.small_encoder import BUILTIN
from ..features.vectors import WordVectors
from ..util.errors import WsdError
from .base import Head, Params, Summary, Task
from .classifier import Classifier, Recipe
from .gloss import gloss_classifier
from .levels import from_levels, to_levels
from .naive_bayes import NaiveBayes, naive_bayes

_ENOUGH_EXAMPLES = 10  # Beyond this, a sense's size is left to speak as its prior.
_GUIDE_WEIGHT = 1.5


@dataclass(frozen=True)
class Ridge(Head):
    """Ridge regression on vectors centred on the word's mean and scaled to length 1.

    With few examples it is close to nearest centroid, and with many to logistic regression.
    An instance counts as its sense's size to the power -`balance`, which keeps rare senses alive.
    """

    l2: float | None = None  # None: chosen by cross-validation.
    balance: float = 0.85
    ready_made: bool = False  # Whether a ready-made model's scores for the word join the input.

    def __post_init__(self) -> None:
        if self.l2 is not None and self.l2 <= 0:
            raise WsdError("`l2` must be above 0, or null to choose it by cross-validation.")

    def options(self) -> list[dict[str, Any]]:
        return [{"l2": l2} for l2 in (0.3, 1.0, 0.1)] if self.l2 is None else [{}]

    def calibration_gold(self, task: Task) -> np.ndarray:
        """A sense with few labels is often no rarer in text, and it is where errors are made."""
        return _balanced(task.test_gold, 1)

    def fit_word(self, task: Task, features: Features) -> Params:
        gold = _balanced(task.gold, self.balance)
        if task.summary and task.summary.counts.any():
            return self._correct(task, task.summary, gold)
        params: Params = {"centre": task.features.mean(axis=0, dtype=np.float32)}
        if task.guide:
            hints = _hints(task.guide, task.features)
            params |= {"guide": task.guide, "guide_centre": hints.mean(axis=0)}
        params["bias"] = gold.sum(axis=0) / gold.sum()
        weights = self._regress(_inputs(params, task.features), gold, params["bias"])
        if task.rows["is_kept"].all():
            return params | {"weights": weights}
        return params | {
            "centre": params["centre"].astype(np.float16),
            **to_levels("weights", weights),
        }

    def _correct(self, task: Task, summary: Summary, gold: np.ndarray) -> Params:
        """The first fit stands for a teacher's labels. The kept labels are fitted to its errors."""
        first = summary.params.get("first", summary.params)
        weights = (from_levels("weights", first) @ summary.senses).astype(np.float32)
        params = {
            name: first[name] for name in ("centre", "guide", "guide_centre") if name in first
        }
        params["bias"] = first["bias"] @ summary.senses
        params["first"] = params | to_levels("weights", weights)
        if len(task):
            inputs = _inputs(params, task.features)
            weights += self._regress(inputs, gold, inputs @ weights + params["bias"])
        return params | {"weights": weights}

    def _regress(self, inputs: np.ndarray, gold: np.ndarray, expected: np.ndarray) -> np.ndarray:
        importance = np.maximum(gold.sum(axis=1, keepdims=True), 1e-9)
        roots = np.sqrt(importance)
        outputs = (gold / importance - expected) * roots
        return solve(inputs * roots.astype(np.float32), outputs, self.l2 or 0.0)

    def score(self, params: Params, rows: np.ndarray, shared: Mapping[str, Any]) -> np.ndarray:
        return _scores(params, rows)


def _inputs(params: Params, rows: np.ndarray) -> np.ndarray:
    centred = rows.astype(np.float32)
    centred -= params["centre"]
    centred /= np.maximum(np.sqrt(np.einsum("nd,nd->n", centred, centred)), 1e-4)[:, None]
    if "guide" not in params:
        return centred
    return np.hstack([centred, _hints(params["guide"], rows) - params["guide_centre"]])


def _hints(guide: Params, rows: np.ndarray) -> np.ndarray:
    return (_GUIDE_WEIGHT * _scores(guide, rows)).astype(np.float32)


def _scores(params: Params, rows: np.ndarray) -> np.ndarray:
    # Not by BLAS, which would round a row differently in another batch.
    weights = params["weights"].T.astype(np.float32, order="C")
    sums = np.einsum("nd,sd->ns", _inputs(params, rows), weights).astype(float)
    return sums * params.get("weights_step", 1.0) + params["bias"]


def solve(inputs: np.ndarray, outputs: np.ndarray, l2: float) -> np.ndarray:
    """The same solution either way; the smaller system is the cheaper."""
    penalty = l2 * np.eye(min(inputs.shape))
    if len(inputs) <= inputs.shape[1]:
        return inputs.T @ np.linalg.solve(inputs @ inputs.T + penalty, outputs).astype(np.float32)
    return np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ outputs).astype(np.float32)


def _balanced(gold: np.ndarray, power: float) -> np.ndarray:
    weighted = gold * np.clip(gold.sum(axis=0), 1, _ENOUGH_EXAMPLES) ** -float(power)
    return weighted * gold.sum() / max(weighted.sum(), 1e-9)


def vectors(
    window: int = WordVectors.window, l2: float | None = None, balance: float = Ridge.balance
) -> Recipe:
    return Recipe([Classifier(WordVectors(window), Ridge(True, l2, balance), 6.0)])


def transformer(
    name: str = DEFAULT_TEACHER,
    layers: int | None = None,
    window: int | None = None,
    precision: str = "auto",
    script: str = "auto",
    l2: float | None = None,
    balance: float = Ridge.balance,
) -> Recipe:
    features = EncoderFeatures.of(name, layers, window, precision, script)
    ridge = Classifier(features, Ridge(True, l2, balance), 7.0 if features.is_small else 12.0)
    return Recipe([ridge], gloss=gloss_classifier(features))


def standard(
    name: str = BUILTIN,
    layers: int | None = None,
    window: int | None = None,
    precision: str = "auto",
    script: str = "auto",
    l2: float | None = None,
    balance: float = Ridge.balance,
    templates: list[str] | None = None,
    weights: list[float] | None = None,
    selection: str | None = None,
    greedy: dict[str, Any] | None = None,
    alpha: float = NaiveBayes.alpha,
    smoothing: str = NaiveBayes.smoothing,
    prior_weight: float = NaiveBayes.prior_weight,
    repeats: bool = False,
    ready_made: bool = True,
    skips_names: bool = False,
) -> Recipe:
    counted = naive_bayes(
        templates, weights, selection, greedy, alpha, smoothing, prior_weight, repeats, True
    )
    encoded = transformer(name, layers, window, precision, script, l2, balance)
    [templates_read], [encoder_read] = counted.classifiers, encoded.classifiers
    classifiers = [
        replace(templates_read, usual_weight=0.2),
        encoder_read.with_settings({"ready_made": ready_made and name == BUILTIN}),
    ]
    return Recipe(classifiers, counted.selection, encoded.gloss, skips_names)
