"""CSV, TSV and xlsx as rows of text under a header, whatever the columns mean."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..util.errors import WsdError
from .records import Job
from .source import MAX_LINE, read_archive, read_text

MAX_CELLS = 50_000_000
MAX_XLSX_ROWS, MAX_XLSX_TEXT = 1_048_576, 32_767  # Excel's own limits.

_HEADER_SEARCH_ROWS = 30
_DELIMITERS = ",\t;|，"
_FORMULA = re.compile(r"'*(?:[=+@\t\r]|-.)", re.DOTALL)
_CELL_REFERENCE = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{1,7})([0-9]{1,10})["'][^<>]*(?<!/)>""")


class Row(NamedTuple):
    place: str
    number: int
    cells: list[Any]  # Strings, and from xlsx also dates and times.


class Sheet(NamedTuple):
    header: list[str]
    rows: Iterator[Row]


def plain_header(name: Any) -> str:
    return re.sub(
        r"[\s_\-:*\ufeff\u200b]+", "", unicodedata.normalize("NFKC", str(name))
    ).casefold()


def open_sheet(path: Path, job: Job, is_header: Callable[[list[str]], bool], wanted: str) -> Sheet:
    """The one table that has a header near its top: a worksheet, or text at some delimiter."""
    is_xlsx = (job.options.format or path.suffix.lower()[1:]) in ("xlsx", "xlsm")
    tables = _worksheets(path, job) if is_xlsx else _delimited(path, job)
    found, first_rows = {}, []
    for name, rows in tables.items():
        try:
            for row in islice(_filled(rows), _HEADER_SEARCH_ROWS):
                header = [str(cell).strip() for cell in row.cells]
                first_rows.append(header)
                if is_header(header):
                    found[name] = Sheet(header, _body(rows, header, job, ragged=is_xlsx))
                    break
        except WsdError:  # Quotes do not pair up at the wrong delimiter.
            continue
    if not found:
        seen = ", ".join(first_rows[0])[:80] if first_rows else "nothing"
        raise WsdError(f"{path}: found no header row with {wanted}. The first row has: {seen}")
    if is_xlsx and len(found) > 1:
        raise WsdError(f"{path}: has several tables ({', '.join(found)}). Choose one with --sheet.")
    return max(found.values(), key=lambda sheet: len(sheet.header))


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(str(cell).strip() for cell in row.cells))


def _body(rows: Iterator[Row], header: list[str], job: Job, ragged: bool) -> Iterator[Row]:
    for row in _filled(rows):
        if [str(cell).strip() for cell in row.cells] == header:
            job.skipped["repeats of the header row"] += 1
        elif not ragged and any(cell.strip() for cell in row.cells[len(header) :]):
            raise WsdError(
                f"{row.place}: has more cells than the header. Put a sentence that holds the "
                "separator in double quotes."
            )
        else:
            yield row._replace(cells=(row.cells + [""] * len(header))[: len(header)])


def _delimited(path: Path, job: Job) -> dict[str, Iterator[Row]]:
    text = read_text(path, job)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))

    def rows(delimiter: str) -> Iterator[Row]:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        number = 1
        try:
            for cells in reader:
                cells = [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in cells]
                yield Row(f"{path}, row {number}", number, cells)
                number = reader.line_num + 1
        except csv.Error as error:
            raise WsdError(
                f"{path}, row {number}: a double quote is not closed properly ({error}). "
                'Inside a quoted cell, write it twice: "".'
            ) from None

    return {delimiter: rows(delimiter) for delimiter in _DELIMITERS}


