"""All sentences in the tests are model-written and model-labelled."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import spacy
from spacy.tokens import Doc
from spacy.training import Example

import spacy_wsd
from spacy_wsd.corpus.merging import read_corpus
from spacy_wsd.formats.records import Options, Record, labelled_text
from spacy_wsd.heads.base import ROW, Task
from spacy_wsd.heads.classifier import Recipe
from spacy_wsd.model.batch import Batch, to_places
from spacy_wsd.model.sense_model import Requirements
from spacy_wsd.text.fold import builtin_folding
from spacy_wsd.training.learner import Learner

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("WSD_DATA", ROOT.parent / "shared" / "data")).resolve()
SAMPLE = ROOT / "assets" / "sample_train.jsonl"
SAMPLE_TEST = ROOT / "assets" / "sample_test.jsonl"
SAMPLE_INVENTORY = ROOT / "assets" / "sample_inventory.csv"
SAMPLE_TEXT = ROOT / "assets" / "sample_text.txt"


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").split("\n") if line]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in rows), "utf-8")
    return path


def sample(*words, path=SAMPLE):
    rows = read_jsonl(path)
    return [r for r in rows if not words or word_of(r) in words]


def word_of(own):
    return own["text"][own["targets"][0]["start"] : own["targets"][0]["end"]]


def row(marked, sense=None):
    """A row from a sentence with its target in square brackets."""
    before, word, after = re.split(r"[\[\]]", marked)
    target = {"start": len(before), "end": len(before + word), "sense": sense}
    return {"text": before + word + after, "targets": [target]}


def contexts_of(rows):
    places = to_places([(t["start"], t["end"]) for t in own["targets"]] for own in rows)
    batch = Batch([own["text"] for own in rows])
    return batch.contexts(places, builtin_folding(), Requirements(), frozenset())


def tasks_of(classifier, rows):
    """Of each row's first target, in the order of their words."""
    rows = [{**own, "targets": own["targets"][:1]} for own in rows]
    learner = Learner("test", Recipe([classifier]))
    learner.start([labelled_text(Record(own)) for own in rows], {})
    return [word.tasks[0] for word in learner.tasks().values()]


def task_of(features, gold, groups, **more):
    rows = np.zeros(len(gold), ROW)
    rows["sentence"] = rows["group"] = np.asarray(groups) + 1
    rows["is_test"] = rows["is_kept"] = True
    return Task(features, gold, rows, **more)


def cross_validated(corpus, **settings):
    return spacy_wsd.train(corpus, cross_validate=True, **settings).meta["cross_validation"]


def labelled_doc(nlp, own):
    doc = nlp.make_doc(own["text"])
    doc.spans["wsd"] = [
        spacy_wsd.make_span(doc, t["start"], t["end"], t["sense"]) for t in own["targets"]
    ]
    return doc


def examples_of(nlp, rows):
    return [Example(nlp.make_doc(own["text"]), labelled_doc(nlp, own)) for own in rows]


def bare(rows, **config):
    """A `wsd` trained the way any spaCy component is."""
    nlp = spacy.blank("zh")
    nlp.add_pipe("wsd", config=config)
    examples = examples_of(nlp, rows)
    nlp.initialize(lambda: examples)
    return nlp


def token_doc(vocab, tagged, **annotation):
    words, tags = zip(*(token.split("/") for token in tagged.split()), strict=True)
    return Doc(vocab, list(words), [False] * len(words), tags=list(tags), **annotation)


def answers(doc):
    return [(s.word, s.start, s.end, s.sense, s.score) for s in doc._.senses]


def essence(path, **options):
    """What every format must agree on."""
    return [
        (record["text"], *record.locate(target), target.get("sense"))
        for record in read_corpus(path, Options(**options)).records
        for target in record.targets
    ]


def fill_in(path, senses):
    book = openpyxl.load_workbook(path)
    column = [cell.value for cell in book.active[1]].index("sense") + 1
    for number, sense in enumerate(senses, 2):
        book.active.cell(number, column, sense)
    book.save(path)


def run(*command, cwd=None, env=None, check=True):
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True
    )
    result.stdout, result.stderr = (
        s.decode("utf-8", "replace") for s in (result.stdout, result.stderr)
    )
    assert not check or result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    return result


def cli(*arguments, **options):
    return run(sys.executable, "-m", "spacy_wsd", *arguments, **options)
