"""Accuracy, calibration, size and speed of the presets, and what script and joining cost."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from opencc import OpenCC
from spacy.language import Language

import spacy_wsd
from spacy_wsd.formats.records import Record
from spacy_wsd.pipeline.gold import give_targets
from spacy_wsd.tagging.tagger import Tagger

from .common import (
    BASE,
    draw,
    encoding_once,
    in_new_process,
    megabytes,
    raw_text,
    report,
    semeval,
    timed,
    zuozhuan,
)

MAIN = [("standard", "none"), ("fast", "none"), ("cascade", "none"), ("transformer", "none")]
OTHERS = [("fast", BASE), ("ensemble", "none"), ("vectors", "zh_core_web_md")]
HEADER = (
    *("preset", "base", "micro", "95% interval", "macro", "ECE", "cross-validated"),
    *("targets/s", "MB"),
)


def presets(data: Path) -> None:
    for corpus, runs in (semeval, MAIN + OTHERS), (zuozhuan, MAIN):
        rows = [in_new_process(_measure, corpus, data, *run) for run in runs]
        report(f"Presets on {corpus.__name__}, targets given", [HEADER, *rows])


def _measure(corpus: Callable, data: Path, preset: str, base: str) -> tuple:
    train, test = corpus(data)
    with tempfile.TemporaryDirectory() as folder:
        settings: Any = {"preset": preset, "base": base, "cross_validate": True}
        nlp = spacy_wsd.train(train, folder, **settings)
        size = megabytes(Path(folder))
    with encoding_once():
        metrics = spacy_wsd.evaluate(nlp, test)
    some = test[:: 3 if preset == "transformer" else 1]
    repeats = 3 if base == "none" and preset not in ("transformer", "cascade") else 1
    speed = len(some) / timed(lambda: spacy_wsd.tag(nlp, some), repeats)[0]
    if preset == "cascade":
        with encoding_once():
            sent = [own.probs is not None for own in Tagger(nlp).run(test)["wsd_encoder"].answers]
        preset += f", sending {np.mean(sent):.0%}"
    interval = "-".join(f"{100 * end:.1f}" for end in metrics["interval"])
    return (
        *(preset, base, metrics["micro"], interval, metrics["macro"], f"{metrics['ece']:.3f}"),
        nlp.meta["cross_validation"]["micro"],
        *(round(speed), round(size)),
    )


def few_examples(data: Path) -> None:
    train, test = semeval(data)
    names = "fast", "standard", "transformer"
    rows: list[tuple] = [("examples a sense", "draws", *(own for n in names for own in (n, "ECE")))]
    for sizes, draws in [((1,), 5), ((5,), 5), ((1, 2, 5, 30), 5)]:
        cells: list[Any] = []
        for name in names:
            samples = [draw(train, sizes, seed) for seed in range(draws)]
            with encoding_once():
                results = [
                    spacy_wsd.evaluate(spacy_wsd.train(s, preset=name), test) for s in samples
                ]
            micro, ece = np.mean([(own["micro"], own["ece"]) for own in results], axis=0)
            cells += [micro, f"{ece:.3f}"]
        rows.append((" or ".join(map(str, sizes)), draws, *cells))
    report("Few examples, drawn at random from SemEval-2007's training set (micro)", rows)


def unlabelled(data: Path) -> None:
    """Needs a folder of raw text in `data`, or beside it, named `text`."""
    train, test = semeval(data)
    texts = raw_text(data)
    rows: list[tuple] = [
        ("labels", "standard", "with --unlabelled", "its ECE", "its cross-validation")
    ]
    for name, labels in ("all", train), ("five a sense", draw(train, [5], 0)):
        taught = spacy_wsd.train(labels, unlabelled=texts, cross_validate=True)
        plain, metrics = (
            spacy_wsd.evaluate(own, test) for own in (spacy_wsd.train(labels), taught)
        )
        held_out = taught.meta["cross_validation"]["micro"]
        rows.append((name, plain["micro"], metrics["micro"], f"{metrics['ece']:.3f}", held_out))
    report("Learning from a teacher, on SemEval-2007 (micro)", rows)


def text(data: Path) -> None:
    train, test = semeval(data)
    rows: list[tuple] = [("", "simplified", "s2t", "s2tw", "joined", "finding P", "R", "F")]
    for base in "none", BASE:
        nlp = spacy_wsd.train(train, base=base, preset="fast")
        scripts: list[Any] = [test, *(_converted(test, direction) for direction in ("s2t", "s2tw"))]
        metrics = [spacy_wsd.evaluate(nlp, own) for own in [*scripts, [_joined(test)]]]
        finding = metrics[0]["finding"]["gold_tokens"].values()
        rows.append((f"tag, base {base}", *(own["micro"] for own in metrics), *finding))
    host = spacy_wsd.add_to(spacy.load(BASE), nlp)
    rows.append((f"inside {BASE}", *(_in_pipeline(host, own) for own in scripts), *[None] * 4))
    report("`fast` on SemEval-2007's test set in other forms (micro), and finding", rows)


def _converted(records: list[Record], direction: str) -> list[dict]:
    convert = OpenCC(direction).convert
    return [
        {
            "text": convert(r["text"]),
            "targets": [{k: t[k] for k in ("start", "end", "sense")} for t in r.targets],
        }
        for r in records
    ]


def _joined(records: list[Record]) -> dict:
    text, targets = "", []
    for record in records:
        targets += [
            {**t, "start": t["start"] + len(text), "end": t["end"] + len(text)}
            for t in record.targets
        ]
        text += record["text"]
    return {"text": text, "targets": targets}


def _in_pipeline(nlp: Language, rows: list[Any]) -> float:
    docs = [nlp.make_doc(row["text"]) for row in rows]
    for doc, row in zip(docs, rows, strict=True):
        give_targets(doc, map(Record(row).locate, row["targets"]))
    answers = (doc._.senses[0].sense for doc in nlp.pipe(docs))
    return float(
        np.mean([a == row["targets"][0]["sense"] for a, row in zip(answers, rows, strict=True)])
    )
