import inspect
import json
import re
import subprocess
import sys

import pytest
from helpers import SAMPLE, SAMPLE_INVENTORY, SAMPLE_TEST, row, run, write_jsonl

import spacy_wsd
from spacy_wsd.cli import main


@pytest.fixture
def call(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call_main(*arguments):
        monkeypatch.setattr(sys, "argv", ["spacy-wsd", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return call_main


def test_train_then_evaluate(call, tmp_path):
    code, printed = call("train", SAMPLE, "-o", "m", "--set", "components.wsd.threshold=0.8")
    assert code == 0 and "Cross-validated" in printed and "most frequent sense" in printed
    code, printed = call("evaluate", "m", SAMPLE_TEST, "--output", "m.json")
    metrics = json.loads((tmp_path / "m.json").read_text("utf-8"))
    assert metrics["coverage"] < 1 and f"{100 * metrics['precision']:.2f}" in printed


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["train", "missing.jsonl", "-o", "m"], "missing.jsonl: there is no such file"),
        (["train", SAMPLE, "-o", "m", "--base", "zh_nope"], "spacy download zh_nope"),
        (["train", SAMPLE, "-o", "m", "--preset", "nope"], "Choose from: cascade"),
        (["train", SAMPLE, "-o", "m", "--gold-tokens"], "line 1: gold tokens are needed"),
        (["train", SAMPLE, "-o", "m", "--config", SAMPLE], "is not a valid config"),
        (
            ["train", SAMPLE, "-o", "m", "--set", 'components.wsd.model.templates=["X"]'],
            "Valid forms",
        ),
        (["train", SAMPLE, "-o", "m", "--set", "components.wsd.model.alpa=1"], "alpa"),
        (["train", SAMPLE, "-o", "m", "--encoding", "nope"], "no encoding called"),
        (["convert", SAMPLE, "-o", "c.doc"], "Use one of: .jsonl"),
        (["convert", SAMPLE, "-o", "c.key"], "needs an id"),
        (["evaluate", "nope", SAMPLE], "neither a model folder"),
        (["tag", "nope", SAMPLE, "--threshold", "80"], "from 0 to 1"),
    ],
)
def test_an_error_names_its_cause_and_writes_nothing(call, arguments, message, tmp_path):
    code, printed = call(*arguments)
    assert code == 1 and message in printed
    assert list(tmp_path.iterdir()) == []


def test_a_failed_run_leaves_the_earlier_output(call, tmp_path):
    def snapshot():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    (tmp_path / "bad.jsonl").write_text(SAMPLE.read_text("utf-8") * 5 + "{", "utf-8")
    assert call("train", SAMPLE, "-o", "m")[0] == call("tag", "m", SAMPLE, "-o", "o.jsonl")[0] == 0
    before = snapshot()
    assert (
        call("train", "bad.jsonl", "-o", "m")[0]
        == call("tag", "m", "bad.jsonl", "-o", "o.jsonl")[0]
        == 1
    )
    assert snapshot() == before


def test_train_replaces_a_model_and_nothing_else(call, tmp_path):
    assert call("train", SAMPLE_TEST, "-o", "m")[0] == call("train", SAMPLE_TEST, "-o", "m")[0] == 0
    (tmp_path / "m" / "notes.txt").write_text("mine")
    assert "holds notes.txt" in call("train", SAMPLE_TEST, "-o", "m")[1]
    assert "not a WSD model" in call("train", SAMPLE_TEST, "-o", ".")[1]
    assert (tmp_path / "m" / "notes.txt").read_text() == "mine"


def test_train_keeps_a_model_that_knows_other_words(call, tmp_path):
    few = write_jsonl(tmp_path / "few.jsonl", [row("[帶]傘", "carry")])
    assert call("train", SAMPLE_TEST, "-o", "m")[0] == 0
    code, printed = call("train", few, "-o", "m")
    assert code == 1 and "中医" in printed and "old corpus" in printed and "带" not in printed
    glosses = "--inventory", SAMPLE_INVENTORY, "--preset", "standard"
    assert "old corpus" in call("train", *glosses, "-o", "m")[1]
    (tmp_path / "m" / "wsd" / "labels.csv").write_text("mine")
    assert "holds wsd/labels.csv" in call("train", SAMPLE_TEST, "-o", "m")[1]
    assert call("train", few, "-o", "m", "--force")[0] == 0


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_imports_nothing_heavy(option):
    result = run(sys.executable, "-X", "importtime", "-m", "spacy_wsd", option)
    modules = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "spacy-wsd" in result.stdout and "typer" in modules
    assert not modules & {"spacy", "scipy", "numpy"}


def test_tag_is_a_filter_that_needs_no_spacy(standard_dir):
    command = [sys.executable, "-X", "importtime", "-m", "spacy_wsd", "tag", standard_dir, "-"]
    result = subprocess.run(command, input="他去看中医。\n".encode("gbk") * 9, capture_output=True)
    rows = list(map(json.loads, result.stdout.splitlines()))
    assert [(own["line"], own["targets"][0]["sense"]) for own in rows[::8]] == [
        (1, "doctor"),
        (9, "doctor"),
    ]
    assert not {b"spacy", b"scipy", b"torch"} & set(result.stderr.split())


@pytest.mark.parametrize("name", sorted(set(spacy_wsd.__all__) - {"WsdError"}))
def test_a_function_names_and_documents_its_parameters(name):
    function = getattr(spacy_wsd, name)
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        assert re.search(rf"\b{parameter.name}\b", function.__doc__), parameter.name


def test_a_corpus_cannot_drive_the_terminal(call, tmp_path):
    corpus = write_jsonl(tmp_path / "c.jsonl", [row("[带]", "a\x1b[2Jb")])
    printed = call("convert", corpus, "-o", "o.jsonl")[1]
    assert "a\\x1b[2Jb" in printed and "\x1b" not in printed


def test_explain_takes_a_marked_target(call, model_dir):
    printed = call("explain", model_dir, "花钱看<head>中医</head>")[1]
    assert "中医 [3:5]: doctor" in printed and "C-1=看 +" in printed and "spend" not in printed
