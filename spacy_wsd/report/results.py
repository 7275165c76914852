from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..training.metrics import Outcome, accuracy, calibration


class Case(NamedTuple):
    text: str
    start: int
    end: int
    place: str


@dataclass
class Results:
    """A test set's or a cross-validation's answers. The lists run in parallel."""

    cases: list[Case]
    outcomes: list[Outcome]
    baseline: list[Outcome]
    members: dict[str, list[Outcome]] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)

    def metrics(self) -> dict[str, Any]:
        return {
            **accuracy(self.outcomes),
            **calibration(self.outcomes),
            "baseline": accuracy(self.baseline),
            "members": {name: accuracy(outcomes) for name, outcomes in self.members.items()},
            **self.extras,
        }
