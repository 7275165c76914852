"""What a person has said of a word's lines. It holds for every copy of a use, as in `count`."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

import numpy as np

from ..corpus.uses import contexts_of
from ..data.inventory import NOT_THIS_WORD
from ..formats.records import Record, chunks, joined_senses, source_of
from ..text.identity import Identity, are_among
from .folder import Table, word_of
from .lines import Lines


class Status(StrEnum):
    GUESSED = "guessed"
    LABELLED = "labelled"
    ACCEPTED = "accepted"  # A guess that was accepted, or a label given to many lines at once.
    SKIPPED = "skipped"
    DRAWN = "drawn"  # For a check, which has no answer yet.
    CHECKED = "checked"
    DROPPED = "dropped"  # The model takes it for another word.
    HELD = "held"  # It was passed over.


Digests = dict[bytes, Sequence[int]]
"""Of the uses of labels and checks, by their lines. It is only a cache."""


class Known:
    def __init__(self, lines: Lines, tables: Mapping[str, Table], digests: Digests) -> None:
        self.lines = lines
        self.labels, self.checks = (
            _by_row(lines, tables[name], digests) for name in ("labels", "checks")
        )
        self._statuses = np.where(lines.is_held, Status.HELD, Status.GUESSED).astype(object)
        self.senses = np.full(len(lines), None, object)  # A person's.
        for name, rows in ("labels", self.labels), ("checks", self.checks):
            for row, (_, record) in rows.items():
                sense = self.senses[row] = joined_senses(record.targets[0]) or None
                self._statuses[row] = _status(name, record, sense)

    @property
    def statuses(self) -> np.ndarray:
        """By the latest guesses."""
        is_dropped = (self._statuses == Status.GUESSED) & (self.lines.guesses == NOT_THIS_WORD)
        return np.where(is_dropped, Status.DROPPED, self._statuses)

    def have(self, *statuses: Status) -> np.ndarray:
        own = self.statuses
        return np.any([own == status for status in statuses], axis=0)

    @property
    def is_use(self) -> np.ndarray:
        is_found = ~self.lines.is_held & (self.lines.guesses != NOT_THIS_WORD)
        return np.where(self.senses.astype(bool), self.senses != NOT_THIS_WORD, is_found)

    @property
    def present_senses(self) -> np.ndarray:
        """A person's, or else the guess, where that may be shown."""
        is_open = self.have(Status.GUESSED, Status.SKIPPED)
        return np.where(is_open, self.lines.guesses, self.senses)


def _status(table: str, record: Record, sense: str | None) -> Status:
    if table == "checks":
        return Status.CHECKED if sense else Status.DRAWN
    if not sense:
        return Status.SKIPPED
    return Status.LABELLED if source_of(record.targets[0]).is_chosen else Status.ACCEPTED


def _by_row(lines: Lines, table: Table, digests: Digests) -> dict[int, tuple[bytes, Record]]:
    own = {line: row for line, row in table.items() if word_of(row) == lines.word}
    unread = {line: row for line, row in own.items() if line not in digests}
    read = (Identity(contexts_of(chunk)).uses.tolist() for chunk in chunks(unread.values()))
    digests.update(zip(unread, (use for chunk in read for use in chunk), strict=True))
    ranked = sorted(own, key=lambda line: bool(joined_senses(own[line].targets[0])))
    by_digest = {digest: (line, own[line]) for line in ranked for digest in digests[line]}
    if not (by_digest and len(lines)):
        return {}
    uses = lines.places["use"]
    rows = np.flatnonzero(are_among(uses, np.array(list(by_digest), np.uint64)))
    return {
        row: by_digest.get(in_text) or by_digest[in_sentence]
        for row, (in_sentence, in_text) in zip(rows.tolist(), uses[rows].tolist(), strict=True)
    }
