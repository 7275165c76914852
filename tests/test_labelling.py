"""The inventory, `explain`, `suggest` and `audit`."""

from collections import Counter
from math import log

import openpyxl
import pytest
from helpers import (
    SAMPLE,
    SAMPLE_TEXT,
    bare,
    contexts_of,
    essence,
    fill_in,
    row,
    sample,
    write_jsonl,
)

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.corpus.merging import read_corpus

INVENTORY = "词,义项,释义,例句1,例句2\n花,flower,花朵,～开了|一朵花,红～\n花,spend,用掉,[花]钱买花,～时间\n花,blur,模糊,,\n"


@pytest.fixture
def inventory(tmp_path):
    (tmp_path / "inventory.csv").write_text(INVENTORY, "utf-8")
    return tmp_path / "inventory.csv"


def test_a_dictionary_alone_starts_a_model(inventory, tmp_path):
    entries = [
        {
            "word": "花",
            "sense": "flower",
            "gloss": "花朵",
            "examples": ["花开了", "一朵花", "红花"],
        },
        {"word": "花", "sense": "spend", "gloss": "用掉", "examples": ["[花]钱买花", "花时间"]},
    ]
    for path in inventory, write_jsonl(tmp_path / "inventory.jsonl", entries):
        [sense] = spacy_wsd.train([], inventory=path, preset="fast")("别花那么多钱")._.senses
        assert (sense.sense, sense.gloss) == ("spend", "用掉")


def test_a_label_outside_the_inventory_names_the_nearest(inventory):
    with pytest.raises(WsdError, match="row 1: the sense 'spnd' of 花.*nearest is 'spend'"):
        spacy_wsd.train([row("[花]钱", "spnd")], inventory=inventory)


def test_glosses_reach_the_model_through_a_docbin(inventory, tmp_path):
    spacy_wsd.convert(sample("花"), tmp_path / "c.spacy", inventory=inventory)
    assert spacy_wsd.train(tmp_path / "c.spacy")("别花那么多钱")._.senses[0].gloss == "用掉"


@pytest.mark.parametrize("name", ["NaiveBayes", "MaxEnt", "RfrSum"])
def test_the_evidence_adds_up_to_the_score(name):
    nlp = bare(sample("打"), model={"@architectures": f"spacy_wsd.{name}.v1"})
    text = "他打电话叫我去打球，打得很好。"
    for own, sense in zip(spacy_wsd.explain(nlp, text), nlp(text)._.senses, strict=True):
        odds = log(sense.probs[own.winner] / sense.probs[own.runner_up])
        assert sum(value for _, value in own.evidence) == pytest.approx(odds, abs=1e-4)


def test_standards_templates_account_for_all_but_what_its_encoder_scores():
    nlp, marked = spacy_wsd.train(sample("打")), row("他叫我去[打]球。")
    [own], model = spacy_wsd.explain(nlp, marked), nlp.get_pipe("wsd").step().model
    encoder, senses = model.voters[1], list(model.lexicon.entries["打"].senses)
    [scores] = encoder.scores("打", encoder.classifier.features(contexts_of([marked])), 3)
    lead = scores[senses.index(own.winner)] - scores[senses.index(own.runner_up)]
    assert dict(own.evidence)["encoder"] == pytest.approx(lead, abs=1e-4)
    assert len(own.evidence) > 5


def test_the_sheet_goes_back_with_only_its_filled_rows(inventory, tmp_path):
    nlp = spacy_wsd.train(sample("花"), inventory=inventory)
    spacy_wsd.suggest(nlp, SAMPLE_TEXT, tmp_path / "todo.xlsx", limit=4)
    book = openpyxl.load_workbook(tmp_path / "todo.xlsx")
    assert len(book.active.data_validations.dataValidation) == 4
    assert {cell.value for cell in book["choices"][1]} == {"flower", "spend", "blur", "-"}
    fill_in(tmp_path / "todo.xlsx", [None, "blur"])
    corpus = read_corpus(tmp_path / "todo.xlsx").gold()
    assert [t["sense"] for r in corpus.records for t in r.targets] == ["blur"]
    assert corpus.skipped == {"targets with no sense": 3}


def test_suggest_prefers_doubt_and_skips_what_is_labelled(nlp):
    texts = ["我给妈妈打电话。", "打", "打", sample("打")[0]["text"]]
    assert [own["text"] for own in spacy_wsd.suggest(nlp, texts, limit=1)] == ["打"]
    assert sorted(own["text"] for own in spacy_wsd.suggest(nlp, texts)) == sorted(texts[:2])


def test_suggest_without_a_model_is_spread_and_varied():
    texts = [f"他给{name}打了电话。" for name in "甲乙丙丁戊"] + [
        "操场上有人在打篮球",
        "一朵花",
        "花钱",
        "花开",
    ]
    rows = spacy_wsd.suggest(None, texts, words=["打", "花"], limit=4)
    assert Counter(own["targets"][0]["word"] for own in rows) == {"打": 2, "花": 2}
    assert "操场上有人在打篮球" in [own["text"] for own in rows]


def test_audit_finds_a_wrong_label_and_its_sheet_corrects_it(tmp_path):
    corpus = write_jsonl(tmp_path / "c.jsonl", [*sample("打"), row("我给妈妈[打]了个电话", "hit")])
    [top] = spacy_wsd.audit(corpus, tmp_path / "doubts.xlsx", limit=1)
    assert (top["targets"][0]["guess"], top["place"]) == ("call", f"{corpus}, line 61")
    fill_in(tmp_path / "doubts.xlsx", ["call"])
    fixed = essence([corpus, tmp_path / "doubts.xlsx"])
    assert (len(fixed), fixed[-1][4]) == (61, "call")


def test_a_filled_sheet_is_never_overwritten(nlp, tmp_path):
    for _ in range(2):
        spacy_wsd.suggest(nlp, SAMPLE_TEXT, tmp_path / "todo.xlsx")
    fill_in(tmp_path / "todo.xlsx", ["doctor"])
    with pytest.raises(WsdError, match="has senses filled in"):
        spacy_wsd.suggest(nlp, SAMPLE_TEXT, tmp_path / "todo.xlsx")
    with pytest.raises(WsdError, match="has senses filled in"):
        spacy_wsd.audit(SAMPLE, tmp_path / "todo.xlsx")
    with pytest.raises(WsdError, match="not overwritten"):
        spacy_wsd.evaluate(nlp, SAMPLE, report=tmp_path / "todo.xlsx")


def test_a_corrected_guess_is_gold(model_dir, tmp_path):
    spacy_wsd.tag_files(model_dir, SAMPLE_TEXT, tmp_path / "tagged.xlsx")
    fill_in(tmp_path / "tagged.xlsx", ["medicine"])
    [record] = read_corpus(tmp_path / "tagged.xlsx").gold().records
    assert [target["sense"] for target in record.targets] == ["medicine"]


def test_suggest_offers_the_other_words_of_a_labelled_sentence():
    nlp = spacy_wsd.train([row("他带我去看[中医]。", "doctor"), row("[带]伞", "carry")])
    assert [own["targets"][0]["word"] for own in spacy_wsd.suggest(nlp, ["他带我去看中医。"])] == [
        "带"
    ]
