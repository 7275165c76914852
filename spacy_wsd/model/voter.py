"""A classifier with all that it learnt, and how the scores of several come to one distribution."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..heads.base import Params
from ..heads.classifier import Classifier


@dataclass
class Voter:
    classifier: Classifier
    weight: float
    params: dict[str, Params]  # For each word that it has a say on.
    shared: Params = field(default_factory=dict)
    # In place of `weight`, for words that a teacher taught, or that were fitted before it changed.
    word_weights: dict[str, float] = field(default_factory=dict)

    def copy(self) -> "Voter":
        return replace(self, params=dict(self.params), word_weights=dict(self.word_weights))

    def weight_for(self, word: str) -> float:
        return self.word_weights.get(word, self.weight)

    def scores(self, word: str, rows: np.ndarray, n_senses: int) -> np.ndarray:
        scores = self.classifier.score(self.params[word], rows, self.shared, n_senses)
        return self.weight_for(word) * scores

    def to_dict(self) -> dict[str, Any]:
        return {
            "settings": self.classifier.settings(),
            "weight": self.weight,
            "params": {
                word: {name: value for name, value in params.items() if not name.startswith("_")}
                for word, params in self.params.items()
            },
            "shared": self.shared,
            "word_weights": self.word_weights,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], classifier: Classifier) -> "Voter":
        classifier = classifier.with_settings({"near": 0} | data["settings"])  # Older ones lack it.
        return cls(classifier, data["weight"], data["params"], data["shared"], data["word_weights"])


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - np.maximum.reduce(scores, -1, keepdims=True))
    odds /= np.add.reduce(odds, -1, keepdims=True)
    return odds


def labels_per_sense(counts: np.ndarray) -> float:
    return float(counts.sum() / max(np.count_nonzero(counts), 1))


def label_share(counts: np.ndarray) -> float:
    """How far a word's labels take over from its glosses: a third at one label a sense."""
    odds = labels_per_sense(counts) ** 1.5 / 2
    return odds / (odds + 1)


def blend(from_labels: np.ndarray, from_glosses: np.ndarray, share: float) -> np.ndarray:
    """The gloss head alone says how likely each sense with no label is. Both divide the rest."""
    is_labelled, probs = np.isfinite(from_labels), softmax(from_glosses)
    rest = (probs * is_labelled).sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        labelled = softmax(share * from_labels + (1 - share) * from_glosses)
    return np.where(is_labelled, rest * labelled, probs)
