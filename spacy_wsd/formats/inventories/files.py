"""A sense inventory: a table or JSONL of word, sense, gloss, examples and older ids."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...util.errors import WsdError
from ...util.memory import no_collection
from ..columns import Columns
from ..files import check_input
from ..jsonl import read_rows
from ..marks import find_targets
from ..records import MAX_WORD, SENSES_ARE, Job, Options, Record, checked, clean_name
from ..sheets import SHEETS, open_sheets
from ..source import extension, first_lines, name_of, read_text
from ..workbench import table_paths
from . import moe, pinyin
from .replies import WRITTEN_BY, is_reply, whole_words
from .senses import SenseList, overlay

_SEPARATOR = re.compile(r"[|｜\r\n]+")
_WORKBOOKS = ("xlsx", "xlsm", "xls")
_ROLES = ("word", "sense", "gloss", "replaces", "phrases")
_JSON = ("jsonl", "json", "ndjson")


def is_inventory(path: Path) -> bool:
    """As against a plain list of words."""
    is_table = extension(path) in (*SHEETS, *_WORKBOOKS, *_JSON)
    return is_table or moe.is_pack(path) or bool(reply_in(path, Job()))


def is_draft(path: Path, job: Job) -> bool:
    """Whether it has the columns that `draft` writes or asks for."""
    if extension(path) not in ("md", "txt", "csv", "tsv") or not path.is_file():
        return False
    with suppress(WsdError):
        return any(WRITTEN_BY in line and "gloss" in line for line in first_lines(path, job)[:30])
    return False


def reply_in(path: Path, job: Job) -> str | None:
    """The text of a language model's reply, under whatever name it was saved."""
    if extension(path) in (*_WORKBOOKS, *_JSON) or not path.is_file():
        return None
    text = read_text(path, job)
    return text if is_reply(text) else None


@no_collection()
def read_inventories(paths: Sequence[Path], job: Job, needs_senses: bool = True) -> SenseList:
    """The files as one list. Where two give a sense a gloss, the later one holds, unless a
    language model wrote it."""
    # The other options describe the corpus alone.
    shared = {
        name: getattr(job.options, name) for name in ("encoding", "word_column", "sense_column")
    }
    job = replace(job, options=Options(**shared), streaming=False)
    senses = SenseList()
    for path in dict.fromkeys(file for given in paths for file in _files_at(given)):
        earlier, senses.glosses = senses.glosses, {}
        before = {word: set(olds) for word, olds in senses.successors.items()}
        drafted_before = len(senses.drafted)
        _read_into(senses, path, job, needs_senses)
        named = {
            word: [o for o in olds if o not in before.get(word, ())]
            for word, olds in senses.successors.items()
        }
        senses.check_not_renumbered(named)
        if not (senses.glosses or senses.dictionary):
            raise WsdError(f"{path}: the inventory is empty.")
        for word, sense in senses.drafted[drafted_before:]:
            if own := earlier.get(word, {}).get(sense):
                senses.glosses[word][sense] = own
        for word, glosses in senses.glosses.items():
            known = earlier.setdefault(word, glosses)
            if known is not glosses:
                overlay(known, glosses, job)
        senses.glosses = earlier
    senses.join_spellings(job)
    senses.settle(job)
    return senses


def is_folder_of_tables(path: Path) -> bool:
    files = _visible(path) if path.is_dir() else []
    return bool(files) and all(extension(file) in (*SHEETS, "jsonl") for file in files)


def _files_at(path: Path) -> list[Path]:
    if (tables := table_paths(path, ["senses"])) is not None:
        return tables
    return _visible(path) if is_folder_of_tables(path) else [path]


def _visible(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.iterdir()) if not file.name.startswith((".", "~$"))]


def _read_into(senses: SenseList, path: Path, job: Job, needs_senses: bool) -> None:
    if moe.is_pack(path):
        return moe.read_pack(senses, path, job)
    check_input(path)
    if pinyin.fits(path, job):
        return pinyin.read_phrases(senses, path, job)
    if extension(path) in _JSON and moe.is_revised(path, job):
        return moe.read_revised(senses, path, job)
    for row in inventory_rows(path, job, needs_senses):
        _add_row(senses, row, needs_senses)


