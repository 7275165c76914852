"""Scores a sense by how near the target is to its gloss and to its examples."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..features.base import Features
from ..features.encoded import N_GLOSS_PARTS, EncoderFeatures, at_target
from ..features.vectors import unit
from .base import Head, Learnt, Params, Summary, Task
from .classifier import Classifier
from .gloss_map import Lesson, fit_map, whitening
from .levels import from_levels, to_levels

_GLOSSARY_SHARE = 0.3
_WORDS_PER_LESSON, _ENOUGH_MEANS = 128, 5000


class Nearness(NamedTuple):
    """Targets × senses. Their sum is the score."""

    to_gloss: np.ndarray
    to_examples: np.ndarray
    prior: np.ndarray


@dataclass(frozen=True)
class Gloss(Head):
    """A map from glosses to their examples is shared, so it also serves senses with none."""

    gloss_weight: float = 1.0
    example_weight: float = 1.0
    count_weight: float = 0.05
    rank_weight: float = 0.1  # A dictionary lists the main senses first.
    map_rate: float = 0.2

    def candidates(self, task: Task) -> np.ndarray:
        assert task.glosses is not None
        return np.flatnonzero((task.counts() > 0) | task.glosses.features.any(axis=1))

    def calibration_gold(self, task: Task) -> np.ndarray:
        """A sense's only example, or a word's only labelled sense, is no fair test."""
        sizes = np.count_nonzero(task.gold, axis=0)
        return task.test_gold * (sizes > 1) * (np.count_nonzero(sizes) > 1)

    def fit(self, tasks: Iterable[Task], features: Features, shared: Params) -> Learnt:
        words = [_Senses.of(task) for task in tasks]
        if not words:
            return Learnt([], shared)
        is_held, order = "mapping" in shared, np.random.default_rng(0).permutation(len(words))
        space = _Space(*map(shared.__getitem__, _Space._fields)) if is_held else _Space.of(words)
        groups = np.array_split(order, -(-len(words) // _WORDS_PER_LESSON))
        lessons = [space.lesson([words[number] for number in group]) for group in groups]
        mapping = shared["mapping"] if is_held else fit_map(lessons, self.map_rate)
        # Format 2 saved only its centre, which its own words go on using.
        is_apart = bool(shared) and not is_held
        learnt: list[Params] = [{"centre": space.centre} if is_apart else {} for _ in words]
        for group, lesson in zip(groups, lessons, strict=True):
            # Whitening these once more does for the targets, which are then scored as they come.
            glosses = (lesson.unmapped + lesson.glosses @ mapping) @ space.whitening
            examples = _around_their_mean(lesson.examples, lesson.words, lesson.has_examples)
            examples = examples @ space.whitening
            for place, number in enumerate(group):
                rows = lesson.words == place
                learnt[number] |= self._params(words[number], glosses[rows], examples[rows])
        saved = space._asdict() | {"mapping": mapping.astype(np.float16)}
        return Learnt(learnt, shared or saved)

    def _params(self, word: "_Senses", glosses: np.ndarray, examples: np.ndarray) -> Params:
        if summary := word.summary:
            word = word._replace(counts=word.counts + summary.counts)
            if "examples" in summary.params and summary.counts.any():
                earlier = summary.senses.T @ from_levels("examples", summary.params)
                examples = np.where(summary.counts[:, None] > 0, earlier, examples)
        params = {"prior": self._prior(word), **to_levels("glosses", glosses)}
        return params | to_levels("examples", examples) if word.counts.any() else params

    def _prior(self, word: "_Senses") -> np.ndarray:
        # With no examples, it may be a glossary in any order.
        rank_weight = self.rank_weight * (1 if word.counts.any() else _GLOSSARY_SHARE)
        # Labels of one sense alone were likely chosen for it, and say little of its share.
        counts = word.counts if np.count_nonzero(word.counts) > 1 else np.minimum(word.counts, 1)
        prior = self.count_weight * np.log1p(counts) - rank_weight * np.log1p(word.ranks)
        return prior.astype(np.float32)

    def nearness(self, params: Params, rows: np.ndarray, shared: Mapping[str, Any]) -> Nearness:
        targets = unit(at_target(rows) - params.get("centre", shared["centre"])).astype(float)

        def to(name: str) -> np.ndarray:
            # Not by BLAS, which would round a row differently in another batch.
            return np.einsum("nd,sd->ns", targets, from_levels(name, params))

        to_gloss = self.gloss_weight * to("glosses")
        to_examples = self.example_weight * to("examples") if "examples" in params else 0 * to_gloss
        return Nearness(to_gloss, to_examples, params["prior"][None])

    def score(self, params: Params, rows: np.ndarray, shared: Mapping[str, Any]) -> np.ndarray:
        to_gloss, to_examples, prior = self.nearness(params, rows, shared)
        return to_gloss + to_examples + prior


class _Senses(NamedTuple):
    """All that the head needs of a word's task."""

    glosses: np.ndarray  # Senses × (at the word, over the gloss) × width.
    has_gloss: np.ndarray
    means: np.ndarray  # Of each sense's examples.
    deviations: np.ndarray  # Of each example from its sense's mean, unless it is the only one.
    freedom: int
    counts: np.ndarray
    ranks: np.ndarray
    summary: Summary | None

    @classmethod
    def of(cls, task: Task) -> "_Senses":
        assert task.glosses is not None
        (features, ranks), counts = task.glosses, task.gold.sum(axis=0)
        glosses = features.reshape(len(features), N_GLOSS_PARTS, -1)
        vectors = at_target(task.features).reshape(len(task), glosses.shape[2])
        means = (task.gold / np.maximum(counts, 1e-9)).astype(np.float32).T @ vectors
        senses = task.gold.argmax(axis=1)
        sizes = np.bincount(senses, minlength=task.n_senses)
        deviations = (vectors - means[senses])[sizes[senses] > 1].astype(np.float16)
        freedom = len(task) - int(np.count_nonzero(sizes))
        has_gloss = np.any(features, axis=1)
        return cls(glosses, has_gloss, means, deviations, freedom, counts, ranks, task.summary)


