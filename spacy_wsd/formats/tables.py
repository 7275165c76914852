"""Corpora in tables: a row per target, as a marked sentence or as a concordance line."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from .columns import Columns
from .marks import find_targets
from .records import ANNOTATION_KEYS, Job, Record, senses_of
from .sheets import Choices, Row, open_sheet

CONTEXT_CHARACTERS = 1000
WIDTHS = {"left": 50, "target": 9, "right": 50, "gloss": 30, "senses": 60, "row": 7}

_SENSE_SEPARATOR = "|"
_CONCORDANCE = ("left", "target", "right")
_TARGET_COLUMNS = ("current", "guess", "confidence", "senses", "gloss", "score", "probs", "id")
_OWN_COLUMNS = {*_CONCORDANCE, "word", "sense", *_TARGET_COLUMNS, "row"}
_RECORD_KEYS = {"text", "targets", *ANNOTATION_KEYS}


def read_table(path: Path, job: Job) -> Iterator[Record]:
    def is_header(cells: list[str]) -> bool:
        columns = Columns(cells, job.options)
        has_label = columns.has("sense") or columns.has("word") or job.streaming
        return columns.has(*_CONCORDANCE) or (columns.has("text") and has_label)

    text, sense = (
        job.options.text_column or "sentence, 句子",
        job.options.sense_column or "sense, 义项",
    )
    wanted = f"a sentence column ({text}) and a sense column ({sense}). Name yours with "
    header, rows = open_sheet(path, job, is_header, wanted + "--text-column and --sense-column")
    columns = Columns(header, job.options)
    columns.check(path)
    pending, pending_number = None, ""
    for row in rows:
        cells = columns.read(row)
        record = _read_row(row, cells, columns)
        # Concordance lines that came from one text go back into one record.
        if (
            pending
            and cells["row"]
            and (cells["row"], record["text"]) == (pending_number, pending["text"])
        ):
            pending["targets"] = pending.targets + record.targets
            continue
        if pending:
            yield pending
        pending, pending_number = record, cells["row"]
    if pending:
        yield pending


def _read_row(row: Row, cells: Mapping[str, str], columns: Columns) -> Record:
    record, word = Record.at(row.place, {}), cells["word"].strip()
    ranges: list[tuple[Any, Any]]
    if columns.has(*_CONCORDANCE):
        left, target, right = (cells[role] for role in _CONCORDANCE)
        text, ranges = left + target + right, [(len(left), len(left + target))] * bool(target)
    elif cells["start"].strip() or cells["end"].strip():
        text, ranges = cells["text"], [(cells["start"], cells["end"])]
    elif not columns.has("sense") and not word:
        text, ranges = cells["text"].strip(), []  # Only text, so brackets mark nothing.
    else:
        text, ranges = find_targets(record, cells["text"].strip(), word)
    if cells["sense"].strip() and not ranges:
        raise record.error(
            "has a sense but no target. Mark it as [中医], or name it in a word column."
        )
    shared: dict[str, Any] = {"word": word, "sense": cells["sense"].split(_SENSE_SEPARATOR)}
    shared |= {"id": cells["id"].strip()} if cells["id"].strip() else {}
    if cells["probs"].strip():
        try:
            shared |= {
                "score": json.loads(cells["score"] or "null"),
                "probs": json.loads(cells["probs"]),
            }
        except (ValueError, RecursionError):
            raise record.error(
                "`score` or `probs` is not as `tag` wrote it. Empty them both."
            ) from None
    record["text"] = text
    if ranges:
        record["targets"] = [{"start": start, "end": end, **shared} for start, end in ranges]
    others = columns.others(row).items()
    record.update(
        (name, value) for name, value in others if name not in _OWN_COLUMNS | _RECORD_KEYS
    )
    return record


def concordance(records: Iterable[Record], job: Job, columns: Iterable[str]) -> Iterator[list[Any]]:
    """A header, then a line per target. The first record's other keys become columns too."""
    records = iter(records)
    first = next(records, None)
    others = [key for key in first or () if key not in _OWN_COLUMNS | _RECORD_KEYS]
    own = [name for name in _TARGET_COLUMNS if name in set(columns)]
    yield [*_CONCORDANCE, "word", "sense", *own, "row", *others]
    for number, record in enumerate(chain([first] if first else [], records), 1):
        if not record.targets:
            job.skipped["texts with no target, which a concordance cannot hold"] += 1
        for target in record.targets:
            text, (start, end, word) = record["text"], record.locate(target)
            if any(_SENSE_SEPARATOR in sense for sense in senses_of(target)):
                raise record.error(f"a table cannot hold a sense id with {_SENSE_SEPARATOR} in it.")
            sense = Choices(_SENSE_SEPARATOR.join(senses_of(target)))
            sense.options = tuple(target.get("choices", ()))
            left = text[max(start - CONTEXT_CHARACTERS, 0) : start]
            right = text[end : end + CONTEXT_CHARACTERS]
            rest = [*map(target.get, own), number, *map(record.get, others)]
            yield [left, text[start:end], right, word, sense, *map(_cell, rest)]


def _cell(value: Any) -> Any:
    if value is None:
        return ""
    is_plain = isinstance(value, str) or (type(value) in (int, float) and abs(value) < 1e15)
    return value if is_plain else json.dumps(value, ensure_ascii=False)
