"""A component's answers on the Doc: spans, and distributions in the span group's `attrs`."""

from collections.abc import Sequence
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..data.answer import Answer
from ..data.inventory import NOT_THIS_WORD, Entry
from ..model.batch import to_places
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
    entries, docs = results.entries, table.docs
    groups = [SenseSpans(doc, name=key) for doc in docs]
    for doc, group, found in zip(docs, groups, results.found, strict=True):
        group.attrs = {
            "targets": [],
            "found": found,
            LEXICON_ATTRIBUTE: {},
            _WRITERS_ATTRIBUTE: writers,
        }
        doc.spans.data[key] = group
    if not results.answers:
        return
    hashes: dict[tuple, list[int]] = {}  # A Span is slow to make from strings.
    columns = results.places[:, 0].tolist(), results.answers, *table.covers(results.places)
    for number, answer, first, last, offset in zip(*columns, strict=True):
        start, end, word, sense, _, _ = answer
        group = groups[number]
        attrs = group.attrs
        attrs["targets"].append(answer)
        if entry := entries.get(word):
            attrs[LEXICON_ATTRIBUTE][word] = entry
        # A false find gets no span, but an ensemble can still read this member's vote.
        if sense != NOT_THIS_WORD or not attrs["found"]:
            doc = docs[number]
            if (names := (doc.vocab, sense, word, offset, end - start)) not in hashes:
                strings = sense or "", word, place_id(offset, end - start)
                hashes[names] = list(map(doc.vocab.strings.add, strings))
            label, kb_id, span_id = hashes[names]
            group.append(Span(doc, first, last, label, None, None, kb_id, span_id))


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
