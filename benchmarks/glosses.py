"""Models from a dictionary, and the flag on senses that nobody labelled.

They need the MOE dictionary in `data`, under `moe`, with `sense_map.tsv`: a table of corpus, word,
entry, the start of a gloss, and the corpus's senses that the gloss covers.
"""

import csv
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from sklearn.metrics import roc_auc_score

import spacy_wsd
from spacy_wsd.corpus.merging import Corpus, read_corpus
from spacy_wsd.data.answer import UNFAMILIAR
from spacy_wsd.formats.records import Record, token_ranges

from .common import (
    by_sense,
    draw,
    empty_cache,
    encoding_once,
    in_new_process,
    megabytes,
    peak_megabytes,
    report,
    semeval,
    timed,
)

SenseMap = dict[str, list[dict[str, str]]]


def glosses(data: Path) -> None:
    dictionary = read_corpus(None, inventory=data / "moe")
    header = "", "", "first sense", "glosses", "and examples"
    rows: list[tuple] = [(*header, "one label a sense", "and glosses", "all labels", "and glosses")]
    with tempfile.TemporaryDirectory() as folder, encoding_once():
        for (name, parts), preset in product(_corpora(data).items(), ("transformer", "standard")):
            senses, path = _sense_map(data, name), Path(folder, "inventory.jsonl")
            labels, tests = ([r for r in part if _word(r) in senses] for part in parts)
            scores = []
            for examples in False, True:
                _write(path, _entries(dictionary, senses, examples))
                nlp = spacy_wsd.train(inventory=path, preset=preset)
                scores.append(through_map(nlp, tests, senses))
            first = np.mean([_covers(senses[_word(own)][0], own) for own in tests])
            _write(path, _corpus_glosses(dictionary, senses, labels))
            few = np.mean(
                [_gain(draw(labels, [1], seed), path, tests, preset) for seed in range(5)], axis=0
            )
            rows.append((name, preset, first, *scores, *few, *_gain(labels, path, tests, preset)))
    report("The MOE dictionary, through the model-labelled map (micro)", rows)


def _corpora(data: Path) -> dict[str, tuple[list[Record], list[Record]]]:
    corpora = {"semeval": semeval(data)}
    if (data / "ancient").is_dir():
        train, test = (read_corpus(data / "ancient" / f"{own}.jsonl") for own in ("train", "test"))
        corpora["ancient"] = train.records, test.records
    return corpora


def _word(record: Record) -> str:
    return record.locate(record.targets[0]).word


