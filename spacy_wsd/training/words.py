"""All that a learner knows of one word: its listed senses, and the evidence for each."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from ..data.inventory import NO_ENTRY, NOT_THIS_WORD, Entry
from ..data.label import Label, renamed_amounts
from ..heads.base import Params
from ..model.evidence import Evidence
from ..model.sense_model import SenseModel
from ..text.fold import builtin_folding, traditional
from ..text.identity import link
from ..text.lexicon import Form, by_frequency
from ..text.style import merged_characters, script_of
from .instances import Instance, Origin, marks_of

_UNSEEN_LABELS = 0.5  # What a sense with no label is taken to have, as Krichevsky and Trofimov do.
_PHRASE = 6  # Characters on each side that settle a conversion.


@dataclass
class Earlier:
    """What a saved model had learnt of the word, from features that it did not keep."""

    senses: list[str]  # Under their present ids.
    params: list[Params | None]  # Each voter's.
    gloss_params: Params | None
    taught: dict[str, float]  # By sense, the weight of a teacher's labels.
    removed: list[Instance] = field(default_factory=list)  # Its labels, with features read anew.


@dataclass
class Word:
    listed: dict[str, str | None] = field(default_factory=dict)  # Glosses, by sense.
    instances: list[Instance] = field(default_factory=list)
    earlier: Earlier | None = None
    gloss_features: dict[str, np.ndarray] = field(default_factory=dict)  # By gloss, once read.
    is_ready_made: bool = False

    @classmethod
    def of_model(cls, model: SenseModel, name: str) -> "Word":
        lexicon = model.lexicon
        glossed = {sense: gloss for sense, gloss in lexicon.glosses(name).items() if gloss}
        word = cls(glossed | lexicon.unlearnt.get(name, {}))
        word.is_ready_made = lexicon.entries.get(name, NO_ENTRY).is_ready_made
        if name in model.evidence:
            evidence = Evidence.unpack(model.evidence[name])
            lacking: list[np.ndarray | None] = [None] * (len(model.voters) - 1)
            word.instances = [
                Instance(label, marks.tobytes(), [*lacking, evidence.vectors.get(number)])
                for number, (label, marks) in enumerate(
                    zip(evidence.labels, evidence.marks, strict=True)
                )
            ]
            word.earlier = Earlier(
                list(model.lexicon.entries[name].senses),
                [voter.params.get(name) for voter in model.voters],
                model.gloss.params.get(name) if model.gloss else None,
                dict(evidence.taught),
            )
        return word

    @property
    def senses(self) -> set[str]:
        """Those that are listed or labelled."""
        labelled = (sense for instance in self.instances for sense in instance.label.shares)
        return {*self.listed, *labelled} - {NOT_THIS_WORD}

    @property
    def is_taught(self) -> bool:
        labels = (instance.label for instance in self.instances)
        return bool(self.earlier and self.earlier.taught) or any(own.is_taught for own in labels)

    def set_labels(self, new: Sequence[Instance], keeps_rivals: bool = False) -> bool:
        """They take the place of their uses' labels. Returns whether anything changed.

        What a person has seen gives way to no example or guess. With `keeps_rivals`, a use that has
        the new label already stays as it is, even if it has others too.
        """
        is_changed, kept = False, []
        for old, given in self._by_use(new):
            before, after = ({_essence(own.label) for own in side} for side in (old, given))
            is_outranked = _any_known(old) and not _any_known(given)
            if not given or is_outranked or after == before or (keeps_rivals and after <= before):
                kept += old
            else:
                self._note_removed(old, given[0])
                is_changed, kept = True, kept + given
        self.instances = kept
        return is_changed

    def remove_labels(self, uses: Sequence[Instance]) -> bool:
        """Those of these uses, whatever their senses. Returns whether there were any."""
        n_before, kept = len(self.instances), []
        for old, given in self._by_use(uses):
            if given:
                self._note_removed(old, given[0])
            else:
                kept += old
        self.instances = kept
        return len(kept) < n_before

    def _by_use(self, new: Sequence[Instance]) -> list[tuple[list[Instance], list[Instance]]]:
        """Each use's present instances, and those of the new."""
        uses: dict[int, tuple[list[Instance], list[Instance]]] = defaultdict(lambda: ([], []))
        both = [*self.instances, *new]
        for row, number in enumerate(link(marks_of(both)["use"]).tolist()):
            uses[number][row >= len(self.instances)].append(both[row])
        return list(uses.values())

    def _note_removed(self, old: Sequence[Instance], same_use: Instance) -> None:
        if self.earlier:
            saved = [instance for instance in old if not instance.origin]
            self.earlier.removed += [same_use._replace(label=own.label) for own in saved]

    def rename(self, names: Mapping[str, str]) -> None:
        """Senses that come to have one id are merged."""

        def renamed(instances: Sequence[Instance]) -> list[Instance]:
            return [own._replace(label=own.label.renamed(names)) for own in instances]

        listed: dict[str, str | None] = {}
        for sense, gloss in self.listed.items():
            new = names.get(sense, sense)
            listed[new] = listed.get(new) or self.listed.get(new) or gloss
        self.listed, self.instances = listed, renamed(self.instances)
        if earlier := self.earlier:
            earlier.senses = [names.get(sense, sense) for sense in earlier.senses]
            earlier.taught = renamed_amounts(earlier.taught, names)
            earlier.removed = renamed(earlier.removed)

    def drop(self, senses: set[str]) -> None:
        """With all their evidence."""
        self.listed = {sense: own for sense, own in self.listed.items() if sense not in senses}
        self.instances = [own for own in self.instances if senses.isdisjoint(own.label.shares)]
        if earlier := self.earlier:
            earlier.senses = ["" if sense in senses else sense for sense in earlier.senses]
            earlier.taught = {s: own for s, own in earlier.taught.items() if s not in senses}

    def lessons(self, reads_glosses: bool) -> list[Instance]:
        """The instances that classifiers learn from, in an order that is the same in every run.

        As a word's only labelled sense, `-` would outweigh its glosses. The finder still learns.
        """
        words = (own for own in self.instances if own.label.name_share < 0.5)
        instances = sorted(words, key=lambda own: (own.marks, sorted(own.label.shares)))
        labels = [instance.label for instance in instances]
        is_labelled = any(not (own.is_refusal or own.is_example or own.is_taught) for own in labels)
        if is_labelled or not (reads_glosses and any(self.listed.values())):
            return instances
        return [instance for instance in instances if not instance.label.is_refusal]

    def entry(self, lessons: Sequence[Instance], reads_glosses: bool) -> Entry:
        given = [instance for instance in lessons if not instance.label.is_taught]
        counts = weight_by_sense([instance.label for instance in given])
        senses, total = sorted(counts, key=lambda s: (-counts[s], s)), sum(counts.values())
        if reads_glosses:
            senses += [s for s, gloss in self.listed.items() if gloss and s not in counts]
        if not total and len(senses) == 1 < len(self.listed):
            senses = []  # With nothing known of its rivals, one gloss would win with certainty.
        priors = [counts.get(sense, 0) / total if total else 0.0 for sense in senses]
        return Entry(
            senses,
            priors,
            list(map(self.listed.get, senses)),
            self._reserve(senses, given),
            self.is_ready_made,
        )

    def _reserve(self, senses: Sequence[str], given: Sequence[Instance]) -> float:
        """Labels of one sense do not show that there is no other, least of all if one is listed."""
        n_unlearnt = len(self.listed.keys() - set(senses))
        if not given or not (n_unlearnt or len(set(senses) - {NOT_THIS_WORD}) <= 1):
            return 0.0
        unseen = _UNSEEN_LABELS * min(max(n_unlearnt, 1), 2)
        n_uses = len(np.unique(marks_of(given)["use"][:, 0]))
        return unseen / (n_uses + unseen + _UNSEEN_LABELS * len(senses))

    def evidence(self, keeps_vectors: bool, keeps_examples: bool) -> Evidence | None:
        is_given = [not instance.label.is_taught for instance in self.instances]
        given = sorted(compress(self.instances, is_given), key=lambda instance: instance.marks)
        taught = Counter(self.earlier.taught if self.earlier else {})
        taught.update(
            weight_by_sense([own.label for own in self.lessons(False) if own.label.is_taught])
        )
        vectors = {
            number: vector
            for number, instance in enumerate(given if keeps_vectors else ())
            if (vector := instance.features[-1]) is not None
            if keeps_examples or not instance.label.is_example
        }
        labels = [instance.label for instance in given]
        return (
            Evidence(marks_of(given), labels, vectors, taught) if self.instances or taught else None
        )


