"""CSV, TSV and xlsx as rows of text under a header, whatever the columns mean."""

import csv
import io
import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from ..util.atomic import scratch_beside
from ..util.errors import WsdError
from .records import Job
from .sink import writing
from .source import MAX_LINE, extension, name_of, read_text
from .workbook import Workbook, workbook_bytes

SHEETS = ("csv", "tsv", "xlsx")

_HEADER_SEARCH_ROWS = 30
_DELIMITERS = ",\t;|，"
_FORMULA = re.compile(r"'*(?:[=+@\t\r]|-.)", re.DOTALL)


class Row(NamedTuple):
    place: str
    number: int
    cells: list[Any]  # Strings, and from xlsx also dates and times.


class Sheet(NamedTuple):
    place: str
    header: list[str]  # Empty if the sheet has none. All its rows are then `above`.
    above: list[Row]
    rows: Iterator[Row]
    number_format: Callable[[str], str] | None = None  # Of a cell in a workbook, by its name.
    name: str = ""


def open_sheets(
    path: Path, job: Job, is_header: Callable[[list[str]], bool], wanted: str
) -> list[Sheet]:
    """Each worksheet, or the text at the best delimiter. One at least must have a header."""
    if (job.options.format or extension(path)) in ("xlsx", "xlsm", "xls"):
        sheets = list(_worksheets(path, job, is_header))
    else:
        sheets = [_delimited(path, job, is_header)]
    if not any(sheet.header for sheet in sheets):
        first = next((row.cells for sheet in sheets for row in sheet.above), ["nothing"])
        raise WsdError(
            f"{name_of(path)}: found no header row with {wanted}. "
            f"The first row has: {', '.join(map(str, first))[:80]}"
        )
    return sheets


def _worksheets(path: Path, job: Job, is_header: Callable[[list[str]], bool]) -> Iterator[Sheet]:
    book = Workbook(path, job)
    for name, grid in book.grids.items():
        if not book.is_drop_down_store(name):
            place = f"{name_of(path)}, sheet {name}"
            rows = (Row(f"{place}, row {n}", n, cells) for n, cells in enumerate(grid, 1))
            sheet = _split_header(place, rows, is_header, job)
            if not sheet.header:
                sheet.above.extend(sheet.rows)
            yield sheet._replace(number_format=partial(book.number_format, name), name=name)


def _delimited(path: Path, job: Job, is_header: Callable[[list[str]], bool]) -> Sheet:
    text, name = read_text(path, job), name_of(path)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))

    def split(delimiter: str, quoting: Any = csv.QUOTE_MINIMAL) -> Sheet:
        return _split_header(name, _rows(text, name, delimiter, quoting), is_header, job)

    sheets = {}
    for delimiter in (own for own in _DELIMITERS if own == "," or own in text):
        try:
            sheets[delimiter] = split(delimiter)
        except WsdError:  # Quotes do not pair up at the wrong delimiter.
            sheets[delimiter] = split(delimiter, csv.QUOTE_NONE)._replace(rows=iter(()))
    best = max(sheets, key=lambda delimiter: len(sheets[delimiter].header))
    if not sheets[best].header:
        return sheets[best]
    # Most programs that write tabs quote nothing, so a quote there is the text's own.
    return split(best, csv.QUOTE_NONE) if best == "\t" and _has_bare_quote(text) else split(best)


def _has_bare_quote(text: str) -> bool:
    try:
        deque(_rows(text, "", "\t", csv.QUOTE_MINIMAL) if '"' in text else (), 0)
    except WsdError:
        return True
    return False


def _rows(text: str, name: str, delimiter: str, quoting: Any) -> Iterator[Row]:
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=True)
    number = 1
    try:
        for cells in reader:
            cells = [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in cells]
            yield Row(f"{name}, row {number}", number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise WsdError(
            f"{name}, row {number}: a double quote is not closed properly ({error}). "
            'Inside a quoted cell, write it twice: "".'
        ) from None


def _split_header(
    place: str, rows: Iterator[Row], is_header: Callable[[list[str]], bool], job: Job
) -> Sheet:
    rows = (row for row in rows if any(str(cell).strip() for cell in row.cells))
    above: list[Row] = []
    for row in islice(rows, _HEADER_SEARCH_ROWS):
        header = [str(cell).strip() for cell in row.cells]
        if is_header(header):
            above = [_as_wide_as(header, own) for own in above]
            return Sheet(place, header, above, _body(rows, header, job))
        above.append(row)
    return Sheet(place, [], above, rows)


def _body(rows: Iterator[Row], header: list[str], job: Job) -> Iterator[Row]:
    for row in rows:
        if str(row.cells[0]).strip() == header[0] and [str(c).strip() for c in row.cells] == header:
            job.skipped["repeats of the header row"] += 1
        elif any(cell.strip() for cell in row.cells[len(header) :]):
            raise WsdError(
                f"{row.place}: has more cells than the header. Put a sentence that holds the "
                "separator in double quotes."
            )
        else:
            yield _as_wide_as(header, row)


def _as_wide_as(header: list[str], row: Row) -> Row:
    if len(row.cells) == len(header):
        return row
    return row._replace(cells=(row.cells + [""] * len(header))[: len(header)])


def write_sheet(
    path: Path, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """`name` is that of the worksheet, if the extension asks for a workbook."""
    cells = ([cell if type(cell) is str else _cell(cell) for cell in row] for row in rows)
    with writing(path) as file:
        if extension(path) == "xlsx":
            with scratch_beside(path) as scratch:
                file.write(workbook_bytes(name, header, cells, scratch))
            return
        # Without a BOM, Excel garbles Chinese. A leading quote keeps it from running a formula.
        stream = io.TextIOWrapper(file, "utf-8-sig", errors="backslashreplace", newline="")
        writer = csv.writer(stream, delimiter="," if extension(path) == "csv" else "\t")
        for row in chain([header], cells):
            writer.writerow("'" + c if isinstance(c, str) and _FORMULA.match(c) else c for c in row)
        stream.detach()


def _cell(value: Any) -> Any:
    """Text, or a number that a spreadsheet holds exactly."""
    if value is None or isinstance(value, str):
        return "" if value is None else value
    if isinstance(value, Real) and not isinstance(value, bool):
        number = int(value) if hasattr(value, "__index__") else float(value)  # type: ignore[call-overload]
        if abs(number) < 1e15:
            return number
    return json.dumps(value, ensure_ascii=False, default=str)
