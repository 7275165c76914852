from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

UNFAMILIAR = 0.05
"""A use with less familiarity than this is unlike the word's labelled uses."""


class Answer(NamedTuple):
    """What is said of a target. With only its first three fields, it is still a question."""

    start: int
    end: int
    word: str
    sense: str | None = None  # None: no answer.
    probs: Sequence[float] | None = None  # In the order of the word's entry. None: not scored.
    familiarity: float | None = None


def answers_of(*columns: Iterable[object]) -> list[Answer]:
    """From a column for each of the first fields. Three times as quick as calling Answer."""
    nothing = [repeat(None)] * (len(Answer._fields) - len(columns))
    return list(map(tuple.__new__, repeat(Answer), zip(*columns, *nothing, strict=False)))
