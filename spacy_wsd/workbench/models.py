"""The workbench's model: a part for each model that senses came from, and one for the rest."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..builtin import PREFIX
from ..features.remembering import Remembering
from ..formats.records import Record, senses_of
from ..model.disambiguator import Disambiguator
from ..model.sense_model import SenseModel
from ..tagging.tagger import Tagger
from ..training.guides import ready_made_model
from ..training.trainer import Trainer
from .folder import Table, word_of
from .learning import WAS, Follower, Lesson, default_recipe

FROM, START, OWN = "from", "start", "own"
"""A word's key for where its senses came from: the model to start from, or a ready-made one."""


class Fitted(NamedTuple):
    """The model at one moment."""

    revision: int = -1
    tables: Mapping[str, Table] = {}  # What it has learnt.
    tagger: Tagger | None = None  # None if no word has a sense that it could give.
    taggers: Mapping[str, Tagger] = {}  # By word: of its own part alone.
    versions: Mapping[str, int] = {}  # By word. It rises when the word's answers may change.
    finding: int = 0  # It rises when other matches may be found.


class Models:
    def __init__(self, start: str | Path | None, find: str | None) -> None:
        self.start_name, self.find = start, find
        self.start = Tagger(start, find=find) if start else None
        self.key = self.start.disambiguator.key if self.start else "wsd"
        encoder = default_recipe()[1].encoder_features
        assert encoder
        self.features = Remembering.like(encoder)
        self.followers: dict[str, Follower] = {}  # In the order of the pipeline.
        for number, part in enumerate(self.start.disambiguator.parts if self.start else ()):
            self._add(f"{START} {number}", part)
        self.owners: dict[str, Follower] = {}  # By word.
        self.anew: list[str] = []  # Words of the model to start from that it could not add to.
        self.fitted = Fitted()
        self._versions: Counter[str] = Counter()
        self._finding: tuple[list, list, set[bytes]] = [], [], set()
        self._trusted: set[int] = set()

    def source(self, name: str) -> Disambiguator:
        if name == START and self.start:
            return self.start.disambiguator
        return ready_made_model(name.removeprefix(PREFIX))

    def follow(self, tables: Mapping[str, Table], revision: int) -> Fitted:
        senses: dict[str, list[Record]] = defaultdict(list)
        for row in tables["senses"].values():
            senses[word_of(row)].append(row)
        labels = {line: row for line, row in tables["labels"].items() if senses_of(row.targets[0])}
        labelled = set(map(word_of, labels.values()))
        self.anew, words = [], {word_of(row): row.get(FROM) for row in tables["words"].values()}
        owners = {w: self._owner(w, own, senses[w], w in labelled) for w, own in words.items()}
        for name, follower in self.followers.items():
            own = [word for word in words if owners[word] is follower]
            lesson = Lesson(
                [row for word in own for row in senses[word]],
                {line: row for line, row in labels.items() if owners.get(word_of(row)) is follower},
            )
            others = follower.origin.lexicon.entries.keys() - words if follower.origin else ()
            kept = frozenset([*own, *(others if name.startswith(START) else ())])
            self._versions.update(follower.follow(lesson, kept))
        self._versions.update(w for w in words if owners[w] is not self.owners.get(w))
        self.owners = owners
        self.fitted = self._as_fitted(revision, tables)
        return self.fitted

    def _owner(
        self, word: str, source: str | None, senses: Sequence[Record], has_labels: bool
    ) -> Follower:
        if source and source.startswith(PREFIX) and any(row.get(WAS) for row in senses):
            if source not in self.followers:
                [member] = self.source(source).members
                self._add(source, Disambiguator([replace(member, key=self.key)]))
            return self.followers[source]
        for name, follower in reversed(self.followers.items()) if source == START else ():
            origin = follower.origin
            if origin and name.startswith(START) and word in origin.lexicon.entries:
                ids = [row.get(WAS, ()) for row in senses]
                is_same = not has_labels and ids == [[row["sense"]] for row in senses]
                is_same &= len(ids) == len(origin.lexicon.glosses(word).keys() - {"-"})
                if any(ids) and (is_same or not _is_closed(origin, word)):
                    return follower
                self.anew += [word] * any(ids)
                break
        return self.followers.setdefault(OWN, Follower(self.key, self.features))

    def _add(self, name: str, origin: Disambiguator) -> None:
        origin = origin.with_models(SenseModel.remembering)
        annotated = self.start.annotated if self.start else None
        lead = origin.members[0].model.encoder_features
        features = lead if isinstance(lead, Remembering) else self.features
        self.followers[name] = Follower(self.key, features, origin, annotated)

    def _as_fitted(self, revision: int, tables: Mapping[str, Table]) -> Fitted:
        parts = [follower.model for follower in self.followers.values() if follower.model]
        whole = Disambiguator([step for part in parts for step in part.steps])
        taggers = {
            word: self._tagger(own.model)
            for word, own in self.owners.items()
            if own.model and own.model.lexicon.has(word)
        }
        finding = self.fitted.finding + self._finds_otherwise(
            whole if parts else None, tables["labels"]
        )
        tagger = self._tagger(whole) if parts else None
        return Fitted(revision, tables, tagger, taggers, dict(self._versions), finding)

    def _tagger(self, model: Disambiguator) -> Tagger:
        return self.start.with_model(model) if self.start else Tagger(model, find=self.find)

    def _finds_otherwise(self, model: Disambiguator | None, labels: Table) -> bool:
        """Most labels only confirm that a match is the word, and the texts need no new search."""
        finders = [lead.finder for lead in model.leads] if model else []
        spellings = [[f._replace(is_labelled=True) for f in own.lexicon.forms] for own in finders]
        refused = [own.refused.tolist() for own in finders]
        held = {line for line in labels if b'"held_by"' in line}
        trusted = {host for own in finders for host in own.trusted.tolist()}
        is_same = (spellings, refused, held) == self._finding and self._trusted <= trusted
        self._finding, self._trusted = (spellings, refused, held), trusted
        return not is_same


def _is_closed(origin: Disambiguator, word: str) -> bool:
    return any(learner.is_closed(word) for learner in Trainer.of(origin).learners)
