"""The user's words, senses, labels and checks on disk, and the history that can undo each change.

A change is written to drafts of its tables, then to the history, and only then takes their place.
So a full disk changes nothing, and a change that a kill cut short is finished at the next opening.
"""

import json
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..formats.inventories.files import senses_in
from ..formats.jsonl import json_line, read_rows
from ..formats.records import Job, Record, checked
from ..formats.workbench import (
    FORMAT_VERSION,
    SETTINGS_FILE,
    TABLES,
    is_workbench,
    read_settings,
    table_path,
)
from ..util.atomic import LOCK_FILE, remove_drafts, replacing
from ..util.errors import WsdError

HISTORY_FILE = "history.jsonl"

_FINISHED = b"\n"  # An empty line follows each change that has reached its tables.

Row = Mapping[str, Any]
Table = dict[bytes, Record]
"""Rows under their lines. It is replaced and never changed, so any thread may read it."""


class Change(NamedTuple):
    action: str
    word: str
    removed: Mapping[str, Sequence[Row]] = {}  # By table.
    added: Mapping[str, Sequence[Row]] = {}
    lines: Sequence[int] = ()  # Where it was made, for the page to go back to.

    @property
    def tables(self) -> list[str]:
        return [name for name in TABLES if self.removed.get(name) or self.added.get(name)]

    def reversed(self) -> "Change":
        return self._replace(removed=self.added, added=self.removed)


def check_folder(path: Path) -> None:
    """It must be new, or the workbench's own."""
    if path.exists() and not is_workbench(path):
        names = [own.name for own in path.iterdir()] if path.is_dir() else [path.name]
        if HISTORY_FILE not in names and any(not name.startswith(".") for name in names):
            raise WsdError(f"{path}: exists and is not a folder of `label`. Choose another.")


def remove_if_unused(path: Path) -> None:
    """A start that failed leaves no folder."""
    if path.is_dir() and all(own.name == LOCK_FILE for own in path.iterdir()):
        shutil.rmtree(path, ignore_errors=True)


class Folder:
    """Its caller holds the folder's lock, and makes one change at a time."""

    def __init__(self, path: Path) -> None:
        self.path, self.revision = path, 0
        self.done: list[Change] = []  # What can be undone, the latest last.
        self._stamps: dict[str, tuple[int, int]] = {}
        remove_drafts(path)
        self.tables = {name: self._read(name) for name in TABLES}
        self._recover()

    def save_settings(self, settings: Mapping[str, Any]) -> None:
        settings = {"format": FORMAT_VERSION, **settings}
        if not is_workbench(self.path) or read_settings(self.path) != settings:
            with replacing(self.path / SETTINGS_FILE) as draft:
                text = json.dumps(settings, ensure_ascii=False, indent=1) + "\n"
                _write(draft, text.encode(errors="backslashreplace"))

    def rows(self, table: str, word: str) -> list[Record]:
        return [row for row in self.tables[table].values() if word_of(row) == word]

    def apply(self, change: Change) -> None:
        """When this returns, the change is on disk."""
        if change.tables:
            self._commit(change, is_undo=False)
            self.done.append(change)

    def undo(self) -> Change:
        if not self.done:
            raise WsdError("There is nothing to undo.")
        change = self.done[-1]
        for name, rows in change.added.items():
            if not all(json_line(dict(row)) in self.tables[name] for row in rows):
                path = table_path(self.path, name)
                raise WsdError(f"{path} has been edited since, so this cannot be undone.")
        self._commit(change.reversed(), is_undo=True)
        return self.done.pop()

    def _commit(self, change: Change, is_undo: bool) -> None:
        for name in (name for name in change.tables if self._stamp(name) != self._stamps[name]):
            raise WsdError(
                f"{table_path(self.path, name)} was changed by another program, so nothing was "
                "saved over it. Stop the workbench and start it again, to read that file."
            )
        history = self.path / HISTORY_FILE
        size = history.stat().st_size if history.exists() else 0
        try:
            self._replace(change, json_line(change._asdict() | {"undo": is_undo}))
        except WsdError:
            if all(self._stamp(name) == self._stamps[name] for name in change.tables):
                with suppress(OSError):
                    os.truncate(history, size)
            raise

    def _replace(self, change: Change, entry: bytes) -> None:
        tables = {name: self._changed(name, change) for name in change.tables}
        history = self.path / HISTORY_FILE
        with ExitStack() as drafts:
            for name, table in tables.items():
                _write(
                    drafts.enter_context(replacing(table_path(self.path, name))), b"".join(table)
                )
            _write(history, entry, "ab")
        _sync_folder(self.path)
        self._stamps |= {name: self._stamp(name) for name in tables}
        self.tables = self.tables | tables
        self.revision += 1
        with suppress(OSError), history.open("ab") as file:  # Without it, this is only done again.
            file.write(_FINISHED)

    def _changed(self, name: str, change: Change) -> Table:
        table, place = dict(self.tables[name]), str(table_path(self.path, name))
        for row in change.removed.get(name, ()):
            table.pop(json_line(dict(row)), None)
        return table | _table(Record.at(place, row) for row in change.added.get(name, ()))

    def _read(self, name: str) -> Table:
        path, self._stamps[name] = table_path(self.path, name), self._stamp(name)
        rows = list(read_rows(path, Job())) if path.is_file() and path.stat().st_size else []
        if name in ("words", "senses"):
            senses_in(rows)  # For its errors.
            return _table(rows)
        return _table(
            row.with_targets([target | {"word": row.locate(target).word}])
            for row in map(checked, rows)
            for target in row.targets
        )

    def _recover(self) -> None:
        path = self.path / HISTORY_FILE
        *lines, torn = path.read_bytes().split(b"\n") if path.is_file() else [b""]
        if torn:
            os.truncate(path, path.stat().st_size - len(torn))
        unfinished = None
        for line in lines:
            unfinished = None
            try:
                if line.strip():
                    entry = json.loads(line)
                    unfinished = Change(*(entry[key] for key in Change._fields))
                    self.done[-1:] = [] if entry["undo"] else [*self.done[-1:], unfinished]
            except (ValueError, KeyError, TypeError):  # Undo cannot reach past a damaged line.
                self.done = []
        if unfinished:
            self._replace(unfinished, b"")

    def _stamp(self, name: str) -> tuple[int, int]:
        with suppress(FileNotFoundError):
            status = table_path(self.path, name).stat()
            return status.st_mtime_ns, status.st_size
        return 0, 0


def word_of(row: Row) -> str:
    return str(row["targets"][0]["word"] if "targets" in row else row["word"])


def _table(rows: Iterable[Record]) -> Table:
    return {json_line(dict(row)): row for row in rows}


def _write(path: Path, data: bytes, mode: str = "wb") -> None:
    with path.open(mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder.
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