def _worksheets(path: Path, job: Job) -> dict[str, Iterator[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    for data in read_archive(path).values():
        _check_extent(path, data)
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if job.options.sheet and job.options.sheet not in book.sheet_names:
            names = ", ".join(book.sheet_names)
            raise WsdError(f"{path}: has no sheet {job.options.sheet!r}, only: {names}.")
        grids = {
            name: _grid(book.get_sheet_by_name(name, load_merged_cells=True))
            for name in ([job.options.sheet] if job.options.sheet else book.sheet_names)
        }
    except CalamineError as error:
        raise WsdError(f"{path}: cannot be read as a workbook ({error}).") from None

    def rows(name: str) -> Iterator[Row]:
        for number, cells in enumerate(grids[name], 1):
            yield Row(f"{path}, sheet {name}, row {number}", number, list(map(_as_typed, cells)))

    return {name: rows(name) for name in grids}


def _grid(sheet: Any) -> list[list[Any]]:
    """A cell that is merged over several rows holds for each of them."""
    grid = sheet.to_python(skip_empty_area=False)
    merged = (
        (top, row, column)
        for (top, column), (bottom, _) in sheet.merged_cell_ranges or ()
        for row in range(top + 1, min(bottom + 1, len(grid)))
    )
    for top, row, column in islice(merged, sum(map(len, grid))):
        if column < len(grid[row]):
            grid[row][column] = grid[top][column]
    return grid


def _check_extent(path: Path, xml: bytes) -> None:
    """The reader makes a dense grid, so one stray cell far away would take all the memory."""
    width = height = 0
    for letters, number in (match.groups() for match in _CELL_REFERENCE.finditer(xml)):
        column = sum((letter & 31) * 26**n for n, letter in enumerate(letters[::-1]))
        width, height = max(width, column), max(height, int(number))
        if width * height > MAX_CELLS:
            raise WsdError(
                f"{path}: with the cell {(letters + number).decode()}, a sheet spans more than the "
                f"limit of {MAX_CELLS:,} cells."
            )


def _as_typed(cell: Any) -> Any:
    if isinstance(cell, bool):
        return str(cell).upper()
    return f"{cell:.15g}" if isinstance(cell, int | float) else cell


def write_delimited(file: IO[bytes], rows: Iterable[Sequence[Any]], delimiter: str) -> None:
    """With a BOM, without which Excel garbles Chinese, and with formulas defused by a quote."""
    stream = io.TextIOWrapper(file, "utf-8-sig", errors="backslashreplace", newline="")
    writer = csv.writer(stream, delimiter=delimiter)
    for row in rows:
        writer.writerow("'" + c if isinstance(c, str) and _FORMULA.match(c) else c for c in row)
    stream.detach()


class Choices(str):
    """A cell, usually empty, with a drop-down list."""

    options: tuple[str, ...] = ()


def write_xlsx(file: IO[bytes], rows: Iterable[Sequence[Any]], widths: Mapping[str, int]) -> None:
    """The first row is the header. Strings are stored as text, never as formulas or numbers."""
    import xlsxwriter

    rows = iter(rows)
    header = next(rows)
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # So that runs compare equal.
        sheet = book.add_worksheet("targets")
        text = book.add_format({"num_format": "@"})
        styles = {
            "left": book.add_format({"num_format": "@", "align": "right"}),
            "target": book.add_format({"num_format": "@", "align": "center", "bold": True}),
        }
        bold = book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(header):
            sheet.set_column(column, column, widths.get(name, 12), styles.get(name, text))
            sheet.write_string(0, column, name, bold)
        lists: dict[tuple[str, ...], list[tuple[int, int]]] = {}
        for number, row in enumerate(rows, 1):
            if number >= MAX_XLSX_ROWS or any(len(str(cell)) > MAX_XLSX_TEXT for cell in row):
                raise WsdError(
                    f"xlsx holds {MAX_XLSX_ROWS:,} rows and {MAX_XLSX_TEXT:,} characters a cell, "
                    f"which row {number + 1} exceeds. Write .csv or .jsonl instead."
                )
            for column, cell in enumerate(row):
                if isinstance(cell, Choices) and cell.options:
                    lists.setdefault(cell.options, []).append((number, column))
                if isinstance(cell, int | float):
                    sheet.write_number(number, column, cell)
                elif cell:
                    sheet.write_string(number, column, cell, styles.get(header[column], text))
        if lists:
            _add_drop_downs(book, sheet, lists)


def _add_drop_downs(book: Any, sheet: Any, lists: Mapping[tuple[str, ...], list]) -> None:
    """The options live on a hidden sheet, since an inline list holds only 255 characters."""
    from xlsxwriter.utility import xl_range_abs

    store = book.add_worksheet("choices")
    store.hide()
    for number, (options, cells) in enumerate(lists.items()):
        for column, option in enumerate(options):
            store.write_string(number, column, option)
        source = f"=choices!{xl_range_abs(number, 0, number, len(options) - 1)}"
        for cell in cells:
            # No error on other values: the user may need a sense that the model lacks.
            rule = {"validate": "list", "source": source, "show_error": False}
            sheet.data_validation(*cell, *cell, rule)
