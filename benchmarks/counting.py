"""`count`: whether its intervals hold, with a corpus's labels standing in for the user's checks."""

import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import compress, islice, product
from pathlib import Path

import numpy as np

import spacy_wsd
from spacy_wsd.corpus.uses import places_of
from spacy_wsd.formats.records import Record, senses_of
from spacy_wsd.pipeline.folders import Model
from spacy_wsd.tagging.tagger import Tagger
from spacy_wsd.training.metrics import wilson_interval

from .common import in_new_process, peak_megabytes, report, semeval, timed, varied

LABELS, N_WORDS, SEEDS = 15, 24, range(3)
SIZES = 60, 250, 1200  # Of a word's uses in three groups.


def intervals(data: Path, preset: str = "fast") -> None:
    """Each group draws its uses from a word's labelled ones, with shares of its own.

    With "repeated", it draws from 30 sentences, so that most occur several times and in several
    groups. Otherwise each use is made distinct by a number at its end.
    """
    records = semeval(data)[0]
    trials: dict[tuple, list[tuple]] = defaultdict(list)
    for seed in SEEDS:
        generator = random.Random(seed)
        model, pools = _train(records, preset, generator)
        for sentences in "distinct", "repeated":
            rows = [
                row for pool in pools for row in _uses(pool, sentences == "repeated", generator)
            ]
            for draw, checks in product(["each group", "pooled"], [10, 40]):
                by, limit = (
                    "book" if draw == "each group" else None,
                    checks * len(SIZES) * len(pools),
                )
                sheet = _checked(model, rows, by, limit, seed)
                for kind, *line in _trial(model, rows, sheet):
                    trials[kind, sentences, draw, str(checks)].append(tuple(line))
    header = "of", "sentences", "drawn from", "checks a group", "covered", "width", "checks' width"
    lines = [(*key, *np.mean(trials[key], 0).tolist()) for key in sorted(trials)]
    report(f"95% intervals on SemEval, with `{preset}` on {LABELS} labels a word", [header, *lines])


def _train(records: list[Record], preset: str, generator: random.Random) -> tuple:
    """The model, and the uses that it has not seen of its commonest words."""
    by_word = defaultdict(list)
    for record in generator.sample(records, len(records)):
        by_word[record.locate(record.targets[0]).word].append(record)
    pools = sorted(by_word.values(), key=len)[-N_WORDS:]
    nlp = spacy_wsd.train([record for uses in pools for record in uses[:LABELS]], preset=preset)
    model = Tagger(nlp).disambiguator
    return nlp, [list(compress(uses, ~model.is_labelled(*places_of(uses)))) for uses in pools]


def _uses(pool: list[Record], repeats: bool, generator: random.Random) -> Iterator[dict]:
    """`truth` is a column that the commands only carry along."""
    pool = pool[:30] if repeats else pool
    senses = [senses_of(record.targets[0])[0] for record in pool]
    for book, size in enumerate(SIZES):
        weights = {sense: generator.expovariate(1) ** 2 for sense in sorted(set(senses))}
        for record in generator.choices(pool, [weights[sense] for sense in senses], k=size):
            start, end, word = record.locate(record.targets[0])[:3]
            mark = "" if repeats else f"{generator.randrange(10**6):06}"
            yield {
                "text": record["text"].rstrip("。") + mark,
                "targets": [{"start": start, "end": end, "word": word}],
                "book": str(book),
                "truth": senses_of(record.targets[0])[0],
            }


def _checked(model: Model, rows: list[dict], by: str | None, limit: int, seed: int) -> list[dict]:
    sheet = spacy_wsd.suggest(model, rows, random=True, by=by, limit=limit, seed=seed)
    return [row | {"targets": [row["targets"][0] | {"sense": row["truth"]}]} for row in sheet]


def _trial(model: Model, rows: list[dict], sheet: list[dict]) -> Iterator[tuple]:
    """For each true share, and each difference between two: is it covered, and how widely?"""
    with tempfile.TemporaryDirectory() as folder:
        counts = spacy_wsd.count(
            model, rows, by="book", checked=sheet, compare=Path(folder, "c.csv")
        )
    truths, seen = _senses(rows), _senses(sheet)

    def share(among: dict, word: str, group: str, sense: str) -> float:
        return among[word, group][sense] / max(among[word, group].total(), 1)

    def alone(word: str, group: str, sense: str) -> np.ndarray:
        size = seen[word, group].total()
        limits = wilson_interval(seen[word, group][sense], size) if size else (0, 1)
        return np.abs(np.array(limits) - share(seen, word, group, sense))

    for row in counts:
        if truth := share(truths, *(key := (row["word"], row["group"], row["sense"]))):
            yield "shares", _covers(row, truth), row["high"] - row["low"], alone(*key).sum()
    for row in counts.comparisons:
        word, sense, *groups = list(row.values())[:4]
        one, other = ((word, group, sense) for group in groups)
        if share(truths, *one) or share(truths, *other):
            truth = share(truths, *one) - share(truths, *other)
            width = np.hypot(alone(*one), alone(*other)[::-1]).sum()
            yield "differences", _covers(row, truth), row["high"] - row["low"], width


def _covers(row: dict, truth: float) -> bool:
    return row["low"] - 1e-9 <= truth <= row["high"] + 1e-9


def _senses(rows: list[dict]) -> dict[tuple[str, str], Counter[str]]:
    senses: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for row in rows:
        senses[row["targets"][0]["word"], row["book"]][row["truth"]] += 1
    return senses


def speed(data: Path) -> None:
    """On plain text, in one process."""
    train, test = semeval(data)
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        spacy_wsd.train(train, folder / "model", preset="fast")
        for n_lines in 20_000, 200_000:
            texts = (" ".join(row["text"].split()) + "\n" for row in islice(varied(test), n_lines))
            with (folder / "text.txt").open("w", encoding="utf-8") as file:
                file.writelines(texts)
            for command in "tag", "count", "count --checked --report":
                seconds, peak = in_new_process(_run, command, folder, list(map(dict, test)))
                rows.append((command, f"{n_lines:,}", f"{seconds:.1f}", peak))
    report("`count` beside `tag`, with `fast`", [("command", "lines", "seconds", "peak MB"), *rows])


def _run(command: str, folder: Path, checked: list[dict]) -> tuple[float, int]:
    paths = folder / "model", folder / "text.txt", folder / "output.jsonl"
    work = {
        "tag": lambda: spacy_wsd.tag_files(*paths, force=True),
        "count": lambda: spacy_wsd.count(*paths, force=True),
        "count --checked --report": lambda: spacy_wsd.count(
            *paths, checked=checked, report=folder / "page.html", force=True
        ),
    }
    return timed(work[command])[0], peak_megabytes()
