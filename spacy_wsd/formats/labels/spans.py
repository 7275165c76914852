"""Spans as annotation tools export them, whose offsets may be counted in several ways."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..columns import plain_header
from ..records import Record, from_utf16, whole_number

_HIGHLIGHTS = "target targetword word token highlight span head keyword 目标词 目标 多义词 词"


class Span(NamedTuple):
    start: Any
    end: Any
    senses: list[Any]
    text: Any = None  # If the tool wrote it.


Annotated = tuple[Record, list[Span]]


def is_highlight(label: Any, text: Any = None) -> bool:
    """Whether a span's label only says that this is the word, and so is no sense."""
    return label == text or plain_header(label) in _HIGHLIGHTS.split()


def settle_offsets(rows: Iterable[Annotated]) -> Iterator[Record]:
    """A span with no text of its own to go by must read as a word that is labelled elsewhere."""
    known: set[str] = set()
    waiting: list[Annotated] = []
    for record, spans in rows:
        all_readings = [readings(record, span) for span in spans]
        known.update(record["text"][slice(*own[0])] for own in all_readings if len(own) == 1)
        if waiting or any(len(own) > 1 for own in all_readings):
            waiting.append((record, spans))
        else:
            yield _with_targets(record, spans, known)
    yield from (_with_targets(record, spans, known) for record, spans in waiting)


def readings(record: Record, span: Span) -> list[tuple[int, int]]:
    """The ranges that a span may mean. Browsers count an emoji or 𠀀 as two, and CRLF as one."""
    text = record["text"]
    given = whole_number(record, span.start, "start"), whole_number(record, span.end, "end")
    ranges = [given, from_utf16(text, *given)]
    if "\r\n" in text:
        breaks = [match.start() - n for n, match in enumerate(re.finditer("\r\n", text))]
        in_browser = [given, from_utf16(text.replace("\r\n", "\n"), *given)]
        ranges += [(a + bisect_left(breaks, a), b + bisect_left(breaks, b)) for a, b in in_browser]
    ranges = list(dict.fromkeys(own for own in ranges if own[1] <= len(text))) or [given]
    if not isinstance(span.text, str):
        return ranges
    wanted = _unspaced(span.text), _unspaced(span.text.replace("\\n", ""))
    for start, end in ranges:
        if _unspaced(text[start:end]) in wanted:
            return [(start, end)]
    raise record.error(
        f"the span says {span.text!r}, but its offsets, {given[0]} to {given[1]}, give "
        f"{text[slice(*given)]!r}. Was the text changed after it was labelled?"
    )


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _with_targets(record: Record, spans: list[Span], known: set[str]) -> Record:
    senses: dict[tuple[int, int], list[Any]] = {}
    for span in spans:
        ranges = readings(record, span)
        words = [record["text"][start:end] for start, end in ranges]
        if len(ranges) > 1:
            ranges = [own for own, word in zip(ranges, words, strict=True) if word in known]
        if len(ranges) != 1:
            raise record.error(
                f"a span is {words[0]!r} if its offsets count code points, and {words[1]!r} if "
                "they count UTF-16 units or CRLF as one, as browsers do. Remove the emoji, rare "
                "character or line break before it, and label it again."
            )
        senses.setdefault(ranges[0], []).extend(span.senses)
    targets = []
    for (start, end), own in senses.items():
        target = {"start": start, "end": end, "sense": own}
        surface = record["text"][start:end].strip()
        if not surface.isascii() and _unspaced(surface) != surface:
            target["word"] = _unspaced(surface)
        targets.append(target)
    return record.with_targets(targets) if targets else record
