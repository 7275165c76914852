"""From records to the Docs that a base or the corpus annotates."""

from collections.abc import Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..formats.records import Record, chunks
from ..training.instances import Annotated
from ..util.errors import WsdError
from ..util.progress import track
from .annotators import annotation_of
from .base import GOLD_BASE, NO_BASE, annotate, needed_components
from .docbin import converted_with, gold_token_doc


def base_name(base: str | Path | None, gold_tokens: bool) -> str | None:
    if gold_tokens and base not in (None, NO_BASE):
        raise WsdError("Give --base or --gold-tokens, not both.")
    return GOLD_BASE if gold_tokens else str(base) if base else None


def annotated(
    records: Sequence[Record], nlp: Language, base: str, needs: frozenset[str]
) -> Annotated | None:
    return annotation_of(annotated_docs(records, nlp, base, "entities" in needs))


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
