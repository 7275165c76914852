"""`count`, against `tag` and against texts whose senses are known. All are model-written."""

import base64
import csv
import random
import re
import shutil
import sys
import tracemalloc
from collections import Counter
from itertools import cycle, islice

import lxml.etree
import lxml.html
import pytest
from flowers import PHRASES, TRAINING, column, fill, texts_of, use, uses
from helpers import cli, read_jsonl, row, run, write_jsonl

import spacy_wsd
from spacy_wsd import WsdError

MIXES = {"old/a": [50, 10, 0], "old/b": [30, 10, 0], "new/c": [10, 30, 20]}


@pytest.fixture
def library(tmp_path):
    """A folder of texts, and beside it a table of the same lines."""
    lines = ["era,sentence"]
    for number, (name, mix) in enumerate(MIXES.items(), 1):
        pairs = zip(PHRASES, mix, strict=False)
        texts = [own["text"] for sense, n in pairs for own in uses(sense, n, 100 * number)]
        path = tmp_path / "texts" / f"{name}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(texts) + "\n", "utf-8")
        lines += [f"{name[:3]},{text}" for text in texts]
    (tmp_path / "texts.csv").write_text("\n".join(lines) + "\n", "utf-8")
    return tmp_path / "texts"


@pytest.mark.parametrize("threshold", [None, 0.9999])
def test_counts_are_those_of_tag(flower_model, threshold):
    texts = texts_of(uses("flower", 7) + uses("spend", 3) + uses("blurred", 2) + uses("-", 2))
    texts += ["棉花 很白。", "他带了伞。"]
    counts = spacy_wsd.count(flower_model, texts, threshold=threshold)
    tagged = spacy_wsd.tag(flower_model, texts, threshold=threshold)
    expected = Counter((t["word"], t["sense"]) for own in tagged for t in own["targets"])
    characters = sum(map(str.isalnum, "".join(texts)))
    assert {own["sense"] for own in counts} == {"flower", "spend", "dappled", "carry", "lead"}
    for own in counts:
        total = sum(n for (word, sense), n in expected.items() if word == own["word"] and sense)
        assert own["count"] == expected[own["word"], own["sense"]]
        assert own["share"] == (pytest.approx(own["count"] / total) if total else None)
        assert own["per_10k_characters"] == pytest.approx(1e4 * own["count"] / characters, abs=1e-3)
        assert own["low"] is own["high"] is None
    assert counts.tally.passed_over == {("花", "棉花"): 1, ("花", "老花"): 2}
    assert counts.tally.senses["带", None] == expected["带", None] == bool(threshold)


def test_groups_are_files_folders_or_values_of_a_column(flower_model, library):
    by_file = spacy_wsd.count(flower_model, library, by="file")
    assert list(by_file.characters) == ["new/c.txt", "old/a.txt", "old/b.txt"]
    assert column(by_file, "count", "old/b.txt") == {"flower": 30, "spend": 10, "dappled": 0}
    by_folder = spacy_wsd.count(flower_model, library, by="folder")
    assert column(by_folder, "count", "old") == {"flower": 80, "spend": 20, "dappled": 0}
    by_column = spacy_wsd.count(flower_model, library.with_suffix(".csv"), by="era")
    assert sorted(by_column, key=str) == sorted(by_folder, key=str)
    rows = [use("flower", 50) | own for own in ({"year": 1900}, {}, {"year": 960})]
    years = [own["group"] for own in spacy_wsd.count(flower_model, rows, by="year") if own["count"]]
    assert years == ["960", "1900", "(none)"]
    with pytest.raises(WsdError, match="row 2: has no column 'year'.*file, folder, era"):
        spacy_wsd.count(flower_model, library.with_suffix(".csv"), by="year")


