"""A sample speaks for what it was drawn from, and for nothing else. All texts are model-written."""

import csv
import random
import shutil
from contextlib import chdir

import openpyxl
import pytest
from flowers import TRAINING, column, fill, sense_in, texts_of, uses
from helpers import cli, read_jsonl, row, write_jsonl

import spacy_wsd
from spacy_wsd import WsdError


def book(folder, name, **mix):
    first = 1000 * ord(name[0])
    texts = [text for sense, n in mix.items() for text in texts_of(uses(sense, n, first))]
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.txt").write_text("\n".join(texts) + "\n", "utf-8")
    return folder / f"{name}.txt"


def checked(flower_model, texts, sheet, **options):
    spacy_wsd.suggest(flower_model, texts, sheet, random=True, **options)
    fill(sheet)
    return sheet


def interval(counts, sense, group="all"):
    return column(counts, "low", group)[sense], column(counts, "high", group)[sense]


def holds(counts, sense, truth, group="all"):
    low, high = interval(counts, sense, group)
    return low - 1e-9 <= truth <= high + 1e-9


def test_a_book_that_came_after_the_draw_may_hold_any_sense(flower_model, tmp_path):
    book(texts := tmp_path / "texts", "a", flower=100)
    sheet = checked(flower_model, texts, tmp_path / "a.xlsx", limit=40)
    later = book(texts, "b", blurred=100)
    counts = spacy_wsd.count(flower_model, texts, checked=sheet)
    assert holds(counts, "flower", 0.5)
    assert [(word, n) for (word, place), n in counts.undrawn.items() if "b.txt" in place] == [
        ("花", 100)
    ]
    printed = cli("count", flower_model, texts, "--checked", sheet, "-o", tmp_path / "c.csv").stdout
    assert "b.txt (100)" in printed and "suggest --random" in printed
    both = [sheet, checked(flower_model, later, tmp_path / "b.xlsx", limit=40)]
    counts = spacy_wsd.count(flower_model, texts, checked=both)
    assert not counts.undrawn and 0.4 < interval(counts, "flower")[0] <= 0.5


def test_lines_that_were_added_to_a_book_after_the_draw_are_not_spoken_for(flower_model, tmp_path):
    path = book(tmp_path / "texts", "a", flower=100)
    sheet = checked(flower_model, path, tmp_path / "a.xlsx", limit=40)
    book(tmp_path / "texts", "a", flower=100, blurred=100)
    assert holds(spacy_wsd.count(flower_model, path, checked=sheet), "flower", 0.5)


def test_matches_that_are_found_only_now_may_hold_any_sense(flower_model, tmp_path):
    path = book(tmp_path / "texts", "a", flower=60)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f"第{n}天，棉花很白。\n" for n in range(60))
    sheet = checked(flower_model, path, tmp_path / "a.xlsx", limit=30)
    counts = spacy_wsd.count(flower_model, path, checked=sheet, find="all")
    assert sum(counts.undrawn.values()) == 60 and interval(counts, "flower")[0] <= 0.5


def test_a_sheet_that_does_not_record_its_draw_is_checked_too(flower_model):
    drawn = [row(f"第{n}天，买了一束[花]。", "flower") for n in range(100)]
    texts = texts_of(drawn) + [f"第{n}天，去花园散步。" for n in range(100)]
    counts = spacy_wsd.count(flower_model, texts, checked=drawn[:40], find="all")
    assert sum(counts.undrawn.values()) == 100 and interval(counts, "flower")[0] <= 0.5


def test_a_draw_from_each_group_is_weighted_when_the_groups_are_pooled(flower_model, tmp_path):
    book(texts := tmp_path / "texts", "a", flower=900)
    book(texts, "b", blurred=100)
    sheet = checked(flower_model, texts, tmp_path / "s.xlsx", by="file", limit=80)
    by_file = spacy_wsd.count(flower_model, texts, by="file", checked=sheet)
    assert by_file.checks == {("a.txt", "花"): 40, ("b.txt", "花"): 40}
    pooled = spacy_wsd.count(flower_model, texts, checked=sheet)
    assert column(pooled, "share")["blurred"] == pytest.approx(0.1, abs=0.02)
    assert holds(pooled, "blurred", 0.1)