def _essence(label: Label) -> tuple:
    return frozenset(label.shares.items()), label.source.is_known


def _any_known(instances: Sequence[Instance]) -> bool:
    return any(instance.label.source.is_known for instance in instances)


def weight_by_sense(labels: Sequence[Label]) -> dict[str, float]:
    counts: dict[str, float] = defaultdict(float)
    for label in labels:
        for sense, share in label.shares.items():
            counts[sense] += label.weight * share
    return dict(counts)


def forms_of(
    instances: Sequence[Instance], names: Mapping[str, str], entries: Mapping[str, Entry]
) -> list[Form]:
    """Words' names come before their other forms, and of each the commonest first."""
    read: list[tuple[Origin, Label]] = [
        (own.origin, own.label) for own in instances if own.origin and not own.label.is_taught
    ]
    scripts: dict[str, int] = Counter()
    labelled, others = set(), defaultdict(list)
    for origin, label in read:
        named, spelling = origin.target.word, origin.spelling
        word = names[named]
        # A simplified 后 that is labelled as 後 says nothing of the word 后.
        forms = {named, spelling} if names.get(spelling, word) == word else {named}
        if word in entries:
            scripts[spelling] += origin.script * (spelling in forms)
            others[spelling].append(word)
            labelled |= set() if label.is_example else forms
    listed, meant = script_of("".join(names)), _traditional_characters(read)
    sizes = Counter(origin.target.word for origin, _ in read)
    ranked = sorted(
        (name for name in names if names[name] in entries),
        key=lambda name: (name not in labelled, -sizes[name], -len(entries[names[name]].senses)),
    )
    words = {name: names[name] for name in ranked}
    words |= {form: by_frequency(others[form])[0] for form in sorted(others.keys() - words.keys())}
    return [
        Form(
            form, word, int(np.sign(scripts[form]) or listed), form in labelled, meant.get(form, "")
        )
        for form, word in words.items()
    ]


def _traditional_characters(read: Sequence[tuple[Origin, Label]]) -> dict[str, str]:
    """For a simplified character that has several, as 发 has 發 and 髮: those that its labels are.

    The usual one always counts. An inventory's senses are meant to cover them all.
    """
    meant: dict[str, set[str]] = defaultdict(set)
    listed = {origin.spelling for origin, label in read if label.is_example}
    for origin, label in read:
        char, start = origin.spelling, origin.target.start
        if char in merged_characters() and char not in listed and not label.is_refusal:
            first = max(start - _PHRASE, 0)
            converted = traditional(origin.text.text[first : start + _PHRASE])[start - first]
            meant[char] |= {converted, traditional(char)}
    standard = builtin_folding().standard_form
    return {char: "".join(sorted(map(standard, own))) for char, own in meant.items()}
