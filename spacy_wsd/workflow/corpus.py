"""Several files as one corpus, with an account of all that was left out."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from ..text.fold import fold_word
from ..text.lexicon import NOT_THIS_WORD, Inventory, merge_spellings
from ..util.errors import WsdError
from ..formats.files import read_file, with_key
from ..formats.inventory import check_labels, read_inventory
from ..formats.records import Job, Options, Record, checked, senses_of
from ..pipeline.spans import INVENTORY_ATTRIBUTE, gold_attrs
from .conflicts import settle_conflicts

Row = str | Mapping[str, Any]
Source = str | Path | Mapping[str, Any] | Iterable[str | Path | Mapping[str, Any]]
"""A file, several files, or rows of the JSONL form."""

FEW_EXAMPLES = 3


@dataclass
class Corpus:
    records: list[Record]
    name: str
    skipped: Counter[str] = field(default_factory=Counter)
    conflicts: list[str] = field(default_factory=list)
    inventory: Inventory = field(default_factory=dict)

    def gold(self, accept_guesses: bool = False) -> "Corpus":
        """Only the labelled targets. It is an error if there are none."""
        skipped, records = self.skipped.copy(), []
        for record in self.records:
            targets = []
            for target in record.targets:
                if not senses_of(target):
                    skipped["targets with no sense"] += 1
                elif "probs" in target and not accept_guesses:
                    skipped[
                        "guesses (targets with `probs`; remove those, or give --accept-guesses)"
                    ] += 1
                else:
                    targets.append({k: v for k, v in target.items() if k not in ("probs", "score")})
            if targets:
                records.append(record.with_targets(targets))
            elif not record.targets:
                skipped["texts with no target"] += 1
        if not records:
            counts = "; ".join(f"{count} {reason}" for reason, count in skipped.items())
            raise WsdError(
                f"{self.name}: has no labelled targets ({counts or 'it is empty'}). If the senses "
                "are in a key file, give --key; if under a MISC key of CoNLL-U, --sense-key."
            )
        return Corpus(records, self.name, skipped, self.conflicts, self.inventory)

    def summary(self) -> dict[str, Any]:
        pairs = [
            (record.locate(target).word, senses_of(target))
            for record in self.records
            for target in record.targets
        ]
        words = merge_spellings(word for word, _ in pairs)
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for word, senses in pairs:
            counts[words[word]].update(senses)
        return {
            "texts": len(self.records),
            "targets": len(pairs),
            "unlabelled": sum(not senses for _, senses in pairs),
            "words": {word: dict(senses.most_common()) for word, senses in counts.items()},
            "rare": [
                [word, sense, count]
                for word, senses in counts.items()
                for sense, count in senses.items()
                if count < FEW_EXAMPLES and sense != NOT_THIS_WORD
            ],
            "forms": sorted(
                {
                    (word, record["text"][start:end])
                    for record in self.records
                    for start, end, word in map(record.locate, record.targets)
                    if fold_word(word) != fold_word(record["text"][start:end])
                }
            ),
            "conflicts": self.conflicts,
            "skipped": dict(self.skipped),
        }


def listed(source: Source) -> list[Any]:
    return [source] if isinstance(source, str | os.PathLike | Mapping) else list(source)


def as_record(row: Row, number: int) -> Record:
    if not isinstance(row, str | Mapping):
        raise WsdError(f"row {number}: must be a text or a dict, not {type(row).__name__}.")
    fields = {"text": row} if isinstance(row, str) else row
    place = getattr(row, "place", "") or f"row {number}"
    return checked(Record.at(place, fields, getattr(row, "source", None)))


def read_corpus(
    source: Source, options: Options | None = None, inventory: str | Path | None = None
) -> Corpus:
    job, items = Job(options or Options()), listed(source)
    files: list[list[Record]] = []
    for is_path, group in groupby(enumerate(items, 1), lambda item: _is_path(item[1])):
        if is_path:
            files += [list(read_file(Path(path), job)) for _, path in group]
        else:
            files.append([as_record(row, number) for number, row in group])
    for _ in with_key((record for file in files for record in file), job):
        pass  # The key labels the records in place.
    name = ", ".join(str(item) for item in items if _is_path(item)) or "The corpus"
    corpus = Corpus([], name, job.skipped)
    for record in (file[0] for file in files if file and hasattr(file[0].source, "spans")):
        corpus.inventory |= gold_attrs(record.source).get(INVENTORY_ATTRIBUTE, {})
    if inventory:
        corpus.inventory, examples = read_inventory(Path(inventory), job)
        files.insert(0, examples)
    corpus.records, corpus.conflicts, overruled = settle_conflicts(files)
    corpus.skipped += Counter({"labels that a later file overruled": overruled})
    if inventory:
        check_labels(corpus.records, corpus.inventory)
    return corpus


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)
