"""Targets as spans. A span covers whole tokens, and its `id_` says which characters are meant."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, SpanGroup

from ..util.errors import WsdError

SPANS_KEY = "wsd"
TARGETS_KEY = "wsd_targets"

# Keys in the `attrs` of a gold group that `convert` wrote.
BASE_ATTRIBUTE = "annotated_by"
INVENTORY_ATTRIBUTE = "inventory"
LEXICON_ATTRIBUTE = "lexicon"
"""In the `attrs` of a group that a component wrote."""

_PLACE = re.compile(r"wsd:([0-9]{1,9}):([0-9]{1,9})")


class Target(NamedTuple):
    start: int
    end: int
    word: str


def make_span(
    doc: Doc, start: int, end: int, sense: str | None = None, *, word: str | None = None
) -> Span:
    """A span for the characters from `start` to `end`, even where they are part of a token.

    `word` is the lexicon entry, by default the text at those offsets.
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
        doc, span.start, span.end, sense or "", kb_id=word, span_id=place(offset, end - start)
    )


@lru_cache(maxsize=1024)
def place(offset: int, length: int) -> str:
    return f"wsd:{offset}:{length}"


def read_target(span: Span) -> Target:
    """A span that `make_span` did not make is its own target."""
    match = _PLACE.fullmatch(span.id_)
    if not match:
        return Target(span.start_char, span.end_char, span.kb_id_ or span.text)
    start = span.start_char + int(match[1])
    return Target(start, start + int(match[2]), span.kb_id_)


def read_gold(doc: Doc, spans_key: str = SPANS_KEY) -> dict[Target, tuple[str, ...]]:
    """The labelled targets. Several spans on one target are equally right answers."""
    gold: dict[Target, tuple[str, ...]] = {}
    # What a member of an ensemble wrote under its own key is a guess.
    is_own = spans_key in doc.spans and LEXICON_ATTRIBUTE not in doc.spans[spans_key].attrs
    for span in doc.spans.get(spans_key if is_own else SPANS_KEY, ()):
        if span.label_:
            target = read_target(span)
            gold[target] = tuple(dict.fromkeys([*gold.get(target, ()), span.label_]))
    return gold


def write_gold(doc: Doc, gold: Mapping[Target, Sequence[str]], attrs: Mapping[str, Any]) -> None:
    """A target with no sense gets a span with no label."""
    spans = [
        make_span(doc, start, end, sense, word=word)
        for (start, end, word), senses in gold.items()
        for sense in senses or [""]
    ]
    doc.spans[SPANS_KEY] = SpanGroup(doc, name=SPANS_KEY, attrs=dict(attrs), spans=spans)


def gold_attrs(doc: Doc) -> dict[str, Any]:
    return doc.spans[SPANS_KEY].attrs if SPANS_KEY in doc.spans else {}


def give_targets(doc: Doc, targets: Iterable[Target]) -> None:
    doc.spans[TARGETS_KEY] = [make_span(doc, start, end, word=word) for start, end, word in targets]


def other_annotation(doc: Doc) -> set[str]:
    """Where labels might be, for the message when they are not under the expected key."""
    places = {f'doc.spans["{key}"]' for key, group in doc.spans.items() if len(group)}
    return places | ({"doc.ents"} if doc.ents else set())


def no_gold_error(found: set[str], spans_key: str = SPANS_KEY) -> WsdError:
    places = ", ".join(sorted(found)) or "none"
    return WsdError(
        f'No labelled spans in doc.spans["{spans_key}"]. Found: {places}. '
        "Put a span there for each target, with the sense as its label."
    )
