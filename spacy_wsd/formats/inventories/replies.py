"""A language model's reply as an inventory: the rows of its tables, without the talk around them.

A reply is saved as it came, so what is faulty in it is left out and counted, and is no error.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator

from ...text.fold import fold_word
from ...util.errors import WsdError
from ..columns import Columns
from ..marks import find_targets, with_marks
from ..records import MAX_WORD, Options, Record

WRITTEN_BY = "written_by"
"""The column that names the language model which wrote a row."""
BAD_EXAMPLES = "examples in a reply that do not show their word once"
CUT_OFF = "rows of the last word of a reply that was cut off"
BAD_ROWS = "rows of a reply that lack a word or a sense"

_LONGEST_EXAMPLE, _LEAST_CONTEXT = 200, 2
_SIGNS = re.compile(r"[ \t]*```|[ \t|:]*-+[ \t:]*\|[ \t|:]*-")
_ROW = re.compile(r"\s*\|(?:[^|]+\|){4}[^|]*\[")
_THINKING = re.compile(r"<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL)
_RULE = re.compile(r"[\s|:\-]*")
_BAR = re.compile(r"(?<!\\)[|｜]")
_BREAK = re.compile(r"<br\s*/?>|[|｜]")
_BOLD = re.compile(r"\*\*(.+?)\*\*")
_ESCAPE = re.compile(r"\\([\[\]|_*])")
_NUMBER = re.compile(r"^(?:\d{1,2}[.、)）](?!\d)|[①-⑩])\s*")
_DITTO = ("", '"', "〃", "同上")


def is_reply(text: str) -> bool:
    """It has a code fence or a Markdown table, or is a table copied with its small talk."""
    lines = [line for line in text.splitlines() if line.strip()]
    is_copied = f"\t{WRITTEN_BY}\t" in text and not all("\t" in line for line in lines)
    return is_copied or any(_SIGNS.match(line) or _ROW.match(line) for line in lines)


def whole_words(text: str, name: str, skipped: Counter[str]) -> list[Record]:
    """If a reply ends inside its code block, its last word may lack senses, and is left out."""
    rows, lines = list(reply_rows(text, name, skipped)), text.splitlines()
    fences = [number for number, line in enumerate(lines, 1) if line.lstrip().startswith("```")]
    if rows and fences and fences[-1] < rows[-1].line:
        skipped[CUT_OFF] += sum(row["word"] == rows[-1]["word"] for row in rows)
        return [row for row in rows if row["word"] != rows[-1]["word"]]
    return rows


def reply_rows(text: str, name: str, skipped: Counter[str]) -> Iterator[Record]:
    """With the keys word, sense, gloss, examples and written_by."""
    columns, delimiter, word = None, "", ""
    for number, line in enumerate(_without_thinking(text).splitlines(), 1):
        if not columns and _ROW.match(line):  # A reply that goes on where another stopped.
            columns, delimiter = Columns(["word", "sense", "gloss", WRITTEN_BY], Options()), "|"
        if header := _header(line):
            columns, delimiter = header
        elif columns and delimiter in line and not _RULE.fullmatch(line):
            cells = _cells(line, delimiter)
            if len(cells) <= max(columns.places["word"], columns.places["sense"]):
                continue
            named = dict(zip(columns.plain, cells, strict=False))
            roles = {role: _plain(cells[n]) for role, n in columns.places.items() if n < len(cells)}
            word = word if roles["word"] in _DITTO else roles["word"].strip("[]【】")
            if not (fold_word(word) and roles["sense"]) or len(word) > MAX_WORD:
                skipped[BAD_ROWS] += 1
                continue
            row = Record.at(
                f"{name}, line {number}", {"word": word, "sense": roles["sense"]}, line=number
            )
            places = [*columns.of_examples, *range(len(columns.plain), len(cells))]
            written = (own for n in places if n < len(cells) for own in _BREAK.split(cells[n]))
            examples = [_example(row, own.strip()) for own in written if own.strip()]
            skipped.update([BAD_EXAMPLES] * examples.count(None))
            row["gloss"] = roles.get("gloss") or None
            row["examples"] = list(dict.fromkeys(filter(None, examples)))
            row[WRITTEN_BY] = _plain(named.get("writtenby", "")) or None
            yield row


def _without_thinking(text: str) -> str:
    """Its lines keep their numbers. Some servers leave the opening tag out."""
    if "</think>" in text and "<think>" not in text:
        text = "<think>" + text
    return _THINKING.sub(lambda found: "\n" * found[0].count("\n"), text)


def _header(line: str) -> tuple[Columns, str] | None:
    for delimiter in (own for own in "|\t," if own in line):
        columns = Columns(list(map(_plain, _cells(line, delimiter))), Options())
        if columns.has("word", "sense"):
            return columns, delimiter
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == ",":
        return next(csv.reader([line[: csv.field_size_limit()]], skipinitialspace=True))
    cells = (
        _BAR.split(line.strip().removeprefix("|").removesuffix("|"))
        if delimiter == "|"
        else line.split("\t")
    )
    return [_ESCAPE.sub(r"\1", cell).strip() for cell in cells]


def _plain(cell: str) -> str:
    return cell.strip("*` ")


def _example(row: Record, sentence: str) -> str | None:
    """With its word marked. None if that cannot be done without a guess."""
    word = row["word"]
    sentence = _BOLD.sub(
        lambda bold: f"[{word}]" if bold[1].strip("[]") == word else bold[1], sentence
    )
    try:
        text, ranges = find_targets(row, _NUMBER.sub("", sentence).strip("`"), word)
    except WsdError:
        return None
    is_word = all(fold_word(text[start:end]) == fold_word(word) for start, end in ranges)
    n_others = sum(map(str.isalnum, text)) - len(word)
    is_sentence = n_others >= _LEAST_CONTEXT and len(text) <= _LONGEST_EXAMPLE
    return with_marks(text, ranges) if is_word and is_sentence and len(ranges) == 1 else None
