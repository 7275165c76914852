"""project.yml's workflows, and installing outside the checkout."""

import json
import re
import shutil
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLE, run

import spacy_wsd

LOAD_OFFLINE = """
import socket, sys
socket.socket.connect = None
import spacy
print(spacy.load(sys.argv[1])("\\u4ed6\\u53bb\\u770b\\u4e2d\\u533b")._.senses[0].sense)
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory, require):
    """The working tree, committed in a repository of its own."""
    require(shutil.which("git") and (ROOT / ".git").exists(), "needs a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in (
        "init -b main",
        "add .",
        "-c user.name=test -c user.email=test@example.com commit -m all",
    ):
        run("git", *command.split(), cwd=folder)
    return folder


@pytest.fixture
def project(repository, tmp_path):
    folder = tmp_path / "a project"
    run(
        sys.executable,
        "-m",
        "spacy",
        "project",
        "clone",
        ".",
        tmp_path / "clone",
        "--repo",
        repository.as_uri(),
    )
    (tmp_path / "clone").rename(folder)

    def workflow(name, check=True, **variables):
        overrides = [part for key, value in variables.items() for part in (f"--vars.{key}", value)]
        return run(
            sys.executable,
            "-m",
            "spacy",
            "project",
            "run",
            name,
            ".",
            *overrides,
            cwd=folder,
            check=check,
        )

    workflow.folder = folder
    workflow.metrics = lambda name: json.loads(
        (folder / "metrics" / f"{name}.json").read_text("utf-8")
    )
    return workflow


def new_python(folder, *requirements):
    """A new environment. It borrows this one's dependencies, but not this library."""
    venv.create(folder)
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    own = run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").stdout.strip()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "wsd" not in path.name:
            Path(own, path.name).symlink_to(path)
    for requirement in requirements:
        run(
            python,
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--no-index",
            "--no-build-isolation",
            requirement,
        )
    return python


def test_demo_and_its_package_beside_the_wheel(project, repository, tmp_path):
    assert "[中医]" in project("demo").stdout
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, repository)
    wheels = (
        next(tmp_path.glob("spacy_wsd*.whl")),
        next(project.folder.glob("packages/sample/*.whl")),
    )
    python = new_python(tmp_path / "venv", *wheels)
    assert run(python, "-c", LOAD_OFFLINE, "zh_wsd_sample", cwd=tmp_path).stdout == "doctor\n"
    assert (
        "doctor"
        in run(python, "-m", "spacy_wsd", "tag", "zh_wsd_sample", SAMPLE, cwd=tmp_path).stdout
    )


def test_a_workflow_runs_twice_and_as_on_windows(project, monkeypatch):
    """There, a command's quotes stay in its arguments."""
    from weasel.cli.run import project_run

    monkeypatch.setattr("weasel.util.commands.is_windows", True)
    overrides = {"vars.preset": "fast"}
    for step in "convert", "select", "convert", "select", "train", "evaluate", "evaluate":
        project_run(project.folder, step, overrides=overrides, force=True)
    assert project.metrics("sample")["coverage"] == 1


def test_dictionary(project, data, teacher, tmp_path):
    """On a slice of it."""
    with tarfile.open(data / "moe" / "pack.tar.xz") as archive:
        file = next(own for own in archive if re.search(r"/\d+\.txt$", own.name))
        entries = json.load(archive.extractfile(file))
    (tmp_path / "moe").mkdir()
    (tmp_path / "moe" / "1.txt").write_text(json.dumps(dict(list(entries.items())[:150])))
    shutil.copy(data / "moe" / "reviseddict_10312.pdf", tmp_path / "moe")
    assert "rest on a gloss only" in project("dictionary", moe_dir=tmp_path / "moe").stdout
    assert 0 < project.metrics("dictionary")["micro"] <= 1
    with zipfile.ZipFile(next(project.folder.glob("packages/dictionary/*.whl"))) as wheel:
        assert any(name.endswith("NOTICE.pdf") for name in wheel.namelist())
    word = re.sub("[`~]", "", next(iter(entries.values()))["t"])
    [own] = spacy_wsd.tag(project.folder / "training" / "dictionary", word, find="all")
    assert own["targets"][0]["gloss"]


def test_the_library_from_a_git_url_trains_and_tags(repository, tmp_path):
    script = new_python(tmp_path / "venv", f"git+{repository.as_uri()}").with_name("spacy-wsd")
    run(script, "train", SAMPLE, "-o", "model", "--report", "report.html", cwd=tmp_path)
    assert "doctor" in run(script, "tag", "model", SAMPLE, cwd=tmp_path).stdout


def test_semeval(project, data, base):
    printed = project("semeval", semeval_dir=data / "semeval2007").stdout
    assert "2686 training and 935 test" in printed and "2686 texts, 2686 targets" in printed
    metrics = project.metrics("semeval")
    assert metrics["coverage"] == 1 and metrics["micro"] >= 0.85
    assert len(list(project.folder.glob("packages/semeval/*.whl"))) == 1


def test_zuozhuan(project, data):
    folders = {"zuozhuan_dir": data / "zuozhuan", "evahan_dir": data / "evahan2022"}
    assert "mean F" in project("zuozhuan", **folders, tagger_steps=250).stdout
    assert project.metrics("zuozhuan")["micro"] >= 0.83
    rows = spacy_wsd.tag(
        project.folder / "training/zuozhuan/model-best",
        ["齊師伐我，公將戰。", "齐师伐我，公将战。"],
    )
    assert rows[0]["targets"] == rows[1]["targets"] != []


def test_a_wrong_checksum_stops_the_workflow(project, tmp_path):
    (tmp_path / "train.tar.bz2").write_text("something else")
    result = project("semeval", check=False, semeval_dir=tmp_path)
    assert result.returncode and "checksum" in result.stderr
    assert not (project.folder / "assets" / "semeval" / "train.tar.bz2").exists()


def test_polyphones(project, data):
    assert "--find all" in project("polyphones", cpp_dir=data / "cpp", preset="fast").stdout
    assert project.metrics("polyphones")["micro"] >= 0.96
    nlp = spacy_wsd.load(project.folder / "training/polyphones")
    assert [own.sense for own in nlp("会议照常进行。")._.senses if own.word == "行"] == ["xing2"]
