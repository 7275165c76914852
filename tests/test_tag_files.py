import csv
import gzip
import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest
from helpers import SAMPLE_TEXT, cli, read_jsonl, row, sample, write_jsonl

import spacy_wsd
from spacy_wsd import WsdError, tag_files
from spacy_wsd.tagging.tagger import Tagger

TEXT = SAMPLE_TEXT.read_text("utf-8")


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    (folder / "deep").mkdir()
    for number in range(5):
        (folder / f"{number}.txt").write_text(f"{number}\n" + TEXT * 200, "utf-8")
    (folder / "deep" / "0.txt.gz").write_bytes(gzip.compress(TEXT.encode("gbk")))
    return folder


@pytest.fixture(scope="module")
def undisturbed(model_dir, texts, tmp_path_factory):
    output = tmp_path_factory.mktemp("tagged")
    assert tag_files(model_dir, texts, output).files == 6
    return contents(output)


def test_rows_keep_their_order_and_other_keys(nlp):
    given = {
        "id": 7,
        "text": "伞和中医",
        "targets": [{"start": 2, "end": 4, "id": "b"}, {"start": 0, "end": 1}],
    }
    first, empty, none, found = spacy_wsd.tag(
        nlp, [given, "", {"text": "中医", "targets": []}, "中医"]
    )
    assert (first["id"], first["targets"][0]["id"], first["targets"][0]["word"]) == (7, "b", "中医")
    assert (first["targets"][1]["sense"], first["targets"][1]["probs"]) == (None, {})
    assert (empty["targets"], none["targets"], len(found["targets"])) == ([], [], 1)
    assert "sense" not in given["targets"][0]


def test_the_threshold_abstains(nlp):
    [target] = spacy_wsd.tag(nlp, "带", threshold=0.99)[0]["targets"]
    assert target["sense"] is None and len(target["probs"]) == 2


def test_tag_runs_only_what_it_needs_and_leaves_no_words_behind(tagged_nlp, monkeypatch):
    expected = [
        [s.probs for s in doc._.senses] for doc in tagged_nlp.pipe(["他去看中医。", "下雨了。"])
    ]
    tokenised, make_doc = [], tagged_nlp.make_doc
    monkeypatch.setattr(
        tagged_nlp, "make_doc", lambda text: tokenised.append(text) or make_doc(text)
    )
    for name in "parser", "ner":
        monkeypatch.setattr(tagged_nlp.get_pipe(name), "model", None)
    rows = spacy_wsd.tag(tagged_nlp, ["他去看中医。", "下雨了。"])
    assert [[t["probs"] for t in own["targets"]] for own in rows] == expected
    assert tokenised == ["他去看中医。"]
    size = len(tagged_nlp.vocab.strings)
    spacy_wsd.tag(tagged_nlp, "龘靐齉爩看中医")
    assert len(tagged_nlp.vocab.strings) == size


def test_a_rerun_skips_only_what_the_same_model_made_of_the_same_input(model_dir, tmp_path):
    source, output = tmp_path / "in", tmp_path / "in" / "out"
    source.mkdir()
    for name in "abc":
        (source / f"{name}.txt").write_text("看中医", "utf-8")
    first = tag_files(model_dir, source, output)
    again = tag_files(model_dir, source, output)
    assert (first.already_done, again.already_done, again.senses) == (0, 3, first.senses)
    (source / "a.txt").write_text("学中医", "utf-8")
    (output / "b.txt.jsonl").unlink()
    assert tag_files(model_dir, source, output).already_done == 1
    assert tag_files(model_dir, source, output, threshold=0.5).already_done == 0
    spacy_wsd.train([row("[中医]", "new")], tmp_path / "model")
    assert tag_files(tmp_path / "model", source, output, threshold=0.5).senses == {
        ("中医", "new"): 3
    }


