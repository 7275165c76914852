"""Targets as spans. A span covers whole tokens, and its `id_` says which characters are meant."""

import re
from functools import lru_cache

from spacy.tokens import Doc, Span

from ..data.target import Target
from ..util.errors import WsdError

SPANS_KEY = "wsd"

_PLACE = re.compile(r"wsd:([0-9]{1,9}):([0-9]{1,9})")


def make_span(
    doc: Doc, start: int, end: int, sense: str | None = None, *, word: str | None = None
) -> Span:
    """A span for a range of characters, even where they are part of a token.

    doc: The Doc that the span is of.
    start, end: Offsets into its text.
    sense: The span's label.
    word: The lexicon entry, by default the text at those offsets.
    """
    length = doc[-1].idx + len(doc[-1]) if len(doc) else 0
    span = (
        doc.char_span(start, end, alignment_mode="expand") if 0 <= start < end <= length else None
    )
    if not span or span.start_char > start or span.end_char < end:
        raise WsdError(
            f"Cannot make a target of characters {start} to {end}: the range must lie within the "
            f"{length} characters of the text, and must not start or end with white space."
        )
    offset = start - span.start_char
    word = word or span.text[offset : offset + end - start]
    return Span(
        doc, span.start, span.end, sense or "", kb_id=word, span_id=place_id(offset, end - start)
    )


@lru_cache(maxsize=1024)
def place_id(offset: int, length: int) -> str:
    return f"wsd:{offset}:{length}"


def read_place(span_id: str, start_char: int, end_char: int) -> tuple[int, int]:
    """A span that `make_span` did not make is its own target."""
    place = _parse_place(span_id)
    return (start_char + place[0], start_char + place[1]) if place else (start_char, end_char)


@lru_cache(maxsize=1024)
def _parse_place(span_id: str) -> tuple[int, int] | None:
    """Start and end from the span's first character."""
    match = _PLACE.fullmatch(span_id)
    return (int(match[1]), int(match[1]) + int(match[2])) if match else None


def read_target(span: Span) -> Target:
    return Target(*read_place(span.id_, span.start_char, span.end_char), span.kb_id_ or span.text)
