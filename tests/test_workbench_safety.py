"""The workbench loses nothing, and lets only its user in."""

import errno
import json
import os
import shutil
import socket
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from bench import Client, Refused, opened, text_of, write_books
from helpers import ROOT, cli
from hypothesis import given, settings
from hypothesis import strategies as st

import spacy_wsd
from benchmarks.workbench import killed_runs
from spacy_wsd import WsdError
from spacy_wsd.workbench import folder as folders
from spacy_wsd.workbench.folder import Change, Folder


@pytest.fixture(autouse=True)
def books(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    write_books(tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")


@pytest.fixture
def labels():
    with opened("books", "work", inventory="senses.csv") as client:
        client.label_some(3)
        return client.labels()


def test_a_kill_loses_no_saved_label():
    n_saved, n_lost = killed_runs(Path("books"), Path("work"), "花", ["flower", "spend"], 3)
    assert n_saved > 3 and n_lost == 0


def test_undo_reaches_back_through_a_restart(labels):
    with opened(output="work") as client:
        client.change("sense", old="flower", sense="spend", gloss="")
        assert set(client.labels().values()) == {"spend"}
        client.change("remove-word")
    with opened(output="work") as client:
        assert [client.change("undo")["action"] for _ in "12"] == ["remove word", "merge senses"]
        assert client.labels() == labels
    with opened(output="work") as client:
        client.change("undo")
        assert len(client.labels()) == 2


@settings(max_examples=25)
@given(
    st.lists(
        st.one_of(st.integers(0, 4), st.sampled_from(["undo", "reopen", "killed"])), max_size=12
    )
)
def test_a_folder_is_always_as_its_history_says(tmp_path_factory, steps):
    path, states = tmp_path_factory.mktemp("folder"), [set()]
    folder = Folder(path)
    for step in steps:
        if step == "undo" and len(states) > 1:
            folder.undo()
            states.pop()
        elif step == "reopen":
            folder = Folder(path)
        elif step != "undo":
            word, table = f"w{step}", path / "words.jsonl"
            before, rows = (
                table.read_bytes() if table.exists() else b"",
                {"words": [{"word": word}]},
            )
            folder.apply(
                Change("", word, rows) if word in states[-1] else Change("", word, {}, rows)
            )
            states.append(states[-1] ^ {word})
            if step == "killed":  # After the history was written, and in the middle of the next.
                table.write_bytes(before)
                history = path / "history.jsonl"
                history.write_bytes(history.read_bytes()[:-1] + b'{"action": "lab')
                folder = Folder(path)
        assert {row["word"] for row in folder.tables["words"].values()} == states[-1]


@pytest.mark.parametrize("n_syncs", [0, 1, 2])
def test_a_full_disk_changes_nothing(labels, monkeypatch, n_syncs):
    with opened(output="work") as client:
        files, left = (
            {own: own.read_bytes() for own in Path("work").glob("*.jsonl")},
            iter(range(n_syncs)),
        )

        def sync(_):
            if next(left, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with monkeypatch.context() as patch, pytest.raises(Refused, match="No space left"):
            patch.setattr(folders.os, "fsync", sync)
            client.change("sense", old="flower", sense="bloom", gloss="")
        assert files == {own: own.read_bytes() for own in files} and client.labels() == labels
        client.label_some(1)
        assert len(client.labels()) == 4


def test_a_tab_that_is_behind_saves_nothing(labels):
    with spacy_wsd.label(output="work", browser=False, wait=False) as workbench:
        one, other = Client(workbench), Client(workbench)
        line = one.lines(show="unlabelled")[0]
        one.label(line, "flower")
        with pytest.raises(Refused, match="409 Another tab"):
            other.label(line, "spend")
        assert one.labels() == labels | {text_of(line): "flower"}
        second = cli("label", "-o", "work", "--no-browser", check=False)
        assert second.returncode == 1 and "has this folder open already" in second.stderr


def test_a_file_that_was_edited_meanwhile_is_not_overwritten(labels):
    path = Path("work/labels.jsonl")
    with opened(output="work") as client:
        edited = path.read_text("utf-8").replace('"spend"', '"pay"').replace("\n", "\r\n")
        path.write_bytes(edited.encode("utf-8-sig"))
        with pytest.raises(Refused, match="changed by another program"):
            client.label_some(1)
    with opened(output="work") as client:
        assert client.labels() == {
            text: own.replace("spend", "pay") for text, own in labels.items()
        }
        assert "pay" in [own["sense"] for own in client.settled()["word"]["senses"]]
        client.label_some(1)
    path.write_text("".join(path.read_text("utf-8").splitlines(True)[:-1]), "utf-8")
    with opened(output="work") as client:
        assert len(client.labels()) == 3
    path.write_text(path.read_text("utf-8") + "{oops\n", "utf-8")
    with pytest.raises(WsdError, match="labels.jsonl, line 4"), opened(output="work"):
        pass


def test_texts_that_moved_or_changed(labels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("project").rename("moved")
    with opened(output="moved/work") as client:
        assert client.labels() == labels and not client.notes
    Path("moved/books").rename("elsewhere")
    with pytest.raises(WsdError, match="no longer there. Your labels are intact"):
        spacy_wsd.label(output="moved/work")
    for path in Path("elsewhere").iterdir():
        path.write_text(
            "新加的一行。\n" + path.read_text("utf-8").replace(min(labels), ""), "utf-8"
        )
    with opened("elsewhere", "moved/work") as client:
        assert "Changed or gone" in client.notes[0]
        assert client.labels() == {text: own for text, own in labels.items() if text != min(labels)}
        assert client.settled()["words"][0]["labels"] == 3


def test_what_it_will_not_open(labels):
    with pytest.raises(WsdError, match="not a folder of `label`"):
        spacy_wsd.label("books", "books")
    with pytest.raises(WsdError, match="Give the texts"):
        spacy_wsd.label(output="new")
    Path("bad.jsonl").write_text("{oops")
    with pytest.raises(WsdError, match="bad.jsonl, line 1"):
        spacy_wsd.label("bad.jsonl", "new")
    assert not Path("new").exists()
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(WsdError, match="another program"),
    ):
        spacy_wsd.label(output="work", port=taken.getsockname()[1])
    path = Path("work/workbench.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format": 99}))
    for command in spacy_wsd.train, lambda folder: spacy_wsd.label(output=folder):
        with pytest.raises(WsdError, match="format 99"):
            command("work")


def test_a_folder_of_format_3_opens_whole():
    shutil.copytree(ROOT / "tests" / "fixtures" / "format-3-workbench", "work")
    with opened("books", "work") as client:
        assert len(client.labels()) == 4 + 2 and client.get("counts")["accuracy"]["n_checks"] == 2
        assert client.change("undo")["action"] == "check"


def test_only_its_user_gets_in(labels):
    with spacy_wsd.label(output="work", browser=False, wait=False) as workbench:
        parts = urlsplit(workbench.url)
        assert parts.hostname == "127.0.0.1" and len(parts.path) > 30

        def status(path, method="GET", **headers):
            connection = HTTPConnection(parts.netloc)
            connection.request(
                method, path, b'{"revision": 0}', {"Content-Type": "application/json"} | headers
            )
            return connection.getresponse().status

        state, undo = f"{parts.path}api/state", f"{parts.path}api/undo"
        assert status(parts.path) == status(state) == status(f"{parts.path}main.js") == 200
        for path in "/", "/api/state", "/main.js", f"{parts.path[:-2]}/api/state":
            assert status(path) == 403
        assert status(state, Host="other.invalid") == 403
        for origin in "http://other.invalid", "null", "http://127.0.0.1:1":
            assert status(undo, "POST", Origin=origin) == 403
        for name in (
            "labels.jsonl",
            "../server.py",
            "..%2Fserver.py",
            "api/download/..%2Flabels.jsonl",
        ):
            assert status(parts.path + name) == 404
        once = urlsplit(workbench.url_once).path
        assert [status(once), status(once)] == [302, 403]
        assert Client(workbench).labels() == labels
    assert not any(
        parts.path[1:-1] in own.read_text("utf-8") for own in Path("work").glob("*.json*")
    )
