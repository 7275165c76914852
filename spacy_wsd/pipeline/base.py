"""The base pipeline: loading it, and running it on folded text."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import groupby
from pathlib import Path
from threading import RLock

import numpy as np
import spacy
from spacy.attrs import ENT_IOB, ENT_TYPE, IDX, TAG
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..model.loading import FACTORIES
from ..text.fold import BREAK, FoldedText, Folding
from ..util.errors import WsdError

NO_BASE = "none"
GOLD_BASE = "gold"
"""Stands for the base under --gold-tokens, where the corpus does the annotating."""

running = RLock()
"""A pipeline takes one thread at a time."""

_ENTITY_ATTRIBUTES = {"doc.ents", "token.ent_type", "token.is_sent_start"}
_CHARACTERS_PER_BATCH = 8000  # A tagger's memory grows with its batch.
_LONGEST_PIECE = 2000


def load_base(base: str | Path | None) -> Language:
    if base is None or str(base) in (NO_BASE, GOLD_BASE):
        return spacy.blank("zh")
    try:
        nlp = spacy.load(base)
    except OSError:
        raise WsdError(
            f"The base pipeline {str(base)!r} is neither an installed package nor a folder. "
            f"To install one of spaCy's, run: python -m spacy download {Path(base).name}"
        ) from None
    except ImportError as error:
        raise WsdError(f"The base pipeline {str(base)!r} cannot load: {error}") from None
    for name in [*nlp.disabled, *(name for name in nlp.pipe_names if _is_wsd(nlp, name))]:
        nlp.remove_pipe(name)
    return nlp


def as_it_is_now(nlp: Language) -> Language:
    """Without later components. One that held its own pipeline would keep it from being freed."""
    earlier = copy(nlp)
    earlier._components = list(nlp._components)
    return earlier


def _is_wsd(nlp: Language, name: str) -> bool:
    return nlp.get_pipe_meta(name).factory in FACTORIES


def needed_components(nlp: Language, needs: Iterable[str]) -> list[str]:
    """The base components that can change what the model reads."""
    if {"tags", "entities"}.isdisjoint(needs):
        return []
    # A parser counts for entities, since none may cross one of its sentence boundaries.
    wanted = {"token.tag", "doc.tensor"} | (_ENTITY_ATTRIBUTES if "entities" in needs else set())
    names = nlp.pipe_names
    before = names[: next((n for n, name in enumerate(names) if _is_wsd(nlp, name)), len(names))]
    assigns = {name: set(nlp.get_pipe_meta(name).assigns) for name in before}
    return [
        name
        for name, attributes in assigns.items()
        if attributes & wanted or not attributes or "doc._.trf_data" in attributes
    ]


def pieces(text: FoldedText) -> np.ndarray:
    """Rows of text number, start and end. Each text is one piece, unless it is long."""
    rows, bounds = [], text.to_folded[text.text_starts].tolist()
    for number, (start, end) in enumerate(zip(bounds, bounds[1:], strict=False)):
        whole = text.text[start:end]
        start, end = end - len(whole.lstrip(BREAK)), start + len(whole.rstrip(BREAK))
        while end - start > _LONGEST_PIECE:
            limit = start + _LONGEST_PIECE
            cuts = [
                own[own.searchsorted(limit) - 1] for own in (text.sentence_bounds, text.clause_ends)
            ]
            cut = next((int(own) for own in (cuts[0], cuts[1] + 1) if start < own <= limit), limit)
            rows.append((number, start, cut))
            start = cut
        if start < end:
            rows.append((number, start, end))
    return np.array(rows, np.intp).reshape(-1, 3)


def run_base(nlp: Language, texts: Sequence[str], components: Sequence[str]) -> Iterator[Doc]:
    docs: Iterable[Doc] = map(nlp.make_doc, texts)
    size = max(1, _CHARACTERS_PER_BATCH * len(texts) // (sum(map(len, texts)) + 1))
    for name in components:
        pipe = nlp.get_pipe(name)
        docs = pipe.pipe(docs, batch_size=size) if hasattr(pipe, "pipe") else map(pipe, docs)
    for doc in docs:
        doc.tensor = doc.tensor[:0].copy()  # Most of a Doc's memory, and of no more use.
        yield doc


def annotate(
    nlp: Language, texts: Sequence[str], components: Sequence[str], folding: Folding | None = None
) -> list[Doc]:
    """Docs of the texts as they are, annotated as their folded copies were.

    A tagger that knows only simplified script thus serves traditional script as well.
    """
    folded = FoldedText(texts, folding)
    rows = pieces(folded).tolist()
    with running:
        parts = run_base(nlp, [folded.text[start:end] for _, start, end in rows], components)
        copies = {
            number: [doc for _, doc in group]
            for number, group in groupby(zip(rows, parts, strict=True), lambda pair: pair[0][0])
        }
    return [
        _carry_over(copies[n], text, folded.origins(n))
        if n in copies
        else plain_doc(nlp.vocab, text)
        for n, text in enumerate(texts)
    ]


def _carry_over(parts: list[Doc], text: str, origins: np.ndarray) -> Doc:
    """White space that folding dropped joins the token before it, or the first."""
    folded = parts[0] if len(parts) == 1 else Doc.from_docs(parts, ensure_whitespace=False)
    if folded.text == text:
        return folded
    attributes = [TAG, ENT_IOB, ENT_TYPE]
    bounds = [0, *origins[folded.to_array(IDX)[1:].astype(np.intp)].tolist(), len(text)]
    words = [text[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]
    doc = Doc(folded.vocab, words, [False] * len(words))
    return doc.from_array(attributes, folded.to_array(attributes))  # type: ignore[arg-type]


def plain_doc(vocab: Vocab, text: str) -> Doc:
    """A token for each character."""
    return Doc(vocab, list(text), [False] * len(text))