@pytest.mark.parametrize("by", ["file", "folder", "era"])
def test_from_a_random_sheet_to_intervals_for_each_group(flower_model, library, tmp_path, by):
    texts, sheet = library.with_suffix(".csv") if by == "era" else library, tmp_path / "s.xlsx"
    spacy_wsd.suggest(flower_model, texts, sheet, random=True, limit=90)
    fill(sheet, but_last=3)
    if by != "era":
        texts = shutil.move(texts, tmp_path / "moved")
    counts = spacy_wsd.count(flower_model, texts, by=by, checked=sheet)
    assert sum(counts.checks.values()) == 87
    assert list(counts.tally.skipped.values()) == [3]
    for group in counts.characters:
        mixes = [mix for name, mix in MIXES.items() if f"{name}.txt".startswith(group)]
        truth = Counter(dict(zip(PHRASES, map(sum, zip(*mixes, strict=True)), strict=False)))
        assert sum(column(counts, "count", group).values()) == truth.total()
        assert sum(column(counts, "share", group).values()) == pytest.approx(1)
        for own in (own for own in counts if own["group"] == group):
            assert own["low"] <= truth[own["sense"]] / truth.total() <= own["high"]
            assert own["low"] <= own["share"] <= own["high"] < own["low"] + 0.35


def test_a_group_with_no_check_may_hold_anything_and_a_word_with_none_has_no_interval(flower_model):
    rows = [own | {"era": "old"} for own in uses("flower", 30)]
    rows += [own | {"era": "new"} for own in [*uses("blurred", 30), row("他[带]了伞。")]]
    texts = [{"text": own["text"], "era": own["era"]} for own in rows]
    counts = spacy_wsd.count(flower_model, texts, by="era", checked=rows[:20])
    assert set(column(counts, "low", "new").values()) == {0}
    assert set(column(counts, "high", "new").values()) == {1}
    assert {own["low"] for own in counts if own["word"] == "带"} == {None}


def test_a_checked_dash_is_no_use_and_an_overruled_one_is(flower_model):
    rows = uses("flower", 6) + uses("spend", 4) + uses("-", 3)
    rows[0]["targets"][0]["sense"], rows[-1]["targets"][0]["sense"] = "-", "spend"
    counts = spacy_wsd.count(flower_model, texts_of(rows), checked=rows, find="all")
    assert column(counts, "count") == {"flower": 5, "spend": 5, "dappled": 0}
    assert column(counts, "low") == column(counts, "share") == column(counts, "high")


def test_uses_that_the_model_was_trained_on_count_as_their_labels(tmp_path):
    odd = row("第9天，院子里的[花]开了。", "spend")  # The model cannot learn this label.
    training = [*uses("flower", 9, 0), *uses("spend", 5, 0), odd]
    nlp, rest = spacy_wsd.train(training, preset="fast"), uses("flower", 10)
    counts = spacy_wsd.count(nlp, texts_of(training + rest), checked=rest)
    assert column(counts, "count") == {"flower": 19, "spend": 6}
    assert column(counts, "low") == column(counts, "high")


def test_a_word_that_the_model_lacks_is_estimated_from_its_checks(flower_model):
    rows = [row(f"第{n}[本]。", "a" if n % 4 else "b") for n in range(80)]
    unlabelled = [row(f"第{n}[本]。") for n in range(80)]
    counts = spacy_wsd.count(flower_model, unlabelled, checked=rows[:40])
    assert {own["sense"]: own["count"] for own in counts} == {"a": 60, "b": 20}


def test_a_check_in_a_very_long_sentence_is_known_again(flower_model, tmp_path):
    text = "一二三" * 500 + "院子里的花开了" + "四五六" * 500
    spacy_wsd.suggest(flower_model, [text], tmp_path / "s.xlsx", random=True)
    fill(tmp_path / "s.xlsx")
    assert (
        column(spacy_wsd.count(flower_model, [text], checked=tmp_path / "s.xlsx"), "low")["flower"]
        == 1
    )


