"""What every classifier offers: features for a batch, and a small model for each word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ..text.contexts import Contexts
from ..text.templates import Templates
from ..util.errors import WsdError

Params = dict[str, Any]
"""What was learnt about one word, as arrays and bytes. Names that start with _ are not saved."""


@dataclass
class Task:
    """The training instances of one word. Labels number its senses, most frequent first."""

    features: np.ndarray
    labels: np.ndarray
    sentences: np.ndarray  # Digests: copies of a sentence are held out together.
    n_senses: int

    def __len__(self) -> int:
        return len(self.labels)

    def counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=self.n_senses)

    def subset(self, rows: np.ndarray) -> tuple["Task", np.ndarray]:
        """The task over some rows, and the senses that are left in it."""
        senses, labels = np.unique(self.labels[rows], return_inverse=True)
        return Task(self.features[rows], labels, self.sentences[rows], len(senses)), senses

    def with_columns(self, columns: np.ndarray) -> "Task":
        return Task(self.features[..., columns], self.labels, self.sentences, self.n_senses)


@dataclass
class Classifier:
    """Fields are settings. They are saved with the model, so later defaults cannot change it."""

    calibrate: bool = True
    usual_scale: ClassVar[float] = 1.0
    """What scores are multiplied by when there is too little data to calibrate on."""

    @property
    def needs(self) -> set[str]:
        """The annotation that `featurize` reads: "tokens", "tags", "entities", "vectors"."""
        return set()

    def featurize(self, contexts: Contexts) -> np.ndarray:
        """An array with a row per target, the same with and without labels."""
        raise NotImplementedError

    def candidates(self) -> list[dict[str, Any]]:
        """Settings for cross-validation to choose among, the safest first."""
        return [{}]

    def fit(self, tasks: Sequence[Task]) -> list[Params]:
        return [self.fit_word(task) if task.n_senses > 1 else {} for task in tasks]

    def fit_word(self, task: Task) -> Params:
        raise NotImplementedError

    def score(self, params: Params, features: np.ndarray) -> np.ndarray:
        """Log-probabilities up to a constant: a row per target, a column per sense."""
        raise NotImplementedError

    def declines(self, params: Params, features: np.ndarray) -> np.ndarray | None:
        """Which targets the classifier would rather not answer, if it ever declines."""
        return None

    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.compare}

    def to_files(self) -> dict[str, bytes]:
        """Large parts that are saved in files of their own."""
        return {}

    def from_files(self, files: Mapping[str, bytes]) -> None:
        pass


@dataclass
class TemplateClassifier(Classifier):
    """A classifier whose features come from templates, which selection can choose among."""

    templates: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.templates:
            raise WsdError('`templates` is empty. Give at least one, such as "W-1".')
        if len(self.extractor.names) < len(self.templates):
            raise WsdError(f"`templates` lists a template twice: {list(self.templates)}")

    @cached_property
    def extractor(self) -> Templates:
        return Templates(self.templates)

    @property
    def needs(self) -> set[str]:
        return self.extractor.needs

    def keeping(self, templates: Sequence[str]) -> dict[str, Any]:
        """The settings that narrow this classifier to some of its templates."""
        return {"templates": list(templates)}

    def columns(self, templates: Sequence[str]) -> np.ndarray:
        """The feature columns that the narrowed classifier would give."""
        return self.extractor.columns(templates)


def score_word(classifier: Classifier, params: Params, features: np.ndarray) -> np.ndarray:
    """A word with one sense has no parameters, and needs none."""
    return classifier.score(params, features) if params else np.zeros((len(features), 1))
