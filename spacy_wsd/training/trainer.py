"""The learners of one model's members, and the rules that combine them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..data.inventory import Inventory
from ..data.label import LabelledText
from ..model.combination import Combination
from ..model.disambiguator import Disambiguator, Step
from ..model.member import Member, Role, missing_member
from .ensembles import fit_member_weights
from .fitting import Fit
from .instances import Annotated
from .learner import Learner


class Pupil(NamedTuple):
    role: Role
    learner: Learner


class Trainer:
    def __init__(self, steps: Sequence[Pupil | Combination]) -> None:
        self.steps = steps
        self.pupils = [step for step in steps if isinstance(step, Pupil)]
        self.learners = [pupil.learner for pupil in self.pupils]

    @classmethod
    def of(cls, model: Disambiguator) -> "Trainer":
        """To go on from a saved model, which stays as it is."""
        return cls(
            [Pupil(s, Learner.of(s.model)) if isinstance(s, Member) else s for s in model.steps]
        )

    @property
    def needs(self) -> frozenset[str]:
        return frozenset().union(*(learner.recipe.needs for learner in self.learners))

    @property
    def fits(self) -> dict[str, Fit]:
        """The last of each member, under its key."""
        return {role.key: learner.last_fit for role, learner in self.pupils if learner.last_fit}

    def start(
        self,
        texts: Sequence[LabelledText],
        inventory: Inventory,
        annotated: Annotated | None = None,
    ) -> None:
        for learner in self.learners:
            learner.start(texts, inventory, annotated)

    def add(
        self,
        texts: Sequence[LabelledText],
        inventory: Inventory,
        renamings: Mapping[str, Mapping[str, str]],
        annotated: Annotated | None = None,
        drafted: Collection[str] = (),
    ) -> list[str]:
        """Returns the ready-made words whose senses gave way to the user's."""
        replaced = []
        for learner in self.learners:
            for word, names in renamings.items():
                learner.rename(word, names)
            instances = learner.read(texts, annotated)
            replaced += learner.make_way(instances, inventory, drafted)
            learner.list_senses(inventory)
            learner.set_labels(instances)
        return list(dict.fromkeys(replaced))

    def fit(self) -> Disambiguator:
        steps: list[Step] = []
        for step in self.steps:
            if isinstance(step, Pupil):
                model = step.learner.current_model() or step.learner.fit().model
                steps.append(step.role.played_by(model))
                continue
            members = {member.key: member for member in Disambiguator(steps).members}
            for key in (key for key in step.members if key not in members):
                raise missing_member(step.name, key)
            if step.rule == "weighted" and not self.learners[0].is_loaded:
                fits = [self.fits[key] for key in step.members]
                weights = fit_member_weights([members[key] for key in step.members], fits)
                step = replace(step, weights=weights)
            steps.append(step)
        return Disambiguator(steps)
