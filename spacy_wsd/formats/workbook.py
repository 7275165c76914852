"""xlsx workbooks as grids of cells, read with calamine and written with XlsxWriter."""

import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import Any

from ..util.errors import WsdError
from .records import Job
from .source import read_archive, read_bytes, reading

MAX_CELLS = 50_000_000
MAX_ROWS, MAX_CELL_TEXT = 1_048_576, 32_767  # Excel's own limits.
TEXT_FORMAT = "@"

_CHOICES_SHEET = "choices"
_XLS = b"\xd0\xcf\x11\xe0"
_UNCALCULATED = re.compile(
    rb"""<c [^<>]*?\br="(\w+)"[^<>]*><f\b[^<>]*>(?:[^<>]*</f>)?(<v\s*/>|<v></v>)?</c>"""
)
_WRITTEN = datetime(2000, 1, 1)  # A fixed time, so that runs compare equal.
_UNSAVED = re.compile(rb">2000-01-01T00:00:00Z</dcterms:modified>")
_CELL_REFERENCE = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{1,7})([0-9]{1,10})["'][^<>]*(?<!/)>""")
_BUILT_IN_FORMATS = {"1": "0", "2": "0.00", "9": "0%", "10": "0.00%", "49": TEXT_FORMAT}
_BUILT_IN_FORMATS |= {"12": "# ?/?", "13": "# ??/??"}
_WIDTHS = {"left": 50, "target": 9, "right": 50, "gloss": 30, "senses": 60, "row": 7, "file": 24}
_WIDTHS |= {"citation": 28}


class Number(str):
    """A cell that holds a number, which its format may show in another way."""


class Choices(str):
    """A cell, usually empty, with a drop-down list."""

    options: tuple[str, ...] = ()


class _Buffer(io.BytesIO):
    def close(self) -> None:
        """After a failure, XlsxWriter's archive writes here once more as it is collected."""


class Workbook:
    def __init__(self, path: Path, job: Job) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

        data = read_bytes(path, job)
        self._parts = {} if data.startswith(_XLS) else read_archive(path, data)
        for part in self._parts.values():
            _check_extent(path, part)
            _check_calculated(path, part)
        self._formats = cache(self._read_formats)
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            if wanted := job.options.sheet:
                job.look_for(f"sheet {wanted!r}", names, wanted in names, path)
            self.grids = {
                name: _grid(book.get_sheet_by_name(name, load_merged_cells=True))
                for name in ([wanted] if wanted and wanted in names else names)
            }
        except CalamineError as error:
            raise WsdError(f"{path}: cannot be read as a workbook ({error}).") from None

    def is_drop_down_store(self, sheet: str) -> bool:
        return sheet == _CHOICES_SHEET and "targets" in self.grids

    def number_format(self, sheet: str, cell: str) -> str:
        """Empty for Excel's General."""
        return self._formats(sheet).get(cell, "")

    def _read_formats(self, sheet: str) -> dict[str, str]:
        """calamine does not give them."""
        styles = self._elements("xl/styles.xml", "numFmt")
        codes = _BUILT_IN_FORMATS | {own.get("numFmtId"): own.get("formatCode") for own in styles}
        by_style = {
            str(number): codes.get(style.get("numFmtId"))
            for parent in self._elements("xl/styles.xml", "cellXfs")
            for number, style in enumerate(parent)
        }
        links = self._elements("xl/_rels/workbook.xml.rels", "Relationship")
        parts = (
            PurePosixPath("/xl", link.get("Target", "")).as_posix().lstrip("/")
            for own in self._elements("xl/workbook.xml", "sheet")
            if own.get("name") == sheet
            for link in links
            if any(key.endswith("}id") and id_ == link.get("Id") for key, id_ in own.items())
        )
        cells = self._elements(next(parts, ""), "c") if any(by_style.values()) else []
        return {cell.get("r"): code for cell in cells if (code := by_style.get(cell.get("s")))}

    def _elements(self, part: str, tag: str) -> list[Any]:
        from lxml import etree

        parser = etree.XMLParser(resolve_entities=False, recover=True)
        root = etree.fromstring(self._parts.get(part) or b"<none/>", parser)
        return [] if root is None else list(root.iter(f"{{*}}{tag}"))


def cell_name(row: int, column: int) -> str:
    """B2 for row 2 and column 1, as rows count from 1 and columns from 0."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    return xl_rowcol_to_cell(row - 1, column)


def is_as_written(path: Path) -> bool:
    """Whether no other program has saved it since, with whatever notes or colours."""
    with reading(path), zipfile.ZipFile(path) as archive:
        name = "docProps/core.xml"
        return name in archive.namelist() and bool(_UNSAVED.search(archive.read(name)))


def _grid(sheet: Any) -> list[list[Any]]:
    """A cell that is merged over several rows holds for each of them."""
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = [[cell if type(cell) is str else _as_text(cell) for cell in row] for row in cells]
    merged = (
        (top, row, column)
        for (top, column), (bottom, _) in sheet.merged_cell_ranges or ()
        for row in range(top + 1, min(bottom + 1, len(grid)))
    )
    for top, row, column in islice(merged, sum(map(len, grid))):
        if column < len(grid[row]):
            grid[row][column] = grid[top][column]
    return grid


def _as_text(cell: Any) -> Any:
    """Dates and times stay as they are, to be refused where an id is wanted."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        return Number(f"{cell:.15g}")
    return getattr(cell, "value", cell)  # That of an error is #N/A or the like.


