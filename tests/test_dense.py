"""The real vectors and the real encoder, on the sample."""

import json
import sys

import pytest
import spacy
from helpers import SAMPLE, SAMPLE_TEST, answers, row, run, sample
from tiny import random_encoder

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.pipeline.extensions import read_senses

FEW = sample("苹果", "打")[::7]


@pytest.fixture(scope="module")
def transformer(teacher):
    return spacy_wsd.train(FEW, preset="transformer")


def test_vectors(vectors_base, base):
    nlp = spacy_wsd.train(sample("苹果", "打"), preset="vectors", base=vectors_base)
    metrics = spacy_wsd.evaluate(nlp, sample("苹果", "打", path=SAMPLE_TEST))
    assert metrics["members"]["wsd_vectors"]["micro"] >= 0.8
    with pytest.raises(WsdError, match="needs word vectors"):
        spacy_wsd.add_to(spacy.load(base), nlp)


def test_vectors_need_a_base_that_has_them():
    with pytest.raises(WsdError, match="needs word vectors.*zh_core_web_md"):
        spacy_wsd.train(SAMPLE, preset="vectors")


def test_three_examples_a_sense_are_enough(transformer):
    assert spacy_wsd.evaluate(transformer, sample("苹果", "打", path=SAMPLE_TEST))["micro"] >= 0.85


def test_pooling_goes_by_character_offsets(transformer):
    odd = "𠀀😀 iPhone  15 \u200b，"
    texts = [f"{odd}我吃了一个苹果", f"{odd * 200}苹果公司发布了新手机{odd * 200}"]
    senses = [[t["sense"] for t in own["targets"]] for own in spacy_wsd.tag(transformer, texts)]
    assert senses == [["fruit"], ["company"]]


def test_an_answer_does_not_depend_on_the_other_targets(transformer):
    both = spacy_wsd.tag(transformer, "他打了电话就吃苹果")[0]["targets"]
    [one] = spacy_wsd.tag(transformer, row("他打了电话就吃[苹果]"))[0]["targets"]
    assert len(both) == 2 and both[1]["probs"] == pytest.approx(one["probs"])


def test_a_saved_model_loads_offline(transformer, tmp_path):
    transformer.to_disk(tmp_path / "model")
    code = "import spacy, sys; print(spacy.load(sys.argv[1])('吃苹果')._.senses[0].score)"
    env = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    score = float(run(sys.executable, "-c", code, tmp_path / "model", env=env).stdout)
    assert score == pytest.approx(answers(transformer("吃苹果"))[0][4], abs=1e-3)
    assert (tmp_path / "model" / "wsd" / "encoder.safetensors").is_file()


def test_the_cascade_asks_the_encoder_only_where_standard_is_unsure(teacher):
    nlp, asked = spacy_wsd.train(FEW, preset="cascade"), set()
    for doc in nlp.pipe(own["text"] for own in sample("苹果", "打", path=SAMPLE_TEST)):
        groups = (read_senses(doc, key) for key in ("wsd_standard", "wsd_encoder", "wsd"))
        for small, large, final in zip(*groups, strict=True):
            asked.add(bool(large.probs))
            assert bool(large.probs) == (small.score < 0.75)
            assert large.probs or final.probs == pytest.approx(dict(small.probs))
    assert asked == {False, True}


def test_code_in_a_model_folder_never_runs(torch_installed, tmp_path):
    folder = random_encoder("打", tmp_path / "encoder")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(WsdError, match="no code of its own"):
        spacy_wsd.train(FEW, preset="transformer", encoder=folder)
    assert not (tmp_path / "ran").exists()


def test_without_the_extra_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(WsdError, match=r'pip install "\.\[transformer\]"'):
        spacy_wsd.train(FEW, preset="transformer")
