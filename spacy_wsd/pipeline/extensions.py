"""`doc._.senses`, `span._.wsd`, and `._.sense` on spans and tokens."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn
from weakref import WeakKeyDictionary

from spacy.tokens import Doc, Span, SpanGroup, Token
from spacy.tokens.underscore import Underscore

from ..data.answer import Answer
from ..data.inventory import NO_ENTRY, Entry
from ..data.target import Target
from .answers import NOTHING, Written, read_written
from .span_group import SenseSpans, aligned_spans, readable_span
from .spans import SPANS_KEY, read_target


class ReadOnly(dict[str, Any]):
    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError('This record is read-only. To change a sense, edit doc.spans["wsd"].')

    __setitem__ = __delitem__ = __setattr__ = __ior__ = _refuse  # type: ignore[assignment]
    clear = pop = popitem = setdefault = update = _refuse  # type: ignore[assignment]

    def __reduce__(self) -> tuple:
        return type(self), (dict(self),)


class Sense(ReadOnly):
    """An item of `doc._.senses`. Its keys are attributes too. Offsets count characters."""

    word: str
    start: int
    end: int
    sense: str | None
    score: float | None
    probs: Mapping[str, float]
    gloss: str | None
    familiarity: float | None

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def __hash__(self) -> int:  # type: ignore[override]
        return hash((self.start, self.end, self.word, self.sense))


class _Lookup(NamedTuple):
    n_spans: int
    n_tokens: int
    senses: tuple[Sense, ...]
    by_token: dict[int, list[Sense]]  # In the order of the text.


class _Held(NamedTuple):
    attrs: dict[str, Any]
    states: list[tuple[int, ...]]  # Of each span.
    numbers: dict[tuple[int, ...], int]
    lookup: _Lookup


_held: WeakKeyDictionary[Doc, dict[str, _Held]] = WeakKeyDictionary()


def read_senses(doc: Doc, key: str = SPANS_KEY) -> tuple[Sense, ...]:
    """The spans decide. One that no component wrote, or that was relabelled, has no score."""
    return _look_up(doc, key).senses


def _look_up(doc: Doc, key: str, asker: Span | None = None) -> _Lookup:
    """Kept on the group, so that asking every token takes linear time."""
    if not doc.spans.get(key):
        return _Lookup(0, len(doc), (), {})
    if type(doc.spans[key]) is SpanGroup:  # As from a DocBin. It does not tell of changes.
        if _is_held_elsewhere(doc, key):
            return _look_up_held(doc, key, asker)
        plain = doc.spans[key]
        spans = list(aligned_spans(plain))
        doc.spans[key] = SenseSpans(doc, name=plain.name, attrs=plain.attrs, spans=spans)
    group: Any = doc.spans[key]
    lookup = getattr(group, "lookup", None)
    if lookup is None or lookup[:2] != (len(group), len(doc)):
        lookup = group.lookup = _read(group, read_written(doc, key) or NOTHING)
    return lookup


def _is_held_elsewhere(doc: Doc, key: str) -> bool:
    """Whoever holds the group may edit it, so no other may take its place."""
    alone = {key: object()}
    return sys.getrefcount(doc.spans.data[key]) > sys.getrefcount(alone[key])


def _look_up_held(doc: Doc, key: str, asker: Span | None) -> _Lookup:
    """It is read again if its spans have changed. A span that is still in it need ask no other."""
    group, held = doc.spans[key], _held.setdefault(doc, {}).get(key)
    if held and held.attrs is group.attrs and held.lookup[:2] == (len(group), len(doc)):
        number = held.numbers.get(_state(asker)) if asker is not None else None
        numbers = range(len(group)) if number is None else [number]
        if all(_state(readable_span(group, n)) == held.states[n] for n in numbers):
            return held.lookup
    lookup = _read(group, read_written(doc, key) or NOTHING)
    states = list(map(_state, aligned_spans(group)))
    _held[doc][key] = _Held(group.attrs, states, {own: n for n, own in enumerate(states)}, lookup)
    return lookup


def _state(span: Span) -> tuple[int, ...]:
    return span.start_char, span.end_char, span.label, span.kb_id, span.id


def _read(group: SpanGroup, written: Written) -> _Lookup:
    answers = {answer[:4]: answer for answer in written.answers}
    senses = []
    by_token: dict[int, list[Sense]] = {}
    for span in aligned_spans(group):
        key = *read_target(span), span.label_ or None
        answer = answers.get(key) or Answer(*key)
        senses.append(_record(answer, written.entries.get(answer.word, NO_ENTRY)))
        for number in range(span.start, span.end):
            by_token.setdefault(number, []).append(senses[-1])
    for in_token in by_token.values():
        in_token.sort(key=lambda sense: (sense.start, sense.end))
    return _Lookup(len(group), len(group.doc), tuple(senses), by_token)


def _record(answer: Answer, entry: Entry) -> Sense:
    probs = ReadOnly(zip(entry.senses, answer.probs or (), strict=False))
    return Sense(
        word=answer.word,
        start=answer.start,
        end=answer.end,
        sense=answer.sense,
        score=max(probs.values(), default=None),
        probs=probs,
        gloss=entry.gloss(answer.sense),
        familiarity=answer.familiarity,
    )


def span_record(span: Span) -> Sense | None:
    """Of the span's own target, or else of the first target that needs all its tokens."""
    by_token = _look_up(span.doc, SPANS_KEY, span).by_token
    senses = [own for own in by_token.get(span.start, ()) if own in by_token.get(span.end - 1, ())]
    target: Target = read_target(span)
    exact = [own for own in senses if (own.start, own.end) == target[:2]]
    inside = [own for own in senses if target.start <= own.start and own.end <= target.end]
    labelled = [own for own in exact if own.sense == span.label_]
    return next(iter(labelled or exact or inside), None)


def span_sense(span: Span) -> str | None:
    record = span_record(span)
    return record.sense if record else None


def token_sense(token: Token) -> str | None:
    senses = _look_up(token.doc, SPANS_KEY).by_token.get(token.i)
    if senses and senses[0].sense:
        return senses[0].sense
    # spaCy's Matcher reads through `._.get`, and fails on None.
    caller = sys._getframe(1).f_back
    return "" if caller and caller.f_code is Underscore.get.__code__ else None


def register_extensions() -> None:
    """Getters, since stored values would be lost by a default DocBin."""
    Doc.set_extension("senses", getter=read_senses, force=True)
    Span.set_extension("wsd", getter=span_record, force=True)
    Span.set_extension("sense", getter=span_sense, force=True)
    Token.set_extension("sense", getter=token_sense, force=True)