def test_the_record_survives_sorting_moved_files_and_another_working_folder(flower_model, tmp_path):
    book(texts := tmp_path / "texts", "a", flower=90, blurred=30)
    book(texts, "b", spend=20, blurred=40)
    with chdir(tmp_path):
        sheet = checked(flower_model, "texts", tmp_path / "s.xlsx", by="file", limit=40)
        before = spacy_wsd.count(flower_model, "texts", by="file", checked=sheet)
    header, *rows = openpyxl.load_workbook(sheet)["targets"].values
    random.Random(0).shuffle(rows)
    with (tmp_path / "s.csv").open("w", encoding="gbk", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    with chdir(shutil.move(texts, tmp_path / "elsewhere")):
        after = spacy_wsd.count(flower_model, ".", by="file", checked=tmp_path / "s.csv")
    assert list(after) == list(before) and not after.undrawn


def test_another_book_changes_no_figure_and_lends_no_sense(flower_model, tmp_path):
    book(texts := tmp_path / "texts", "a", flower=150, spend=50)
    sheets = [checked(flower_model, texts, tmp_path / "a.xlsx", limit=20)]
    alone = spacy_wsd.count(flower_model, texts, by="file", checked=sheets)
    sheets.append(
        checked(flower_model, book(texts, "b", blurred=200), tmp_path / "b.xlsx", limit=20)
    )
    both = spacy_wsd.count(flower_model, texts, by="file", checked=sheets)
    assert column(both, "count", "a.txt")["blurred"] == 0
    for name in "count", "share", "low", "high":
        expected = column(alone, name, "a.txt")
        assert {s: column(both, name, "a.txt")[s] for s in expected} == pytest.approx(expected)


def test_a_sentence_that_two_books_share_is_an_occurrence_in_each(flower_model, tmp_path):
    (texts := tmp_path / "texts").mkdir()
    for name, first in ("a", 100), ("b", 300):
        lines = texts_of(uses("blurred", 1)) * 100 + texts_of(uses("flower", 100, first))
        (texts / f"{name}.txt").write_text("\n".join(lines), "utf-8")
    sheet = checked(flower_model, texts, tmp_path / "s.xlsx", by="file", limit=120)
    counts = spacy_wsd.count(flower_model, texts, by="file", checked=sheet)
    assert set(counts.checks.values()) == {60}
    assert holds(counts, "blurred", 0.5, "a.txt") and holds(counts, "blurred", 0.5, "b.txt")


def test_guesses_that_a_model_was_trained_on_are_not_known(tmp_path):
    path = book(tmp_path / "texts", "a", flower=70, blurred=30)
    first = spacy_wsd.train(TRAINING, preset="fast")
    guesses = spacy_wsd.tag(first, path.read_text("utf-8").splitlines())
    nlp = spacy_wsd.train([*TRAINING, *guesses], preset="fast", accept_guesses=True)
    sheets = [checked(nlp, path, tmp_path / f"{n}.xlsx", limit=40, seed=n) for n in range(12)]
    counts = [spacy_wsd.count(nlp, path, checked=sheet) for sheet in sheets]
    assert sum(holds(own, "blurred", 0.3) for own in counts) >= 11


def test_an_older_sheet_follows_renamed_senses(flower_model, tmp_path):
    path = book(tmp_path / "texts", "a", flower=30, spend=10)
    sheet = checked(flower_model, path, tmp_path / "s.xlsx", limit=40)
    (renaming := tmp_path / "new.csv").write_text(
        "word,sense,replaces\n花,blossom,flower\n", "utf-8"
    )
    with pytest.raises(WsdError, match="which the model still gives"):
        spacy_wsd.count(flower_model, path, checked=sheet, inventory=renaming)
    renamed = spacy_wsd.train(start=flower_model, inventory=renaming)
    for inventory in None, renaming:
        counts = column(spacy_wsd.count(renamed, path, checked=sheet, inventory=inventory), "count")
        assert counts["blossom"] == 30 and "flower" not in counts


def test_picked_is_read_however_it_is_typed_and_a_damaged_record_is_refused(flower_model, tmp_path):
    path = book(tmp_path / "texts", "a", flower=30, spend=10)
    spacy_wsd.suggest(flower_model, path, sheet := tmp_path / "s.jsonl", random=True, limit=10)
    rows = read_jsonl(sheet)
    for own, picked in zip(rows, [" random", "RANDOM"] * 5, strict=True):
        own["targets"][0] |= {"sense": sense_in(own["text"]), "picked": picked}
    assert spacy_wsd.count(flower_model, path, checked=write_jsonl(sheet, rows)).checks == {
        ("all", "花"): 10
    }
    rows[3]["targets"][0]["draw"] = rows[3]["targets"][0]["draw"].replace(":40:", ":41:")
    with pytest.raises(WsdError, match="line 4: `draw` is not as"):
        spacy_wsd.count(flower_model, path, checked=write_jsonl(sheet, rows))


def test_a_model_of_many_words_gives_the_rows_that_were_asked_for(tmp_path):
    path = book(tmp_path / "texts", "a", flower=300)
    rows = spacy_wsd.suggest("builtin:modern", path, random=True, words="花", limit=200)
    assert len(rows) == 200


def test_groups_are_compared_in_the_users_order(flower_model, tmp_path):
    book(texts := tmp_path / "texts", "a", flower=30, spend=10)
    book(texts, "b", flower=10, spend=30)
    sheet = checked(flower_model, texts, tmp_path / "s.xlsx", by="work", limit=40)
    options = {"by": "work", "checked": sheet, "compare": tmp_path / "differences.jsonl"}
    counts = spacy_wsd.count(
        flower_model, texts, order="b,a", report=tmp_path / "page.html", **options
    )
    assert "b − a" in (tmp_path / "page.html").read_text("utf-8")
    assert list(counts.characters) == ["b", "a"]
    [own] = (own for own in read_jsonl(options["compare"]) if own["sense"] == "spend")
    assert (own["group"], own["other_group"]) == ("b", "a")
    assert own["difference"] == pytest.approx(0.5, abs=0.05) and 0 < own["low"] < 0.5 < own["high"]
    with pytest.raises(WsdError, match="--order names 'c', but the groups are: a, b"):
        spacy_wsd.count(flower_model, texts, order="c", **options)


def test_rates_leave_punctuation_out(flower_model):
    texts = ["他花了很多钱，也很累。", "他花了很多钱也很累"]
    rates = [
        column(spacy_wsd.count(flower_model, [own]), "per_10k_characters")["spend"] for own in texts
    ]
    assert rates == pytest.approx([10_000 / 9] * 2)
