"""The headers that tables use, in English and Chinese, and cells read by their role."""

import re
import string
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from ..text.fold import fold_word
from ..util.errors import WsdError
from .records import ABSTAINED, Job, Options
from .sheets import Row, Sheet
from .workbook import Number, cell_name

SENSE_NAMES = "sense senseid sensekey 义项 义项编号 义项号 词义"
"""Headers that can mean nothing else, as `label` and `class` can."""

# Where a table has several headers for one role, the earlier name here wins.
_NAMES = {
    "text": "sentence text context example sentences "
    "句子 例句 语句 文本 语料 上下文 原文 语境 例子",
    "word": "word lemma headword targetword target keyword "
    "词 词语 目标词 多义词 词条 词目 单词 字 目标字",
    "sense": f"{SENSE_NAMES} label tag class 标签 标注 类别 meaning",
    "gloss": "gloss definition 释义 定义 解释 说明 意思 meaning 词义 义项描述 义项",
    "replaces": "replaces 曾用",
    "phrases": "phrases 词组",
    "left": "left leftcontext 左 上文 左侧",
    "target": "target node kwic hit keyword 目标词 关键词",
    "right": "right rightcontext 右 下文 右侧",
    **{name: name for name in ("start", "end", "id", "row", "score", "probs", ABSTAINED)},
}
# A Chinese keyboard types １ for 1.
_NARROW = {ord(char) + 0xFEE0: char for char in string.digits + string.ascii_letters + "."}
# What Excel makes of 1-2 or 1/2, as it then saves it in a CSV file.
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE = re.compile(
    rf"(?:\d+年)?\d+月\d+日|\d+-{_MONTH}(?:-\d+)?|{_MONTH}-\d+"
    r"|(?:(?:19|20)\d\d([-/])\d\d?\1\d\d?|\d\d?/\d\d?/(?:19|20)\d\d)(?: [\d:]+)?"
)
_FORMULA_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC)!)|Err:\d{3}")
_FIXED_DIGITS = re.compile(r"(0+)(?:\.(0+))?(?:_.)?(?:;.*)?")
_EXAMPLE_HEADER = re.compile(
    r"(examples?|examplesentences?|sentences?|例句|例子|句子|用例|示例)\d*"
)
_MOST_TITLE_ROWS = 3


def plain_header(name: Any) -> str:
    name = re.sub(r"[\s_\-:*\ufeff\u200b]+", "", unicodedata.normalize("NFKC", str(name)))
    return fold_word(name.casefold()) if len(name) < 50 else name


def is_sense_name(name: str) -> bool:
    return plain_header(name) in SENSE_NAMES.split()


def narrowed(sense: str) -> str:
    return sense.translate(_NARROW)


class Columns:
    def __init__(self, header: list[str], options: Options) -> None:
        self.header = header
        self.plain = [plain_header(name) for name in header]
        named = {
            "text": options.text_column,
            "word": options.word_column,
            "sense": options.sense_column,
        }
        self.named = {role: name for role, name in named.items() if name}
        self.places: dict[str, int] = {}
        for role, name in self.named.items():
            self._claim(role, [plain_header(name)])
        self.chosen = set(self.places)  # An option holds only if the table has its column.
        is_concordance = all(
            set(_NAMES[side].split()) & set(self.plain) for side in ("left", "right")
        )
        for role in ["target"] * is_concordance + list(_NAMES):
            if role not in self.places:
                self._claim(role, _NAMES[role].split())

    def _claim(self, role: str, names: list[str]) -> None:
        for name in names:
            if name in self.plain and self.plain.index(name) not in self.places.values():
                self.places[role] = self.plain.index(name)
                return

    @property
    def of_examples(self) -> list[int]:
        """The places of an inventory's examples."""
        return [n for n, name in enumerate(self.plain) if _EXAMPLE_HEADER.fullmatch(name)]

    def has(self, *roles: str) -> bool:
        return all(role in self.places for role in roles)

    def check(self, sheet: Sheet, job: Job, needed: Iterable[str]) -> None:
        """Also counts the rows above the header. Several that fill the `needed` roles are data."""
        for role, name in self.named.items():
            job.look_for(f"column {name!r}", self.header, role in self.chosen, sheet.place)
        for place in self.places.values():
            if self.plain.count(self.plain[place]) > 1:
                raise WsdError(
                    f"{sheet.place}: has two columns named {self.header[place]!r}. Rename one."
                )
        places = [self.places[role] for role in needed if role in self.places]
        filled = [row for row in sheet.above if all(str(row.cells[n]).strip() for n in places)]
        if len(filled) > _MOST_TITLE_ROWS:
            raise above_header(filled[0])
        job.skipped.update(["title rows above a header"] * len(sheet.above))

    def texts(self, row: Row) -> dict[str, str]:
        """The cells by role, as they stand."""
        return dict.fromkeys(_NAMES, "") | {r: str(row.cells[n]) for r, n in self.places.items()}

    def read(self, row: Row, sheet: Sheet) -> Mapping[str, str]:
        """The cells by role, with ids as they were typed. One that Excel spoilt is an error."""
        cells = self.texts(row)
        for role in "word", "sense", "replaces":
            if cells[role]:
                cells[role] = self._id(row, sheet, role)
        return cells

    def _id(self, row: Row, sheet: Sheet, role: str) -> str:
        cell = row.cells[self.places[role]]
        if isinstance(cell, Number) and sheet.number_format:
            code = sheet.number_format(cell_name(row.number, self.places[role]))
            if shown := _as_shown(cell, code):
                return shown
            fault = f"is the number {cell}, which its format ({code}) shows as another"
        elif role != "word" and (not isinstance(cell, str) or _DATE.fullmatch(cell.strip())):
            fault = f"is the date {cell}. Excel makes dates of ids such as 1-2"
        elif _FORMULA_ERROR.fullmatch(str(cell).strip()):
            fault = f"is {cell}, the error value of a formula"
        else:
            return str(cell) if role == "word" else narrowed(cell)
        raise WsdError(
            f"{row.place}: the {role} in cell {cell_name(row.number, self.places[role])} {fault}: "
            "format the column as text, and type it again."
        )

    def others(self, row: Row, used: Iterable[str]) -> dict[str, str]:
        """The named columns, but for those of the `used` roles."""
        taken = {self.places.get(role) for role in used}
        named = ((n, name) for n, name in enumerate(self.header) if name and n not in taken)
        return {name: str(row.cells[n]) for n, name in named}


def above_header(row: Row) -> WsdError:
    return WsdError(
        f"{row.place}: is a row of data, but stands above the header. If the table was sorted "
        "with its header, move that back to the top."
    )


def _as_shown(number: str, code: str) -> str | None:
    """01 and 1.10 are what the user sees, and so the ids. None if the format hides the number."""
    if not (digits := _FIXED_DIGITS.fullmatch(code)):
        return None if re.search("[%/]", code) else str(number)
    decimals = len(digits[2] or "")
    shown = f"{float(number):0{len(digits[1]) + decimals + bool(decimals)}.{decimals}f}"
    return shown if float(shown) == float(number) else None
