"""What a release saved, every later release opens. Add fixtures; never replace them."""

import zipfile
from pathlib import Path

import pytest
import spacy
import srsly
from helpers import SAMPLE, essence, read_jsonl, sample

import spacy_wsd
from spacy_wsd.pipeline.saving import FORMAT_VERSION

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("*/*.zip")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_an_old_model_gives_its_old_answers(path, tmp_path, request):
    if path.stem == "Transformer":
        request.getfixturevalue("torch_installed")
    zipfile.ZipFile(path).extractall(tmp_path)
    expected = read_jsonl(tmp_path / "model" / "answers.jsonl")
    rows = spacy_wsd.tag(tmp_path / "model", [own["text"] for own in expected])
    # An encoder's precision depends on the processor.
    tolerance = 0.03 if path.stem == "Transformer" else 1e-5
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


@pytest.mark.parametrize("with_base", [False, True])
def test_a_saved_model_has_no_word_of_its_corpus(with_base, request, tmp_path):
    secret = {"text": "龘靐QZXJW看中医", "targets": [{"start": 8, "end": 10, "sense": "doctor"}]}
    base = request.getfixturevalue("base") if with_base else None
    spacy_wsd.train([*sample("中医"), secret], tmp_path / "model", base=base)
    saved = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"doctor" in saved
    for leak in "龘靐", "QZXJW", str(SAMPLE.parent):
        assert leak.encode() not in saved and srsly.json_dumps(leak)[1:-1].encode() not in saved
