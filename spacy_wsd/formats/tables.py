"""Corpora in tables: a row per target, as a marked sentence or as a concordance line."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .columns import Columns
from .marks import find_targets
from .records import ANNOTATION_KEYS, Job, Record, senses_of
from .sheets import Choices, Row, open_sheet

CONTEXT_CHARACTERS = 1000
WIDTHS = {"left": 50, "target": 9, "right": 50, "gloss": 30, "senses": 60, "row": 7}

_ROWS_FOR_COLUMNS = 1000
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
        record = _read_row(row, cells, columns, job)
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


def _read_row(row: Row, cells: Mapping[str, str], columns: Columns, job: Job) -> Record:
    record = Record.at(row.place, {})
    record["text"], ranges = _locate(record, cells, columns)
    used = ["text", "word"]
    if ranges:
        shared = _target_fields(record, cells)
        record["targets"] = [{"start": start, "end": end, **shared} for start, end in ranges]
        used += [*shared, "start", "end"]
    elif cells["sense"].strip() and not job.streaming:
        if cells["sense"].startswith("[{"):
            raise record.error("looks like Label Studio's CSV export. Export JSON instead.")
        raise record.error(
            "has a sense but no target. Mark it as [中医], or name it in a word column."
        )
    own = _RECORD_KEYS | (_OWN_COLUMNS if columns.has(*_CONCORDANCE) else set())
    record.update(item for item in columns.others(row, used).items() if item[0] not in own)
    return record


def _locate(record: Record, cells: Mapping[str, str], columns: Columns) -> tuple[str, list[Any]]:
    """The text, and the start and end of each target."""
    word, sentence = cells["word"].strip(), cells["text"].strip()
    if columns.has(*_CONCORDANCE):
        left, target, right = (cells[role] for role in _CONCORDANCE)
        return left + target + right, [(len(left), len(left + target))] * bool(target)
    if cells["start"].strip() or cells["end"].strip():
        return cells["text"], [(cells["start"], cells["end"])]
    if not columns.has("sense") and not word:
        return sentence, []  # Only text, so brackets mark nothing.
    text, ranges = find_targets(record, sentence, word)
    if "\n" in text and ("\t" in text or (ranges and "\n" in text[ranges[0][0] : ranges[-1][0]])):
        raise record.error(
            "the sentence seems to run on into the next row. If it starts with a double quote, "
            "use “ instead."
        )
    return text, ranges


def _target_fields(record: Record, cells: Mapping[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "word": cells["word"],
        "sense": cells["sense"].split(_SENSE_SEPARATOR),
    }
    if cells["id"].strip():
        fields["id"] = cells["id"].strip()
    if cells["probs"].strip():
        try:
            probs = json.loads(cells["probs"])
            guess = max(probs, key=probs.get, default=None)
        except (ValueError, RecursionError, AttributeError, TypeError):
            raise record.error("`probs` is not as `tag` wrote it. Empty that cell.") from None
        # A sense that is not the model's own was typed by the user, and so is no guess.
        if cells["sense"].strip() in ("", guess):
            fields |= {"score": probs.get(guess), "probs": probs}
    return fields


def concordance(records: Iterable[Record], job: Job, columns: Iterable[str]) -> Iterator[list[Any]]:
    """A header, then a line per target. The other keys of the first rows become columns too."""
    records = iter(records)
    first = list(islice(records, _ROWS_FOR_COLUMNS))
    own = [name for name in _TARGET_COLUMNS if name in set(columns)]
    others = list(
        dict.fromkeys(key for record in first for key in record if key not in _RECORD_KEYS)
    )
    names = [f"text {key}" if key in _OWN_COLUMNS else key for key in others]
    yield [*_CONCORDANCE, "word", "sense", *own, "row", *names]
    known = _RECORD_KEYS.union(others)
    for number, record in enumerate(chain(first, records), 1):
        if not record.targets:
            job.skipped["texts with no target, which a concordance cannot hold"] += 1
        elif extra := len(record.keys() - known):
            job.skipped["values of keys that the first rows lack, and so have no column"] += extra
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
