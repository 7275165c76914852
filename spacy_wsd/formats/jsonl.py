"""The JSONL form, and the JSON rows that annotation tools share with it."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from ..util.errors import WsdError
from .records import Job, Record
from .source import read_lines, read_text

MAX_DEPTH = 100


def read_rows(path: Path, job: Job) -> Iterator[Record]:
    """The objects of a file that has one a line, or one array of them."""
    is_first = True
    for place, line in read_lines(path, job):
        if is_first and (line.lstrip().startswith("[") or line.strip() == "{"):
            rows = _parse(read_text(path, job), lambda number: f"{path}, line {number}")
            for number, row in enumerate(rows if isinstance(rows, list) else [rows], 1):
                yield _record(f"{path}, item {number}", row)
            return
        if line.strip():
            is_first = False
            yield _record(place, _parse(line, lambda _: place))  # noqa: B023


def _parse(text: str, place: Any) -> Any:
    try:
        value = json.loads(text, object_pairs_hook=_without_repeated_keys)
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


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _record(place: str, row: Any) -> Record:
    if not isinstance(row, dict):
        raise WsdError(f'{place}: must be an object such as {{"text": "…", "targets": […]}}.')
    return Record.at(place, row)


def write_jsonl(file: IO[bytes], records: Iterable[Record], job: Job) -> None:
    for record in records:
        # A lone surrogate in a key that only passes through goes out escaped, as it came in.
        file.write(
            json.dumps(record, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n"
        )
