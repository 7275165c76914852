"""Floors on the public corpora, so that a change cannot quietly lose accuracy."""

import re

import pytest

import spacy_wsd


@pytest.mark.parametrize(
    "preset, base, micro, macro",
    [
        ("nb_manual", "gold", 0.735, 0.765),
        ("nb_greedy", "gold", 0.7181, 0.7427),
        ("fast", "none", 0.755, 0.79),
        ("standard", "none", 0.85, 0.86),
        ("ensemble", "gold", 0.78, 0.80),
    ],
)
def test_semeval(data, preset, base, micro, macro):
    folder = data / "semeval2007"
    nlp = spacy_wsd.train(folder / "train.tar.bz2", preset=preset, base=base)
    metrics = spacy_wsd.evaluate(nlp, folder / "test.tar.bz2", key=folder / "ChineseLS.test.key")
    assert (metrics["instances"], metrics["coverage"]) == (935, 1)
    assert metrics["micro"] >= micro and metrics["macro"] >= macro
    assert metrics["finding"]["gold_tokens"]["f"] >= 0.955
    assert preset.startswith("nb_") or metrics["ece"] <= 0.05


def test_classical_chinese(data):
    nlp = spacy_wsd.train(data / "ancient" / "train.jsonl")
    metrics = spacy_wsd.evaluate(nlp, data / "ancient" / "test.jsonl")
    assert metrics["micro"] >= 0.79 and metrics["ece"] <= 0.05
    assert metrics["finding"]["recall"] >= 0.96


def test_zuozhuan_across_scripts(data):
    nlp = spacy_wsd.train(data / "zuozhuan" / "train_list_f.txt", preset="ensemble")
    metrics = spacy_wsd.evaluate(nlp, data / "zuozhuan" / "test_list_j.txt")
    assert metrics["instances"] == 524 and metrics["micro"] >= 0.84


def test_an_all_words_treebank(data, tmp_path):
    path = data / "kyoto" / "lzh_kyoto-ud-dev.conllu"
    spacy_wsd.train(path, tmp_path / "model", sense_key="Gloss", preset="fast")
    tally = spacy_wsd.tag_files(
        tmp_path / "model", path, tmp_path / "out.conllu", sense_key="Gloss"
    )
    before, after = path.read_text("utf-8"), (tmp_path / "out.conllu").read_text("utf-8")
    assert tally.senses.total() >= before.count("Gloss=") and after != before
    gloss = re.compile(r"(?<=\t)Gloss=[^|\n]*\||\|Gloss(Guess|Score)?=[^|\n]*")
    assert gloss.sub("", after).splitlines() == gloss.sub("", before).splitlines()
