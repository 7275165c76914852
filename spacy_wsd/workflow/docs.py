"""From records to labelled texts, and to the Docs that a base or the corpus annotates."""

from collections.abc import Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..data.label import Label, LabelledText
from ..data.target import Target
from ..formats.records import Record, senses_of
from ..pipeline.base import GOLD_BASE, NO_BASE, annotate, needed_components
from ..pipeline.docbin import converted_with, gold_token_doc
from ..util.errors import WsdError
from ..util.progress import track
from .reading import chunks


def base_name(base: str | Path | None, gold_tokens: bool) -> str | None:
    if gold_tokens and base not in (None, NO_BASE):
        raise WsdError("Give --base or --gold-tokens, not both.")
    return GOLD_BASE if gold_tokens else str(base) if base else None


def labelled_text(record: Record) -> LabelledText:
    """Several labels on one target are equally right answers."""
    labels: dict[Target, Label] = {}
    for target in record.targets:
        key, senses, weights = record.locate(target), senses_of(target), target.get("weights")
        if key in labels:
            senses, weights = list(dict.fromkeys([*labels[key].shares, *senses])), None
        labels[key] = Label.of(senses, weights, bool(target.get("example")))
    return LabelledText(record["text"], labels)


def annotated_docs(
    records: Sequence[Record], nlp: Language, base: str, entities: bool = True
) -> list[Doc]:
    """A Doc for each record. `nlp` is the loaded `base`."""
    components = needed_components(nlp, ["tags", "entities"] if entities else ["tags"])
    docs = []
    for chunk in track(list(chunks(records)), "Annotating"):
        is_annotated = all(converted_with(record) == base for record in chunk)
        if is_annotated and not nlp.vocab.vectors.size:
            docs += [record.source for record in chunk]
        elif base == GOLD_BASE:
            docs += [gold_token_doc(nlp.vocab, record) for record in chunk]
        else:
            docs += annotate(nlp, [record["text"] for record in chunk], components)
    return docs
