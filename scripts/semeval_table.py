"""He and Wang's table 4 beside this implementation, on gold tokens."""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

import spacy_wsd
from spacy_wsd.corpus.merging import read_corpus
from spacy_wsd.formats.records import Options, Record, token_ranges
from spacy_wsd.report.printing import show, table

SEEDS = range(5)
PUBLISHED = [
    ("best system of SemEval-2007", 0.7166, 0.7492),
    ("paper, hand-picked", 0.7031, 0.7364),
    ("paper, greedy", 0.7181, 0.7427),
]


def main(folder: Path) -> None:
    train = read_corpus(folder / "train.tar.bz2").records
    test = read_corpus(folder / "test.tar.bz2", Options(key=folder / "ChineseLS.test.key")).records
    verbs = _verbs(train)

    def run(preset: str, **settings: Any) -> list[float]:
        nlp = spacy_wsd.train(train, preset=preset, gold_tokens=True, **settings)
        return _columns(spacy_wsd.evaluate(nlp, test)["per_word"], verbs)

    seed = "components.wsd.model.greedy.seed"
    greedy = np.array([run("nb_greedy", overrides={seed: number}) for number in SEEDS])
    rows: list[Any] = [
        ("", "micro", "macro", "nouns micro", "nouns macro", "verbs micro", "verbs macro"),
        *((*row, *[None] * 4) for row in PUBLISHED),
        ("nb_manual", *run("nb_manual")),
        ("nb_greedy, seed 0", *greedy[0]),
        (f"nb_greedy, mean of {len(SEEDS)} seeds", *greedy.mean(0)),
        ("nb_greedy, lowest", *greedy.min(0)),
        ("nb_greedy, highest", *greedy.max(0)),
        ("fast", *run("fast")),
    ]
    show([f"{len(train)} training and {len(test)} test instances; {len(verbs)} verbs."])
    show(table(rows))


def _verbs(records: list[Record]) -> set[str]:
    """The words that the corpus mostly tags as verbs. The task counts the rest as nouns."""
    tags: dict[str, Counter[bool]] = defaultdict(Counter)
    for record in records:
        start, _, word = record.locate(record.targets[0])
        ranges = zip(token_ranges(record), record["tags"], strict=True)
        tags[word][next(tag for (_, end), tag in ranges if end > start).startswith("v")] += 1
    return {word for word, counts in tags.items() if counts[True] > counts[False]}


def _columns(per_word: dict[str, dict[str, Any]], verbs: set[str]) -> list[float]:
    columns = []
    for words in per_word.keys(), per_word.keys() - verbs, verbs:
        accuracies, sizes = ([per_word[w][key] for w in words] for key in ("accuracy", "instances"))
        columns += [float(np.average(accuracies, weights=sizes)), float(np.mean(accuracies))]
    return columns


if __name__ == "__main__":
    main(Path(sys.argv[1]))
