"""`suggest` and `audit`, with SemEval-2007's training labels standing in for the user."""

import random
from collections import defaultdict
from pathlib import Path

import numpy as np

import spacy_wsd
from spacy_wsd.formats.records import Record

from .common import report, semeval

SEEDS = range(5)
ROUND, ROUNDS = 200, 3
FLIPPED = 0.05


def suggest(data: Path) -> None:
    """Three quarters of the training set are the pool, and the rest is held out."""
    records, _ = semeval(data)
    scores = defaultdict(list)
    for generator in map(random.Random, SEEDS):
        shuffled = generator.sample(records, len(records))
        pool, held_out = shuffled[len(records) // 4 :], shuffled[: len(records) // 4]
        by_place = {(r["text"], r.targets[0]["start"]): r for r in pool}
        words = sorted({record.targets[0]["word"] for record in pool})
        # The fair rival is spread over the words too.
        ranks = {
            id(r): n
            for word in words
            for n, r in enumerate(r for r in pool if r.targets[0]["word"] == word)
        }
        spread = sorted(pool, key=lambda record: ranks[id(record)])
        labelled: list[Record] = []
        nlp = None
        for size in range(ROUND, ROUND * ROUNDS + 1, ROUND):
            rows = spacy_wsd.suggest(nlp, pool, words=None if nlp else words, limit=ROUND)
            labelled += [by_place[row["text"], row["targets"][0]["start"]] for row in rows]
            nlp = spacy_wsd.train(labelled)
            models = nlp, spacy_wsd.train(pool[:size]), spacy_wsd.train(spread[:size])
            scores[size].append([spacy_wsd.evaluate(model, held_out)["micro"] for model in models])
    means = [(size, *np.mean(own, axis=0)) for size, own in scores.items()]
    header = "labels", "suggest", "random", "random, as many for each word"
    report(
        f"`standard` after labelling in rounds of {ROUND} (micro, mean of {len(SEEDS)})",
        [header, *means],
    )


def audit(data: Path) -> None:
    records, _ = semeval(data)
    senses = defaultdict(set)
    for record in records:
        senses[record.targets[0]["word"]].add(record.targets[0]["sense"])
    count, shares = round(FLIPPED * len(records)), []
    for generator in map(random.Random, SEEDS[:2]):
        corpus, flipped = list(records), set()
        for n in generator.sample(range(len(records)), count):
            [target] = records[n].targets
            wrong = generator.choice(sorted(senses[target["word"]] - {target["sense"]}))
            corpus[n] = records[n].with_targets([{**target, "sense": wrong}])
            flipped.add(records[n].place)
        hits = [row["place"] in flipped for row in spacy_wsd.audit(corpus, limit=2 * count)]
        shares.append([sum(hits[:top]) for top in (50, count, 2 * count)])
    rows = [
        (top, f"{mean:.0f}")
        for top, mean in zip((50, count, 2 * count), np.mean(shares, 0), strict=True)
    ]
    report(
        f"`audit` with {count} labels flipped (mean of 2)",
        [("top rows", "flipped"), *rows],
    )
