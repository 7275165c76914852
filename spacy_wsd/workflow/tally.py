"""What a run of `tag` did."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..data.answer import UNFAMILIAR
from ..formats.records import Record
from .tagger import Tagged

_COUNTERS = ("senses", "passed_over", "unfamiliar", "skipped")


@dataclass
class Tally:
    texts: int = 0
    senses: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    passed_over: Counter[tuple[str, str]] = field(default_factory=Counter)  # By word and host.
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
        self.notes += other.notes
        self.files += other.files
        self.already_done += other.already_done
        self.errors += other.errors

    def count(self, chunks: Iterable[Tagged]) -> Iterator[Record]:
        for records, passed_over in chunks:
            targets = [target for record in records for target in record["targets"]]
            self.texts += len(records)
            self.senses.update([(target["word"], target["sense"]) for target in targets])
            self.passed_over.update([(match.word, match.host) for match in passed_over])
            self.unfamiliar.update(
                target["word"]
                for target in targets
                if target["familiarity"] is not None and target["familiarity"] < UNFAMILIAR
            )
            yield from records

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
