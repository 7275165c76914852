"""The ready-made models: their accuracy with no label, their speed, and what they add to labels."""

import subprocess
import sys
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import spacy

import spacy_wsd
from spacy_wsd.formats.records import Record
from spacy_wsd.text.hashing import code_points
from spacy_wsd.text.identity import are_letters

from .common import BASE, draw, labelled_corpora, report, semeval, timed

_FIRST_ANSWER = (
    "import spacy_wsd; spacy_wsd.{}; "
    "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
)


def no_labels(data: Path) -> None:
    """Each sense stands for the corpus's sense that it most often meets in the training set."""
    rows: list[tuple] = [("corpus", "known targets", "right", "commonest sense", "text answered")]
    for name, train, test in labelled_corpora(data):
        nlp = spacy_wsd.load(
            "builtin:modern" if name.startswith("SemEval") else "builtin:classical"
        )
        met: dict[tuple, Counter] = defaultdict(Counter)
        for word, answer, gold in _answered(nlp, train):
            met[word, answer][gold] += 1
            met[word, None][gold] += 1
        answered, right, commonest = _answered(nlp, test), [], []
        for word, answer, gold in answered:
            right.append(gold == _commonest(met[word, answer] or met[word, None]))
            commonest.append(gold == _commonest(met[word, None]))
        known = len(answered) / sum(len(record.targets) for record in test)
        rows.append(
            (
                name,
                known,
                float(np.mean(right)),
                float(np.mean(commonest)),
                _share_answered(nlp, test),
            )
        )
    report("The ready-made models, with no label", rows)


def _commonest(counts: Counter) -> Any:
    return max(sorted(counts), key=counts.__getitem__, default=None)


def _answered(nlp: Any, records: list[Record]) -> list[tuple[str, str, str]]:
    return [
        (answer["word"], answer["sense"], str(target["sense"]))
        for record, row in zip(records, spacy_wsd.tag(nlp, records), strict=True)
        for target, answer in zip(record.targets, row["targets"], strict=True)
        if answer["sense"]
    ]


def _share_answered(nlp: Any, records: list[Record]) -> float:
    """Of the characters that are not punctuation."""
    texts = list(dict.fromkeys(record["text"] for record in records))
    targets = (target for row in spacy_wsd.tag(nlp, texts) for target in row["targets"])
    n_letters = are_letters(code_points("".join(texts))).sum()
    return float(sum(target["end"] - target["start"] for target in targets) / n_letters)


def speed(data: Path) -> None:
    texts = [record["text"] for record in semeval(data)[0]]
    peer, nlp = spacy.load(BASE, enable=["tok2vec", "tagger"]), spacy_wsd.load("builtin:modern")
    works = {
        f"{BASE}'s tagger, nlp.pipe": lambda: list(peer.pipe(texts)),
        "spacy_wsd.tag": lambda: spacy_wsd.tag(nlp, texts),
        "nlp.pipe": lambda: list(nlp.pipe(texts)),
        f"{BASE}'s tagger, nlp(text)": lambda: list(map(peer, texts)),
        "nlp(text)": lambda: list(map(nlp, texts)),
    }
    times = np.min([[timed(work)[0] for work in works.values()] for _ in range(4)], axis=0)
    rows = [
        (name, round(len(texts) / own), f"{times[0] / own:.2f}")
        for name, own in zip(works, times, strict=True)
    ]
    report("builtin:modern on SemEval's training sentences", [("", "sentences/s", "ratio"), *rows])
    firsts = [("", "seconds", "peak MB")]
    for call in (
        "tag('builtin:modern', '他打了个电话。')",
        "load('builtin:modern')('他打了个电话。')",
    ):
        command = [sys.executable, "-c", _FIRST_ANSWER.format(call)]
        seconds, peak = timed(partial(subprocess.check_output, command), 3)
        firsts.append((call.partition("(")[0], f"{seconds:.2f}", str(int(peak) >> 10)))
    report("The first answer, in a new process", firsts)


def few_labels(data: Path) -> None:
    rows: list[tuple] = [("corpus", "labels a sense", "without", "with ready-made senses", "ECE")]
    for name, train, test in labelled_corpora(data):
        for size in 1, 5:
            samples, means = [draw(train, [size], seed) for seed in range(3)], []
            for setting in False, True:
                overrides = {"components.wsd.model.ready_made": setting}
                scores = [
                    spacy_wsd.evaluate(spacy_wsd.train(own, overrides=overrides), test)
                    for own in samples
                ]
                means.append(
                    np.mean([(own["micro"], own["ece"]) for own in scores], axis=0).tolist()
                )
            rows.append((name, size, means[0][0], means[1][0], f"{means[1][1]:.3f}"))
    report("`standard` from a few labels, as means of three draws (micro)", rows)
