"""What all words share in the gloss head: which directions tell senses apart, and how a gloss
leads to the uses of its sense. Both fade to nothing where there are few examples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_WHITENING_FLOOR = 2.0  # In mean variances. With few deviations it is higher.
_EPOCHS, _SHARPNESS = 3, 10.0
_ROWS_PER_STEP = 4096


def whitening(deviations: Sequence[np.ndarray], freedom: int, width: int) -> np.ndarray:
    """Shrinks the directions in which the uses of one sense differ, such as style and topic."""
    scatter, rows = np.zeros((width, width)), np.concatenate(deviations)
    for at in range(0, len(rows), _ROWS_PER_STEP):
        some = rows[at : at + _ROWS_PER_STEP].astype(np.float32)
        scatter += some.T @ some
    if freedom < 1 or not scatter.any():
        return np.eye(width, dtype=np.float32)
    variances, axes = np.linalg.eigh(scatter)
    floor = (_WHITENING_FLOOR + width / freedom) * variances.mean()
    return (axes / np.sqrt(1 + variances / floor) @ axes.T).astype(np.float32)


class Lesson(NamedTuple):
    """The senses of some words, a row each."""

    glosses: np.ndarray  # Their vectors, side by side.
    unmapped: np.ndarray  # What stands for a sense before anything is learnt.
    examples: np.ndarray  # The mean of its examples.
    words: np.ndarray  # A number for its word.
    has_gloss: np.ndarray
    has_examples: np.ndarray


def fit_map(lessons: Sequence[Lesson], rate: float) -> np.ndarray:
    """Each sense's examples should pick its gloss from among their word's.

    The steps are sums over senses, not means, so few senses move the map only a little.
    """
    mapping = np.zeros((lessons[0].glosses.shape[1], lessons[0].examples.shape[1]), np.float32)
    steps = list(lessons) * _EPOCHS
    for step, lesson in enumerate(steps):
        asked = np.flatnonzero(lesson.has_gloss & lesson.has_examples)
        if not len(asked):
            continue
        examples = lesson.examples[asked]
        scores = _SHARPNESS * examples @ (lesson.unmapped + lesson.glosses @ mapping).T
        is_rival = (lesson.words[asked, None] == lesson.words) & lesson.has_gloss
        scores[~is_rival] = -np.inf
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors = -odds / odds.sum(axis=1, keepdims=True)
        errors[np.arange(len(asked)), asked] += 1
        mapping += lesson.glosses.T @ (rate * (1 - step / len(steps)) * errors.T @ examples)
    return mapping
