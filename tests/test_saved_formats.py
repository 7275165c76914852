"""What a release saved, every later release opens. Add fixtures; never replace them."""

import shutil
import zipfile
from pathlib import Path

import pytest
import spacy
import srsly
from helpers import SAMPLE, essence, read_jsonl, row, sample
from tiny import random_encoder

import spacy_wsd
from spacy_wsd.model.saving import FORMAT_VERSION
from spacy_wsd.pipeline.presets import presets
from spacy_wsd.text import fold

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("*/*.zip")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_an_old_model_gives_its_old_answers(path, tmp_path, request):
    if path.stem == "Transformer":
        request.getfixturevalue("torch_installed")
    zipfile.ZipFile(path).extractall(tmp_path)
    expected = read_jsonl(tmp_path / "model" / "answers.jsonl")
    texts = [own["text"] for own in expected]
    spacy.load(tmp_path / "model").to_disk(tmp_path / "again")
    rows = spacy_wsd.tag(tmp_path / "model", texts)
    assert spacy_wsd.tag(tmp_path / "again", texts) == rows
    # An encoder's precision depends on the processor.
    tolerance = 0.03 if path.stem in ("Transformer", "Standard") else 1e-5
    assert any(own["targets"] for own in expected)
    for new, old in zip(rows, expected, strict=True):
        probs = [pytest.approx(target["probs"], abs=tolerance) for target in old["targets"]]
        assert [target["probs"] for target in new["targets"]] == probs


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_an_old_corpus_opens(version):
    folder = FIXTURES / f"format-{version}"
    assert essence(folder / "corpus.spacy") == essence(folder / "corpus.jsonl") != []


def test_a_newer_format_asks_for_an_upgrade(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    srsly.write_msgpack(tmp_path / "wsd" / "state.msgpack", {"format": FORMAT_VERSION + 1})
    with pytest.raises(spacy_wsd.WsdError, match="Upgrade spacy_wsd"):
        spacy.load(tmp_path)


def test_saving_over_another_model_leaves_nothing_of_it(standard, nlp, tmp_path):
    standard.to_disk(tmp_path)
    nlp.to_disk(tmp_path)
    assert not (tmp_path / "wsd" / "encoder.onnx").exists()


def zero_a_block(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 4096] = bytes(4096)
    path.write_bytes(data)


@pytest.mark.parametrize("name", ["state.msgpack", "data.msgpack", "encoder.onnx"])
def test_a_damaged_model_is_refused(standard_dir, name, tmp_path):
    zero_a_block(shutil.copytree(standard_dir, tmp_path / "m") / "wsd" / name)
    for load in spacy.load, lambda path: spacy_wsd.tag(path, "中医"):
        with pytest.raises(spacy_wsd.WsdError, match=f"{name} is missing or damaged"):
            load(tmp_path / "m")


def test_a_damaged_base_is_refused(tagged_nlp, tmp_path):
    tagged_nlp.to_disk(tmp_path)
    zero_a_block(tmp_path / "tok2vec" / "model")
    with pytest.raises(spacy_wsd.WsdError, match="tok2vec/model is missing or damaged"):
        spacy.load(tmp_path)


def test_a_model_folds_as_it_did_when_it_was_trained(model_dir, monkeypatch, tmp_path):
    monkeypatch.setattr(fold, "TABLES", tmp_path)
    fold.builtin_folding.cache_clear()
    assert [sense.word for sense in spacy.load(model_dir)("隊伍")._.senses] == ["队伍"]


def leaks(folder):
    saved = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert b"doctor" in saved
    return [
        secret
        for secret in ("龘靐", "QZXJW", str(SAMPLE.parent))
        if any(form in saved for form in (secret.encode(), srsly.json_dumps(secret)[1:-1].encode()))
    ]


SECRET_ROWS = [*sample("中医"), row("龘靐QZXJW看[中医]", "doctor")]


@pytest.mark.parametrize("preset, needs", [*((name, None) for name in presets()), ("fast", "base")])
def test_a_saved_model_has_no_word_of_its_corpus(preset, needs, request, tmp_path):
    needs, encoder = "vectors_base" if preset == "vectors" else needs, None
    if preset in ("transformer", "cascade"):
        request.getfixturevalue("torch_installed")
        encoder = random_encoder(
            sorted({char for own in sample("中医") for char in own["text"]}), tmp_path / "encoder"
        )
    base = needs and request.getfixturevalue(needs)
    spacy_wsd.train(SECRET_ROWS, tmp_path / "model", preset=preset, base=base, encoder=encoder)
    assert leaks(tmp_path / "model") == []


def test_a_planted_leak_is_seen(tmp_path):
    nlp = spacy_wsd.train(SECRET_ROWS, preset="fast")
    nlp.vocab.strings.add(SECRET_ROWS[-1]["text"])
    nlp.to_disk(tmp_path)
    assert leaks(tmp_path) == ["龘靐", "QZXJW"]
