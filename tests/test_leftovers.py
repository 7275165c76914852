"""What a stopped run, a damaged cache or another thread must not leave behind."""

import gc
import sqlite3
import sys
import tempfile

import pytest
import spacy
from helpers import SAMPLE, run
from spacy.tokens import DocBin

import spacy_wsd
from spacy_wsd.features import vector_cache
from spacy_wsd.formats.files import write_table
from spacy_wsd.training.distilling.passages import deal
from spacy_wsd.util.memory import rare_collection

KILLED_WHILE_SAVING = """
import os, sys, spacy, spacy_wsd
save = spacy.Language.to_disk
spacy.Language.to_disk = lambda *arguments: (save(*arguments), os._exit(9))
spacy_wsd.train(sys.argv[1], sys.argv[2], preset="fast")
"""


def test_the_next_run_clears_away_a_killed_ones_draft(tmp_path):
    run(sys.executable, "-c", KILLED_WHILE_SAVING, SAMPLE, tmp_path / "m", check=False)
    assert list(tmp_path.rglob("data.msgpack"))
    spacy_wsd.train(SAMPLE, tmp_path / "m", preset="fast")
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_a_failed_workbook_leaves_no_text(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(spacy_wsd.WsdError, match="characters a cell"):
        write_table(tmp_path / "out.xlsx", ["text"], [["秘密"], ["长" * 40_000]])
    assert not list(tmp_path.iterdir())


def test_a_damaged_vector_is_not_recalled():
    vector_cache.remember({b"sound": b"1" * 128, b"damaged": b"2" * 128})
    with sqlite3.connect(vector_cache.cache_folder() / "vectors.sqlite") as store:
        [(blob,)] = store.execute("SELECT vector FROM vectors WHERE key = ?", [b"damaged"])
        store.execute(
            "UPDATE vectors SET vector = ? WHERE key = ?", [b"\xff" * 64 + blob[64:], b"damaged"]
        )
    assert vector_cache.recall([b"sound", b"damaged"]) == {b"sound": b"1" * 128}


@pytest.mark.parametrize("limit", [2000, 150_000])
def test_pretraining_reads_no_more_than_it_is_allowed(limit, tmp_path):
    deal((f"这是第{n}句用来练习的普通中文句子。" for n in range(20_000)), tmp_path / "s", limit)
    size = sum(
        len(path.read_text("utf-8").replace("\n", "")) for path in (tmp_path / "s").iterdir()
    )
    assert 0.8 * limit < size <= limit


def test_overlapping_runs_leave_the_collector_as_it_was():
    before, first, second = gc.get_threshold(), rare_collection(), rare_collection()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert gc.get_threshold() != before
    second.__exit__(None, None, None)
    assert gc.get_threshold() == before


@pytest.mark.parametrize("n_spans", [3, 17, 200])
def test_edits_to_a_held_span_group_stay(nlp, n_spans):
    [doc] = DocBin(docs=[nlp("他去看中医。" * n_spans)]).get_docs(spacy.blank("zh").vocab)
    group = doc.spans["wsd"]
    for number in range(n_spans):
        record = group[number]._.wsd
        group[number] = spacy_wsd.make_span(doc, record.start, record.end, "edited")
    assert doc[3]._.sense == "edited" and group is doc.spans["wsd"]
    group[0] = spacy_wsd.make_span(doc, 0, 1, "moved")
    assert doc[0]._.sense == "moved"
    assert [sense.sense for sense in doc._.senses] == ["moved", *["edited"] * (n_spans - 1)]
