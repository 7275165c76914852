"""A whole pipeline's members and combinations, over plain texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np

from ..data.label import Label
from ..text.contexts import Contexts
from ..text.lexicon import Lexicon
from .batch import Batch, Given
from .combination import Combination
from .member import Answers, Member, ask, check_threshold, merged, missing_member
from .sense_model import SenseModel

Step = Member | Combination


@dataclass(frozen=True)
class Disambiguator:
    steps: Sequence[Step]  # The last one has the last word.

    @property
    def members(self) -> list[Member]:
        return [step for step in self.steps if isinstance(step, Member)]

    @property
    def key(self) -> str:
        """Where the final answers are."""
        return self.steps[-1].key

    @cached_property
    def parts(self) -> list["Disambiguator"]:
        """Each model on its own. A pipeline may hold several, and a later one wins on its words."""
        ends = [number for number, step in enumerate(self.steps, 1) if step.key == self.key]
        parts = [Disambiguator(self.steps[start:end]) for start, end in pairwise([0, *ends])]
        return parts if all(part.members for part in parts) else [self]

    @cached_property
    def leads(self) -> list[SenseModel]:
        """For each model, that of the member which finds its targets."""
        return [part.members[0].model for part in self.parts]

    @cached_property
    def lexicon(self) -> Lexicon:
        """The words of all models."""
        latest, *earlier = (model.lexicon for model in reversed(self.leads))
        for lexicon in earlier:
            latest = latest.joined(lexicon)
        return latest

    def ask(
        self, batch: Batch, given: Given, mode: str | None = None, runs_on: bool = False
    ) -> Answers:
        """The targets that it would answer, without the work of answering them."""
        finders = (part.members[0] for part in self.parts)
        asked = (ask(member, batch, given, mode, runs_on) for member in finders)
        return reduce(merged, asked)

    def known_labels(
        self, batch: Batch, places: np.ndarray, words: Sequence[str]
    ) -> dict[int, Label]:
        """By row: the label that a person gave the use in training."""
        labels: dict[int, Label] = {}
        for model in self.leads:
            labels = {
                row: label for row, label in labels.items() if not model.lexicon.has(words[row])
            }
            labels |= model.known_labels(batch.plain_contexts(places, model.lexicon.folding), words)
        return labels

    def is_labelled(self, batch: Batch, places: np.ndarray) -> np.ndarray:
        return self._in_any(SenseModel.is_labelled, batch, places)

    def has_seen(self, batch: Batch, places: np.ndarray) -> np.ndarray:
        return self._in_any(SenseModel.has_seen, batch, places)

    def _in_any(
        self, test: Callable[[SenseModel, Contexts], np.ndarray], batch: Batch, places: np.ndarray
    ) -> np.ndarray:
        results = [test(m, batch.plain_contexts(places, m.lexicon.folding)) for m in self.leads]
        return np.any(results, axis=0)

    @property
    def needs(self) -> frozenset[str]:
        return frozenset().union(*(member.model.needs for member in self.members))

    @property
    def reads_gold(self) -> bool:
        """Whether it reads a corpus's own tokens, and so no raw text."""
        models = (member.model for member in self.members)
        return any(model.requirements.source == "gold" and model.needs for model in models)

    def with_models(self, change: Callable[[SenseModel], SenseModel]) -> "Disambiguator":
        return Disambiguator(
            [replace(s, model=change(s.model)) if isinstance(s, Member) else s for s in self.steps]
        )

    def with_threshold(self, threshold: float | None) -> "Disambiguator":
        check_threshold(threshold)
        if threshold is None:
            return self
        return Disambiguator(
            [replace(s, threshold=threshold) if s.key == self.key else s for s in self.steps]
        )

    def __call__(
        self,
        batch: Batch,
        given: Given,
        mode: str | None = None,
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
                answers = step.answer(batch, ask(step, batch, given, mode, runs_on))
            results[step.key] = (
                merged(results[step.key], answers) if step.key in results else answers
            )
        return results
