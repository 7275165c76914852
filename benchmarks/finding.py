"""Finding words in real editions, in wrapped text, and after a mixed corpus."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spacy_wsd
from spacy_wsd.corpus.reading import read_texts
from spacy_wsd.formats.records import Job

from .common import report, semeval, zuozhuan

# Each character, with the forms of it that the edition prints.
PUNCTUATED = {char: char for char in "如聞信將我"}
WOODBLOCK = {
    "遠": "遠逺",
    "德": "德徳",
    "為": "為爲",
    "說": "說説",
    "學": "學斈",
    "從": "從従",
    "禮": "禮礼",
}
WIDTH = 27


def finding(data: Path) -> None:
    """Needs the Analects of the Kanseki Repository in `data`, under `kanripo`."""
    train, test = semeval(data)
    rows: list[tuple] = [("", "of", "%")]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for book, forms in ("KR1h0004", PUNCTUATED), ("KR1h0005", WOODBLOCK):
            rows.append((f"found in {book}", *_in_edition(data / "kanripo" / book, forms, folder)))
        modern = spacy_wsd.train(train, folder / "modern")
        texts = [record["text"] for record in test]
        wrapped = [text[at : at + WIDTH] for text in texts for at in range(0, len(text), WIDTH)]
        finds = [_finds(folder / "modern", lines, folder) for lines in (texts, wrapped)]
        rows.append((f"the same finds and senses, wrapped at {WIDTH}", *_shared(*finds)))
        mixed = spacy_wsd.train(train + zuozhuan(data)[0], preset="fast")
        before, after = (_places(model, texts) for model in (modern, mixed))
        words = {word for *_, word in before}
        after = {find for find in after if find[-1] in words}
        rows.append(("the same finds with the Zuo Zhuan in the corpus", *_shared(before, after)))
    scores = spacy_wsd.evaluate(modern, test)["finding"]["gold_tokens"]
    rows += [(f"{name} against SemEval-2007's tokens", "", own) for name, own in scores.items()]
    report("Finding", rows)


def _in_edition(book: Path, forms: dict[str, str], folder: Path) -> tuple[int, float]:
    """With two model-written labels for each character."""
    labels = [
        {"text": text.format(char), "targets": [{"start": 2, "end": 3, "sense": sense}]}
        for char in forms
        for sense, text in (("a", "君子{}之，則民服矣。"), ("b", "吾未{}也，子其問諸。"))
    ]
    spacy_wsd.train(labels, folder / book.name)
    found = spacy_wsd.tag_files(folder / book.name, book, folder / f"{book.name}-tagged").senses
    text = "".join(record["text"] for record in read_texts(book, Job(streaming=True)))
    total = sum(map(text.count, "".join(forms.values())))
    return total, found.total() / total


def _finds(model: Path, lines: Sequence[str], folder: Path) -> set[tuple]:
    """With offsets into the whole text, less its white space."""
    (folder / "text.txt").write_text("\n".join(lines), "utf-8")
    spacy_wsd.tag_files(model, folder / "text.txt", folder / "tagged.jsonl")
    finds, before = set(), 0
    for row in map(json.loads, (folder / "tagged.jsonl").read_bytes().splitlines()):
        for target in row["targets"]:
            offset = before + len("".join(row["text"][: target["start"]].split()))
            finds.add((offset, target["word"], target["sense"]))
        before += len("".join(row["text"].split()))
    return finds


def _places(model: Any, texts: Sequence[str]) -> set[tuple]:
    rows = enumerate(spacy_wsd.tag(model, texts))
    return {(n, target["start"], target["word"]) for n, row in rows for target in row["targets"]}


def _shared(first: set[tuple], second: set[tuple]) -> tuple[int, float]:
    return len(first | second), len(first & second) / len(first | second)
