"""Readings from raw text, beside g2pM."""

import tempfile
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np

import spacy_wsd
from scripts.polyphones import convert, rows_of

from .common import report, timed

_TIMED = 2000


def polyphones(data: Path) -> None:
    """Every polyphone of a sentence is answered, and the marked one is scored."""
    from g2pM import G2pM

    test = rows_of(data / "cpp", "test")
    texts, peer = [marked.replace("▁", "") for marked, _ in test], G2pM()
    some = texts[:: len(texts) // _TIMED]
    rows: list[tuple] = [("phrases", "right", "sentences/s", "times g2pM's")]
    with tempfile.TemporaryDirectory() as folder:
        convert(data / "cpp", "dev", dev := Path(folder, "dev.tsv"))
        for name, phrases in (
            ("none", None),
            ("pypinyin's", str(files("pypinyin") / "phrases_dict.json")),
        ):
            nlp = spacy_wsd.train(dev, inventory=phrases)
            right = [
                any((own.start, own.sense) == (marked.index("▁"), reading) for own in doc._.senses)
                for doc, (marked, reading) in zip(nlp.pipe(texts), test, strict=True)
            ]
            turns = [
                (
                    timed(partial(list, nlp.pipe(some)))[0],
                    timed(lambda: [peer(text, char_split=True) for text in some])[0],
                )
                for _ in range(3)
            ]
            seconds, of_peer = np.min(turns, axis=0)
            rows.append(
                (
                    name,
                    float(np.mean(right)),
                    round(len(some) / seconds),
                    f"{of_peer / seconds:.2f}",
                )
            )
    report("`standard` on CPP, trained on its dev set, through nlp.pipe", rows)
