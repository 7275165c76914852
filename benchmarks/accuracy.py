"""Accuracy, calibration, size and speed of the presets, and what script and joining cost."""

import random
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from opencc import OpenCC
from spacy.language import Language
from threadpoolctl import threadpool_limits

import spacy_wsd
from spacy_wsd.formats.records import Record
from spacy_wsd.pipeline.spans import give_targets
from spacy_wsd.workflow.fitting import fit
from spacy_wsd.workflow.validation import cross_validated

from .common import (
    BASE,
    in_new_process,
    peak_megabytes,
    report,
    saved_megabytes,
    semeval,
    timed,
    zuozhuan,
)

SPARSE = [
    ("fast", "none"),
    ("fast", BASE),
    ("ensemble", "none"),
    ("ensemble", "gold"),
    ("ensemble_paper", "gold"),
]
DENSE = [("vectors", "zh_core_web_md"), ("cascade", "none"), ("transformer", "none")]
HEADER = (
    *("preset", "base", "micro", "95% interval", "macro", "ECE", "cross-validated", "best member"),
    *("train s", "targets/s", "MB", "peak MB"),
)


def presets(data: Path) -> None:
    for corpus, runs in [
        (semeval, SPARSE + DENSE),
        (zuozhuan, [(preset, "none") for preset in ("fast", "ensemble", "cascade", "transformer")]),
    ]:
        rows = [in_new_process(_measure, corpus, data, *run) for run in runs]
        report(f"Presets on {corpus.__name__}, targets given", [HEADER, *rows])


def _measure(corpus: Callable, data: Path, preset: str, base: str) -> tuple:
    train, test = corpus(data)
    seconds, fitted = timed(lambda: fit(train, preset=preset, base=base))
    held_out, nlp = cross_validated(fitted).metrics(), fitted.pipeline()
    del fitted
    metrics = spacy_wsd.evaluate(nlp, test)
    with threadpool_limits(1):
        speed = len(test) / timed(lambda: spacy_wsd.tag(nlp, test))[0]
    peak = peak_megabytes()
    return (
        *(
            preset,
            base,
            metrics["micro"],
            "-".join(f"{100 * end:.1f}" for end in metrics["interval"]),
        ),
        *(metrics["macro"], f"{metrics['ece']:.3f}", held_out["micro"]),
        max((member["micro"] for member in held_out["members"].values()), default=None),
        *(round(seconds), round(speed), round(saved_megabytes(nlp)), peak),
    )


def text(data: Path) -> None:
    train, test = semeval(data)
    rows: list[tuple] = [("", "simplified", "s2t", "s2tw", "joined", "finding P", "R", "F")]
    for base in "none", BASE:
        nlp = spacy_wsd.train(train, base=base)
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


def few_examples(data: Path) -> None:
    train, test = semeval(data)
    by_sense = defaultdict(list)
    for record in train:
        by_sense[record.targets[0]["word"], record.targets[0]["sense"]].append(record)
    rows: list[tuple] = [("examples a sense", "draws", "fast", "transformer", "its ECE")]
    for sizes, draws in [((1,), 2), ((3,), 2), ((5,), 5), ((1, 2, 5, 30), 2)]:
        results = []
        for generator in map(random.Random, range(draws)):
            samples = (
                generator.sample(own, min(generator.choice(sizes), len(own)))
                for own in by_sense.values()
            )
            sample = [record for own in samples for record in own]
            fast, dense = (
                spacy_wsd.evaluate(spacy_wsd.train(sample, preset=preset), test)
                for preset in ("fast", "transformer")
            )
            results.append((fast["micro"], dense["micro"], dense["ece"]))
        *means, ece = np.mean(results, axis=0)
        rows.append((" or ".join(map(str, sizes)), draws, *means, f"{ece:.3f}"))
    report("Few examples, drawn at random from SemEval-2007's training set (micro)", rows)
