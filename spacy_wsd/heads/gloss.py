"""Scores a sense by how near the target is to its gloss and to its examples."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..features.base import Features
from ..features.encoded import N_PARTS, EncoderFeatures
from ..features.vectors import unit
from .base import Head, Learnt, Params, Task
from .classifier import Classifier
from .least_squares import solve_ridge
from .levels import from_levels, to_levels

_WORD_AND_PASSAGE = np.array([0.7, 1.3], np.float32)
_GLOSSARY_SHARE = 0.3


class Nearness(NamedTuple):
    """Targets × senses. Their sum is the score."""

    to_gloss: np.ndarray
    to_examples: np.ndarray
    prior: np.ndarray


@dataclass(frozen=True)
class Gloss(Head):
    """A map from glosses to their examples is shared, so it also serves senses with none."""

    gloss_weight: float = 1.0
    example_weight: float = 1.2
    count_weight: float = 0.1
    rank_weight: float = 0.1  # A dictionary lists the main senses first.
    map_l2: float = 10.0

    def candidates(self, task: Task) -> np.ndarray:
        assert task.glosses is not None
        return np.flatnonzero((task.counts() > 0) | task.glosses.features.any(axis=1))

    def calibration_gold(self, task: Task) -> np.ndarray:
        """A sense's only example, or a word's only labelled sense, is no fair test."""
        sizes = np.count_nonzero(task.gold, axis=0)
        return task.gold * (sizes > 1) * (np.count_nonzero(sizes) > 1)

    def fit(self, tasks: Iterable[Task], features: Features) -> Learnt:
        words = [_Senses.of(task) for task in tasks]
        if not words:
            return Learnt([], {})
        centres = _Centres.of(words)
        glosses = [word.gloss_vectors(centres) for word in words]
        examples = [word.example_vectors(centres) for word in words]
        mapping = self._fit_map(words, glosses, examples)
        learnt = []
        for word, gloss, example in zip(words, glosses, examples, strict=True):
            # With no examples, it may be a glossary in any order.
            rank_weight = self.rank_weight * (1 if word.counts.any() else _GLOSSARY_SHARE)
            # Labels of one sense alone were likely chosen for it, and say little of its share.
            counts = (
                word.counts if np.count_nonzero(word.counts) > 1 else np.minimum(word.counts, 1)
            )
            prior = self.count_weight * np.log1p(counts) - rank_weight * np.log1p(word.ranks)
            params = {"prior": prior.astype(np.float32)}
            params |= to_levels("glosses", gloss + gloss @ mapping)
            learnt.append(params | (to_levels("examples", example) if word.counts.any() else {}))
        return Learnt(learnt, {"centre": centres.target})

    def _fit_map(
        self, words: list["_Senses"], glosses: list[np.ndarray], examples: list[np.ndarray]
    ) -> np.ndarray:
        inputs, outputs = [glosses[0][:0]], [glosses[0][:0]]
        for word, gloss, example in zip(words, glosses, examples, strict=True):
            if (has_both := word.has_gloss & (word.counts > 0)).sum() > 1:
                inputs.append(gloss[has_both] - gloss[has_both].mean(axis=0))
                outputs.append(example[has_both] - example[has_both].mean(axis=0))
        return solve_ridge(np.concatenate(inputs), np.concatenate(outputs), self.map_l2)

    def nearness(self, params: Params, rows: np.ndarray, shared: Mapping[str, Any]) -> Nearness:
        targets = unit(_parts(rows)[:, 0] - shared["centre"]).astype(float)
        to_gloss = self.gloss_weight * targets @ from_levels("glosses", params).T
        examples = from_levels("examples", params).T if "examples" in params else None
        to_examples = 0 * to_gloss if examples is None else self.example_weight * targets @ examples
        return Nearness(to_gloss, to_examples, params["prior"][None])

    def score(self, params: Params, rows: np.ndarray, shared: Mapping[str, Any]) -> np.ndarray:
        to_gloss, to_examples, prior = self.nearness(params, rows, shared)
        return to_gloss + to_examples + prior


def _parts(rows: np.ndarray) -> np.ndarray:
    return rows.reshape(len(rows), N_PARTS, rows.shape[1] // N_PARTS)


class _Centres(NamedTuple):
    target: np.ndarray
    glosses: np.ndarray  # At the word, and over the passage.

    @classmethod
    def of(cls, words: list["_Senses"]) -> "_Centres":
        glosses = np.mean([w.glosses[w.has_gloss].mean(0, np.float32) for w in words], axis=0)
        means = [word.means[word.counts > 0].mean(0) for word in words if word.counts.any()]
        return cls(np.mean([*means, glosses[0]], axis=0), glosses)


class _Senses(NamedTuple):
    """All that the head needs of a word's task."""

    glosses: np.ndarray  # Senses × (at the word, over the passage) × width.
    has_gloss: np.ndarray
    means: np.ndarray  # Of each sense's examples.
    counts: np.ndarray
    ranks: np.ndarray

    @classmethod
    def of(cls, task: Task) -> "_Senses":
        assert task.glosses is not None
        counts = task.counts()
        shares = (task.gold / np.maximum(counts, 1e-9)).astype(np.float32)
        means = shares.T @ _parts(task.features)[:, 0]
        features, ranks = task.glosses
        return cls(_parts(features)[:, [0, -1]], np.any(features, axis=1), means, counts, ranks)

    def gloss_vectors(self, centres: _Centres) -> np.ndarray:
        vectors = _WORD_AND_PASSAGE @ unit(self.glosses - centres.glosses)
        return _around_their_mean(vectors, self.has_gloss)

    def example_vectors(self, centres: _Centres) -> np.ndarray:
        return _around_their_mean(unit(self.means - centres.target), self.counts > 0)


def _around_their_mean(vectors: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """Only differences between senses matter. One with no vector gets the mean of the others."""
    mean = vectors[is_known].mean(axis=0) if is_known.any() else 0
    return (vectors - mean) * is_known[:, None]


def gloss_classifier(features: EncoderFeatures) -> Classifier:
    """A small encoder has not learnt to read a gloss, so there it counts for less."""
    return Classifier(features, Gloss(gloss_weight=0.4 if features.is_small else 1.0), 7.0)
