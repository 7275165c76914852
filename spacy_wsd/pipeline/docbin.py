"""spaCy's DocBin, with labelled spans in `doc.spans["wsd"]`."""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..data.inventory import Inventory, Phrases
from ..data.target import Target
from ..formats.records import Job, Record, senses_of, token_ranges
from ..util.atomic import replacing
from ..util.errors import WsdError
from .corpus import read_docbin
from .extensions import read_senses
from .gold import (
    BASE_ATTRIBUTE,
    EXTRAS_ATTRIBUTE,
    INVENTORY_ATTRIBUTE,
    PHRASES_ATTRIBUTE,
    given_targets,
    gold_attrs,
    no_gold_error,
    other_annotation,
    read_extras,
    read_gold,
    write_gold,
)

_DIGEST_ATTRIBUTE = "digest"  # Of the labels as `convert` wrote them.
_NO_TAG = "_"


def read_docs(path: Path, job: Job) -> Iterator[Record]:
    elsewhere: set[str] = set()
    has_targets = False
    for number, doc in enumerate(read_docbin(path, Vocab()), 1):
        record = from_doc(doc, f"{path}, Doc {number}")
        has_targets |= bool(record.targets)
        elsewhere |= other_annotation(doc)
        job.inventory |= gold_attrs(doc).get(INVENTORY_ATTRIBUTE, {})
        job.phrases |= gold_attrs(doc).get(PHRASES_ATTRIBUTE, {})
        job.base = job.base or converted_with(record)
        yield record
    if elsewhere and not has_targets and not job.streaming:
        raise WsdError(f"{path}: {no_gold_error(elsewhere)}")


def converted_with(record: Record) -> str | None:
    """The base, if the record comes from a DocBin that `convert` wrote."""
    return gold_attrs(record.source).get(BASE_ATTRIBUTE) if isinstance(record.source, Doc) else None


def from_doc(doc: Doc, place: str) -> Record:
    extras, target_extras = read_extras(doc)
    targets: dict[Target, dict[str, Any]] = {}
    for sense in read_senses(doc):
        key = Target(sense.start, sense.end, sense.word)
        fresh = {**target_extras.get(key[:2], {}), **key._asdict(), "sense": []}
        target = targets.setdefault(key, fresh)
        target["sense"].append(sense.sense)
        target |= {"score": sense.score, "probs": dict(sense.probs)} if sense.probs else {}
    for key in (Target(*row[1:]) for row in given_targets([doc], [doc.text]).rows):
        targets.setdefault(key, key._asdict())
    row = {"text": doc.text, "targets": list(targets.values()) or None}
    more = extras if BASE_ATTRIBUTE in gold_attrs(doc) else _annotation(doc)
    return Record.at(place, row | more, doc)


def _annotation(doc: Doc) -> dict[str, Any]:
    tokens = [token for token in doc if not token.is_space and token.text.strip()]
    if not doc.has_annotation("TAG") and all(len(token) == 1 for token in tokens):
        return {}  # A blank pipeline's characters are nobody's gold tokens.
    row: dict[str, Any] = {"tokens": [t.text for t in tokens], "tags": [t.tag_ for t in tokens]}
    if doc.has_annotation("ENT_IOB"):
        row["entities"] = [
            {"start": ent.start_char, "end": ent.end_char, "label": ent.label_} for ent in doc.ents
        ]
    return row


def write_docs(
    path: Path,
    docs: Sequence[Doc],
    records: Sequence[Record],
    base: str,
    inventory: Inventory,
    phrases: Phrases,
) -> None:
    """Each Doc is its record's text, annotated by `base`."""
    for doc, record in zip(docs, records, strict=True):
        gold: dict[Target, list[str]] = {}
        for target in record.targets:
            gold.setdefault(record.locate(target), []).extend(senses_of(target))
        extras = {key: value for key, value in record.items() if key != "text"}
        extras["targets"] = [{k: v for k, v in t.items() if k != "sense"} for t in record.targets]
        write_gold(
            doc, gold, {BASE_ATTRIBUTE: base, EXTRAS_ATTRIBUTE: json.dumps(extras, default=str)}
        )
    gold_attrs(docs[0]).update({PHRASES_ATTRIBUTE: phrases} if phrases else {})
    gold_attrs(docs[0]).update({INVENTORY_ATTRIBUTE: inventory, _DIGEST_ATTRIBUTE: _digest(docs)})
    with replacing(path) as draft:
        DocBin(docs=docs).to_disk(draft)


def is_unedited(path: Path) -> bool:
    """Whether `convert` wrote it, and so its labels are a copy of another file's."""
    docs = list(read_docbin(path, Vocab()))
    return bool(docs) and gold_attrs(docs[0]).get(_DIGEST_ATTRIBUTE) == _digest(docs)


def _digest(docs: Sequence[Doc]) -> str:
    labels = [(doc.text, sorted(doc.spans), list(read_gold(doc).items())) for doc in docs]
    return sha256(json.dumps(labels).encode()).hexdigest()


def gold_token_doc(vocab: Vocab, record: Record) -> Doc:
    """A Doc of the record's own tokens, tags and entities."""
    ranges, text = token_ranges(record), record["text"]
    tags = record.get("tags") or [""] * len(ranges)
    if not isinstance(tags, list) or len(tags) != len(ranges):
        raise record.error(
            f'"tags" must be a list with a tag for each of the {len(ranges)} tokens.'
        )
    if not ranges:
        return Doc(vocab, [text] * bool(text), [False] * bool(text))
    bounds = [0, *(start for start, _ in ranges[1:]), len(text)]
    words = [text[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]
    doc = Doc(vocab, words, [False] * len(words), tags=[str(tag or _NO_TAG) for tag in tags])
    try:
        if "entities" in record:
            entities: list[Any] = [
                doc.char_span(ent["start"], ent["end"], ent["label"], alignment_mode="expand")
                for ent in record["entities"]
            ]
            doc.set_ents(entities)
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise record.error(
            '"entities" must list {"start", "end", "label"}, with no overlap.'
        ) from None
    return doc
