"""What inventories say: the senses of each word, their examples, and the ids they replace."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from ...data.inventory import NOT_THIS_WORD, Inventory, Phrases
from ...data.label import renamed_amounts
from ...text.lexicon import Lexicon, glosses_differ, merge_spellings
from ...util.errors import WsdError
from ..records import UNCHECKED, Job, Record, as_sense, is_guess, joined_senses, senses_of


@dataclass
class SenseList:
    glosses: Inventory = field(default_factory=dict)
    examples: list[Record] = field(default_factory=list)
    phrases: Phrases = field(default_factory=dict)
    dictionary: Phrases = field(default_factory=dict)  # Others, which the user did not choose.
    drafted: list[tuple[str, str]] = field(default_factory=list)  # Rows with `written_by`.
    # By word and sense: the cells that say that a language model wrote it.
    writers: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)
    # By word and old id: the sense that replaces it, and the place that says so.
    successors: dict[str, dict[str, tuple[str, str]]] = field(default_factory=dict)

    def add_example(self, place: str, text: str, ranges: Iterable, word: str, sense: str) -> None:
        targets = [
            {"start": start, "end": end, "word": word, "sense": sense, "example": True}
            for start, end in ranges
        ]
        self.examples.append(Record.at(place, {"text": text, "targets": targets}))

    def replace(self, place: str, word: str, old: str, new: str) -> None:
        other, where = self.successors.setdefault(word, {}).setdefault(old, (new, place))
        if other != new:
            raise WsdError(
                f"{place}: the id {old} of {word} is replaced by {new}, and by {other} at {where}. "
                "An old id can mean only one sense: to split one, relabel its rows."
            )

    def check_not_renumbered(self, words: Mapping[str, Collection[str]]) -> None:
        """`words` has the old ids that one file names. In a chain of them, an id might be either
        the end of an old renaming or the start of a new one."""
        for word, olds in words.items():
            for old in olds:
                new, place = self.successors[word][old]
                if new != old and new in olds and _ends(self.successors[word], new):
                    raise WsdError(
                        f"{place}: {new} of {word} replaces {old}, and is itself replaced by "
                        f"{self.successors[word][new][0]}, so a label {new} could mean either. "
                        "Give the new senses unused ids, or list all old ids in one row."
                    )

    def join_spellings(self, job: Job) -> None:
        """The spellings of one word come to share all their senses and old ids."""
        names = merge_spellings((), self.glosses)
        firsts: dict[str, str] = {}
        for spelling, glosses in self.glosses.items():
            if (first := firsts.setdefault(names[spelling], spelling)) != spelling:
                overlay(self.glosses[first], glosses, job)
                self.glosses[spelling] = self.glosses[first]
                for old, (new, place) in self.successors.get(spelling, {}).items():
                    self.replace(place, first, old, new)
                self.successors[spelling] = self.successors.setdefault(first, {})

    def settle(self, job: Job) -> None:
        """Follows each chain of replacements to its end. A replaced sense is listed no more."""
        for word, successors in self.successors.items():
            for old, (new, place) in successors.items():
                chain = [old]
                while new not in chain and new in successors:
                    chain.append(new)
                    new = successors[new][0]
                if new in chain[:-1]:
                    raise WsdError(
                        f"{place}: the senses of {word} replace each other in a cycle "
                        f"({', '.join([*chain, new])}). Give the new senses ids of their own."
                    )
                successors[old] = new, place
                if new != old and old in self.glosses[word]:
                    del self.glosses[word][old]
                    job.note(
                        f"{place}: {old} is a listed sense of {word}. It is merged into {new}."
                    )

    @cached_property
    def renamings(self) -> dict[str, dict[str, str]]:
        """By word: each old id's present one."""
        return {
            word: {old: new for old, (new, _) in own.items()}
            for word, own in self.successors.items()
        }

    def check_labels(self, records: Iterable[Record], known: Lexicon | None = None) -> list[str]:
        """A sense that its word lacks, here and in a `known` model, is an error. Returns the
        labelled words that neither has."""
        unlisted: dict[str, None] = {}
        for record in records:
            for target in record.targets:
                spelling = record.locate(target).word
                had = known.glosses(known.resolve(spelling) or "") if known else {}
                for sense in (sense for sense in senses_of(target) if sense not in had):
                    if not (word := self._listed(spelling)):
                        unlisted[spelling] = None
                    elif sense not in self.glosses[word] and sense != NOT_THIS_WORD:
                        nearest = get_close_matches(sense, list(self.glosses[word]), 1, 0)[0]
                        raise record.error(
                            f"the sense {sense!r} of {spelling} is not in the inventory. The "
                            f"nearest is {nearest!r}. Correct it, or add it to the inventory."
                        )
        return list(unlisted)

    def _listed(self, spelling: str) -> str:
        """The inventory's spelling of a word, or nothing."""
        return self.lexicon.resolve(spelling) or ""

    def choose_words(self, records: Iterable[Record]) -> None:
        """Simplified 发 may be the inventory's 發 or 髮: the first with the label's sense."""
        for record in records:
            for target in record.targets:
                spelling, senses = record.locate(target).word, set(senses_of(target))
                alike = [form.word for form in self.lexicon.by_folded.get(spelling, ())]
                if len(alike) > 1:
                    senses -= {NOT_THIS_WORD}
                    fitting = [word for word in alike if senses <= self._ids(word)]
                    if fitting and spelling not in fitting:
                        target["word"] = fitting[0]

    def _ids(self, word: str) -> set[str]:
        return {*self.glosses[word], *self.successors.get(word, ())}

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.listing(self.glosses)


def _ends(successors: Mapping[str, tuple[str, str]], sense: str) -> bool:
    """Whether a sense is replaced, and by no cycle, which `settle` reports."""
    chain = [sense]
    while chain[-1] in successors and (new := successors[chain[-1]][0]) != chain[-1]:
        if new in chain:
            return False
        chain.append(new)
    return len(chain) > 1


def overlay(known: dict[str, str | None], later: dict[str, str | None], job: Job) -> None:
    for sense, gloss in later.items():
        if glosses_differ(gloss, known.get(sense)):
            job.skipped["glosses that a later inventory overruled"] += 1
        known[sense] = gloss or known.get(sense)


def rename_senses(
    records: Iterable[Record], renamings: Mapping[str, Mapping[str, str]], lexicon: Lexicon
) -> Counter[tuple[str, str, str]]:
    """Gives the targets their present ids, and counts the changes by word, old and new."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for record in records if renamings else ():
        for target in record.targets:
            if (word := lexicon.resolve(record.locate(target).word) or "") in renamings:
                names = renamings[word]
                counts.update(
                    (word, old, names[old])
                    for old in senses_of(target)
                    if names.get(old, old) != old
                )
                _rename(target, names)
    return counts


def _rename(target: dict[str, Any], names: Mapping[str, str]) -> None:
    old = senses_of(target)
    new = [names.get(sense, sense) for sense in old]
    target["sense"] = as_sense(list(dict.fromkeys(new)))
    if "weights" in target:
        weights = dict(zip(old, target["weights"], strict=True))
        target["weights"] = list(renamed_amounts(weights, names).values())
    if UNCHECKED in target:
        target[UNCHECKED] = joined_senses(target)
    if is_guess(target):
        probs = {sense: prob or 0.0 for sense, prob in (target["probs"] or {}).items()}
        target["probs"] = renamed_amounts(probs, names)
        if new and len(target["probs"]) < len(probs):  # A merged rival may now lead.
            target["probs"] = {new[0]: target["probs"][new[0]]}