def test_a_bad_file_does_not_stop_the_others(model_dir, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.jsonl").write_text('{"text": "x"}\n{')
    write_jsonl(tmp_path / "in" / "b.jsonl", sample("带"))
    result = cli("tag", model_dir, tmp_path / "in", "-o", tmp_path / "out", check=False)
    assert result.returncode == 1 and "a.jsonl, line 2" in result.stderr
    assert [path.name for path in (tmp_path / "out").glob("*.jsonl")] == ["b.jsonl.jsonl"]


def test_the_input_is_never_overwritten(model_dir, tmp_path):
    path = write_jsonl(tmp_path / "c.jsonl", sample("带"))
    with pytest.raises(WsdError, match="also an input"):
        tag_files(model_dir, path, path)
    assert read_jsonl(path) == sample("带")


def test_a_file_is_streamed(model_dir, texts, tmp_path, monkeypatch):
    written, tag = [], Tagger.tag

    def spy(self, *arguments):
        written.append(sum(path.stat().st_size for path in tmp_path.rglob("*")))
        return tag(self, *arguments)

    monkeypatch.setattr(Tagger, "tag", spy)
    tag_files(model_dir, texts / "0.txt", tmp_path / "out.jsonl")
    assert len(written) > 2 and written == sorted(set(written))


def test_two_processes_give_the_same_output(model_dir, texts, undisturbed, tmp_path):
    tag_files(model_dir, texts, tmp_path / "all", n_process=2)
    assert contents(tmp_path / "all") == undisturbed
    tag_files(model_dir, texts / "0.txt", tmp_path / "one.jsonl", n_process=2)
    one = [own | {"file": "0.txt"} for own in read_jsonl(tmp_path / "one.jsonl")]
    assert one == read_jsonl(tmp_path / "all" / "0.txt.jsonl")


def test_killed_and_started_again(model_dir, texts, undisturbed, tmp_path):
    process = subprocess.Popen(
        [sys.executable, "-m", "spacy_wsd", "tag", model_dir, texts, "-o", tmp_path]
    )
    wait_for(lambda: any(tmp_path.glob(".2.txt*")))
    process.kill()
    process.wait()
    assert contents(tmp_path) != undisturbed
    assert tag_files(model_dir, texts, tmp_path).already_done >= 2
    assert contents(tmp_path) == undisturbed


def test_a_dask_worker_killed_in_mid_run(model_dir, texts, undisturbed, tmp_path, require):
    require(find_spec("distributed"), 'needs: pip install ".[dask]"')
    from distributed import Client, LocalCluster

    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        pids = client.run(os.getpid)
        command = "tag", model_dir, texts, "-o", tmp_path, "--scheduler", cluster.scheduler_address
        process = subprocess.Popen([sys.executable, "-m", "spacy_wsd", *command])
        wait_for(lambda: any(tmp_path.glob(".*.txt*")))
        busy = next(worker for worker, tasks in client.processing().items() if tasks)
        os.kill(pids[busy], signal.SIGKILL)
        assert process.wait(180) == 0
    assert contents(tmp_path) == undisturbed


def test_a_rows_own_data_passes_through(model_dir, tmp_path):
    extras = [
        {"data": {"url": "u"}},
        {"entities": [[0, 1, "PER"]]},
        {"spans": [], "label": ["news"]},
    ]
    source = write_jsonl(tmp_path / "c.jsonl", [{"text": "他看中医", **own} for own in extras])
    tag_files(model_dir, source, tmp_path / "o.jsonl")
    for own, extra in zip(read_jsonl(tmp_path / "o.jsonl"), extras, strict=True):
        assert [target["word"] for target in own.pop("targets")] == ["中医"]
        assert own == {"text": "他看中医", "file": source.as_posix(), "line": own["line"], **extra}

    (tmp_path / "c.csv").write_text("id,text,label,score\nD17,他看中医,news,5\n", "utf-8")
    tag_files(model_dir, tmp_path / "c.csv", tmp_path / "o.csv")
    [line] = csv.DictReader((tmp_path / "o.csv").read_text("utf-8-sig").splitlines())
    assert [line[key] for key in ("text id", "label", "text score", "sense")] == [
        "D17",
        "news",
        "5",
        "doctor",
    ]


def test_conllu_gets_senses_on_its_tokens_as_guesses(model_dir, tmp_path):
    tokens = enumerate(["他", "看", "中医", "。"], 1)
    lines = [f"{n}\t{word}\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n" for n, word in tokens]
    (tmp_path / "a.conllu").write_text("".join(lines) + "\n", "utf-8")
    tag_files(model_dir, tmp_path / "a.conllu", tmp_path / "b.conllu")
    assert "Sense=doctor" in (tmp_path / "b.conllu").read_text("utf-8").splitlines()[2]
    with pytest.raises(WsdError, match="1 guesses"):
        spacy_wsd.evaluate(model_dir, tmp_path / "b.conllu")
