"""Several files as one corpus, with an account of all that was left out."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from ..data.inventory import NOT_THIS_WORD, Inventory, Phrases
from ..data.label import LabelledText
from ..formats.files import with_key
from ..formats.inventories.files import is_draft, read_inventories
from ..formats.inventories.senses import rename_senses
from ..formats.records import (
    UNCHECKED,
    Job,
    Options,
    Record,
    as_label,
    is_guess,
    joined_senses,
    labelled_text,
    senses_of,
    source_of,
)
from ..formats.workbench import table_paths
from ..text.fold import fold_word
from ..text.lexicon import Lexicon, merge_spellings
from ..util.errors import WsdError
from ..util.memory import no_collection
from .conflicts import settle_conflicts
from .phrases import settle_phrases
from .reading import Inputs, as_record, files_at, listed, read_file

FEW_EXAMPLES = 3
NOT_CHOSEN = "examples and accepted guesses, which are not a person's own choice"
GUESSES = "guesses of a model (--accept-guesses takes them as gold)"


@dataclass
class Corpus:
    records: list[Record]
    name: str
    skipped: Counter[str] = field(default_factory=Counter)
    conflicts: list[str] = field(default_factory=list)
    inventory: Inventory = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    base: str | None = None  # The pipeline that annotated a DocBin among the files.
    renamed: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # Word, old, new.
    unlisted: list[str] = field(default_factory=list)  # Labelled words that the inventory lacks.
    renamings: dict[str, dict[str, str]] = field(default_factory=dict)  # By word and old id.
    phrases: Phrases = field(default_factory=dict)
    drafted: Collection[str] = ()  # Words whose senses `draft` wrote.
    has_written_examples: bool = False  # Whether a language model wrote any of the inventory's.

    @no_collection()
    def labelled_texts(self) -> list[LabelledText]:
        return list(map(labelled_text, self.records))

    @no_collection()
    def gold(self, accept_guesses: bool = False, allow_empty: bool = False) -> "Corpus":
        """Only the labelled targets. Without `allow_empty`, it is an error if there are none."""
        skipped, records = self.skipped.copy(), []
        for record in self.records:
            targets = []
            for target in record.targets:
                if not senses_of(target):
                    skipped["targets with no sense"] += 1
                elif not is_guess(target):
                    targets.append(target)
                elif accept_guesses:
                    targets.append(as_label(target) | {UNCHECKED: joined_senses(target)})
                else:
                    skipped[GUESSES] += 1
            if targets:
                records.append(record.with_targets(targets))
            elif not record.targets:
                skipped["texts with no target"] += 1
        if not records and not allow_empty:
            counts = "; ".join(f"{count} {reason}" for reason, count in skipped.items())
            raise WsdError(
                f"{self.name}: has no labelled targets ({counts or 'it is empty'}). If the senses "
                "are in a key file, give --key; if under a MISC key of CoNLL-U, --sense-key."
            )
        return replace(self, records=records, skipped=skipped)

    def chosen(self) -> "Corpus":
        """Of a gold corpus, only the labels that a person chose."""
        skipped, records = self.skipped.copy(), []
        for record in self.records:
            targets = [target for target in record.targets if source_of(target).is_chosen]
            skipped.update([NOT_CHOSEN] * (len(record.targets) - len(targets)))
            records += [record.with_targets(targets)] * bool(targets)
        return replace(self, records=records, skipped=skipped)

    @no_collection()
    def summary(self) -> dict[str, Any]:
        uses: Counter[tuple[str, str, tuple[str, ...]]] = Counter()
        for record in self.records:
            for target in record.targets:
                form = record["text"][target["start"] : target["end"]]
                uses[target.get("word") or form, form, tuple(senses_of(target))] += 1
        words = merge_spellings(word for (word, _, _), count in uses.items() for _ in range(count))
        counts: dict[str, dict[str, int]] = {}
        for (word, _, senses), count in uses.items():
            own = counts.setdefault(words[word], {})
            for sense in senses:
                own[sense] = own.get(sense, 0) + count
        return {
            "texts": len(self.records),
            "targets": uses.total(),
            "unlabelled": sum(count for (_, _, senses), count in uses.items() if not senses),
            "words": {
                word: dict(sorted(own.items(), key=lambda pair: -pair[1]))
                for word, own in counts.items()
            },
            "rare": [
                [word, sense, count]
                for word, senses in counts.items()
                for sense, count in senses.items()
                if count < FEW_EXAMPLES and sense != NOT_THIS_WORD
            ],
            "forms": sorted(
                {(w, form) for w, form, _ in uses if w != form and fold_word(w) != fold_word(form)}
            ),
            "conflicts": self.conflicts,
            "skipped": dict(self.skipped),
            "renamed": [[*change, count] for change, count in self.renamed.items()],
            "unlisted": self.unlisted,
            "notes": self.notes,
        }


@no_collection()
def read_corpus(
    source: Inputs | None,
    options: Options | None = None,
    inventory: str | Path | Sequence[str | Path] | None = None,
    *,
    with_examples: bool = True,
    known: Lexicon | None = None,
    tables: Sequence[str] = ("senses", "labels"),
) -> Corpus:
    """A string or Path is a file or folder, and a dict is a row. An inventory's examples lead.

    `known` has the words of a model that the labels will join. `tables` are what to read of a
    workbench's folder.
    """
    job, items = Job(options or Options()), [] if source is None else listed(source)
    job.tables = [table for table in tables if table != "senses"]
    folders = [Path(item) for item in items if _is_path(item)] * ("senses" in tables)
    inventories = [path for own in folders for path in table_paths(own, ["senses"]) or ()]
    inventories += map(Path, listed(inventory or []))
    for path in (Path(item) for item in items if _is_path(item)):
        if is_draft(path, job):
            raise WsdError(f"{path}: lists senses, and is no corpus. Give it as --inventory.")
    files = read_each(items, job)
    senses = read_inventories(inventories, job)
    senses.examples *= with_examples
    paths = [item for item in items if _is_path(item)] if items else inventories
    corpus = Corpus([], ", ".join(map(str, paths)) or "The corpus", job.skipped, notes=job.notes)
    corpus.inventory, corpus.base = job.inventory | senses.glosses, job.base
    if inventories:
        senses.choose_words(chain(*files))
    corpus.renamings, corpus.has_written_examples = senses.renamings, bool(senses.writers)
    corpus.drafted = {word for word, _ in senses.drafted}
    if known:
        listed_again = {
            word: senses.glosses.get(senses.lexicon.resolve(word) or "", ())
            for word in known.renamings
        }
        former = {
            word: {old: new for old, new in names.items() if old not in listed_again[word]}
            for word, names in known.renamings.items()
        }
        corpus.renamed = rename_senses(chain(*files), former, known)
    if senses.renamings:
        corpus.renamed += rename_senses(
            chain(senses.examples, *files), senses.renamings, senses.lexicon
        )
    corpus.records = senses.examples
    if files:
        corpus.records, corpus.conflicts = settle_conflicts([senses.examples, *files], job.skipped)
    if senses.glosses and files:
        corpus.unlisted = senses.check_labels(corpus.records, known)
    corpus.phrases = job.phrases
    if (senses.phrases or senses.dictionary) and with_examples:
        phrases, examples = settle_phrases(senses, corpus.records, known)
        corpus.phrases = job.phrases | {
            w: job.phrases.get(w, {}) | own for w, own in phrases.items()
        }
        corpus.records = examples + corpus.records
    return corpus


def read_each(items: list[Any], job: Job, needs_columns: bool = True) -> list[list[Record]]:
    """The records of each file. Rows that stand together count as one file."""
    files: list[list[Record]] = []
    for is_path, group in groupby(enumerate(items, 1), lambda item: _is_path(item[1])):
        if is_path:
            paths = (path for _, item in group for path in files_at(Path(item), job))
            files += [list(read_file(path, job)) for path in paths]
        else:
            files.append([as_record(row, number) for number, row in group])
    for message in filter(None, job.missing.values() if needs_columns else ()):
        raise WsdError(message)
    kept = set(map(id, with_key(list(chain(*files)), job)))  # The key labels them in place.
    return [[record for record in file if id(record) in kept] for file in files]


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)
