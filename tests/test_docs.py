"""The manual's commands and examples run, and its links lead somewhere."""

import csv
import re
import shlex
import shutil
from contextlib import chdir

import openpyxl
import pytest
from helpers import ROOT, SAMPLE, cli, essence, fill_in

import spacy_wsd

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("spacy_wsd/**/*.md")]
TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text("utf-8")


@pytest.fixture
def clone(tmp_path):
    (tmp_path / "assets").mkdir()
    for path in SAMPLE.parent.glob("sample_*"):
        shutil.copy(path, tmp_path / "assets")
    return tmp_path


def follow(text, folder):
    """Where the reader is to fill in a sheet, each row gets its word's first sense."""
    for command in map(shlex.split, re.findall(r"^spacy-wsd (.*)", text, re.M)):
        cli(*command, cwd=folder)
        for name in {"todo.xlsx", "check.xlsx", "second.xlsx"}.intersection(command):
            if command[0] == "suggest":
                header, *rows = openpyxl.load_workbook(folder / name).active.values
                fill_in(folder / name, [own[header.index("senses")].split(":")[0] for own in rows])


def sections(*titles):
    return "".join(own for own in TUTORIAL.split("\n## ") if own.startswith(titles))


def test_the_first_command_gives_what_the_readmes_show(clone):
    for name in "README.md", "README.zh.md":
        page = (ROOT / name).read_text("utf-8")
        cli(*shlex.split(re.findall("&& spacy-wsd (.*)", page)[0]), cwd=clone)
        rows = csv.DictReader((clone / "tagged.csv").read_text("utf-8-sig").splitlines())
        given = {(own["target"], own["sense"], own["gloss"]) for own in rows}
        shown = re.findall(r"^\|.*\*\*(.+)\*\*.*\| (\S+) \| (\S+) \| [\d.]+ \|$", page, re.M)
        assert shown and given.issuperset(shown)


def test_the_path_from_a_ready_made_model(clone):
    follow(sections("Tag at once").replace("spacy-wsd train first_look", "#"), clone)
    assert {word for *_, word, _ in essence(clone / "first_look.xlsx")} == {"花", "带"}
    assert {own["word"] for own in spacy_wsd.senses(clone / "my_model")} == {"花", "带"}


def test_the_study_of_two_books(clone, data):
    for name in "KR1e0001", "KR3l0002":
        shutil.copytree(data / "kanripo" / name, clone / "books" / name)
    follow(sections("A study"), clone)
    header, *rows = openpyxl.load_workbook(clone / "concordance.xlsx").active.values
    citations = [own[header.index("citation")] for own in rows]
    assert len(rows) > 1000 and all(own.startswith("《") for own in citations)
    header, *rows = openpyxl.load_workbook(clone / "differences.xlsx").active.values
    assert rows and all(own[header.index("low")] is not None for own in rows)


def test_the_path_from_a_dictionary(clone, teacher):
    follow(sections("From a dictionary"), clone)
    assert len(essence(clone / "from_glosses.xlsx")) >= 50


def test_the_paths_from_labels_to_a_count(clone):
    follow(sections("From a few labels", "To a count"), clone)
    header, *rows = openpyxl.load_workbook(clone / "counts.xlsx").active.values
    assert all(own[header.index("high")] is not None for own in rows) and len(rows) >= 17
    assert essence(clone / "tagged.xlsx") and (clone / "counts.html").is_file()


def test_the_example_of_the_api(clone, capsys):
    [code] = re.findall("```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text("utf-8"), re.S)
    with chdir(clone):
        exec(code, {})
    assert "doctor medicine" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings
            ]


@pytest.mark.parametrize("name", ["tutorial", "workbench"])
def test_the_chinese_pages_give_the_same_commands(name):
    pages = ((ROOT / "docs" / f"{name}{end}.md").read_text("utf-8") for end in ("", ".zh"))
    english, chinese = (re.findall(r"^spacy-wsd (.*?) *(?:#.*)?$", own, re.M) for own in pages)
    assert english == chinese != []
