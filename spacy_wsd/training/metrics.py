"""Accuracy, its uncertainty, and calibration, from a plain list of outcomes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from ..text.identity import link

CALIBRATION_BINS = 10


class Outcome(NamedTuple):
    word: str
    gold: tuple[str, ...]  # Any of these is right.
    guess: str | None  # None: no answer, which counts as wrong.
    score: float | None = None
    near_copy: int | None = None  # A number that near copies within the word share.

    @property
    def is_right(self) -> bool:
        return self.guess in self.gold


def harmonic_mean(a: Any, b: Any) -> Any:
    return 2 * a * b / np.maximum(a + b, 1e-12)


def wilson_interval(right: float, total: float) -> list[float]:
    """The 95% confidence interval of a proportion."""
    z = 1.959964
    centre = (right + z * z / 2) / (total + z * z)
    margin = z * sqrt(right * (total - right) / total + z * z / 4) / (total + z * z)
    return [max(centre - margin, 0.0), min(centre + margin, 1.0)]


def by_word(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.word].append(outcome)
    return dict(groups)


def accuracy(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Micro averages over instances, macro over words. Recall is the same as micro."""
    total = len(outcomes)
    right = sum(outcome.is_right for outcome in outcomes)
    answered = sum(outcome.guess is not None for outcome in outcomes)
    per_word = {word: _rates(group) for word, group in by_word(outcomes).items()}
    worth = _worth(outcomes)
    precision = right / answered if answered else 0.0
    return {
        "instances": total,
        "micro": right / total,
        "macro": sum(word["accuracy"] for word in per_word.values()) / len(per_word),
        "interval": wilson_interval(right * worth, total * worth),
        "coverage": answered / total,
        "precision": precision,
        "recall": right / total,
        "f": 2 * right / (total + answered),
        "per_word": per_word,
    }


def near_copies(uses: np.ndarray, likenesses: np.ndarray) -> list[int]:
    return link(np.column_stack([uses, likenesses])).tolist()


def _worth(outcomes: Sequence[Outcome]) -> float:
    """What an outcome is worth beside an independent one, by Kish's rule. Copies add nothing."""
    sizes = Counter(
        number if own.near_copy is None else (own.word, own.near_copy)
        for number, own in enumerate(outcomes)
    )
    return len(outcomes) / sum(size**2 for size in sizes.values())


def _rates(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    right = sum(outcome.is_right for outcome in outcomes)
    answered = sum(outcome.guess is not None for outcome in outcomes)
    total = len(outcomes)
    return {"instances": total, "accuracy": right / total, "f": 2 * right / (total + answered)}


def calibration(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Expected calibration error over the answered targets, in bins of equal width."""
    bins = defaultdict(list)
    for outcome in outcomes:
        if outcome.guess is not None and outcome.score is not None:
            number = min(int(outcome.score * CALIBRATION_BINS), CALIBRATION_BINS - 1)
            bins[number].append((outcome.score, outcome.is_right))
    rows = []
    for _, pairs in sorted(bins.items()):
        score, right = np.mean(pairs, axis=0).tolist()
        rows.append({"instances": len(pairs), "score": score, "accuracy": right})
    gaps = sum(row["instances"] * abs(row["score"] - row["accuracy"]) for row in rows)
    return {"ece": gaps / sum(row["instances"] for row in rows) if rows else None, "bins": rows}


def confusions(outcomes: Sequence[Outcome]) -> Counter[tuple[str, str | None]]:
    """Counts by gold sense and guess."""
    return Counter((o.guess if o.guess and o.is_right else o.gold[0], o.guess) for o in outcomes)