def _check_extent(path: Path, xml: bytes) -> None:
    """The reader makes a dense grid, so one stray cell far away would take all the memory."""
    width = height = 0
    for letters, number in (match.groups() for match in _CELL_REFERENCE.finditer(xml)):
        column = sum((letter & 31) * 26**n for n, letter in enumerate(letters[::-1]))
        width, height = max(width, column), max(height, int(number))
        if width * height > MAX_CELLS:
            raise WsdError(
                f"{path}: with the cell {(letters + number).decode()}, a sheet spans more than the "
                f"limit of {MAX_CELLS:,} cells. Delete that cell, or split the sheet."
            )


def _check_calculated(path: Path, xml: bytes) -> None:
    """A program that writes a formula may leave its value out, and the cell would read as empty."""
    for cell in _UNCALCULATED.finditer(xml) if b"<f" in xml else ():
        if not (cell[2] and b't="str"' in cell[0]):  # That is a formula whose value is "".
            raise WsdError(
                f"{path}: the cell {cell[1].decode()} is a formula with no saved value. Open the "
                "workbook in a spreadsheet program, and save it."
            )


def workbook_bytes(
    name: str, header: Sequence[str], rows: Iterable[Sequence[Any]], scratch: str
) -> bytes:
    """Strings are stored as text, never as formulas or numbers."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    buffer = _Buffer()
    try:
        with xlsxwriter.Workbook(buffer, {"constant_memory": True, "tmpdir": scratch}) as book:
            book.set_properties({"created": _WRITTEN})
            rows, lists = iter(rows), dict[tuple[str, ...], list[tuple[Any, int, int]]]()
            _fill(book, book.add_worksheet(name), header, islice(rows, MAX_ROWS - 1), lists)
            for number, first in enumerate(rows, 2):  # Each takes all that a worksheet holds.
                more = chain([first], islice(rows, MAX_ROWS - 2))
                _fill(book, book.add_worksheet(f"{name} {number}"), header, more, lists)
            if lists:
                _add_drop_downs(book, lists)
    except FileCreateError as error:  # It wraps the OSError of a temporary file.
        raise error.args[0] from None
    return buffer.getvalue()


def _fill(
    book: Any, sheet: Any, header: Sequence[str], rows: Iterable[Sequence[Any]], lists: dict
) -> None:
    """`lists` gathers the cells that have each set of choices."""
    text = book.add_format({"num_format": TEXT_FORMAT})
    aligned = {
        "left": book.add_format({"num_format": TEXT_FORMAT, "align": "right"}),
        "target": book.add_format({"num_format": TEXT_FORMAT, "align": "center", "bold": True}),
    }
    styles = [aligned.get(name, text) for name in header]
    bold, plain = book.add_format({"bold": True}), book.add_format({"align": "right"})
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(header):
        sheet.set_column(column, column, _WIDTHS.get(name, 12), styles[column])
        sheet.write_string(0, column, name, bold)
    for number, row in enumerate(rows, 1):
        if any(len(str(cell)) > MAX_CELL_TEXT for cell in row):
            raise WsdError(
                f"xlsx holds {MAX_CELL_TEXT:,} characters a cell, "
                f"which row {number + 1} exceeds. Write .csv or .jsonl instead."
            )
        for column, cell in enumerate(row):
            if isinstance(cell, Choices) and cell.options:
                lists.setdefault(cell.options, []).append((sheet, number, column))
            if isinstance(cell, int | float):
                sheet.write_number(number, column, cell, plain)
            elif cell.startswith("<r>") and cell.endswith("</r>"):  # Else taken for its own XML.
                sheet.write_rich_string(number, column, cell[:1], text, cell[1:], styles[column])
            elif cell:
                sheet.write_string(number, column, cell, styles[column])


def _add_drop_downs(book: Any, lists: Mapping[tuple[str, ...], list]) -> None:
    """The options live on a hidden sheet, since an inline list holds only 255 characters."""
    from xlsxwriter.utility import xl_range_abs

    store = book.add_worksheet(_CHOICES_SHEET)
    store.hide()
    for number, (options, cells) in enumerate(lists.items()):
        for column, option in enumerate(options):
            store.write_string(number, column, option)
        source = f"={_CHOICES_SHEET}!{xl_range_abs(number, 0, number, len(options) - 1)}"
        for sheet, *cell in cells:
            # No error on other values: the user may need a sense that the model lacks.
            rule = {"validate": "list", "source": source, "show_error": False}
            sheet.data_validation(*cell, *cell, rule)
