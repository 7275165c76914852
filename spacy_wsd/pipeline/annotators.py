"""Where a batch gets a base's tokens and vectors: from its Docs, or by running the base."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import to_numpy

from ..model.sense_model import Requirements
from ..text.contexts import Annotation
from ..text.fold import FoldedText
from ..text.hashing import slices
from ..text.segmenting import segment
from ..text.style import script_signs
from ..text.tokens import Tokens
from ..training.instances import Annotated
from .base import annotate, needed_components, pieces, run_base, running
from .doc_table import DocTable
from .requirements import check_annotation, check_vectors, describe_vectors, tagger_labels


class DocAnnotator:
    """With a `base`, Docs in traditional script are read as it annotates their folded copies."""

    def __init__(self, table: DocTable, base: Language | None = None) -> None:
        self.table, self.base = table, base

    def __call__(self, requirements: Requirements, needs: frozenset[str]) -> Annotation:
        tokenize = partial(self._tokenize, requirements, needs)
        return _annotation(tokenize, self.table.docs[0].vocab, requirements, needs)

    def _tokenize(
        self,
        requirements: Requirements,
        needs: frozenset[str],
        text: FoldedText,
        starts: np.ndarray,
        ends: np.ndarray,
    ) -> Tokens:
        used = text.trace(starts, ends)[0]
        check_annotation(requirements, needs, self.table, used)
        table = self._in_simplified(text, used, needs) if requirements.tags_complete else self.table
        firsts, lasts = map(text.to_folded.take, table.token_ranges(text.text_starts[:-1]))
        return Tokens(text, firsts, lasts, lambda: table.tags, lambda: table.entities)

    def _in_simplified(self, text: FoldedText, used: np.ndarray, needs: frozenset[str]) -> DocTable:
        signs = script_signs(text.folding).take(text.original_codes)
        if self.base is None or signs.max() <= 0:
            return self.table
        scripts = np.add.reduceat(signs, text.text_starts[:-1], dtype=np.intp)
        numbers = np.intersect1d(np.flatnonzero(scripts > 0), used).tolist()
        components = needed_components(self.base, needs)
        if not numbers or not components or not tagger_labels(self.base):
            return self.table
        texts, docs = [text.texts[number] for number in numbers], list(self.table.docs)
        for n, doc in zip(
            numbers, annotate(self.base, texts, components, text.folding), strict=True
        ):
            docs[n] = doc
        return DocTable(docs, needs)


def annotation_of(docs: Sequence[Doc]) -> Annotated | None:
    """For a learner, from the Doc of each labelled text."""
    if not docs:
        return None
    attributes = {"tags": "TAG", "entities": "ENT_IOB"}
    layers = [name for name, own in attributes.items() if any(d.has_annotation(own) for d in docs)]
    return Annotated(
        frozenset(layers),
        sorted(set(DocTable(docs).tags.tag_set.names) - {""}) if "tags" in layers else [],
        describe_vectors(docs[0].vocab),
        lambda numbers, needs: DocAnnotator(DocTable([docs[n] for n in numbers], needs)),
    )


class BaseAnnotator:
    """For one batch. The base reads only the pieces of text that the targets' sentences lie in."""

    def __init__(self, nlp: Language, needs: frozenset[str]) -> None:
        self.nlp, self.components = nlp, needed_components(nlp, needs)
        self._read: tuple[FoldedText, np.ndarray, Tokens] | None = None

    def __call__(self, requirements: Requirements, needs: frozenset[str]) -> Annotation:
        tokenize = partial(self._tokenize, requirements, needs)
        return _annotation(tokenize, self.nlp.vocab, requirements, needs)

    def _tokenize(
        self,
        requirements: Requirements,
        needs: frozenset[str],
        text: FoldedText,
        starts: np.ndarray,
        ends: np.ndarray,
    ) -> Tokens:
        _, firsts, lasts = pieces(text).T
        opened, closed = np.sort(starts), np.sort(ends)
        is_wanted = np.greater(opened.searchsorted(lasts), closed.searchsorted(firsts, "right"))
        if self._read and self._read[0] is text and self._read[1][is_wanted].all():
            return self._read[2]
        firsts, lasts = firsts[is_wanted], lasts[is_wanted]
        texts = slices(text.text, firsts, lasts)
        # Without the zone, the vocabulary would keep every word of the corpus. Zones do not nest.
        vocab: Any = self.nlp.vocab
        with running, nullcontext() if vocab.in_memory_zone else self.nlp.memory_zone():
            table = DocTable(list(run_base(self.nlp, texts, self.components)), needs)
            check_annotation(requirements, needs, table, np.arange(len(texts)))
            tags, entities = table.tags, table.entities
        tokens = Tokens(text, *table.token_ranges(firsts), lambda: tags, lambda: entities)
        self._read = text, is_wanted, tokens
        return tokens


def _annotation(
    tokenize: Callable[..., Tokens], vocab: Vocab, requirements: Requirements, needs: frozenset[str]
) -> Annotation:
    if "vectors" in needs:
        check_vectors(requirements, vocab)
    return Annotation(
        segment if requirements.source == "text" else tokenize, partial(_vector, vocab)
    )


def _vector(vocab: Vocab, word: str) -> np.ndarray:
    """Unlike `vocab.get_vector`, this leaves no new string behind."""
    vectors = vocab.vectors
    if vectors.mode == "floret":
        return to_numpy(vectors.get_batch([word])[0])
    row = vectors.find(key=word) if word else -1
    return to_numpy(vectors.data[row]) * np.float32(row >= 0)
