from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from .inventory import NOT_THIS_WORD
from .target import Target


class Source(IntEnum):
    """Who gave a label. Saved models hold these numbers."""

    CHOSEN = 0  # A person's own choice,
    RANDOM = 1  # for a use that was drawn at random,
    DOUBT = 2  # or for one that was picked because it is hard.
    ACCEPTED = 3  # A guess or a bulk label that a person saw and let stand.
    EXAMPLE = 4
    TEACHER = 5
    GUESS = 6

    @property
    def is_chosen(self) -> bool:
        """Only such a label measures accuracy, or serves as a check."""
        return self <= Source.DOUBT

    @property
    def is_known(self) -> bool:
        """Whether a person has seen it."""
        return self <= Source.ACCEPTED


class Label(NamedTuple):
    """Evidence of a target's sense. A plain label gives one sense the share 1."""

    shares: Mapping[str, float]
    weight: float = 1.0
    source: Source = Source.CHOSEN
    # Only on a teacher's label. Its shares when it has not seen each fold:
    by_fold: Sequence[Mapping[str, float]] = ()
    name_share: float = 0.0  # How likely it thinks that the target is part of a name.

    @classmethod
    def of(
        cls,
        senses: Sequence[str],
        weights: Sequence[float] | None = None,
        source: Source = Source.CHOSEN,
    ) -> "Label":
        """Several senses are all right, and equally so unless they have weights."""
        amounts = dict(zip(senses, weights or [1.0] * len(senses), strict=True))
        total = sum(amounts.values())
        return cls({sense: amount / total for sense, amount in amounts.items()}, 1.0, source)

    @property
    def is_example(self) -> bool:
        return self.source == Source.EXAMPLE

    @property
    def is_taught(self) -> bool:
        return self.source == Source.TEACHER

    @property
    def is_refusal(self) -> bool:
        return set(self.shares) == {NOT_THIS_WORD}

    def renamed(self, names: Mapping[str, str]) -> "Label":
        return self._replace(shares=renamed_amounts(self.shares, names))


class LabelledText(NamedTuple):
    text: str
    labels: Mapping[Target, Label]
    place: str = ""  # For messages.


def renamed_amounts(amounts: Mapping[str, float], names: Mapping[str, str]) -> dict[str, float]:
    """Senses that come to have one id add up."""
    sums: dict[str, float] = {}
    for sense, amount in amounts.items():
        sums[names.get(sense, sense)] = sums.get(names.get(sense, sense), 0) + amount
    return sums


def gather_labels(labels: Sequence[tuple[Target, Label]]) -> dict[Target, Label]:
    """Several labels on one target of a text are equally right answers."""
    gathered: dict[Target, Label] = {}
    for target, label in labels:
        if earlier := gathered.get(target):
            senses = list({**earlier.shares, **label.shares})
            label = Label.of(senses, source=max(earlier.source, label.source))
        gathered[target] = label
    return gathered