def test_a_sample_of_more_texts_is_cut_to_those_counted(flower_model, library, tmp_path):
    spacy_wsd.suggest(flower_model, library, tmp_path / "s.xlsx", random=True, limit=160)
    fill(tmp_path / "s.xlsx")
    counts = spacy_wsd.count(flower_model, library / "old" / "b.txt", checked=tmp_path / "s.xlsx")
    assert column(counts, "count") == {"flower": 30, "spend": 10, "dappled": 0}
    assert list(counts.tally.skipped.values()) == [120]


def test_a_sample_from_outside_the_texts_is_used_with_a_warning(flower_model):
    rows = uses("flower", 300) + uses("blurred", 100)
    sample = uses("flower", 30, 900) + uses("blurred", 10, 900)
    counts = spacy_wsd.count(flower_model, texts_of(rows), checked=sample)
    assert column(counts, "low")["blurred"] < 0.25 < column(counts, "high")["blurred"]
    assert any("not in the texts" in note for note in counts.tally.notes)
    with pytest.raises(WsdError, match="none has a value for 'era'"):
        spacy_wsd.count(
            flower_model,
            [{"text": own, "era": 1} for own in texts_of(rows)],
            by="era",
            checked=sample,
        )


def test_samples_that_would_bias_the_shares_are_refused(flower_model, library, tmp_path):
    doubts, blank, old = (tmp_path / name for name in ("doubts.xlsx", "blank.xlsx", "old.csv"))
    spacy_wsd.suggest(flower_model, library, doubts, limit=10)
    fill(doubts)
    spacy_wsd.suggest(flower_model, library, blank, random=True)
    old.write_text("left,target,right,word,sense,guess,row\n买,花,。,花,flower,spend,1\n", "utf-8")
    audited = use("flower", 100)
    audited["targets"][0]["current"] = "spend"
    guesses = spacy_wsd.tag(flower_model, texts_of(uses("flower", 5)))
    for checked, message in [
        (doubts, "doubts.xlsx.*not at random"),
        (old, "old.csv.*not at random"),
        ([audited], "not at random"),
        ([*uses("spend", 20), *guesses], "row 21: holds the model's own answer"),
        ([*uses("spend", 20), TRAINING[0]], "row 21: the model was trained on"),
        (blank, "blank.xlsx: has no checked uses"),
    ]:
        with pytest.raises(WsdError, match=message):
            spacy_wsd.count(flower_model, library, tmp_path / "counts.csv", checked=checked)
    assert not (tmp_path / "counts.csv").exists()


def test_options_for_the_texts_do_not_spoil_the_sheet(flower_model, tmp_path):
    path = tmp_path / "texts.dat"
    path.write_text("\n".join(["正文,年", *(f"{t},1" for t in texts_of(uses("spend", 9)))]), "gbk")
    options = {"format": "csv", "encoding": "gbk", "text_column": "正文"}
    spacy_wsd.suggest(flower_model, path, tmp_path / "s.xlsx", random=True, **options)
    fill(tmp_path / "s.xlsx")
    counts = spacy_wsd.count(flower_model, path, by="年", checked=tmp_path / "s.xlsx", **options)
    assert counts.checks == {("1", "花"): 9}


@pytest.mark.parametrize("name", ["counts.csv", "counts.xlsx", "counts.jsonl"])
def test_only_an_earlier_output_is_replaced(flower_model, tmp_path, name):
    output, page = tmp_path / name, tmp_path / "page.html"
    for texts in ["没有。"], ["买花。"], ["买花。"]:
        spacy_wsd.count(flower_model, texts, output, report=page)
    page.write_text("mine")
    with pytest.raises(WsdError, match="page.html is not an earlier output"):
        spacy_wsd.count(flower_model, ["买花。"], output, report=page)
    mine = write_jsonl(tmp_path / "mine.jsonl", uses("flower", 1))
    with pytest.raises(WsdError, match="is also an input"):
        spacy_wsd.count(flower_model, tmp_path, mine)


