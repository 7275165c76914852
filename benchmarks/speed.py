"""`wsd` beside its peers and beside the base pipeline, on one core."""

import random
import tempfile
from itertools import combinations
from math import comb
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from sklearn.feature_extraction import DictVectorizer
from sklearn.naive_bayes import MultinomialNB
from spacy.tokens import DocBin
from threadpoolctl import threadpool_limits

from spacy_wsd.instances import group_by_word
from spacy_wsd.pipeline.base import classifiers, load_base
from spacy_wsd.pipeline.spans import SPANS_KEY, give_targets, read_gold
from spacy_wsd.workflow.corpus import Corpus
from spacy_wsd.workflow.docs import gold_docs
from spacy_wsd.workflow.training import fit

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
    saved = [DocBin(docs=docs).to_bytes() for docs in corpora]
    templates = pipe.senses.classifier.templates
    results = [
        in_new_process(_measure, peer, templates, *saved) for peer in (Wsd, ScikitLearn, Spancat)
    ]
    header = (
        "",
        "micro",
        "train s",
        "targets/s",
        "peak MB",
        "model MB",
        "load ms",
        "wsd is faster by",
    )
    rows = [(*own, f"{results[0][3] / own[3]:.1f}") for own in results]
    report(f"From the same Docs of {BASE}, targets given, spans written", [header, *rows])

    texts, base = [record["text"] for record in test], spacy.load(BASE)
    with threadpool_limits(1):
        tagging, docs = timed(lambda: list(base.pipe(texts)), 3)
        finding, _ = timed(lambda: list(pipe.pipe(docs, batch_size=base.batch_size)), 3)
    report("Time that `fast` adds, finding included", [(f"to {BASE}, %", finding / tagging)])


def _measure(kind: Any, templates: list[str], train_data: bytes, test_data: bytes) -> tuple:
    vocab = spacy.blank("zh").vocab
    train, test = (
        list(DocBin().from_bytes(own).get_docs(vocab)) for own in (train_data, test_data)
    )
    gold = [doc.spans.pop(SPANS_KEY)[0].label_ for doc in test]
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        trained, loaded = kind(templates), kind(templates)
        training, _ = timed(lambda: trained.train(train))
        trained.save(Path(folder))
        loading, _ = timed(lambda: loaded.load(Path(folder)))
        seconds, _ = timed(lambda: loaded.annotate(test), 20)
        size = megabytes(Path(folder))
    right = [
        [s.label_ for s in doc.spans[SPANS_KEY]] == [own]
        for doc, own in zip(test, gold, strict=True)
    ]
    return (
        *(kind.__name__, float(np.mean(right)), f"{training:.1f}", round(len(test) / seconds)),
        *(peak_megabytes(), f"{size:.1f}", round(1000 * loading)),
    )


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
