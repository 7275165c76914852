"""The JSONL form, and the JSON rows that annotation tools share with it."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import orjson

from ..util.errors import WsdError
from .records import ABSTAINED, Job, Record, cite, has_abstained
from .sink import writing
from .source import first_lines, name_of, read_lines, read_text

MAX_DEPTH = 100

_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY


def read_rows(path: Path, job: Job) -> Iterator[Record]:
    """The objects of a file that has one a line, or one array of them."""
    first = next((line.strip() for line in first_lines(path, job) if line.strip()), "")
    if first.startswith("[") or first == "{":
        rows = _parse(read_text(path, job), lambda number: f"{name_of(path)}, line {number}")
        for number, row in enumerate(rows if isinstance(rows, list) else [rows], 1):
            yield _record(f"{name_of(path)}, item {number}", row, number)
        return
    for number, (place, line) in enumerate(read_lines(path, job), 1):
        if line.strip():
            yield _record(place, _parse(line, lambda _: place), number)  # noqa: B023


def _parse(text: str, place: Any) -> Any:
    try:
        value = _DECODER.decode(text)
        if text.count("[") + text.count("{") > MAX_DEPTH and _depth(value) > MAX_DEPTH:
            raise RecursionError
    except json.JSONDecodeError as error:
        cause = f"is not valid JSON ({error.msg}, column {error.colno})"
        raise WsdError(f"{place(error.lineno)}: {cause}.") from None
    except RecursionError:
        raise WsdError(f"{place(1)}: is nested deeper than the limit of {MAX_DEPTH}.") from None
    except ValueError as error:
        raise WsdError(f"{place(1)}: is not valid JSON ({str(error)[:80]}).") from None
    return value


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    row = dict(pairs)
    if len(row) < len(pairs):
        raise ValueError("an object has the same key twice")
    return row


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeated_keys)


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _record(place: str, row: Any, line: int) -> Record:
    if not isinstance(row, dict):
        raise WsdError(f'{place}: must be an object such as {{"text": "…", "targets": […]}}.')
    return Record.at(place, row, line=line)


def write_jsonl(file: IO[bytes], records: Iterable[Record], job: Job) -> None:
    for record in map(cite, records):
        targets = record.get("targets")
        if targets and any(map(has_abstained, targets)):
            marked = [own | {ABSTAINED: True} if has_abstained(own) else own for own in targets]
            record = record.with_targets(marked)
        file.write(json_line(record))


def write_jsonl_file(path: Path, records: Iterable[Record], job: Job) -> None:
    with writing(path) as file:
        write_jsonl(file, records, job)


def json_line(row: dict[str, Any]) -> bytes:
    try:
        return orjson.dumps(row, option=_OPTIONS)
    except TypeError:  # A huge number or a lone surrogate that passes through goes out as it came.
        line = json.dumps(row, ensure_ascii=False, default=str) + "\n"
        return line.encode("utf-8", "backslashreplace")
