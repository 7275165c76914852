"""The corpus reader for `spacy train`."""

import zlib
from collections.abc import Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab

from ..util.errors import WsdError
from .base import GOLD_BASE, annotate, load_base, needed_components
from .gold import BASE_ATTRIBUTE, give_targets, gold_attrs, read_gold, write_gold

MAX_DOCBIN_BYTES = 2**31


def read_docbin(path: Path, vocab: Vocab) -> Iterator[Doc]:
    try:
        data = path.read_bytes()
        unpacker, size = zlib.decompressobj(), 0
        rest = data
        while rest and size <= MAX_DOCBIN_BYTES:
            size += len(unpacker.decompress(rest, 2**24))
            rest = unpacker.unconsumed_tail
        if size > MAX_DOCBIN_BYTES:
            raise ValueError("it unpacks to more than 2 GiB")
        yield from DocBin().from_bytes(data).get_docs(vocab)
    except (OSError, ValueError, KeyError, TypeError, zlib.error) as error:
        raise WsdError(
            f"{path}: cannot be read as a DocBin ({error}). `spacy-wsd convert` makes one."
        ) from None


class CorpusReader:
    """Gives the pipeline annotated Docs whose gold targets are in `wsd_targets`.

    So `spacy train` scores as `evaluate` does. Docs that `base` has not annotated are put
    through it first.
    """

    def __init__(self, path: Path | None, base: str | None) -> None:
        self.path, self.base = path, base
        self._docs: list[Doc] | None = None

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if self._docs is None:
            self._docs = self._read(nlp.vocab)
        for reference in self._docs:
            predicted = reference.copy()
            predicted.spans.clear()
            give_targets(predicted, read_gold(reference))
            yield Example(predicted, reference)

    def _read(self, vocab: Vocab) -> list[Doc]:
        if self.path is None:
            return []
        paths = sorted(self.path.rglob("*.spacy")) if self.path.is_dir() else [self.path]
        docs = [doc for path in paths for doc in read_docbin(path, vocab)]
        if self.base in (None, GOLD_BASE):
            return docs
        stale = [
            n
            for n, doc in enumerate(docs)
            if read_gold(doc) and gold_attrs(doc).get(BASE_ATTRIBUTE) != self.base
        ]
        if stale:
            base = load_base(self.base)
            components = needed_components(base, ("tags", "entities"))
            annotated = annotate(base, [docs[n].text for n in stale], components)
            for n, doc in zip(stale, annotated, strict=True):
                doc = Doc(vocab).from_bytes(doc.to_bytes(exclude=["tensor"]))
                write_gold(doc, read_gold(docs[n]), gold_attrs(docs[n]))
                docs[n] = doc
        return docs
