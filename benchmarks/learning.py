"""Adding labels to a saved model: what it costs in accuracy, and how long one label takes."""

import random
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

import spacy_wsd
from spacy_wsd.corpus.uses import contexts_of
from spacy_wsd.formats.records import Record, labelled_text
from spacy_wsd.tagging.tagger import Tagger
from spacy_wsd.training.learner import Learner

from .common import labelled_corpora, report, semeval, timed, varied

WORD, N_LABELS, N_USES = "某词", 500, 5000


def lots(data: Path) -> None:
    rows: list[tuple] = [("corpus", "preset", "at once", "ECE", "in three lots", "ECE")]
    for name, train, test in labelled_corpora(data):
        shuffled = random.Random(0).sample(train, len(train))
        for preset in "standard", "fast":
            nlp = spacy_wsd.train(shuffled[::3], preset=preset)
            for lot in 1, 2:
                nlp = spacy_wsd.train(shuffled[lot::3], start=nlp)
            both = [
                spacy_wsd.evaluate(own, test)
                for own in (spacy_wsd.train(train, preset=preset), nlp)
            ]
            rows.append(
                (name, preset, *(cell for m in both for cell in (m["micro"], f"{m['ece']:.3f}")))
            )
    report("Labels given in three lots through --start (micro)", rows)


def one_label(data: Path) -> None:
    """The word has four senses, and the uses of all of SemEval's words as its own."""
    train, generator = semeval(data)[0], random.Random(0)
    uses = [
        Record(
            row
            | {"targets": [row["targets"][0] | {"word": WORD, "sense": generator.choice("abcd")}]}
        )
        for row in islice(varied(generator.sample(train, len(train))), N_USES)
    ]
    rows = [("other words", "milliseconds")]
    starts: list[Any] = [spacy_wsd.train(train), "builtin:modern"]
    for start in starts:
        [model] = Tagger(spacy_wsd.train(uses[:N_LABELS], start=start)).disambiguator.leads
        rows.append(
            (
                str(len(model.lexicon.entries) - 1),
                f"{1000 * _time_a_label(Learner.of(model), uses):.0f}",
            )
        )
    report(f"One label, refitting its word of {N_LABELS} labels, and scoring {N_USES} uses", rows)


def _time_a_label(learner: Learner, uses: list[Record]) -> float:
    model = learner.refit().model
    features = [voter.classifier.features(contexts_of(uses)) for voter in model.voters]
    texts = iter(map(labelled_text, uses[N_LABELS:]))

    def work() -> None:
        learner.set_labels(learner.read([next(texts)]))
        learner.refit().model.probs(WORD, features)

    return float(np.median([timed(work)[0] for _ in range(21)]))
