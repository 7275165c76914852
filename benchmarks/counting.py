"""`count`: whether its intervals hold, with a corpus's labels standing in for the user's checks."""

import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

import spacy_wsd
from spacy_wsd.corpus.merging import read_corpus
from spacy_wsd.corpus.uses import places_of
from spacy_wsd.formats.records import Record, senses_of
from spacy_wsd.pipeline.folders import Model
from spacy_wsd.tagging.tagger import Tagger
from spacy_wsd.training.metrics import wilson_interval

from .common import in_new_process, peak_megabytes, report, semeval, timed, varied, zuozhuan

SEEDS = range(3)
LABELS = 15
LARGE = 400  # Uses of a word, drawn with replacement, so that a sample is a small part of them.
RARE = 0.1

_HEADER = (
    *("corpus", "uses a word", "checked", "covered", "rare covered", "width", "sample's width"),
    *("error", "sample's error", "raw error", "no row"),
)


def intervals(data: Path, preset: str = "standard") -> None:
    """Means over the senses that have a row. An error is the distance from the true share.

    "no row" is the share of the true senses that neither the model nor the sample has.
    """
    corpora = {"SemEval-2007": sum(semeval(data), []), "Zuo Zhuan": sum(zuozhuan(data), [])}
    if (data / "ancient").is_dir():
        corpora["ancient"] = read_corpus(data / "ancient" / "train.jsonl").records
    rows = []
    for name, records in corpora.items():
        trials: dict[tuple[str, str], list[tuple]] = defaultdict(list)
        for generator in map(random.Random, SEEDS):
            model, pools = _train(records, preset, generator)
            large = [generator.choices(pool, k=LARGE) for pool in pools]
            for size, own, checks in ("all", pools, 40), (LARGE, large, 40), (LARGE, large, 10):
                trials[str(size), str(checks)] += _trial(model, own, checks, generator)
        for setting, lines in trials.items():
            truth, covered, *others = np.array(list(filter(None, lines))).T
            means = covered.mean(), covered[truth < RARE].mean(), *np.mean(others, 1)
            rows.append((name, *setting, *means, 1 - len(truth) / len(lines)))
    title = f"95% intervals, with `{preset}` on {LABELS} labels a word ({len(SEEDS)} seeds)"
    report(title, [_HEADER, *rows])


def _train(records: list[Record], preset: str, generator: random.Random) -> tuple:
    """The model, and each word's uses that it has not seen."""
    by_word = defaultdict(list)
    for record in generator.sample(records, len(records)):
        by_word[record.locate(record.targets[0]).word].append(record)
    labelled = [record for uses in by_word.values() for record in uses[:LABELS]]
    nlp = spacy_wsd.train(labelled, preset=preset)
    model, pools = Tagger(nlp).disambiguator, []
    for uses in by_word.values():
        is_seen = model.is_labelled(*places_of(uses))
        pools.append([use for use, seen in zip(uses, is_seen, strict=True) if not seen])
    return nlp, list(filter(None, pools))


def _trial(model: Model, pools: list, checks: int, generator: random.Random) -> Iterator[tuple]:
    """A line for each true sense. A word must have more uses than checks, or it would be exact."""
    pools = [pool for pool in pools if len(pool) > checks]
    samples = [generator.sample(pool, checks) for pool in pools]
    counts = spacy_wsd.count(model, sum(pools, []), checked=sum(samples, []))
    rows = {(row["word"], row["sense"]): row for row in counts}
    lexicon = Tagger(model).lexicon
    for pool, sample in zip(pools, samples, strict=True):
        word = lexicon.resolve(pool[0].locate(pool[0].targets[0]).word) or ""
        seen = _senses(sample)
        for sense, number in _senses(pool).items():
            truth, (low, high) = number / len(pool), wilson_interval(seen[sense], checks)
            if not (row := rows.get((word, sense))):
                yield ()
                continue
            raw = counts.tally.senses[word, sense] / len(pool)
            yield (
                truth,
                row["low"] - 1e-9 <= truth <= row["high"] + 1e-9,
                *(row["high"] - row["low"], high - low),
                *(abs(share - truth) for share in (row["share"], seen[sense] / checks, raw)),
            )


def _senses(records: list[Record]) -> Counter[str]:
    return Counter(senses_of(record.targets[0])[0] for record in records)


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
