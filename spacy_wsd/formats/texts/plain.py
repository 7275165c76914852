"""Plain text: a text a line, or running text whose lines are joined."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...text.fold import FoldedText
from ...text.style import builtin_style_weights, style_shares
from ..records import Job, Position, Record
from ..source import first_lines, name_of, read_lines
from .markup import check_is_plain
from .passages import ENDS_SENTENCE, Passage

_LINES_TO_JUDGE = 2000
_NARROWEST, _WIDEST = 8, 200  # Characters in a wrapped line.
_RAGGED = 0.7  # The share of the margin that the shortest full line reaches.
_INNER_STOP = re.compile(r"[。！？][^”’」』）》]")
_PAUSE = re.compile("[，。、；！？,]")
_FIRST_WORD = re.compile(r" ?[!-~]*")
_CLOSES = tuple("”’」』）》，。、；：！？")
_INDENTS = ("\u3000", "  ", "\t")


class _Layout(NamedTuple):
    """A line within `slack` characters of the margin is full. Any other ends its paragraph."""

    description: str
    length: int = 0  # Some programs wrap by characters,
    width: int = 0  # and some by columns, of which a Chinese character takes two.
    slack: float = 0
    is_double_spaced: bool = False

    def runs_on(self, line: str, following: str) -> bool:
        if self.width and following.startswith(_INDENTS) and not line.startswith(_INDENTS):
            return False
        is_over = ENDS_SENTENCE.search(line) and not following.startswith(_CLOSES)
        slack = 0 if is_over else self.slack
        if slack and (word := _FIRST_WORD.match(following)):
            line += word[0]  # An English word moves down whole.
        return len(line) + slack >= self.length or _columns(line) + 2 * slack + 1 >= self.width


def read_plain(path: Path, job: Job) -> Iterator[Record]:
    mode, layout = job.options.lines, None
    first = [line.rstrip() for line in first_lines(path, job)[:_LINES_TO_JUDGE]]
    if job.options.format != "text":
        check_is_plain(first, name_of(path))
    if mode != "keep":
        layout = _layout_of(first) or _double_spaced(first)
    if mode == "join":
        layout = layout or _Layout("running text")
    if layout:
        hint = " --lines keep reads each line as a text." * (mode == "auto")
        job.note(f"{name_of(path)}: its lines were joined, as {layout.description}.{hint}")
        return _joined(path, job, layout)
    if mode == "auto":
        job.note("Plain text was read as a text a line. --lines join reads it as running text.")
    lines = enumerate(read_lines(path, job), 1)
    # Empty lines stay, so that output rows match input lines.
    return (_line(place, line, number) for number, (place, line) in lines)


def _line(place: str, text: str, number: int) -> Record:
    record = Record.at(place, {"text": text}, None, number)
    record.runs_on = True
    return record


def _double_spaced(lines: list[str]) -> _Layout | None:
    """Wrapped text with an empty line after each of its lines."""
    if any(line and after for line, after in zip(lines, lines[1:], strict=False)):
        return None
    layout = _layout_of("\n".join(lines).replace("\n\n", "\n").split("\n"))
    return layout._replace(is_double_spaced=True) if layout and layout.width else None


def _layout_of(lines: list[str]) -> _Layout | None:
    """None for a text a line, which is the safer reading where the lines leave doubt."""
    filled = [line for line in lines if line]
    pairs = zip(lines, lines[1:], strict=False)
    cut = [line for line, after in pairs if line and after and not ENDS_SENTENCE.search(line)]
    if len(cut) < 2 or _are_headlines(filled):
        return None
    clauses = sum(line[-1] in "，、," for line in cut)
    is_by_clause = clauses >= max(3, len(filled) / 4, len(cut) / 2)
    return _margin(filled, cut) or (
        _Layout("text set a clause to a line") if is_by_clause else None
    )


def _are_headlines(lines: list[str]) -> bool:
    """Only Classical text runs on with no punctuation."""
    if sum(bool(_PAUSE.search(line)) for line in lines) > len(lines) / 10:
        return False
    modern, classical = style_shares(FoldedText(lines[:200]), builtin_style_weights())
    return modern > max(classical, 0.5)


def _margin(filled: list[str], cut: list[str]) -> _Layout | None:
    """Text is wrapped if the lines that stop in mid-sentence all stop at about one margin."""
    width = sorted(map(_columns, cut))[len(cut) * 9 // 10]
    too_long = sum(_columns(line) > width * 1.25 for line in filled)
    if not 2 * _NARROWEST <= width <= 2 * _WIDEST or too_long > len(filled) / 20:
        return None
    for end in 0, -1:  # A margin falls on any character. The rows of a list start or end alike.
        if Counter(line[end] for line in cut).most_common(1)[0][1] > max(len(cut) / 2, 1):
            return None
    length = max(Counter(map(len, cut)).most_common(1)[0][0], width // 2)
    exact = sum(len(line) == length or abs(_columns(line) - width) <= 1 for line in cut)
    if exact >= max(4, len(cut) * 0.75, len(filled) / 50):
        return _Layout("hard-wrapped text", length, width, slack=1)
    # A ragged margin needs more: sentences that end within lines, and at the ends of paragraphs.
    near = sum(_columns(line) >= width * _RAGGED for line in cut)
    inner = sum(bool(_INNER_STOP.search(line)) for line in filled)
    has_stops = len(filled) > 50 or bool(ENDS_SENTENCE.search(filled[-1]))
    if near >= max(len(cut) * 0.9, len(filled) / 2) and inner >= len(filled) / 10 and has_stops:
        return _Layout("hard-wrapped text", length, width, slack=width * (1 - _RAGGED) / 2)
    return None


def _columns(line: str) -> int:
    return 2 * len(line) - len(line.encode("ascii", "ignore"))


def _joined(path: Path, job: Job, layout: _Layout) -> Iterator[Record]:
    passage, last = Passage(name_of(path)), ""
    follows_text = False
    for number, (_, line) in enumerate(read_lines(path, job), 1):
        is_spacing = layout.is_double_spaced and follows_text and not line.strip()
        follows_text = bool(line.strip())
        if is_spacing:
            continue
        is_full = passage.is_full() and not (
            line.startswith(_CLOSES) and ENDS_SENTENCE.search(last)
        )
        if is_full or not line.strip() or not layout.runs_on(last, line):
            yield from passage.end()
        passage.add(line.strip() if passage.length else line.rstrip(), Position(0, number))
        last = line
    yield from passage.end()
