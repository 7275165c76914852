"""Spans that follow their characters. spaCy's stay on their token numbers after retokenising."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import srsly
from spacy.tokens import Doc, Span, SpanGroup

from .spans import make_span, read_place

_SAVED_SPAN = struct.Struct(">QQQllll")  # Id, word, label, two token numbers and two offsets.


class SenseSpans(SpanGroup):
    lookup: Any = None  # For whoever reads the spans often. Any change to them clears it.

    def __getitem__(self, number: int) -> Span:
        if (span := _if_aligned(self, number)) is None:
            _realign(self)
        return span or super().__getitem__(number)

    def __setitem__(self, number: int, span: Span) -> None:
        super().__setitem__(number, span)  # type: ignore[misc]
        self.lookup = None

    def __delitem__(self, number: int) -> None:
        super().__delitem__(number)  # type: ignore[misc]
        self.lookup = None

    def to_bytes(self) -> bytes:
        with suppress(RuntimeError):  # Its Doc is gone.
            for _ in aligned_spans(self):
                pass
        return super().to_bytes()


def aligned_spans(group: SpanGroup) -> Iterator[Span]:
    """Of any group, such as one from a DocBin."""
    for number in range(len(group)):
        if (span := _if_aligned(group, number)) is None:
            _realign(group)
        yield span or SpanGroup.__getitem__(group, number)


def readable_span(group: SpanGroup, number: int) -> Span:
    """Its offsets are right, but its token numbers may be stale."""
    try:
        return SpanGroup.__getitem__(group, number)
    except IndexError:
        _realign(group)
        return SpanGroup.__getitem__(group, number)


def _if_aligned(group: SpanGroup, number: int) -> Span | None:
    try:
        span = SpanGroup.__getitem__(group, number)
        fresh = Span(span.doc, span.start, span.end)
    except IndexError:
        return None
    return span if fresh.start_char == span.start_char and fresh.end_char == span.end_char else None


def _realign(group: SpanGroup) -> None:
    """A stale span may not even be readable, so its offsets are taken from the saved form."""
    doc: Doc = group.doc
    strings = doc.vocab.strings
    for number, saved in enumerate(srsly.msgpack_loads(SpanGroup.to_bytes(group))["spans"]):
        span_id, word, label, _, _, first, last = _SAVED_SPAN.unpack(saved)
        if first < last:
            start, end = read_place(strings[span_id], first, last)
            span = make_span(doc, start, end, strings[label], word=strings[word])
            SpanGroup.__setitem__(group, number, span)  # type: ignore[index]
