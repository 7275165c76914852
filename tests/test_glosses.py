"""Senses that rest on a dictionary, and uses of a sense that nobody labelled."""

import statistics
import sys

import numpy as np
import pytest
from helpers import SAMPLE_TEST, cli, row, sample

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.features.encoded import EncoderFeatures
from spacy_wsd.features.hub_encoder import HubEncoder
from spacy_wsd.text.fold import builtin_folding

GLOSSES = """word,sense,gloss
苹果,fruit,一种水果，果实圆形，味甜，可以吃。
苹果,company,美国的科技公司，生产手机和电脑。
杜鹃,bird,一种鸟，初夏时昼夜不停地啼叫。
杜鹃,flower,一种灌木，春天开红色的花。
雨伞,umbrella,挡雨的用具。
"""
TEXTS = [
    "我吃了一个很甜的苹果。",
    "苹果发布了新款手机。",
    "山上的杜鹃开得正红。",
    "杜鹃在林中啼叫。",
]


@pytest.fixture(scope="module")
def glossary(tmp_path_factory):
    path = tmp_path_factory.mktemp("glossary") / "glossary.csv"
    path.write_text(GLOSSES, "utf-8")
    return path


@pytest.fixture(scope="module")
def from_glosses(teacher, glossary):
    printed = cli("train", "--inventory", glossary, "-o", glossary.with_name("model")).stdout
    return glossary.with_name("model"), printed


def senses(model, texts):
    return [target["sense"] for own in spacy_wsd.tag(model, texts) for target in own["targets"]]


def test_glosses_alone_make_a_model(from_glosses):
    model, printed = from_glosses
    assert senses(model, TEXTS) == ["fruit", "company", "flower", "bird"]
    assert "rest on a gloss only: 5" in printed and "`transformer`" in printed
    assert "accuracy" not in printed


def test_the_builtin_encoder_reads_glosses(tmp_path):
    table = GLOSSES + "花,flower,植物的花朵。\n花,spend,用掉、耗费。\n"
    table += "中医,doctor,看病的医生、大夫。\n中医,medicine,传统的医学理论。\n"
    (tmp_path / "d.csv").write_text(table, "utf-8")
    nlp = spacy_wsd.train(inventory=tmp_path / "d.csv", preset="standard")
    assert spacy_wsd.evaluate(nlp, sample("苹果", "花", "中医"))["micro"] >= 0.8


def test_the_builtin_encoder_sees_what_a_definition_says():
    glosses = ["医生。", "大夫、医师。古代指官职。", "花朵。", "a doctor", "名詞。醫生"]
    rows = EncoderFeatures().of_glosses(["中医"] * 5, glosses, builtin_folding()).astype(float)
    doctor, synonym, flower, english, with_class = np.split(rows, 2, axis=1)[1]
    assert with_class == pytest.approx(doctor)
    assert doctor @ synonym > 0.4 > doctor @ flower and not english.any()


def test_explain_shows_the_gloss_and_the_nearest_evidence(from_glosses):
    [own] = spacy_wsd.explain(from_glosses[0], TEXTS[3])
    assert own.nearest[0][0] == "the gloss of bird" and "啼叫" in own.glosses["bird"]
    assert own.familiarity is None and own.evidence


def test_a_word_with_one_sense_needs_no_encoder(from_glosses, monkeypatch):
    monkeypatch.delattr(HubEncoder, "encode")
    assert senses(from_glosses[0], "带上雨伞") == ["umbrella"]


def test_a_sense_with_no_label_can_still_win(teacher, glossary):
    labels = [row("院子里种了几株[杜鹃]。", "flower"), row("[杜鹃]开满了山坡。", "flower")]
    nlp = spacy_wsd.train(labels, inventory=glossary)
    assert senses(nlp, TEXTS[2:]) == ["flower", "bird"]


def test_many_labels_of_one_sense_leave_room_for_the_other(teacher, glossary):
    fruit = [own for own in sample("苹果") if own["targets"][0]["sense"] == "fruit"]
    nlp = spacy_wsd.train(fruit, inventory=glossary, preset="transformer")
    assert spacy_wsd.evaluate(nlp, sample("苹果", path=SAMPLE_TEST))["micro"] >= 0.85


def test_refusing_a_few_matches_does_not_silence_a_word(glossary):
    refused = [row(text, "-") for text in ("[苹果]绿的衣服", "青[苹果]乐园", "小[苹果]这首歌")]
    nlp = spacy_wsd.train(refused, inventory=glossary, preset="standard")
    assert set(nlp(TEXTS[0])._.senses[0].probs) == {"fruit", "company"}


