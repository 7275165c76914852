"""A whole pipeline's members and combinations, over plain texts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..text.lexicon import Lexicon
from .batch import Batch, Given
from .combination import Combination
from .member import Answers, Member, check_threshold, merged, missing_member, questions

Step = Member | Combination


@dataclass(frozen=True)
class Disambiguator:
    steps: Sequence[Step]  # The last one has the last word.

    @property
    def members(self) -> list[Member]:
        return [step for step in self.steps if isinstance(step, Member)]

    @property
    def finals(self) -> list[Step]:
        """The last step of each model. A pipeline may hold several, for different words."""
        return [step for step in self.steps if step.key == self.steps[-1].key]

    @property
    def lexicon(self) -> Lexicon:
        """That of the first member, which finds the targets."""
        return self.members[0].model.lexicon

    @property
    def needs(self) -> frozenset[str]:
        return frozenset().union(*(member.model.needs for member in self.members))

    def with_threshold(self, threshold: float | None) -> "Disambiguator":
        check_threshold(threshold)
        if threshold is None:
            return self
        key = self.steps[-1].key
        return Disambiguator(
            [replace(step, threshold=threshold) if step.key == key else step for step in self.steps]
        )

    def __call__(
        self,
        batch: Batch,
        given: Given,
        mode: str = "auto",
        runs_on: bool = False,
    ) -> dict[str, Answers]:
        """Each step's answers under its key."""
        results: dict[str, Answers] = {}

        def earlier(step: Step, key: str) -> Answers:
            if key not in results:
                raise missing_member(step.name, key)
            return results[key]

        for step in self.steps:
            if isinstance(step, Combination):
                answers = step.answer([earlier(step, key) for key in step.members])
            elif step.targets_from:
                answers = step.answer(batch, earlier(step, step.targets_from))
            else:
                answers = step.answer(
                    batch, questions(step.model.finder, batch, given, mode, runs_on)
                )
            results[step.key] = (
                merged(results[step.key], answers) if step.key in results else answers
            )
        return results
