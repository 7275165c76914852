"""The headers that tables use, in English and Chinese, and cells read by their role."""

import re
import string
from collections.abc import Iterable, Mapping

from ..text.fold import fold_word
from ..util.errors import WsdError
from .records import Options
from .sheets import Row, plain_header

# Where a table has several headers for one role, the earlier name here wins.
_NAMES = {
    "text": "sentence text context example sentences 句子 例句 语句 文本 语料 上下文 原文 语境",
    "word": "word lemma headword targetword target keyword "
    "词 词语 目标词 多义词 词条 词目 单词 字 目标字",
    "sense": "sense senseid sensekey 义项 义项编号 义项号 词义 "
    "label tag class 标签 标注 类别 meaning",
    "gloss": "gloss definition 释义 定义 解释 说明 意思 meaning 词义",
    "left": "left leftcontext 左 上文",
    "target": "target node kwic keyword 目标词 关键词",
    "right": "right rightcontext 右 下文",
    **{name: name for name in ("start", "end", "id", "row", "score", "probs")},
}
# A Chinese keyboard types １ for 1.
_NARROW = {ord(char) + 0xFEE0: char for char in string.digits + string.ascii_letters + "."}
# What Excel makes of 1-2 or 1/2, as it then saves it in a CSV file.
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE = re.compile(
    rf"(?:\d+年)?\d+月\d+日|\d+-{_MONTH}(?:-\d+)?|{_MONTH}-\d+"
    r"|(?:(?:19|20)\d\d([-/])\d\d?\1\d\d?|\d\d?/\d\d?/(?:19|20)\d\d)(?: [\d:]+)?"
)


class Columns:
    def __init__(self, header: list[str], options: Options) -> None:
        self.header = header
        self.plain = [fold_word(plain_header(name)) for name in header]
        chosen = {
            "text": options.text_column,
            "word": options.word_column,
            "sense": options.sense_column,
        }
        self.chosen = {role: name for role, name in chosen.items() if name}
        self.places: dict[str, int] = {}
        for role, name in self.chosen.items():
            self._claim(role, [fold_word(plain_header(name))])
        is_concordance = all(
            set(_NAMES[side].split()) & set(self.plain) for side in ("left", "right")
        )
        for role in ["target"] * is_concordance + list(_NAMES):
            if role not in self.chosen and role not in self.places:
                self._claim(role, _NAMES[role].split())

    def _claim(self, role: str, names: list[str]) -> None:
        for name in names:
            if name in self.plain and self.plain.index(name) not in self.places.values():
                self.places[role] = self.plain.index(name)
                return

    def has(self, *roles: str) -> bool:
        return all(role in self.places for role in roles)

    def check(self, path: object) -> None:
        for role, name in self.chosen.items():
            if not self.has(role):
                raise WsdError(f"{path}: has no column {name!r}, only: {', '.join(self.header)}.")
        for place in self.places.values():
            if self.plain.count(self.plain[place]) > 1:
                raise WsdError(f"{path}: has two columns named {self.header[place]!r}.")

    def read(self, row: Row) -> Mapping[str, str]:
        cells = {role: row.cells[place] for role, place in self.places.items()}
        sense = cells.get("sense", "")
        if not isinstance(sense, str) or _DATE.fullmatch(sense.strip()):
            from xlsxwriter.utility import xl_rowcol_to_cell

            cell = xl_rowcol_to_cell(row.number - 1, self.places["sense"])
            raise WsdError(
                f"{row.place}: the sense in cell {cell} is the date {sense}. Excel makes dates "
                "of ids such as 1-2: format the column as text, and type the id again."
            )
        cells["sense"] = sense.translate(_NARROW)
        return {role: str(cells.get(role, "")) for role in _NAMES}

    def others(self, row: Row, used: Iterable[str]) -> dict[str, str]:
        """The named columns, but for those of the `used` roles."""
        taken = {self.places.get(role) for role in used}
        named = ((n, name) for n, name in enumerate(self.header) if name and n not in taken)
        return {name: str(row.cells[n]) for n, name in named}
