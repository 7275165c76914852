"""spaCy's DocBin, with labelled spans in `doc.spans["wsd"]`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..util.errors import WsdError
from ..pipeline.answers import read_senses
from ..pipeline.corpus import read_docbin
from ..pipeline.spans import (
    BASE_ATTRIBUTE,
    TARGETS_KEY,
    Target,
    gold_attrs,
    no_gold_error,
    other_annotation,
    read_target,
    write_gold,
)
from .records import Job, Record, senses_of, token_ranges

_EXTRAS_ATTRIBUTE = "extras"  # All of the record that spans cannot hold, as JSON.
_NO_TAG = "_"


def read_docs(path: Path, job: Job) -> Iterator[Record]:
    elsewhere: set[str] = set()
    has_targets = False
    for number, doc in enumerate(read_docbin(path, Vocab()), 1):
        record = from_doc(doc, f"{path}, Doc {number}")
        has_targets |= bool(record.targets)
        elsewhere |= other_annotation(doc)
        yield record
    if elsewhere and not has_targets and not job.streaming:
        raise WsdError(f"{path}: {no_gold_error(elsewhere)}")


def from_doc(doc: Doc, place: str) -> Record:
    attrs = gold_attrs(doc)
    extras = json.loads(attrs.get(_EXTRAS_ATTRIBUTE, "{}"))
    target_extras = {(own["start"], own["end"]): own for own in extras.pop("targets", [])}
    targets: dict[Target, dict[str, Any]] = {}
    for word, start, end, sense, score, probs, _ in read_senses(doc):
        fresh = {**target_extras.get((start, end), {}), "start": start, "end": end, "word": word}
        target = targets.setdefault(Target(start, end, word), {**fresh, "sense": []})
        target["sense"].append(sense)
        target |= {"score": score, "probs": dict(probs)} if probs else {}
    for own in map(read_target, doc.spans.get(TARGETS_KEY, ())):
        targets.setdefault(own, own._asdict())
    row = {"text": doc.text, "targets": list(targets.values()) or None}
    return Record.at(place, row | (extras if BASE_ATTRIBUTE in attrs else _annotation(doc)), doc)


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


def label_doc(doc: Doc, record: Record, base: str) -> None:
    gold: dict[Target, list[str]] = {}
    for target in record.targets:
        gold.setdefault(record.locate(target), []).extend(senses_of(target))
    extras = {key: value for key, value in record.items() if key != "text"}
    extras["targets"] = [{k: v for k, v in t.items() if k != "sense"} for t in record.targets]
    write_gold(
        doc, gold, {BASE_ATTRIBUTE: base, _EXTRAS_ATTRIBUTE: json.dumps(extras, default=str)}
    )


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
