"""Texts to tag, from files, folders, standard input or Python values."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..data.inventory import Inventory
from ..formats import files
from ..formats.inventories.files import is_inventory, read_inventories
from ..formats.labels.keys import GUESSES_SUFFIX
from ..formats.records import Job, Options, Record, checked
from ..formats.source import extension, read_lines
from ..formats.workbench import is_workbench, table_path, table_paths
from ..text.fold import fold_word
from ..text.lexicon import Lexicon
from ..util.errors import WsdError
from ..util.wording import shortened

Row = str | Mapping[str, Any]
Inputs = str | Path | Mapping[str, Any] | Iterable[str | Path | Mapping[str, Any]]
"""A file, several files, or rows of the JSONL form."""

Words = str | Path | Sequence[str]
"""A file of words, an inventory, a list, or one string with commas."""

_IN_A_PATH = re.compile(r"[/\\]|\.[A-Za-z]{2,5}$")
_READMES = {f"readme{suffix}" for suffix in ("", ".org", ".md", ".txt", ".rst")}
_BRAT_SETTINGS = {"annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"}
_WORD_SEPARATOR = re.compile(r"[\s,，、;；]+")
_NOT_IN_A_WORD = re.compile(r"[。.:：_()（）]|^\d")


def listed(source: Inputs) -> list[Any]:
    return [source] if isinstance(source, str | os.PathLike | Mapping) else list(source)


def as_record(row: Row, number: int) -> Record:
    if isinstance(row, Record) and row.place:
        return checked(row.with_keys(row))
    if not isinstance(row, str | Mapping):
        raise WsdError(f"row {number}: must be a text or a dict, not {type(row).__name__}.")
    return checked(Record.at(f"row {number}", {"text": row} if isinstance(row, str) else row))


def read_file(path: Path, job: Job) -> Iterator[Record]:
    if (job.options.format or extension(path)) not in ("docbin", "spacy"):
        return files.read_file(path, job)
    from ..pipeline.docbin import read_docs  # It imports spaCy.

    files.check_input(path)
    return _numbered(read_docs(path, job), path, job)


def _numbered(docs: Iterable[Record], path: Path, job: Job) -> Iterator[Record]:
    for number, record in enumerate(docs, 1):
        if job.streaming:
            record.file, record.line = job.cited_as.get(path, path.as_posix()), number
        yield checked(record)


def read_files(paths: Sequence[Path], job: Job) -> Iterator[Record]:
    """The records of the files, labelled by the key file if there is one. `-` is standard input."""
    return read_texts([Path(path) for path in paths], job)


def read_texts(source: Inputs, job: Job) -> Iterator[Record]:
    """A Path is a file or a folder, a string is a text, and a dict is a row."""
    items = [source] if isinstance(source, str | os.PathLike | Mapping) else source
    yield from files.with_key(_read_items(items, job), job)
    for message in filter(None, job.missing.values()):
        job.note(message)


def _read_items(items: Iterable[Any], job: Job) -> Iterator[Record]:
    for number, item in enumerate(items, 1):
        if isinstance(item, os.PathLike):
            for path in files_at(Path(item), job):
                yield from read_file(path, job)
        else:
            yield as_record(item, number)


def files_at(path: Path, job: Job) -> list[Path]:
    if (tables := table_paths(path, job.tables)) is not None:
        return tables
    return files_below(path, job) if path.is_dir() else [path]


def files_below(folder: Path, job: Job, but_not: Path | None = None) -> list[Path]:
    """In order of name, through links to folders, and without hidden and lock files."""
    found: list[Path] = []
    seen = {but_not.resolve()} if but_not else set()

    def visit(parent: Path) -> None:
        seen.add(parent.resolve())
        try:
            paths = sorted(parent.iterdir())
        except OSError as error:
            raise WsdError(f"{parent}: cannot be read: {error.strerror}") from None
        for path in paths:
            if path.name.startswith((".", "~$")) or path.name.endswith(GUESSES_SUFFIX):
                continue
            if is_workbench(path):
                job.skipped["folders of the workbench, which are read only when named"] += 1
            elif path.is_dir() and not _is_met_elsewhere(path, folder, seen):
                visit(path)
            elif path.is_dir() and path.is_symlink():
                job.skipped["links to a folder that is read already"] += 1
            elif path.suffix == ".ann" and path.with_suffix(".txt").is_file():
                # As a corpus, the text brings its annotations along.
                job.skipped.update(["brat's .ann files, whose texts are read"] * job.streaming)
            elif path.name in _BRAT_SETTINGS:
                job.skipped["brat's files of settings"] += 1
            elif path.name.lower() in _READMES and len(paths) > 1:
                job.skipped["readme files, which are no part of a book"] += 1
            elif path.resolve() in seen:
                continue
            elif path.is_file():
                found.append(path)
            elif not path.is_dir():
                job.skipped["broken links and other things that are not files"] += 1

    visit(folder)
    return found


def _is_met_elsewhere(path: Path, top: Path, seen: set[Path]) -> bool:
    real = path.resolve()
    return real in seen or (path.is_symlink() and real.is_relative_to(top.resolve()))


def read_words(
    words: Words, encoding: str | None = None, notes: list[str] | None = None
) -> Inventory:
    """With their senses, if they come from an inventory."""
    if isinstance(words, str) and not (os.path.exists(words) or _IN_A_PATH.search(words)):
        words = re.split("[,，、]", words)
    if isinstance(words, str | os.PathLike):
        return read_word_list(words, Options(encoding=encoding), notes)
    if not (listed_words := {word.strip(): {} for word in words if fold_word(word)}):  # type: ignore[var-annotated]
        raise WsdError("The word list is empty.")
    return listed_words


def known_words(words: Iterable[str], lexicon: Lexicon) -> list[str]:
    """As the model names them. One that it lacks would be counted as never used."""
    names = {spelling: lexicon.resolve(spelling) for spelling in words}
    if unknown := [spelling for spelling, name in names.items() if not name]:
        raise WsdError(
            f"The model does not know {', '.join(shortened(unknown, 10))}. `senses` lists its "
            "words, and `train --start` adds some."
        )
    return list(dict.fromkeys(filter(None, names.values())))


def read_word_list(
    path: str | Path, options: Options | None = None, notes: list[str] | None = None
) -> Inventory:
    """The words of a plain list, or of an inventory with their glosses."""
    path, job = Path(path), Job(options or Options(), notes=[] if notes is None else notes)
    path = table_path(path, "words") if is_workbench(path) else path
    if is_inventory(path):
        return read_inventories([path], job, needs_senses=False).glosses
    files.check_input(path)
    lines = [(place, line.strip()) for place, line in read_lines(path, job) if line.strip()]
    widths = {len(line.split()) for _, line in lines}
    has_columns = len(lines) > 1 and len(widths) == 1 and widths != {1}
    words: Inventory = {}
    for place, line in lines:
        fields = list(filter(None, _WORD_SEPARATOR.split(line)))
        if has_columns or (len(fields) > 1 and any(map(_NOT_IN_A_WORD.search, fields))):
            raise WsdError(
                f"{place}: has more than words ({line[:40]}). Write a word a line, or save it as "
                "a table with the columns word, sense and gloss."
            )
        words |= {word: {} for word in fields}
    if not words:
        raise WsdError(f"{path}: the word list is empty.")
    return words
