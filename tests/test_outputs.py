"""An output replaces a file only where nothing of the user's would go with it."""

import errno
import io
from pathlib import Path

import openpyxl
import pytest
from files import guess, json_lines, put, row, write

from spacy_wsd import WsdError
from spacy_wsd.corpus.merging import read_corpus
from spacy_wsd.corpus.outputs import COUNT_COLUMNS, PAGE_MARK, check_replaceable, write_config
from spacy_wsd.formats.files import write_table
from spacy_wsd.util.atomic import locked

KINDS = ["tagged", "sheet", "corpus", "counts", "metrics", "agreement", "page", "config"]
LABELLED = [row("看[中医]", "doctor", id="中医.1")]


def tagged(path):
    return write(
        path, [guess("看[中医]", id="中医.1"), guess("学[中医]", None, id="中医.2")], ["score"]
    )


def sheet(path):
    return write(path, [row("看[中医]", senses="doctor", choices=["doctor", "-"])], ["senses"])


def counts(path):
    write_table(path, COUNT_COLUMNS, [["all", "带", "a", None, 1, 1.0, None, None, 2.5, 1, 1, 0]])
    return path


def config(path):
    write_config(path, "[nlp]\n")
    return path


def allowed(path, kind, **settings):
    try:
        check_replaceable(path, kind, **settings)
    except WsdError as error:
        assert path.name in str(error) and "--force" in str(error)
        check_replaceable(path, kind, force=True, **settings)
        return False
    return True


@pytest.mark.parametrize(
    "kind, make, extension",
    [
        *(("tagged", tagged, own) for own in ("jsonl", "jsonl.gz", "csv", "xlsx", "conllu", "key")),
        *(("sheet", sheet, own) for own in ("jsonl", "tsv", "xlsx")),
        *(("counts", counts, own) for own in ("jsonl", "csv", "xlsx")),
        ("metrics", lambda path: put(path, {"micro": 1, "macro": 1}), "json"),
        ("agreement", lambda path: put(path, {"items": 1, "agreement": 1, "kappa": 1}), "json"),
        ("page", lambda path: put(path, f"<html><head>{PAGE_MARK}"), "html"),
        ("config", config, "cfg"),
    ],
)
def test_an_output_is_replaced_only_by_its_own_kind(tmp_path, kind, make, extension):
    path = make(tmp_path / f"out.{extension}")
    assert [own for own in KINDS if allowed(path, own)] == [kind]
    assert not allowed(path, kind, inputs=[None, {"text": "带"}, [str(path)]])
    path.chmod(0o444)
    assert not allowed(path, kind)


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx", "conllu", "key"])
def test_labels_are_replaced_only_by_a_corpus_that_keeps_them(tmp_path, extension):
    path = write(tmp_path / f"out.{extension}", LABELLED)
    assert not any(allowed(path, kind) for kind in KINDS)
    more = read_corpus([row("[带]伞", "carry", id="带.1"), *LABELLED]).records
    assert allowed(path, "corpus", keeps=more)
    other = read_corpus([row("看[中医]", "medicine", id="中医.1")]).records
    assert not allowed(path, "corpus", keeps=other)


@pytest.mark.parametrize(
    "name, content",
    [
        ("texts.jsonl", json_lines([{"text": "看中医"}])),
        ("targets.jsonl", json_lines([row("[带]伞")])),
        ("texts.csv", "text\n看中医\n"),
        ("broken.csv", "句子,义项\n看中医,doctor\n"),
        ("corpus.json", LABELLED),
        ("notes.xlsx", "not a workbook"),
    ],
)
def test_a_users_file_is_never_replaced(tmp_path, name, content):
    path, keeps = put(tmp_path / name, content), read_corpus([row("[花]钱", "spend")]).records
    assert not any(allowed(path, kind, keeps=keeps) for kind in KINDS)


@pytest.mark.parametrize("kind, make", [("tagged", tagged), ("sheet", sheet), ("counts", counts)])
def test_a_note_in_a_table_is_an_edit(tmp_path, kind, make):
    book = openpyxl.load_workbook(make(tmp_path / "out.xlsx"))
    book.active["A2"].comment = openpyxl.comments.Comment("存疑", "me")
    book.save(tmp_path / "out.xlsx")
    assert not allowed(tmp_path / "out.xlsx", kind)
    path = make(tmp_path / "out.csv")
    put(path, "".join(f"{line},备注\n" for line in path.read_text("utf-8").splitlines()))
    assert not allowed(path, kind)


@pytest.mark.parametrize("extension", ["jsonl", "csv", "conllu", "key"])
def test_a_corrected_guess_is_a_label(tmp_path, extension):
    path = tagged(tmp_path / f"out.{extension}")
    assert not allowed(
        put(path, path.read_text("utf-8").replace("doctor", "medicine", 1)), "tagged"
    )


def test_an_edited_config_stays(tmp_path):
    path = config(tmp_path / "c.cfg")
    assert not allowed(put(path, path.read_text() + 'lang = "zh"\n'), "config")


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx", "out.jsonl.gz"])
def test_a_full_disk_leaves_the_old_output(tmp_path, monkeypatch, name):
    class Full(io.FileIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    before = tagged(tmp_path / name).read_bytes()
    with monkeypatch.context() as patch, pytest.raises(WsdError, match=f"{name}: .*No space left"):
        patch.setattr(Path, "open", lambda path, mode: io.BufferedWriter(Full(path, "w")))
        write(tmp_path / name, LABELLED)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_second_run_into_a_folder_is_refused(tmp_path):
    with (
        locked(tmp_path / "out"),
        pytest.raises(WsdError, match="another run"),
        locked(tmp_path / "out"),
    ):
        pass
    with locked(tmp_path / "out"):
        pass
