"""A classifier is features and a head. A recipe says which classifiers make up a model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from ..features.base import Features
from ..features.encoded import EncoderFeatures
from ..features.templates import TemplateFeatures
from ..util.errors import WsdError
from .base import Head, Learnt, Params, Task

METHODS = ("weights", "greedy", "none")


@dataclass(frozen=True)
class Classifier:
    features: Features
    head: Head
    usual_weight: float = 1.0  # Its scores' factor, where there is too little data to fit one.

    def __post_init__(self) -> None:
        self.head.check(self.features)

    def settings(self) -> dict[str, Any]:
        return _settings(self.features) | _settings(self.head)

    def with_settings(self, settings: Mapping[str, Any]) -> "Classifier":
        """Each setting goes to the part that has one of its name."""
        features, head = (_with_settings(part, settings) for part in (self.features, self.head))
        return replace(self, features=features, head=head)

    def with_features(self, features: Features) -> "Classifier":
        return replace(self, features=features)

    @property
    def templates(self) -> Sequence[str]:
        return self.features.templates if isinstance(self.features, TemplateFeatures) else ()

    def keeping(self, templates: Sequence[str]) -> dict[str, Any]:
        """The settings that narrow this classifier to some of its templates."""
        settings: dict[str, Any] = {"templates": list(templates)}
        if weights := self.settings().get("weights"):
            settings["weights"] = [weights[self.templates.index(name)] for name in templates]
        return settings

    def columns_of(self, narrowed: "Classifier") -> np.ndarray | None:
        """Which of this classifier's feature columns the other one reads. None: all."""
        if isinstance(self.features, TemplateFeatures) and narrowed.templates != self.templates:
            return self.features.columns(narrowed.templates)
        return None

    def fit(self, tasks: Iterable[Task], shared: Params | None = None) -> Learnt:
        some: list[Params] = []

        def with_candidates() -> Iterator[Task]:
            for task in tasks:
                senses = self.head.candidates(task)
                some.append({"candidates": senses} if len(senses) < task.n_senses else {})
                yield task.with_senses(senses)

        words, shared = self.head.fit(with_candidates(), self.features, shared or {})
        return Learnt([params | more for params, more in zip(words, some, strict=True)], shared)

    def score(self, params: Params, rows: np.ndarray, shared: Params, n_senses: int) -> np.ndarray:
        """A sense that is no candidate gets -inf."""
        senses = params.get("candidates")
        if not len(rows):
            return np.zeros((0, n_senses))
        if senses is None:
            return (
                self.head.score(params, rows, shared) if n_senses > 1 else np.zeros((len(rows), 1))
            )
        scores = np.full((len(rows), n_senses), -np.inf)
        scores[:, senses] = self.head.score(params, rows, shared) if len(senses) > 1 else 0
        return scores


def _settings(part: Features | Head) -> dict[str, Any]:
    return {field.name: getattr(part, field.name) for field in fields(part) if field.compare}


def _with_settings(part: Any, settings: Mapping[str, Any]) -> Any:
    changes = {name: settings[name] for name in _settings(part) if name in settings}
    return replace(part, **changes) if changes else part


@dataclass(frozen=True)
class Selection:
    """How the first classifier's templates are chosen."""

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
    def of(cls, method: str, greedy: dict[str, Any] | None) -> "Selection":
        if unknown := set(greedy or ()) - {"n0", "seed", "delta"}:
            raise WsdError(f"`greedy` takes n0, seed and delta, not {', '.join(sorted(unknown))}.")
        return cls(method, **(greedy or {}))


class Recipe(NamedTuple):
    """What an architecture's settings come to."""

    classifiers: Sequence[Classifier]  # Their scores are added, with weights fitted out of fold.
    selection: Selection = Selection()
    gloss: Classifier | None = None  # It reads the last classifier's features.
    skips_names: bool = False

    @property
    def needs(self) -> frozenset[str]:
        return frozenset().union(*(classifier.features.needs for classifier in self.classifiers))

    @property
    def encoder_features(self) -> EncoderFeatures | None:
        features = self.classifiers[-1].features
        return features if isinstance(features, EncoderFeatures) else None

    def with_encoder(self, features: EncoderFeatures) -> "Recipe":
        *others, last = self.classifiers
        gloss = self.gloss and self.gloss.with_features(features)
        return self._replace(classifiers=[*others, last.with_features(features)], gloss=gloss)

    @property
    def adds_labels(self) -> bool:
        """Whether a saved model keeps enough of a word to take more labels for it."""
        encoded = self.encoder_features
        return all(own.head.adds_labels or own.features is encoded for own in self.classifiers)
