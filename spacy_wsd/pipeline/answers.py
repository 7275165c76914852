"""A component's answers on the Doc: spans, and distributions in the span group's `attrs`."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, SpanGroup, Token

from ..text.lexicon import NOT_THIS_WORD, Entry
from .spans import LEXICON_ATTRIBUTE, SPANS_KEY, place, read_target

Answer = tuple[int, int, str, str | None, Sequence[float] | None]
"""Start, end, word, sense, and the distribution over the senses of the word's lexicon entry.

A plain tuple, which is quick to make and survives serialisation. The sense is None for an
abstention, and the distribution too where the target was not scored.
"""

Cover = tuple[int, int, int]
"""The tokens that hold a target, from first to past the last, and its offset in the first."""


class Answers(NamedTuple):
    """All that one component says about one Doc, sorted by position."""

    targets: list[Answer]
    covers: list[Cover]
    found: bool  # Whether the targets were found, rather than given.


class Sense(NamedTuple):
    """An item of `doc._.senses`. Offsets count characters."""

    word: str
    start: int
    end: int
    sense: str | None
    score: float | None
    probs: Mapping[str, float]
    gloss: str | None


def write_answers(doc: Doc, key: str, answers: Answers, entries: Mapping[str, Entry]) -> None:
    targets, covers, found = answers
    spans, lexicon = [], {}
    for (start, end, word, sense, _), (first, last, offset) in zip(targets, covers, strict=True):
        if word in entries:
            lexicon[word] = tuple(entries[word])
        # A false find gets no span, but an ensemble can still read this member's vote.
        if sense != NOT_THIS_WORD or not found:
            span_id = place(offset, end - start)
            spans.append(Span(doc, first, last, sense or "", kb_id=word, span_id=span_id))
    attrs = {
        "targets": targets,
        "covers": covers,
        "found": found,
        LEXICON_ATTRIBUTE: lexicon,
    }
    doc.spans[key] = SpanGroup(doc, name=key, attrs=attrs, spans=spans)


def read_answers(doc: Doc, key: str) -> tuple[Answers, dict[str, Entry]] | None:
    attrs = doc.spans[key].attrs if key in doc.spans else {}
    if LEXICON_ATTRIBUTE not in attrs:
        return None
    entries = {word: Entry(*map(tuple, entry)) for word, entry in attrs[LEXICON_ATTRIBUTE].items()}
    return Answers(attrs["targets"], attrs["covers"], attrs["found"]), entries


def read_senses(doc: Doc, key: str = SPANS_KEY) -> tuple[Sense, ...]:
    """The spans decide. One that no component wrote, or that was relabelled, has no score."""
    answers, entries = read_answers(doc, key) or (Answers([], [], False), {})
    scored: dict[Any, Any] = {tuple(answer[:4]): answer[4] for answer in answers.targets}
    senses = []
    for span in doc.spans.get(key, ()):
        (start, end, word), sense = read_target(span), span.label_ or None
        entry = entries.get(word, Entry((), (), ()))
        probs = dict(zip(entry.senses, scored.get((start, end, word, sense)) or (), strict=False))
        gloss = entry.glosses[entry.senses.index(sense)] if sense in entry.senses else None
        score = max(probs.values(), default=None)
        senses.append(Sense(word, start, end, sense, score, MappingProxyType(probs), gloss))
    return tuple(senses)


def token_sense(token: Token) -> str | None:
    group = token.doc.spans.get(SPANS_KEY)
    number = _first_spans(group, len(group)).get(token.i) if group else None
    return None if group is None or number is None else group[number].label_ or None


@lru_cache(maxsize=16)
def _first_spans(group: SpanGroup, length: int) -> dict[int, int]:
    """Each token's first target, so that asking every token takes linear time.

    A change of `length` renews it.
    """
    spans = sorted(enumerate(group), key=lambda pair: read_target(pair[1]), reverse=True)
    return {i: number for number, span in spans for i in range(span.start, span.end)}


def register_extensions() -> None:
    """Getters, since stored values would be lost by a default DocBin."""
    Doc.set_extension("senses", getter=read_senses, force=True)
    Token.set_extension("sense", getter=token_sense, force=True)
