"""What a model answered in a run of `tag` or `count`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..data.answer import UNFAMILIAR
from ..data.inventory import NO_AUTHORITY, NO_ENTRY, NOT_THIS_WORD
from ..model.member import Answers

_COUNTERS = ("senses", "passed_over", "dropped", "unfamiliar", "skipped")


@dataclass
class Tally:
    texts: int = 0
    senses: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    passed_over: Counter[tuple[str, str]] = field(default_factory=Counter)  # By word and host.
    dropped: Counter[str] = field(default_factory=Counter)  # Finds taken for another word.
    unfamiliar: Counter[str] = field(default_factory=Counter)  # By word.
    skipped: Counter[str] = field(default_factory=Counter)  # By reason.
    notes: list[str] = field(default_factory=list)
    files: int = 0
    already_done: int = 0
    errors: list[str] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        for name in _COUNTERS:
            getattr(self, name).update(getattr(other, name))
        self.texts += other.texts
        self.notes += [note for note in other.notes if note not in self.notes]
        self.files += other.files
        self.already_done += other.already_done
        self.errors += other.errors

    @classmethod
    def of(cls, results: Answers) -> "Tally":
        tally = cls(len(results.found), notes=list(results.notes))
        tally.passed_over.update([(match.word, match.host) for match in results.passed_over()])
        tally.senses.update([answer[2:4] for answer in results.answers])
        for number, answer in zip(results.places[:, 0].tolist(), results.answers, strict=True):
            if answer.sense == NOT_THIS_WORD and results.found[number]:
                tally.dropped[answer.word] += 1
            elif answer.familiarity is not None and answer.familiarity < UNFAMILIAR:
                tally.unfamiliar[answer.word] += 1
        tally.senses -= Counter({(word, NOT_THIS_WORD): n for word, n in tally.dropped.items()})
        if any(results.entries.get(word, NO_ENTRY).is_ready_made for word, _ in tally.senses):
            tally.notes.append(NO_AUTHORITY)
        return tally

    def to_json(self) -> dict[str, Any]:
        counters = {name: list(getattr(self, name).items()) for name in _COUNTERS}
        return {"texts": self.texts, "notes": self.notes, **counters}

    @classmethod
    def of_earlier_run(cls, saved: Mapping[str, Any]) -> "Tally":
        tally = cls(saved["texts"], notes=saved["notes"], files=1, already_done=1)
        for name in _COUNTERS:
            for key, count in saved[name]:
                getattr(tally, name)[key if isinstance(key, str) else tuple(key)] = count
        return tally
