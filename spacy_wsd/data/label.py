from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .target import Target


class Label(NamedTuple):
    """Evidence of a target's sense. A plain label gives one sense the share 1."""

    shares: Mapping[str, float]
    weight: float = 1.0
    is_example: bool = False  # From an inventory, rather than a corpus.
    # Only on a teacher's label: its shares when it has not seen each fold.
    by_fold: Sequence[Mapping[str, float]] = ()

    @classmethod
    def of(
        cls, senses: Sequence[str], weights: Sequence[float] | None = None, is_example: bool = False
    ) -> "Label":
        """Several senses are all right, and equally so unless they have weights."""
        amounts = dict(zip(senses, weights or [1.0] * len(senses), strict=True))
        total = sum(amounts.values())
        return cls({sense: amount / total for sense, amount in amounts.items()}, 1.0, is_example)

    @property
    def is_taught(self) -> bool:
        return bool(self.by_fold)


class LabelledText(NamedTuple):
    text: str
    labels: Mapping[Target, Label]