def test_the_command_writes_the_table_and_says_what_it_left_out(flower_model, library, tmp_path):
    (library / "d.txt").write_text("棉花很白。他带了伞。\n", "utf-8")
    output = tmp_path / "counts.csv"
    printed = cli("count", flower_model, library, "-o", output, "--threshold", "0.9999").stdout
    unanswered = spacy_wsd.tag_files(
        flower_model, library, tmp_path / "tagged", threshold=0.9999
    ).senses
    assert f"passed over: 1. Targets unanswered: {unanswered['花', None] + 1}." in printed
    assert "suggest --random" in printed
    header = next(csv.reader(output.read_text("utf-8-sig").splitlines()))
    assert " ".join(header) == (
        "group word sense gloss count share low high per_10k_characters uses tagged checked"
    )


def test_processes_change_nothing(flower_model, library, tmp_path):
    sample = random.Random(0).sample(uses("flower", 50) + uses("spend", 10), 20)
    checked, output = write_jsonl(tmp_path / "s.jsonl", sample), tmp_path / "counts.jsonl"
    cli(
        "count",
        flower_model,
        library,
        "-o",
        output,
        "--by=file",
        "--checked",
        checked,
        "--n-process=2",
    )
    assert read_jsonl(output) == spacy_wsd.count(flower_model, library, by="file", checked=checked)


def test_a_saved_model_is_counted_without_spacy(flower_model, tmp_path):
    call = (
        f"spacy_wsd.count({str(flower_model)!r}, ['买花。'], checked={[row('买[花]。', 'flower')]})"
    )
    run(sys.executable, "-c", f"import sys, spacy_wsd; {call}; assert 'spacy' not in sys.modules")


def test_memory_does_not_grow_with_the_text(flower_model, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_wsd.formats.records._CHUNK_ROWS", 200)
    rows, peaks = uses("flower", 100) + uses("spend", 100), []
    for size in 200, 1000, 8000:
        tracemalloc.start()
        texts = islice(cycle(texts_of(rows)), size)
        spacy_wsd.count(flower_model, texts, checked=rows[::5], report=tmp_path / "page.html")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 200_000


def test_the_page_charts_the_table_cites_examples_and_escapes_them(flower_model, library, tmp_path):
    (library / "<i>.txt").write_text("\n<script>老师带我们参观。\n", "utf-8")
    checked = random.Random(0).sample(uses("flower", 50) + uses("spend", 10), 20)
    path = tmp_path / "page.html"
    counts = spacy_wsd.count(flower_model, library, by="file", checked=checked, report=path)
    page = lxml.html.fromstring(path.read_text("utf-8"))
    assert not page.xpath("//script | //i | //h3/span/b | //*[@src] | //link")
    assert "<i>.txt, line 2" in page.xpath("string(//section[2]//cite)")
    [link] = page.xpath("//a[@download = '花.svg']/@href")
    figure = lxml.etree.fromstring(base64.b64decode(link.partition(",")[2]))
    [panel] = figure.xpath("//*[@class = 'panel'][*[1] = 'spend']")
    share, low, high = (
        column(counts, own, "old/a.txt")["spend"] for own in ("share", "low", "high")
    )
    width = float(panel.findall("{*}line")[-1].get("x1"))
    assert f"{width * share:.1f}" in [own.get("cx") for own in panel.iterfind("{*}circle")]
    bars = [re.findall(r"[MH]([\d.]+)", own.get("d")) for own in panel.iterfind("{*}path")]
    assert [f"{width * low:.1f}", f"{width * high:.1f}"] in bars
    method = page.xpath("string(//section[last()]/p)")
    assert spacy_wsd.__version__ in method and "digest" in method and "20 uses" in method


def test_the_page_stays_small_with_many_groups(flower_model, tmp_path):
    rows = [own | {"day": n} for n, own in enumerate(uses("flower", 400) + uses("spend", 400))]
    texts = [{"text": own["text"], "day": own["day"]} for own in rows]
    spacy_wsd.count(
        flower_model, texts, by="day", checked=rows[::10], report=tmp_path / "page.html"
    )
    assert (tmp_path / "page.html").stat().st_size < 100_000