def _sense_map(data: Path, corpus: str) -> SenseMap:
    senses = defaultdict(list)
    with (data / "moe" / "sense_map.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["corpus"] == corpus:
                senses[row["word"]].append(row)
    return senses


def _covers(row: dict[str, str], record: Record) -> bool:
    return record.targets[0]["sense"] in row["senses"].replace("|", " ").replace(",", " ").split()


def _write(path: Path, rows: Iterable[dict]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def _entries(dictionary: Corpus, senses: SenseMap, with_examples: bool) -> Iterable[dict]:
    words = {rows[0]["entry"] for rows in senses.values()}
    examples = by_sense(own for own in dictionary.records if with_examples and _word(own) in words)
    for word in sorted(words):
        for sense, gloss in dictionary.inventory[word].items():
            texts = [
                own["text"].replace(word, f"<head>{word}</head>", 1)
                for own in examples[word, sense]
            ]
            yield {"word": word, "sense": sense, "gloss": gloss, "examples": texts}


def _corpus_glosses(
    dictionary: Corpus, senses: SenseMap, labels: Sequence[Record]
) -> Iterable[dict]:
    """Each of the corpus's senses, with the first gloss that covers it."""
    for (word, sense), [record, *_] in by_sense(labels).items():
        starts = tuple(row["gloss"] for row in senses[word] if _covers(row, record))
        listed = filter(None, dictionary.inventory[senses[word][0]["entry"]].values())
        gloss = next((own for own in listed if own.startswith(starts)), "")
        yield {"word": word, "sense": sense, "gloss": gloss.partition("如：")[0]}


def _gain(
    labels: Sequence[Record], inventory: Path, tests: Sequence[Record], preset: str
) -> list[float]:
    models = (spacy_wsd.train(labels, inventory=own, preset=preset) for own in (None, inventory))
    return [spacy_wsd.evaluate(model, tests)["micro"] for model in models]


def through_map(model: Any, tests: Sequence[Record], senses: SenseMap) -> float:
    """An answer is right if its gloss covers the label."""
    rows = [r.with_targets([r.targets[0] | {"word": senses[_word(r)][0]["entry"]}]) for r in tests]
    outcomes = []
    for record, row in zip(tests, spacy_wsd.tag(model, rows), strict=True):
        [answer] = row["targets"]
        matching = (
            own for own in senses[_word(record)] if answer.get("gloss", "").startswith(own["gloss"])
        )
        outcomes.append(any(_covers(own, record) for own in matching))
    return float(np.mean(outcomes))


def dictionary(data: Path) -> None:
    """The whole dictionary's model, built from an empty cache."""
    with tempfile.TemporaryDirectory() as folder, empty_cache():
        header = "minutes", "peak MB", "words", "held-out examples", "their commonest sense"
        report(
            "Building the dictionary model", [header, in_new_process(_build, data, Path(folder))]
        )
        in_new_process(measure_dictionary, data, Path(folder))


def _build(data: Path, folder: Path) -> tuple:
    summary: dict[str, Any] = {}
    settings: Any = {
        "inventory": data / "moe",
        "cross_validate": True,
        "on_summary": summary.update,
    }
    seconds, nlp = timed(lambda: spacy_wsd.train(output=folder, **settings))
    scores = (nlp.meta["held_out_examples"][name] for name in ("micro", "baseline"))
    return round(seconds / 60), peak_megabytes(), summary["known_words"], *scores


def measure_dictionary(data: Path, folder: Path) -> None:
    loading, nlp = timed(lambda: spacy.load(folder))
    test, senses = semeval(data)[1], _sense_map(data, "semeval")
    mapped = [record for record in test if _word(record) in senses]
    spacy_wsd.tag(nlp, mapped[:3])
    sparse, _ = timed(lambda: through_map(nlp, mapped, senses))
    dense, rows = timed(lambda: spacy_wsd.tag(nlp, [record["text"] for record in test]))
    answered = [
        (start, end) in {(target["start"], target["end"]) for target in row["targets"]}
        for record, row in zip(test, rows, strict=True)
        for (start, end), tag in zip(token_ranges(record), record["tags"], strict=True)
        if tag in ("n", "v", "a", "vn", "an", "vd", "ad")
    ]
    speeds = len(mapped) / sparse, sum(len(row["targets"]) for row in rows) / dense
    header = "MB", "load s", "content words answered", "sparse/s", "dense/s"
    cells = (
        round(megabytes(folder)),
        f"{loading:.1f}",
        np.mean(answered),
        *map(round, speeds),
    )
    report("The dictionary model on SemEval-2007's test text", [header, cells])
    scores: list[tuple] = [("", "micro")]
    for name, (_, records) in _corpora(data).items():
        senses = _sense_map(data, name)
        scores.append((name, through_map(nlp, [r for r in records if _word(r) in senses], senses)))
    report("The same model, through the model-labelled map", scores)


def familiarity(data: Path) -> None:
    """Each word's third commonest sense is withheld from training."""
    train, test = semeval(data)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (word, sense), group in by_sense(train).items():
        counts[word][sense] = len(group)
    withheld = {word: own.most_common()[2][0] for word, own in counts.items() if len(own) > 2}
    tests = [record for record in test if _word(record) in withheld]
    labels = [
        r for r in train if withheld.get(_word(r), r.targets[0]["sense"]) != r.targets[0]["sense"]
    ]
    is_known = np.array([r.targets[0]["sense"] != withheld[_word(r)] for r in tests])
    rows: list[tuple] = [("", "AUROC", "AUROC of the score", "withheld flagged", "others flagged")]
    for preset in "standard", "transformer":
        with encoding_once():
            answers = [
                r["targets"][0]
                for r in spacy_wsd.tag(spacy_wsd.train(labels, preset=preset), tests)
            ]
        known, scores = (
            np.array([own[key] for own in answers]) for key in ("familiarity", "score")
        )
        areas = (f"{roc_auc_score(is_known, own):.3f}" for own in (known, scores))
        rows.append(
            (preset, *areas, *((known[own] < UNFAMILIAR).mean() for own in (~is_known, is_known)))
        )
    report("`familiarity` for a withheld sense, on SemEval-2007", rows)
