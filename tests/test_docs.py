"""The manual's commands and examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from contextlib import chdir

import openpyxl
import pytest
from helpers import ROOT, SAMPLE, cli, essence, fill_in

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


def test_the_path_from_a_dictionary(clone, teacher):
    follow(TUTORIAL.partition("\n## From a few labels")[0], clone)
    assert len(essence(clone / "from_glosses.xlsx")) >= 50


def test_the_paths_from_labels_to_a_count(clone):
    follow(TUTORIAL.partition("\n## From a few labels")[2], clone)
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