class _Space(NamedTuple):
    """Where targets, examples and glosses are compared."""

    centre: np.ndarray  # Of the targets.
    gloss_centres: np.ndarray
    whitening: np.ndarray

    @classmethod
    def of(cls, words: list[_Senses]) -> "_Space":
        glosses = np.mean([w.glosses[w.has_gloss].mean(0, np.float32) for w in words], axis=0)
        means = [word.means[word.counts > 0].mean(0) for word in words if word.counts.any()]
        centre, freedom = np.mean([*means, glosses[0]], axis=0), sum(w.freedom for w in words)
        # The mean of a few words is much like their own, which would inflate small differences.
        share = len(words) / (len(words) + 1)
        centre, glosses = share * centre, share * glosses
        matrix = whitening([word.deviations for word in words], freedom, len(centre))
        if freedom:  # A target keeps its length, on the whole.
            some = np.concatenate([w.means[w.counts > 0] for w in words])[:_ENOUGH_MEANS] - centre
            matrix *= (np.linalg.norm(some) + 1e-9) / (np.linalg.norm(some @ matrix) + 1e-9)
        return cls(centre, glosses, matrix)

    def lesson(self, words: list[_Senses]) -> Lesson:
        numbers = np.arange(len(words)).repeat([len(word.counts) for word in words])
        glosses, has_gloss, means, counts = (
            np.concatenate([getattr(word, name) for word in words])
            for name in ("glosses", "has_gloss", "means", "counts")
        )
        at_word, over_gloss = (
            _around_their_mean(unit(part @ self.whitening), numbers, has_gloss)
            for part in (glosses - self.gloss_centres).transpose(1, 0, 2).copy()
        )
        examples = unit((means - self.centre) @ self.whitening)
        both = np.hstack([at_word, over_gloss])
        return Lesson(both, at_word + over_gloss, examples, numbers, has_gloss, counts > 0)


def _around_their_mean(vectors: np.ndarray, words: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """Only differences between a word's senses matter. One with no vector gets the others' mean."""
    firsts, weights = np.flatnonzero(np.diff(words, prepend=-1)), is_known[:, None]
    sizes = np.maximum(np.add.reduceat(weights, firsts, dtype=np.float32), 1)
    return (vectors - (np.add.reduceat(vectors * weights, firsts) / sizes)[words]) * weights


def gloss_classifier(features: EncoderFeatures) -> Classifier:
    """A small encoder reads a gloss less well, so there it counts for less."""
    return Classifier(features, Gloss(gloss_weight=0.7 if features.is_small else 1.0), 7.0)
