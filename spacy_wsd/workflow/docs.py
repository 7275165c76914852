"""From records to the Docs that a model is trained on or asked about."""

from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..util.errors import WsdError
from ..formats.docbin import gold_token_doc, label_doc
from ..formats.records import Record
from ..pipeline.base import GOLD_BASE, NO_BASE, annotate, needed_components
from ..pipeline.spans import BASE_ATTRIBUTE, INVENTORY_ATTRIBUTE, gold_attrs
from ..util.progress import track
from .contexts import chunks
from .corpus import Corpus


def base_name(base: str | Path | None, gold_tokens: bool) -> str | None:
    if gold_tokens and base not in (None, NO_BASE):
        raise WsdError("Give --base or --gold-tokens, not both.")
    return GOLD_BASE if gold_tokens else str(base) if base else None


def gold_docs(corpus: Corpus, nlp: Language, base: str, entities: bool = True) -> list[Doc]:
    """A labelled Doc for each record, annotated by `nlp`, which is the loaded `base`."""
    components = needed_components(nlp, {"tags", "entities"} if entities else {"tags"})
    docs = []
    for chunk in track(list(chunks(corpus.records)), "Annotating"):
        if base == GOLD_BASE:
            docs += [gold_token_doc(nlp.vocab, record) for record in chunk]
        elif not nlp.vocab.vectors.size and all(converted_with(record) == base for record in chunk):
            docs += [record.source for record in chunk]
        else:
            docs += annotate(nlp, [record["text"] for record in chunk], components)
    for doc, record in zip(docs, corpus.records, strict=True):
        doc.tensor = doc.tensor[:0].copy()  # Most of a Doc's memory, and of no more use.
        label_doc(doc, record, base)
    if corpus.inventory and docs:
        gold_attrs(docs[0])[INVENTORY_ATTRIBUTE] = corpus.inventory
    return docs


def converted_with(record: Record) -> str | None:
    """The base, if the record comes from a DocBin that `convert` wrote."""
    return gold_attrs(record.source).get(BASE_ATTRIBUTE) if isinstance(record.source, Doc) else None