def test_one_gloss_among_bare_senses_is_not_an_answer(tmp_path):
    (tmp_path / "d.csv").write_text(GLOSSES + "带,carry,随身拿着\n带,lead,\n", "utf-8")
    assert senses(spacy_wsd.train(inventory=tmp_path / "d.csv", preset="standard"), "带") == []


def test_simplified_labels_join_the_traditional_word_that_has_their_sense(tmp_path):
    (tmp_path / "d.csv").write_text(
        "词,义项,释义\n髮,hair,頭上的毛\n發,send,送出\n發,grow,生長\n", "utf-8"
    )
    labels = [row("他们[发]了一封信", "send"), row("这棵树[发]了芽", "grow")]
    nlp = spacy_wsd.train(labels, inventory=tmp_path / "d.csv", preset="standard")
    for text in "他们发了一封信", "他們發了一封信":
        assert [(s.word, s.gloss) for s in nlp(text)._.senses] == [("發", "送出")]


def test_labels_take_over_from_misleading_glosses(teacher, tmp_path):
    swapped = GLOSSES.replace("fruit", "X").replace("company", "fruit").replace("X", "company")
    (tmp_path / "swapped.csv").write_text(swapped, "utf-8")
    nlp = spacy_wsd.train(sample("苹果"), inventory=tmp_path / "swapped.csv", preset="transformer")
    assert spacy_wsd.evaluate(nlp, sample("苹果", path=SAMPLE_TEST))["micro"] >= 0.85


def test_without_the_extra_glosses_are_not_quietly_misread(glossary, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(WsdError, match=r'only on glosses.*pip install "\.\[transformer\]"'):
        spacy_wsd.train(inventory=glossary)
    with pytest.raises(WsdError, match="does not read glosses"):
        spacy_wsd.train(inventory=glossary, preset="fast")


def test_simplified_text_gets_a_traditional_dictionarys_commoner_word(tmp_path):
    (tmp_path / "d.csv").write_text(
        "词,义项,释义\n后,1,君主的妻子\n後,1,時間較晚的\n後,2,背面\n", "utf-8"
    )
    nlp = spacy_wsd.train(inventory=tmp_path / "d.csv", preset="standard")
    texts = ["我们开会后，就走。", "王與后，皆來觀。"]
    assert [own["targets"][0]["word"] for own in spacy_wsd.tag(nlp, texts)] == ["後", "后"]


def test_uses_of_a_withheld_sense_are_unfamiliar(tmp_path):
    calls = [own for own in sample("打") if own["targets"][0]["sense"] == "call"]
    spacy_wsd.train(calls, tmp_path / "m")
    tests = sample("打", path=SAMPLE_TEST)
    known = {True: [], False: []}
    for gold, own in zip(tests, spacy_wsd.tag(tmp_path / "m", tests), strict=True):
        known[gold["targets"][0]["sense"] == "call"].append(own["targets"][0]["familiarity"])
    assert statistics.mean(known[True]) > 0.25 > statistics.mean(known[False])

    (tmp_path / "t.txt").write_text(
        "我给妈妈打电话。\n打了一场胜仗。\n给老师打个电话吧。\n", "utf-8"
    )
    assert spacy_wsd.tag_files(
        tmp_path / "m", tmp_path / "t.txt", tmp_path / "o.csv"
    ).unfamiliar == {"打": 1}
    assert "familiarity" in (tmp_path / "o.csv").read_text("utf-8")
    assert "is unfamiliar" in cli("explain", tmp_path / "m", "打了一场胜仗。").stdout
    picks = {
        r["line"]: r["targets"][0]["picked"]
        for r in spacy_wsd.suggest(tmp_path / "m", tmp_path / "t.txt")
    }
    assert picks[2] == "unfamiliar"


def test_a_model_with_no_encoder_cannot_tell(nlp):
    assert nlp("中医")._.senses[0].familiarity is None


def test_suggest_asks_nothing_of_a_dictionarys_word_with_one_sense(tmp_path):
    others = ["的", "是", "不", "在", *(f"甲{chr(0x4E00 + n)}" for n in range(1000))]
    table = GLOSSES + "".join(f"{word},1,某个意思\n" for word in others)
    (tmp_path / "d.csv").write_text(table, "utf-8")
    nlp = spacy_wsd.train(inventory=tmp_path / "d.csv", preset="standard")
    picks = spacy_wsd.suggest(nlp, ["他的雨伞是不在的。", "我吃苹果。"])
    assert [own["targets"][0]["word"] for own in picks] == ["苹果"]
