"""The base pipeline: loading it, and running it on folded text for Docs of the original."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import spacy
from spacy.attrs import ENT_IOB, ENT_TYPE, IDX, TAG
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..text.fold import FoldedText
from ..util.errors import WsdError
from .ensemble import Ensemble
from .wsd import WordSenseDisambiguator

NO_BASE = "none"
GOLD_BASE = "gold"
"""Stands for the base under --gold-tokens, where the corpus does the annotating."""

_ENTITY_ATTRIBUTES = {"doc.ents", "token.ent_type", "token.is_sent_start"}
_CHARACTERS_PER_BATCH = 8000  # A tagger's memory grows with its batch.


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
    for name in [*nlp.disabled, *(pipe.name for pipe in wsd_components(nlp))]:
        nlp.remove_pipe(name)
    return nlp


def wsd_components(nlp: Language) -> list[WordSenseDisambiguator | Ensemble]:
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, WordSenseDisambiguator | Ensemble)]


def classifiers(nlp: Language) -> list[WordSenseDisambiguator]:
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, WordSenseDisambiguator)]


def needed_components(nlp: Language, needs: set[str]) -> list[str]:
    """The base components that can change what the model reads."""
    if not needs & {"tags", "entities"}:
        return []
    # A parser counts for entities, since none may cross one of its sentence boundaries.
    wanted = {"token.tag", "doc.tensor"} | (_ENTITY_ATTRIBUTES if "entities" in needs else set())
    own = {pipe.name for pipe in wsd_components(nlp)}
    assigns = {name: set(nlp.get_pipe_meta(name).assigns) for name in nlp.pipe_names}
    return [
        name
        for name, attributes in assigns.items()
        if name not in own
        and (attributes & wanted or not attributes or "doc._.trf_data" in attributes)
    ]


def annotate(nlp: Language, texts: Sequence[str], components: Iterable[str]) -> list[Doc]:
    """Docs of the texts as they are, annotated as their folded copies were.

    A tagger that knows only simplified script thus serves traditional script as well.
    """
    folded = FoldedText(texts)
    copies = folded.each()
    docs: Iterable[Doc] = map(nlp.make_doc, copies)
    size = max(1, _CHARACTERS_PER_BATCH * len(copies) // (len(folded.text) + 1))
    for name in components:
        pipe = nlp.get_pipe(name)
        docs = pipe.pipe(docs, batch_size=size) if hasattr(pipe, "pipe") else map(pipe, docs)
    results = []
    for n, (text, copy, doc) in enumerate(zip(texts, copies, docs, strict=True)):
        results.append(doc if text == copy else _carry_over(doc, text, folded.origins(n)))
    return results


def _carry_over(copy: Doc, text: str, origins: np.ndarray) -> Doc:
    """White space that folding dropped joins the token before it, or the first."""
    if not len(copy):
        return plain_doc(copy.vocab, text)
    attributes = [TAG, ENT_IOB, ENT_TYPE]
    bounds = [0, *origins[copy.to_array(IDX)[1:].astype(np.intp)].tolist(), len(text)]
    words = [text[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]
    doc = Doc(copy.vocab, words, [False] * len(words))
    return doc.from_array(attributes, copy.to_array(attributes))  # type: ignore[arg-type]


def plain_doc(vocab: Vocab, text: str) -> Doc:
    """A token for each character."""
    return Doc(vocab, list(text), [False] * len(text))
