"""`wsd` beside its peers and beside the base pipeline, on one core."""

import operator
import random
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from math import comb
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from sklearn.feature_extraction import DictVectorizer
from sklearn.naive_bayes import MultinomialNB
from spacy.tokens import Doc, DocBin
from threadpoolctl import threadpool_limits

from spacy_wsd.instances import group_by_word
from spacy_wsd.pipeline.base import classifiers, load_base
from spacy_wsd.pipeline.spans import SPANS_KEY, give_targets, read_gold
from spacy_wsd.workflow.corpus import Corpus
from spacy_wsd.workflow.docs import gold_docs
from spacy_wsd.workflow.fitting import fit

from .common import BASE, in_new_process, megabytes, peak_megabytes, report, semeval, timed
from .peers import ScikitLearn, Spancat, Wsd

SAMPLED_SUBSETS = 20


def peers(data: Path) -> None:
    train, test = semeval(data)
    fitted = fit(train, base=BASE)
    pipe: Any = classifiers(fitted.components)[0]
    corpora = fitted.docs, gold_docs(Corpus(test, "test"), load_base(BASE), BASE)
    for doc in corpora[0] + corpora[1]:
        give_targets(doc, read_gold(doc))
    train_data, test_data = (DocBin(docs=docs).to_bytes() for docs in corpora)
    templates, runs, rows = pipe.senses.classifier.templates, [], []
    for kind in Wsd, ScikitLearn, Spancat:
        peer, docs = kind(templates), _docs(test_data)
        with tempfile.TemporaryDirectory() as folder:
            training, peak = in_new_process(_train, kind, templates, train_data, Path(folder))
            loading, _ = timed(partial(peer.load, Path(folder)))
            size = megabytes(Path(folder))
        gold = [[doc.spans.pop(SPANS_KEY)[0].label_] for doc in docs]
        runs.append(partial(peer.annotate, docs))
        runs[-1]()
        guesses = ([span.label_ for span in doc.spans[SPANS_KEY]] for doc in docs)
        micro = sum(map(operator.eq, guesses, gold)) / len(docs)
        rows.append(
            (kind.__name__, micro, f"{training:.1f}", peak, f"{size:.1f}", round(1000 * loading))
        )
    seconds = _in_turns(runs, 20)
    header = (
        "",
        "micro",
        "train s",
        "peak MB",
        "model MB",
        "load ms",
        "targets/s",
        "wsd is faster by",
    )
    table = [
        (*row, round(len(test) / own), f"{own / seconds[0]:.1f}")
        for row, own in zip(rows, seconds, strict=True)
    ]
    report(f"From the same Docs of {BASE}, targets given, spans written", [header, *table])

    texts, base = [record["text"] for record in test], spacy.load(BASE)
    docs = list(base.pipe(texts))
    tagging, finding = _in_turns(
        [lambda: list(base.pipe(texts)), lambda: list(pipe.pipe(docs, batch_size=base.batch_size))],
        5,
    )
    report("Time that `fast` adds, finding included", [(f"to {BASE}, %", finding / tagging)])


def _in_turns(runs: Sequence[Callable], rounds: int) -> list[float]:
    """The best time of each. Taking turns gives all the same share of a busy machine's lulls."""
    with threadpool_limits(1):
        return np.min([[timed(run)[0] for run in runs] for _ in range(rounds)], axis=0).tolist()


def _docs(data: bytes) -> list[Doc]:
    return list(DocBin().from_bytes(data).get_docs(spacy.blank("zh").vocab))


def _train(kind: Any, templates: list[str], data: bytes, folder: Path) -> tuple[float, int]:
    peer, docs = kind(templates), _docs(data)
    with threadpool_limits(1):
        seconds, _ = timed(lambda: peer.train(docs))
    peer.save(folder)
    return seconds, peak_megabytes()


def selection(data: Path) -> None:
    """scikit-learn is timed on a sample of the smallest subsets, with its features ready."""
    fitted = fit(semeval(data)[0], preset="nb_greedy", gold_tokens=True)
    model = classifiers(fitted.components)[0].senses
    classifier: Any = model.unselected
    tasks = [word.task for word in group_by_word(model.instances)[0].values()]
    size = len(classifier.templates)
    total = comb(size, 3) + sum(range(size - 2))
    sample = random.Random(0).sample(list(combinations(classifier.templates, 3)), SAMPLED_SUBSETS)
    problems = [
        (
            [
                {str(f): 1 for f in row if f}
                for row in task.features[:, classifier.columns(subset)].tolist()
            ],
            task.labels,
        )
        for subset in sample
        for task in tasks
    ]

    def refit() -> None:
        for rows, labels in problems:
            vectorizer, cut = DictVectorizer(), len(rows) // 4
            trained = MultinomialNB(alpha=0.1).fit(
                vectorizer.fit_transform(rows[cut:]), labels[cut:]
            )
            trained.predict(vectorizer.transform(rows[:cut]))

    with threadpool_limits(1):
        ours, _ = timed(lambda: model.selection.choose(classifier, tasks), 3)
        theirs = timed(refit)[0] / SAMPLED_SUBSETS * total
    rows = [
        ("pooled counts", f"{ours:.2f}", ""),
        (
            f"scikit-learn, scaled up from {SAMPLED_SUBSETS} subsets",
            f"{theirs:.0f}",
            round(theirs / ours),
        ),
    ]
    report(f"Greedy selection over {total} subsets", [("", "seconds", "times as long"), *rows])
