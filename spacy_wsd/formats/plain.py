"""Plain text: a text a line, or running text whose lines are joined."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .passages import ENDS_SENTENCE, Passage
from .records import Job, Record
from .source import first_lines, name_of, read_lines

_LINES_TO_JUDGE = 2000
_NARROWEST, _WIDEST = 8, 200  # Characters in a wrapped line.
_ENDS_CLAUSE = "，、；：,;"
_INNER_STOP = re.compile(r"[。！？][^”’」』）》]")
_CLOSES = tuple("”’」』）》，。、；：！？")
_INDENTS = ("\u3000", "  ", "\t")


class _Layout(NamedTuple):
    description: str
    width: int = 0  # Of a full line, in columns. A shorter line ends its paragraph.


def read_plain(path: Path, job: Job) -> Iterator[Record]:
    mode, layout = job.options.lines, None
    if mode != "keep":
        layout = _layout_of([line.rstrip() for line in first_lines(path, job)[:_LINES_TO_JUDGE]])
    if mode == "join":
        layout = layout or _Layout("running text")
    if layout:
        hint = " --lines keep reads each line as a text." * (mode == "auto")
        job.note(f"{name_of(path)}: its lines were joined, as {layout.description}.{hint}")
        return _joined(path, job, layout.width)
    if mode == "auto":
        job.note("Plain text was read as a text a line. --lines join reads it as running text.")
    lines = enumerate(read_lines(path, job), 1)
    # Empty lines stay, so that output rows match input lines.
    return (Record.at(place, {"text": line}, None, number) for number, (place, line) in lines)


def _layout_of(lines: list[str]) -> _Layout | None:
    """None for a text a line, which is the safer reading where the lines leave doubt."""
    filled = [line for line in lines if line]
    pairs = zip(lines, lines[1:], strict=False)
    cut = [line for line, after in pairs if line and after and not ENDS_SENTENCE.search(line)]
    if len(cut) < max(2, len(filled) / 5):
        return None
    widths = sorted(map(_columns, cut))
    width = widths[len(widths) * 9 // 10]
    if _is_wrapped(filled, cut, width):
        return _Layout("hard-wrapped text", width)
    clauses = sum(line[-1] in _ENDS_CLAUSE for line in cut)
    is_by_clause = clauses >= max(2, len(filled) / 3, len(cut) * 2 / 3)
    return _Layout("text set a clause to a line") if is_by_clause else None


def _is_wrapped(filled: list[str], cut: list[str], width: int) -> bool:
    """Whether the lines that stop in mid-sentence all stop at about one margin."""
    too_long = sum(_columns(line) > width * 1.25 for line in filled)
    if not 2 * _NARROWEST <= width <= 2 * _WIDEST or too_long > len(filled) / 20:
        return False
    for end in 0, -1:  # A margin falls on any character. The rows of a list start or end alike.
        if Counter(line[end] for line in cut).most_common(1)[0][1] > max(len(cut) / 2, 1):
            return False
    longest = max(len(line) for line in cut if _columns(line) <= width)
    exact = sum(len(line) == longest or abs(_columns(line) - width) <= 1 for line in cut)
    if len(cut) >= 4 and exact >= len(cut) * 0.75:
        return True
    # A ragged margin needs more: sentences that end within lines, and at the ends of paragraphs.
    near = sum(_columns(line) >= width * 0.7 for line in cut)
    inner = sum(bool(_INNER_STOP.search(line)) for line in filled)
    has_stops = len(filled) > 50 or bool(ENDS_SENTENCE.search(filled[-1]))
    return near >= len(cut) * 0.9 and inner >= len(filled) / 10 and has_stops


def _columns(line: str) -> int:
    return 2 * len(line) - len(line.encode("ascii", "ignore"))


def _joined(path: Path, job: Job, width: int) -> Iterator[Record]:
    passage, has_ended = Passage(name_of(path)), False
    for number, (_, line) in enumerate(read_lines(path, job), 1):
        text = line.strip()
        if not text or ((has_ended or width and _is_indented(line)) and text[0] not in _CLOSES):
            yield from passage.end()
        passage.add(line.rstrip() if not passage.length else text, number)
        is_short = _columns(line) < width * 0.7 and len(line) < width / 2
        is_last = (
            _columns(line) < width - 2 and len(line) < width / 2 and ENDS_SENTENCE.search(text)
        )
        has_ended = bool(is_short or is_last or passage.is_full())
        if passage.length > 2 * _WIDEST**2:  # Lines that all start with a closing mark.
            yield from passage.end()
    yield from passage.end()


def _is_indented(line: str) -> bool:
    return line.startswith(_INDENTS) and bool(line.strip())
