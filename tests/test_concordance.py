"""One concordance of many books, with citations and corrections. All texts are model-written."""

import csv

import lxml.html
import openpyxl
import pytest
from files import put, texts
from flowers import column, texts_of, uses
from helpers import cli, row

import spacy_wsd
from spacy_wsd import WsdError

MANDOKU = """# -*- mode: mandoku-view -*-
#+TITLE: 園記
#+PROPERTY: ID {id}
#+PROPERTY: BASEEDITION {edition}
<pb:{id}_{edition}_001-1a>¶
** 1 春篇
1.1.3院子里的花开了。¶
** 2 秋篇
2.1.1他花了很多钱。¶
"""


def read(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def write(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def books(tmp_path):
    for name, edition in ("KR9a0001", "tls"), ("KR9a0002", "WYG"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "Readme.org").write_text("院子里的花开了。", "utf-8")
        (tmp_path / name / f"{name}_001.txt").write_text(
            MANDOKU.format(id=name, edition=edition), "utf-8"
        )
    return sorted(tmp_path.iterdir())


def test_several_folders_give_one_table_with_citations(flower_model, books, tmp_path):
    cli("tag", flower_model, *books, "-o", tmp_path / "all.csv")
    cited = [
        (r["work"], r["section"], r["reference"], r["line"]) for r in read(tmp_path / "all.csv")
    ]
    assert cited == [("園記", "春篇", "1.1.3", "7"), ("園記", "秋篇", "2.1.1", "9")] * 2


def test_two_editions_of_one_title_are_counted_apart(flower_model, books, tmp_path):
    counts = spacy_wsd.count(flower_model, books, by="work", report=tmp_path / "page.html")
    assert len(counts.characters) == 2 and all(
        own.startswith("園記 (") for own in counts.characters
    )
    assert "《園記·春篇》 1.1.3" in (tmp_path / "page.html").read_text("utf-8")
    counts = spacy_wsd.count(flower_model, books[0], by="section")
    assert column(counts, "count", "園記·秋篇") == {"flower": 0, "spend": 1, "dappled": 0}


def test_a_long_concordance_goes_on_in_further_sheets(flower_model, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_wsd.formats.workbook.MAX_ROWS", 5)
    (tmp_path / "a.txt").write_text("\n".join(texts_of(uses("flower", 10))), "utf-8")
    spacy_wsd.tag_files(flower_model, tmp_path / "a.txt", tmp_path / "all.xlsx")
    assert len(openpyxl.load_workbook(tmp_path / "all.xlsx").sheetnames) == 3
    assert column(spacy_wsd.count(flower_model, tmp_path / "all.xlsx"), "count")["flower"] == 10


def test_corrections_overrule_the_model(flower_model, tmp_path):
    (book := tmp_path / "a.txt").write_text("\n".join(texts_of(uses("flower", 5))), "utf-8")
    spacy_wsd.tag_files(flower_model, book, table := tmp_path / "all.csv")
    rows = read(table)
    rows[0]["sense"], rows[1]["sense"] = "spend", "-"
    write(table, rows)
    expected = {"flower": 3, "spend": 1, "dappled": 0}
    assert column(spacy_wsd.count(flower_model, table), "count") == expected
    counts = spacy_wsd.count(flower_model, book, labels=table, report=tmp_path / "page.html")
    assert column(counts, "count") == expected and column(counts, "tagged")["flower"] == 5
    page = lxml.html.fromstring((tmp_path / "page.html").read_text("utf-8"))
    assert "a person's label" in page.xpath("string(//div[starts-with(h3, 'spend')]//cite)")
    spacy_wsd.tag_files(flower_model, book, tmp_path / "again.csv", labels=table)
    senses = [own["sense"] for own in read(tmp_path / "again.csv") if own["sense"] != "-"]
    assert senses == ["spend", "flower", "flower", "flower"]


def test_a_match_that_was_passed_over_can_be_listed_and_corrected(flower_model, tmp_path):
    (book := tmp_path / "a.txt").write_text("棉花很白。\n院子里的花开了。\n", "utf-8")
    cli("tag", flower_model, book, "-o", table := tmp_path / "all.csv", "--dropped")
    rows = read(table)
    assert [(own["sense"], own["held_by"]) for own in rows] == [("-", "棉花"), ("flower", "")]
    assert column(spacy_wsd.count(flower_model, book, labels=table), "count")["flower"] == 1
    rows[0]["sense"] = "flower"
    write(table, rows)
    assert column(spacy_wsd.count(flower_model, book, labels=table), "count")["flower"] == 2


def test_explain_says_why_a_match_was_dropped():
    rows = [row(f"第{n}天，[信]陵君来了。", "-") for n in range(5)] + [row("人而无[信]。", "trust")]
    [explanation] = spacy_wsd.explain(
        spacy_wsd.train(rows, preset="fast"), "信陵君来了。", find="all", dropped=True
    )
    assert (explanation.word, explanation.sense) == ("信", "-") and explanation.evidence


@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_column_of_notes_is_not_overwritten(flower_model, tmp_path, monkeypatch, has_ledger):
    (book := tmp_path / "a.txt").write_text("院子里的花开了。\n", "utf-8")
    spacy_wsd.tag_files(flower_model, book, table := tmp_path / "all.csv")
    [own] = read(table)
    last = own.pop("row")
    write(table, [own | {"notes": "mine", "row": last}])
    if not has_ledger:
        monkeypatch.setenv("SPACY_WSD_CACHE", str(tmp_path / "another"))
    with pytest.raises(WsdError, match="--force"):
        spacy_wsd.tag_files(flower_model, book, table)
    assert read(table)[0]["notes"] == "mine"


def test_a_woodblock_is_cited_by_its_fascicle(tmp_path):
    header = "#+TITLE: 園記\n#+PROPERTY: FILE SB01n0462-003園記-卷中.\n<pb:KR9_SBCK_002-1a>¶\n"
    [record], _ = texts(put(tmp_path / "a.txt", header + "花開¶\n"))
    assert record["section"] == "卷中"
