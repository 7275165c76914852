"""EvaHan's `word/tag` text as DocBins for a tagger over characters."""

import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_wsd.corpus.merging import read_corpus
from spacy_wsd.text.fold import FoldedText

# The two corpora are different editions, so sentences are compared by runs of characters.
RUN = 6


def main(folder: Path, sense_test: Path, output: Path) -> None:
    tests = [
        _letters(text)
        for text in FoldedText([r["text"] for r in read_corpus(sense_test).records]).each()
    ]
    runs, short = {run for text in tests for run in _runs(text)}, [t for t in tests if len(t) < RUN]
    with zipfile.ZipFile(folder / "zuozhuan_train_utf8.zip") as archive:
        train = archive.read("zuozhuan_train_utf8.txt")
    output.mkdir(parents=True, exist_ok=True)
    for name, data in ("train", train), ("dev", (folder / "EvaHan_testa_gold.txt").read_bytes()):
        docs = list(_sentences(data.decode("utf-8-sig")))
        kept = [
            doc
            for doc, text in ((doc, _letters(doc.text)) for doc in docs)
            if runs.isdisjoint(_runs(text)) and not any(test in text for test in short)
        ]
        DocBin(docs=kept).to_disk(output / f"{name}.spacy")
        print(f"{name}: {len(kept)} sentences; {len(docs) - len(kept)} overlap the sense test set")


def _sentences(text: str) -> Iterator[Doc]:
    """Folded, as the tagger will see its input. Each character has its word's tag."""
    vocab = Vocab()
    for sentence in re.split(r"\n|(?<=[。！？]/w)", text):
        pairs = [token.partition("/")[::2] for token in sentence.split()]
        words = FoldedText([word for word, _ in pairs]).each()
        tags = [tag for word, (_, tag) in zip(words, pairs, strict=True) for _ in word]
        if len(tags) > 1:
            yield Doc(vocab, list("".join(words)), [False] * len(tags), tags=tags)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)


def _runs(text: str) -> list[str]:
    return [text[at : at + RUN] for at in range(len(text) - RUN + 1)]


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
