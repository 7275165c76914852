"""`wsd` beside its peers, on the same Docs."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from spacy.tokens import Doc

from spacy_wsd.formats.records import Record
from spacy_wsd.model.member import TARGETS_KEY
from spacy_wsd.pipeline.annotating import annotated_docs
from spacy_wsd.pipeline.base import load_base
from spacy_wsd.pipeline.gold import give_targets, write_gold
from spacy_wsd.pipeline.spans import SPANS_KEY

from .common import BASE, report, semeval, timed
from .peers import ScikitLearn, Spancat, Wsd


def peers(data: Path) -> None:
    """`nb_manual` has the templates of the scikit-learn peer."""
    train, test = semeval(data)
    nlp = load_base(BASE)
    training, docs = (annotated_docs(records, nlp, BASE) for records in (train, test))
    for doc, record in zip(training + docs, train + test, strict=True):
        gold = {record.locate(target): [target["sense"]] for target in record.targets}
        write_gold(doc, gold, {})
        give_targets(doc, gold)
    systems: list[Any] = [ScikitLearn(), Wsd("nb_manual"), Wsd("fast"), Wsd("standard"), Spancat()]
    rows = []
    for system in systems:
        seconds, _ = timed(partial(system.train, training))
        rows.append([system.name, _accuracy(system, docs, test), f"{seconds:.1f}"])
    given = _speeds(systems, docs)
    for doc in docs:
        del doc.spans[TARGETS_KEY]
    found = [*_speeds(systems[:-1], docs), None]
    for row, one, other in zip(rows, given, found, strict=True):
        row += [round(one), f"{one / given[0]:.2f}"]
        row += [other and round(other), other and f"{other / (found[0] or 1):.2f}"]
    header = "", "micro", "train s", "Docs/s, targets given", "ratio", "Docs/s, finding", "ratio"
    report(f"From the same Docs of {BASE}, with the spans written", [header, *rows])


def _accuracy(system: Any, docs: Sequence[Doc], records: Sequence[Record]) -> float:
    _time(system, docs)
    pairs = zip(docs, records, strict=True)
    return float(np.mean([d.spans[SPANS_KEY][0].label_ == r.targets[0]["sense"] for d, r in pairs]))


def _speeds(systems: Sequence[Any], docs: Sequence[Doc]) -> list[float]:
    """The best of several runs. They take turns of three, so that each also runs warm."""
    times = [[min(_time(own, docs) for _ in range(3)) for own in systems] for _ in range(8)]
    return (len(docs) / np.min(times, axis=0)).tolist()


def _time(system: Any, docs: Sequence[Doc]) -> float:
    for doc in docs:
        doc.spans.pop(SPANS_KEY, None)
    start = time.perf_counter()
    system.annotate(docs)
    return time.perf_counter() - start
