"""One model that follows the folder: each change of its labels is a refit of that word alone."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from ..data.label import LabelledText
from ..features.remembering import Remembering
from ..formats.inventories.files import senses_in
from ..formats.records import Record, labelled_text
from ..heads.classifier import Recipe
from ..model.architectures import ARCHITECTURES
from ..model.disambiguator import Disambiguator
from ..model.member import Role
from ..pipeline.presets import DEFAULT_PRESET, presets
from ..training.instances import Annotated, Instance
from ..training.learner import Learner
from ..training.trainer import Pupil, Trainer
from ..training.validation import Doubt, doubted_labels
from .folder import Table, word_of

WAS = "was"
"""On a sense: its ids in the model that it came from."""

_GROWTH = 1.4


class Lesson(NamedTuple):
    """What a model is to know."""

    senses: Sequence[Record]
    labels: Table


@cache
def default_components() -> dict[str, Any]:
    from confection import Config

    return Config().from_disk(presets()[DEFAULT_PRESET], interpolate=False)["components"]


def default_recipe() -> tuple[str, Recipe]:
    """With its architecture. `train` has spaCy make it, which takes seconds to import."""
    settings = dict(default_components()["wsd"]["model"])
    architecture = settings.pop("@architectures").split(".")[1]
    return architecture, ARCHITECTURES[architecture](**settings)


class Follower:
    def __init__(
        self,
        key: str,
        features: Remembering,
        origin: Disambiguator | None = None,
        annotated: Annotated | None = None,
    ) -> None:
        """Without an `origin`, it learns from nothing, and reads with these `features`."""
        self.key, self.features, self.origin, self.annotated = key, features, origin, annotated
        self.model: Disambiguator | None = None  # A copy, which later changes leave alone.
        self._lesson: Lesson | None = None
        self._kept: frozenset[str] = frozenset()
        self._read: dict[bytes, tuple[LabelledText, list[Instance]]] = {}  # For each learner.
        self._first: Table = {}

    def follow(self, lesson: Lesson, kept: frozenset[str] = frozenset()) -> set[str]:
        """`kept` are the origin's words to know. Returns the words whose answers may change."""
        before, self._lesson = self._lesson, None  # After an error, it starts again.
        first = self._choosing(lesson.labels)
        if before and (before.senses, self._kept, self._first) == (lesson.senses, kept, first):
            changed = self._relabel(before.labels, lesson.labels)
        else:
            self._restart(lesson.senses, kept)
            self._relabel({}, first)
            self._fit()
            self._relabel(first, lesson.labels)
            changed = set(map(word_of, [*lesson.senses, *lesson.labels.values()]))
            self.model = None
        if changed or not self.model:
            self._refit()
        self._lesson, self._kept, self._first = lesson, kept, first
        return changed

    def _choosing(self, labels: Table) -> Table:
        """The first labels, from which the shared settings are chosen.

        Their number grows in steps that depend on nothing else, so a restart gives the same model.
        """
        size = 0
        while not self.origin and (larger := int(size * _GROWTH) + 1) <= len(labels):
            size = larger
        return dict(islice(labels.items(), size))

    def _restart(self, rows: Sequence[Record], kept: frozenset[str]) -> None:
        senses = senses_in(rows)
        if self.origin:
            self._trainer = Trainer.of(self.origin.with_models(lambda model: model.only(kept)))
        else:
            architecture, recipe = default_recipe()
            learner = Learner(architecture, recipe.with_encoder(self.features), "text")
            self._trainer = Trainer([Pupil(Role("wsd", self.key), learner)])
            self._trainer.start([], {})
        renamings: dict[str, dict[str, str]] = defaultdict(dict)
        for row in rows:
            renamings[word_of(row)] |= dict.fromkeys(row.get(WAS, ()), row["sense"])
        examples = list(map(labelled_text, senses.examples))
        for learner in self._trainer.learners:
            for word, names in renamings.items() if self.origin else ():
                learner.drop_senses(word, learner.word(word).senses - names.keys())
                learner.rename(word, {old: new for old, new in names.items() if old != new})
            learner.list_senses(senses.glosses)
            learner.set_labels(learner.read(examples, self.annotated))
            learner.add_phrases(senses.phrases)

    def _relabel(self, old: Table, new: Table) -> set[str]:
        added = [line for line in new if line not in old]
        removed = [line for line in old if line not in new]
        unread = (line for line in added if line not in self._read)
        texts = {line: labelled_text(new[line])._replace(place=line.decode()) for line in unread}
        learners = self._trainer.learners
        read = [learner.read(list(texts.values()), self.annotated) for learner in learners]
        for (line, text), *instances in zip(texts.items(), *read, strict=True):
            self._read[line] = text, instances
        for number, learner in enumerate(learners):
            learner.remove_labels([self._read[line][1][number] for line in removed])
            learner.set_labels([self._read[line][1][number] for line in added])
        return {word_of(old.get(line) or new[line]) for line in [*added, *removed]}

    def _fit(self) -> None:
        for learner in self._trainer.learners:
            if not self.origin and learner.tasks():
                learner.fit()

    def _refit(self) -> None:
        if all(learner.model for learner in self._trainer.learners):
            for learner in self._trainer.learners:
                learner.refit()
            model = self._trainer.fit().with_models(lambda model: model.copy())
            self.model = model if model.lexicon.entries else None

    def doubts(self, word: str) -> dict[bytes, Doubt]:
        """By the line of the label, the most doubtful first."""
        labels = self._lesson.labels if self._lesson else {}
        lines = [line for line, row in labels.items() if word_of(row) == word]
        if not (self.model and lines and word in self.model.lexicon.entries):
            return {}
        fits = {role.key: learner.as_fitted([word]) for role, learner in self._trainer.pupils}
        doubts = doubted_labels(self.model, fits, [self._read[line][0] for line in lines])
        return {doubt.tested.case.place.encode(): doubt for doubt in doubts}
