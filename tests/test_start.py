"""More labels for a saved model, and the guard on replacing one."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import spacy
from helpers import (
    SAMPLE_INVENTORY,
    SAMPLE_TEST,
    answers,
    cli,
    examples_of,
    row,
    sample,
    write_jsonl,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import random_encoder

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.formats.records import Record, labelled_text
from spacy_wsd.heads.naive_bayes import naive_bayes
from spacy_wsd.pipeline.wsd import WordSenseDisambiguator
from spacy_wsd.training.learner import Learner

FIXED = {"components.wsd.model.selection": "none"}
TESTS = sample(path=SAMPLE_TEST)


def probs(model, rows=TESTS):
    return [target["probs"] for own in spacy_wsd.tag(model, rows) for target in own["targets"]]


def assert_alike(ours, theirs, tolerance=1e-5):
    assert ours == [pytest.approx(own, abs=tolerance) for own in theirs] != []


def inventory_of(folder, text):
    (folder / "inventory.csv").write_text(text, "utf-8")
    return folder / "inventory.csv"


@settings(max_examples=10)
@given(st.permutations(sample("打", "花")[::4]), st.integers(1, 20))
def test_counts_in_two_lots_are_the_counts_of_one(rows, cut):
    first = spacy_wsd.train(rows[:cut], preset="fast", overrides=FIXED)
    together = spacy_wsd.train(rows, preset="fast", overrides=FIXED)
    assert_alike(probs(spacy_wsd.train(rows[cut:], start=first)), probs(together))


@pytest.mark.parametrize("preset", ["standard", "fast", "transformer", "cascade"])
def test_each_preset_goes_on_without_its_corpus(preset, request, tmp_path):
    encoder = None
    if preset in ("transformer", "cascade"):
        request.getfixturevalue("torch_installed")
        characters = sorted({char for own in sample() for char in own["text"]})
        encoder = random_encoder(characters, tmp_path / "encoder")
    old = [*sample("中医"), *(own for own in sample("打") if own["targets"][0]["sense"] != "call")]
    new = [own for own in sample("打", "花") if own not in old]
    spacy_wsd.train(old, tmp_path / "m", preset=preset, encoder=encoder)
    before = probs(tmp_path / "m", sample("中医", path=SAMPLE_TEST))
    shutil.rmtree(tmp_path / "encoder", ignore_errors=True)
    spacy_wsd.train(new, tmp_path / "m", start=tmp_path / "m", cross_validate=True)
    assert_alike(probs(tmp_path / "m", sample("中医", path=SAMPLE_TEST)), before, 1e-9)
    metrics = spacy_wsd.evaluate(tmp_path / "m", sample("打", "花"))
    assert metrics["micro"] > 0.8 and metrics["seen_in_training"] == metrics["instances"]


def test_a_new_label_leaves_nothing_of_the_old_one():
    rows, text = sample("中医"), "邻居大妈说这个[中医]真不错"
    wrong = spacy_wsd.train([*rows, row(text, "typo")], preset="fast", overrides=FIXED)
    right = spacy_wsd.train([*rows, row(text, "doctor")], preset="fast", overrides=FIXED)
    assert_alike(probs(spacy_wsd.train([row(text, "doctor")], start=wrong)), probs(right))
    assert "typo" in probs(wrong, [row(text)])[0]  # The pipeline that it started from is as it was.


@pytest.mark.parametrize("name", ["model_dir", "standard_dir"])
def test_update_replaces_a_label_through_saving(name, request, tmp_path):
    nlp = spacy.load(request.getfixturevalue(name))
    nlp.update(examples_of(nlp, [row("邻居说这个[中医]真不错。", "typo")]))
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    nlp.update(examples_of(nlp, [row("鄰居說這個[中醫]真不錯", "doctor")]))
    [sense] = nlp("邻居说这个中医真不错。")._.senses
    assert sense.sense == "doctor" and "typo" not in sense.probs


def test_a_guess_does_not_replace_a_persons_label(nlp):
    label = sample("花")[0]
    guess = {**label, "targets": [{**label["targets"][0], "sense": "x", "probs": {"x": 1.0}}]}
    assert_alike(probs(spacy_wsd.train([guess], start=nlp, accept_guesses=True)), probs(nlp))


def test_a_refusal_can_be_taken_back():
    nlp = spacy_wsd.train([*sample("本"), row("他去过日[本]", "-")], preset="fast")
    assert not nlp("他去过日本")._.senses
    assert spacy_wsd.train([row("他去过日[本]", "japan")], start=nlp)("他去过日本")._.senses


def test_replaces_renames_and_merges_the_models_own_senses(standard, tmp_path):
    text = "word,sense,replaces\n花,bloom,flower\n打,act,hit|play\n"
    renamed = spacy_wsd.train(start=standard, inventory=inventory_of(tmp_path, text))
    flowers = sample("花", path=SAMPLE_TEST)
    expected = [{"bloom": own["flower"], "spend": own["spend"]} for own in probs(standard, flowers)]
    assert_alike(probs(renamed, flowers), expected, 1e-9)
    assert [own.sense for own in renamed("他在打篮球。他打了我一拳。他给我打电话。")._.senses] == [
        "act",
        "act",
        "call",
    ]
    more = spacy_wsd.train([row("满山的[花]都开了", "bloom")], start=renamed)
    assert set(probs(more, flowers)[0]) == {"bloom", "spend"}


def test_renumbering_is_refused(tmp_path):
    text = "word,sense,replaces\n花,1,\n花,2,1\n花,3,2\n"
    with pytest.raises(WsdError, match="row 3: 2 of 花 replaces 1, and is itself replaced by 3"):
        spacy_wsd.train(
            [row("红[花]", "1"), row("[花]钱", "2")], inventory=inventory_of(tmp_path, text)
        )


def test_glosses_add_senses_and_words(standard, tmp_path):
    text = "word,sense,gloss\n花,blurred,眼睛模糊不清\n光,light,照亮物体的光线\n光,only,只；仅仅\n"
    nlp = spacy_wsd.train(start=standard, inventory=inventory_of(tmp_path, text))
    assert [set(own.probs) for own in nlp("光看花")._.senses] == [
        {"light", "only"},
        {"flower", "spend", "blurred"},
    ]
    assert answers(nlp("他带我去看中医")) == answers(standard("他带我去看中医"))


def test_the_same_corpus_again_changes_nothing(standard):
    assert_alike(
        probs(spacy_wsd.train(sample(), start=standard, inventory=SAMPLE_INVENTORY)),
        probs(standard),
        1e-12,
    )


def test_the_base_stays_and_keeps_no_word_of_the_new_labels(tagged_nlp):
    nlp = spacy_wsd.train([row("龘靐说这根线[带]电", "charged")], start=tagged_nlp)
    assert nlp.pipe_names == tagged_nlp.pipe_names and not any(
        "龘" in own for own in nlp.vocab.strings
    )
    assert "charged" in nlp("这根线带电")._.senses[0].probs


def test_a_preset_that_kept_too_little_says_so_and_takes_new_words():
    nlp = spacy_wsd.train(sample("花"), preset="ensemble")
    with pytest.raises(WsdError, match="new labels for 花.*kind of model.*Train again"):
        spacy_wsd.train([row("一朵红[花]", "flower")], start=nlp)
    more = spacy_wsd.train(sample("花", "带"), start=nlp)
    assert [sense.word for sense in more("他带了一朵花")._.senses] == ["带", "花"]


@pytest.mark.parametrize(
    "path", ["format-1/NaiveBayes", "format-2/NaiveBayes", "format-2/Standard"]
)
def test_an_older_model_knows_its_uses_and_takes_new_words(path, tmp_path):
    zipfile.ZipFile(Path(__file__).parent / "fixtures" / f"{path}.zip").extractall(tmp_path)
    old, tests = tmp_path / "model", sample("中医", path=SAMPLE_TEST)
    (old / "answers.jsonl").unlink()
    with pytest.raises(WsdError, match="new labels for 中医.*earlier release.*Train again"):
        spacy_wsd.train(tests, start=old)
    with pytest.raises(WsdError, match="labelled uses, of which the new one would lack"):
        spacy_wsd.train(TESTS, old, preset="fast")
    spacy_wsd.train(sample("中医", "花"), tmp_path / "new", start=old, inventory=SAMPLE_INVENTORY)
    assert_alike(probs(tmp_path / "new", tests), probs(old, tests), 1e-9)
    metrics = spacy_wsd.evaluate(tmp_path / "new", sample("中医", "花"))
    assert metrics["seen_in_training"] == metrics["instances"] and metrics["coverage"] == 1


def test_start_refuses_other_settings(nlp):
    with pytest.raises(WsdError, match="--start keeps the model's own settings"):
        spacy_wsd.train(sample("花"), start=nlp, preset="fast")


def test_a_model_is_not_replaced_by_one_that_lost_its_labels(tmp_path):
    rows, model = sample("打"), tmp_path / "m"
    spacy_wsd.train(rows, model, preset="fast")
    refused = cli("train", write_jsonl(tmp_path / "c.jsonl", rows[::2]), "-o", model, check=False)
    assert (
        refused.returncode == 1
        and "60 labelled uses, of which the new one would lack 30" in refused.stderr
    )
    assert "--start" in refused.stderr and "--force" in refused.stderr
    corrected = [{**own, "targets": [{**own["targets"][0], "sense": "x"}]} for own in rows[:20]]
    spacy_wsd.train([*corrected, *rows[20:55]], model, preset="fast")
    with pytest.raises(WsdError, match="would lack"):
        spacy_wsd.train(rows[:5], model, start=spacy_wsd.train(rows[:5], preset="fast"))
    spacy_wsd.train(rows[:5], model, preset="fast", force=True)


@pytest.mark.parametrize("preset", ["fast", "ensemble"])
def test_two_models_are_one_to_every_command(preset):
    host = spacy_wsd.add_to(
        spacy_wsd.train(sample("花"), preset="fast"), spacy_wsd.train(sample("带"), preset=preset)
    )
    texts, both = ["他带我去看很香的花。", "别花那么多钱，带上伞。"], {"花", "带"}
    assert {own["word"] for own in spacy_wsd.count(host, texts) if own["count"]} == both
    assert {own["targets"][0]["word"] for own in spacy_wsd.suggest(host, texts)} == both
    assert {
        own.word for own in spacy_wsd.explain(host, texts[0]) if own.evidence or own.members
    } == both
    metrics = spacy_wsd.evaluate(host, sample("花", "带"))
    assert (
        metrics["baseline"]["coverage"] == 1 and metrics["seen_in_training"] == metrics["instances"]
    )
    more = spacy_wsd.train([row("眼睛[花]了", "blurred"), row("一把[伞]", "umbrella")], start=host)
    assert {own.sense for own in more("眼睛花了。一把伞")._.senses} == {"blurred", "umbrella"}


def test_removing_a_label_and_refitting_is_as_if_it_had_never_been():
    texts = [labelled_text(Record(own)) for own in sample("花", "带")]
    learner, other = (Learner("NaiveBayes", naive_bayes(selection="none")) for _ in range(2))
    learner.start(texts, {})
    other.start(texts[1:], {})
    loaded = Learner.of(learner.fit().model)
    loaded.remove_labels(loaded.read(texts[:1]))
    [word] = (fit := loaded.refit()).words
    ours, theirs = (own.first_voter.params[word] for own in (fit.model, other.fit().model))
    np.testing.assert_array_equal(ours["keys"], theirs["keys"])
    np.testing.assert_allclose(*(own["counts"][own["rows"][1:] - 1] for own in (ours, theirs)))


def test_training_with_no_base_builds_no_doc_and_calls_no_component(monkeypatch):
    def refuse(*arguments, **options):
        raise AssertionError("a Doc or a component was used")

    for name in "initialize", "update", "predict":
        monkeypatch.setattr(WordSenseDisambiguator, name, refuse)
    monkeypatch.setattr("spacy_wsd.pipeline.doc_table.DocTable.__init__", refuse)
    monkeypatch.setattr("spacy.lang.zh.ChineseTokenizer.__call__", refuse)
    monkeypatch.setattr("spacy_wsd.pipeline.base.Doc", refuse)
    nlp = spacy_wsd.train(sample("花"), preset="ensemble", cross_validate=True)
    assert spacy_wsd.train(sample("带"), start=nlp).pipe_names == nlp.pipe_names
