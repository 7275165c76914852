"""Labels on a Doc: spans, and what else is known of them in the span group's `attrs`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spacy.tokens import Doc, SpanGroup

from ..data.label import Label, Source
from ..data.target import Target
from ..formats.records import UNCHECKED, joined_senses, label_of
from ..model.batch import Given
from ..model.member import TARGETS_KEY
from ..util.errors import WsdError
from .answers import LEXICON_ATTRIBUTE, NOTHING, read_written
from .span_group import aligned_spans, readable_span
from .spans import SPANS_KEY, make_span, read_place, read_target

# Keys in the `attrs` of a group that `convert` wrote.
BASE_ATTRIBUTE = "annotated_by"
INVENTORY_ATTRIBUTE = "inventory"
PHRASES_ATTRIBUTE = "phrases"
EXTRAS_ATTRIBUTE = "extras"  # All of the record that spans cannot hold, as JSON.


def read_gold(doc: Doc, spans_key: str = SPANS_KEY) -> dict[Target, tuple[str, ...]]:
    """The labelled targets. Several spans on one target are equally right answers."""
    # What a member of an ensemble wrote under its own key is a guess.
    is_own = spans_key in doc.spans and LEXICON_ATTRIBUTE not in doc.spans[spans_key].attrs
    group = doc.spans.get(spans_key if is_own else SPANS_KEY)
    gold: dict[Target, tuple[str, ...]] = {}
    for span in aligned_spans(group) if group else ():
        if span.label_:
            target = read_target(span)
            gold[target] = tuple(dict.fromkeys([*gold.get(target, ()), span.label_]))
    return gold


def read_labels(doc: Doc, spans_key: str = SPANS_KEY) -> dict[Target, Label]:
    """A span that still holds what a component answered is a guess."""
    extras, labels = read_extras(doc)[1], {}
    guesses = {answer[:4] for answer in (read_written(doc, SPANS_KEY) or NOTHING).answers}
    for target, senses in read_gold(doc, spans_key).items():
        more = {**extras.get(target[:2], {}), "sense": senses}
        if len(more.get("weights", senses)) != len(senses):
            del more["weights"]
        if more.get(UNCHECKED) != joined_senses(more):
            more.pop(UNCHECKED, None)
        label = label_of(more)
        labels[target] = (
            label._replace(source=Source.GUESS) if (*target, *senses) in guesses else label
        )
    return labels


def read_extras(doc: Doc) -> tuple[dict[str, Any], dict[tuple[int, ...], dict[str, Any]]]:
    """Those of the text, and those of each range."""
    extras = json.loads(gold_attrs(doc).get(EXTRAS_ATTRIBUTE, "{}"))
    return extras, {(own["start"], own["end"]): own for own in extras.pop("targets", [])}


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


def given_targets(docs: Sequence[Doc], texts: Sequence[str]) -> Given:
    """Only offsets are read, and those are right even after retokenising."""
    groups: list[Any] = [doc.spans.data.get(TARGETS_KEY) for doc in docs]
    rows = []
    known: dict[tuple[int, int], tuple[str, str]] = {}  # Strings are slower to get than hashes.
    for number, group in enumerate(groups):
        for n in range(len(group or ())):
            span = readable_span(group, n)
            if (key := (span.id, span.kb_id)) not in known:
                known[key] = span.id_, span.kb_id_
            span_id, word = known[key]
            start, end = read_place(span_id, span.start_char, span.end_char)
            rows.append((number, start, end, word or texts[number][start:end]))
    return Given(rows, [group is None for group in groups])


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
