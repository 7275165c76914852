from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .metrics import Outcome, accuracy, calibration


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
    is_hard: list[bool] = field(default_factory=list)  # Whether each was picked by doubt.

    def joined(self, other: "Results") -> "Results":
        """With those of another model's words, and without either's members."""
        columns = self.cases + other.cases, self.outcomes + other.outcomes
        return Results(
            *columns, self.baseline + other.baseline, is_hard=self.is_hard + other.is_hard
        )

    def metrics(self) -> dict[str, Any]:
        others = [own.is_right for own, hard in zip(self.outcomes, self.is_hard) if not hard]  # noqa: B905
        return {
            "picked_by_doubt": sum(self.is_hard),
            "micro_of_others": sum(others) / len(others) if others and any(self.is_hard) else None,
            **accuracy(self.outcomes),
            **calibration(self.outcomes),
            "baseline": accuracy(self.baseline),
            "members": {name: accuracy(outcomes) for name, outcomes in self.members.items()},
            **self.extras,
        }
