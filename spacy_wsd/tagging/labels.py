"""A person's labels of uses in the texts, which overrule a model's answers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from ..corpus.merging import read_each
from ..corpus.reading import Inputs, listed
from ..corpus.uses import contexts_of
from ..data.label import Label
from ..formats.inventories.files import read_inventories
from ..formats.inventories.senses import rename_senses
from ..formats.records import (
    Job,
    Record,
    chunks,
    citation,
    citation_of,
    label_of,
    senses_of,
    source_of,
)
from ..model.batch import Batch
from ..text.finder import Match
from ..text.identity import Identity, are_among
from ..text.lexicon import Lexicon
from ..util.errors import WsdError

Inventories = str | Path | Sequence[str | Path] | None


class Renamer:
    """Brings labels up to a model's present ids, by its own former ones and an inventory's."""

    def __init__(self, lexicon: Lexicon, inventory: Inventories, job: Job) -> None:
        paths = [Path(path) for path in listed(inventory or [])]
        self._lexicon, self._listed = lexicon, read_inventories(paths, job)
        for spelling, names in self._listed.renamings.items():
            senses = lexicon.glosses(lexicon.resolve(spelling) or "")
            for old in (old for old in senses if names.get(old, old) != old):
                raise WsdError(
                    f"{paths[-1]}: replaces the sense {old} of {spelling}, which the model still "
                    "gives. Rename it there too: train --start MODEL --inventory FILE -o MODEL"
                )

    def __call__(self, records: Sequence[Record]) -> None:
        rename_senses(records, self._listed.renamings, self._listed.lexicon)
        rename_senses(records, self._lexicon.renamings, self._lexicon)

    def each(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if "targets" in record:
                self([record])
            yield record


class _Given(NamedTuple):
    label: Label
    line: tuple[str, str]  # The name of the file that its row cites, and the line there.


class Labels:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        """Guesses and examples are left out. Of two labels of one line, the later holds."""
        self._by_digest: dict[int, list[_Given]] = defaultdict(list)
        for chunk in chunks(filter(known_targets, records)):
            chunk = [record.with_targets(known_targets(record)) for record in chunk]
            uses = iter(Identity(contexts_of(chunk)).uses.tolist())
            for record, target in ((own, target) for own in chunk for target in own.targets):
                for digest in set(next(uses)):
                    given = _Given(label_of(target), _line_of(citation_of(record, target)))
                    self._by_digest[digest].append(given)
        self._digests = np.array(sorted(self._by_digest), np.uint64)

    @classmethod
    def read(cls, source: Inputs | None, job: Job, rename: Renamer) -> "Labels":
        if source is None:
            return cls()
        records = [
            record
            for file in read_each(listed(source), job, needs_columns=False)
            for record in file
        ]
        rename(records)
        if not (labels := cls(records)):
            job.note("--labels holds no label of a person's, only guesses or empty rows.")
        return labels

    def __len__(self) -> int:
        return len(self._by_digest)

    def __repr__(self) -> str:
        return repr(sorted(self._by_digest.items()))

    def at(self, records: Sequence[Record], batch: Batch, places: np.ndarray) -> dict[int, Label]:
        """By row of `places`. A label holds for all copies of its use that have none."""
        if not (self and len(places)):
            return {}
        uses, labels = Identity(batch.plain_contexts(places)).uses, {}
        for row in np.flatnonzero(are_among(uses, self._digests)).tolist():
            (number, start, _), (in_sentence, in_text) = places[row].tolist(), uses[row].tolist()
            given = self._by_digest.get(in_text) or self._by_digest[in_sentence]
            line = _line_of(citation(records[number], start))
            labels[row] = ([own for own in given if own.line == line] or given)[-1].label
        return labels

    def of_matches(
        self, records: Sequence[Record], batch: Batch, matches: Sequence[Match]
    ) -> dict[Match, Label]:
        places = np.array([match[:3] for match in matches] if self else [], np.intp).reshape(-1, 3)
        labels = self.at(records, batch, places)
        return {matches[row]: label for row, label in labels.items() if not label.is_refusal}


def known_targets(record: Record) -> list[dict[str, Any]]:
    return [own for own in record.targets if senses_of(own) and source_of(own).is_known]


def _line_of(cited: dict[str, Any]) -> tuple[str, str]:
    return PurePosixPath(str(cited.get("file", ""))).name, str(cited.get("line", ""))
