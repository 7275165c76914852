"""A component's answers on the Doc: spans, and distributions in the span group's `attrs`."""

from collections.abc import Sequence
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..data.answer import Answer
from ..data.inventory import NOT_THIS_WORD, Entry
from ..model.batch import by_text, to_places
from ..model.member import Answers, merged, missing_member
from ..util.memory import no_collection
from .doc_table import DocTable
from .span_group import SenseSpans
from .spans import place_id

LEXICON_ATTRIBUTE = "lexicon"
"""In the `attrs` of a group that a component wrote."""
_WRITERS_ATTRIBUTE = "by"


class Written(NamedTuple):
    answers: list[Answer]
    entries: dict[str, Entry]
    found: bool


NOTHING = Written([], {}, False)


@no_collection()
def write_answers(table: DocTable, key: str, writer: str, results: Answers) -> None:
    """They join the answers of another model's component. A second run starts afresh."""
    writers = [writer]
    if earlier := [doc.spans[key].attrs for doc in table.docs if key in doc.spans.data]:
        others = {name for attrs in earlier for name in attrs.get(_WRITERS_ATTRIBUTE, ())}
        if others and writer not in others:
            written = [read_written(doc, key) or NOTHING for doc in table.docs]
            results, writers = merged(_joined(written), results), [*sorted(others), writer]
    entries, n_docs = results.entries, len(table.docs)
    covers = iter(table.covers(results.places) if results.answers else ())
    of_docs = by_text(results.answers, results.places, n_docs)
    for doc, answers, found in zip(table.docs, of_docs, results.found, strict=True):
        spans, lexicon = [], {}
        for (start, end, word, sense, _, _), (first, last, offset) in zip(answers, covers):  # noqa: B905
            if word in entries:
                lexicon[word] = entries[word]
            # A false find gets no span, but an ensemble can still read this member's vote.
            if sense != NOT_THIS_WORD or not found:
                span_id = place_id(offset, end - start)
                spans.append(Span(doc, first, last, sense or "", kb_id=word, span_id=span_id))
        attrs = {
            "targets": answers,
            "found": found,
            LEXICON_ATTRIBUTE: lexicon,
            _WRITERS_ATTRIBUTE: writers,
        }
        doc.spans.data[key] = SenseSpans(doc, name=key, attrs=attrs, spans=spans)


def read_written(doc: Doc, key: str) -> Written | None:
    attrs = doc.spans[key].attrs if key in doc.spans else {}
    if LEXICON_ATTRIBUTE not in attrs:
        return None
    entries = {word: Entry(*entry) for word, entry in attrs[LEXICON_ATTRIBUTE].items()}
    return Written([Answer(*answer) for answer in attrs["targets"]], entries, attrs["found"])


def read_answers(docs: Sequence[Doc], key: str, reader: str) -> Answers:
    """What an earlier component wrote, for the component named `reader`."""
    written = list(filter(None, (read_written(doc, key) for doc in docs)))
    if len(written) < len(docs):
        raise missing_member(reader, key)
    return _joined(written)


def _joined(written: Sequence[Written]) -> Answers:
    return Answers(
        to_places(own.answers for own in written),
        [answer for own in written for answer in own.answers],
        {word: entry for own in written for word, entry in own.entries.items()},
        [own.found for own in written],
    )