def inventory_rows(path: Path, job: Job, needs_senses: bool = True) -> Iterator[Record]:
    """With any other columns that the file has."""
    if reply := reply_in(path, job):
        return _with_one_gloss(whole_words(reply, name_of(path), job.skipped))
    if extension(path) in _JSON:
        return read_rows(path, job)
    return _table_rows(path, job, needs_senses)


def _with_one_gloss(rows: Iterable[Record]) -> Iterator[Record]:
    """A reply that was cut off goes on by writing its last row again."""
    glosses: dict[tuple[str, str], str] = {}
    for row in rows:
        if row["gloss"]:
            row["gloss"] = glosses.setdefault((row["word"], row["sense"]), row["gloss"])
        yield row


def senses_in(rows: Iterable[Record]) -> SenseList:
    senses = SenseList()
    for row in rows:
        _add_row(senses, row, False)
    return senses


def _add_row(senses: SenseList, row: Record, needs_sense: bool) -> None:
    word, sense = (clean_name(row, row.get(key), key) for key in ("word", "sense"))
    if not word or (needs_sense and not sense):
        raise row.error("an inventory row needs a word and a sense.")
    glosses = senses.glosses.setdefault(word, {})
    if not sense:
        return
    gloss = clean_name(row, row.get("gloss"), "gloss") or None
    if gloss and glosses.get(sense) not in (None, gloss):
        raise row.error(f"the sense {sense} of {word} already has another gloss. Keep one.")
    glosses[sense] = glosses.get(sense) or gloss
    if said := {key: str(row[key]) for key in (WRITTEN_BY, SENSES_ARE) if row.get(key)}:
        senses.writers[word, sense] = said
    if row.get(WRITTEN_BY):
        senses.drafted.append((word, sense))
    for old in parts_of(row, "replaces", "曾用"):
        senses.replace(row.place, word, old, sense)
    for phrase in parts_of(row, "phrases", "词组"):
        text, ranges = find_targets(row, phrase, word)
        if re.search(r"[\[\]]", text) or len(text) > MAX_WORD:
            raise row.error(f"the phrase {phrase[:20]} has other brackets, or is too long.")
        for marked in (f"{text[:a]}[{text[a:b]}]{text[b:]}" for a, b in ranges):
            if senses.phrases.setdefault(word, {}).setdefault(marked, sense) != sense:
                raise row.error(f"the phrase {marked} is given for two senses. Keep one.")
    for sentence in parts_of(row, "examples", "example"):
        text, ranges = find_targets(row, sentence, word)
        senses.add_example(row.place, text, ranges, word, sense)
        senses.examples[-1] = checked(senses.examples[-1])


def parts_of(row: Record, *keys: str) -> list[str]:
    """A list, or one string with `|` in it."""
    cells: Any = next((row[key] for key in keys if row.get(key) not in (None, "")), [])
    names = (clean_name(row, cell, keys[0]) for cell in (cells if type(cells) is list else [cells]))
    return [part.strip() for name in names for part in _SEPARATOR.split(name) if part.strip()]


def _table_rows(path: Path, job: Job, needs_senses: bool) -> Iterator[Record]:
    needed = ("word", "sense") if needs_senses else ("word",)
    wanted = "a word column (word, 词)" + " and a sense column (sense, 义项)" * needs_senses
    for sheet in open_sheets(path, job, lambda own: Columns(own, job.options).has(*needed), wanted):
        if not sheet.header:
            reason = f"rows of the inventory's sheet {sheet.name}, which has no header"
            job.skipped.update([reason] * len(sheet.above))
            continue
        columns = Columns(sheet.header, job.options)
        columns.check(sheet, job, needed)
        places = columns.of_examples
        taken = {*places, *(columns.places.get(role) for role in _ROLES)}
        others = {name: n for n, name in enumerate(sheet.header) if name and n not in taken}
        for row in sheet.rows:
            cells = columns.read(row, sheet)
            fields: dict[str, Any] = {name: str(row.cells[n]) for name, n in others.items()}
            fields |= {role: cells[role] for role in _ROLES}
            fields["examples"] = [str(row.cells[place]) for place in places]
            yield Record.at(row.place, fields)
