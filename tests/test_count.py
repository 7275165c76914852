"""`count`, against `tag` and against texts whose senses are known. All are model-written."""

import csv
import random
import shutil
import sys
import tracemalloc
from collections import Counter
from itertools import cycle, islice

import lxml.html
import openpyxl
import pytest
from helpers import cli, read_jsonl, row, run, write_jsonl

import spacy_wsd
from spacy_wsd import WsdError

PHRASES = {
    "flower": "院子里的[花]开了",
    "spend": "他[花]了很多钱",
    "blurred": "他看得眼睛都[花]了",  # The model has no label of this sense.
    "-": "老[花]家搬走了",
}
INVENTORY = (
    "word,sense,gloss\n花,flower,<b>花朵</b>\n花,spend,用掉\n花,dappled,\n带,carry,\n带,lead,\n"
)
MIXES = {"old/a": [50, 10, 0], "old/b": [30, 10, 0], "new/c": [10, 30, 20]}


def use(sense, number):
    return row(f"第{number}天，{PHRASES[sense]}。", sense)


def uses(sense, count, first=100):
    return [use(sense, number) for number in range(first, first + count)]


def sense_in(text):
    return next(s for s, own in PHRASES.items() if own.replace("[花]", "花") in text)


def texts_of(rows):
    return [own["text"] for own in rows]


def column(counts, name, group="all"):
    return {r["sense"]: r[name] for r in counts if r["group"] == group and r["word"] == "花"}


TRAINING = [*uses("flower", 6, 0), *uses("spend", 5, 0), *uses("-", 4, 0)]
TRAINING += [row("他[带]了一本书。", "carry"), row("老师[带]我们参观。", "lead")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("count")
    (folder / "senses.csv").write_text(INVENTORY, "utf-8")
    spacy_wsd.train(TRAINING, folder / "model", inventory=folder / "senses.csv", preset="fast")
    return folder / "model"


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


def fill(sheet, but_last=0):
    book = openpyxl.load_workbook(sheet)
    lines = list(book["targets"].rows)
    for left, target, right, _, sense, *_ in lines[1 : len(lines) - but_last]:
        sense.value = sense_in(left.value + target.value + right.value)
    book.save(sheet)


@pytest.mark.parametrize("threshold", [None, 0.9999])
def test_counts_are_those_of_tag(model, threshold):
    texts = texts_of(uses("flower", 7) + uses("spend", 3) + uses("blurred", 2) + uses("-", 2))
    texts += ["棉花 很白。", "他带了伞。"]
    counts = spacy_wsd.count(model, texts, threshold=threshold)
    tagged = spacy_wsd.tag(model, texts, threshold=threshold)
    expected = Counter((t["word"], t["sense"]) for own in tagged for t in own["targets"])
    characters = len("".join(texts)) - 1
    assert {own["sense"] for own in counts} == {"flower", "spend", "dappled", "carry", "lead"}
    for own in counts:
        total = sum(n for (word, sense), n in expected.items() if word == own["word"] and sense)
        assert own["count"] == expected[own["word"], own["sense"]]
        assert own["share"] == (pytest.approx(own["count"] / total) if total else None)
        assert own["per_10k_characters"] == pytest.approx(1e4 * own["count"] / characters, abs=1e-3)
        assert own["low"] is own["high"] is None
    assert counts.tally.passed_over == {("花", "棉花"): 1, ("花", "老花"): 2}
    assert counts.tally.senses["带", None] == expected["带", None] == bool(threshold)


def test_groups_are_files_folders_or_values_of_a_column(model, library):
    by_file = spacy_wsd.count(model, library, by="file")
    assert list(by_file.characters) == ["new/c.txt", "old/a.txt", "old/b.txt"]
    assert column(by_file, "count", "old/b.txt") == {"flower": 30, "spend": 10, "dappled": 0}
    by_folder = spacy_wsd.count(model, library, by="folder")
    assert column(by_folder, "count", "old") == {"flower": 80, "spend": 20, "dappled": 0}
    by_column = spacy_wsd.count(model, library.with_suffix(".csv"), by="era")
    assert sorted(by_column, key=str) == sorted(by_folder, key=str)
    rows = [use("flower", 50) | own for own in ({"year": 1900}, {}, {"year": 960})]
    years = [own["group"] for own in spacy_wsd.count(model, rows, by="year") if own["count"]]
    assert years == ["960", "1900", "(none)"]
    with pytest.raises(WsdError, match="row 2: has no column 'year'.*file, folder, era"):
        spacy_wsd.count(model, library.with_suffix(".csv"), by="year")


@pytest.mark.parametrize("by", ["file", "folder", "era"])
def test_from_a_random_sheet_to_intervals_for_each_group(model, library, tmp_path, by):
    texts, sheet = library.with_suffix(".csv") if by == "era" else library, tmp_path / "s.xlsx"
    spacy_wsd.suggest(model, texts, sheet, random=True, limit=90)
    fill(sheet, but_last=3)
    if by != "era":
        texts = shutil.move(texts, tmp_path / "moved")
    counts = spacy_wsd.count(model, texts, by=by, checked=sheet)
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


def test_a_group_with_no_check_may_hold_anything_and_a_word_with_none_has_no_interval(model):
    rows = [own | {"era": "old"} for own in uses("flower", 30)]
    rows += [own | {"era": "new"} for own in [*uses("blurred", 30), row("[带]路。")]]
    counts = spacy_wsd.count(model, rows, by="era", checked=rows[:20])
    assert set(column(counts, "low", "new").values()) == {0}
    assert set(column(counts, "high", "new").values()) == {1}
    assert {own["low"] for own in counts if own["word"] == "带"} == {None}


def test_a_checked_dash_is_no_use_and_an_overruled_one_is(model):
    rows = uses("flower", 6) + uses("spend", 4) + uses("-", 3)
    rows[0]["targets"][0]["sense"], rows[-1]["targets"][0]["sense"] = "-", "spend"
    counts = spacy_wsd.count(model, texts_of(rows), checked=rows, find="all")
    assert column(counts, "count") == {"flower": 5, "spend": 5, "dappled": 0}
    assert column(counts, "low") == column(counts, "share") == column(counts, "high")


def test_uses_that_the_model_was_trained_on_count_as_their_labels(tmp_path):
    odd = row("第9天，院子里的[花]开了。", "spend")  # The model cannot learn this label.
    training = [*uses("flower", 9, 0), *uses("spend", 5, 0), odd]
    nlp, rest = spacy_wsd.train(training, preset="fast"), uses("flower", 10)
    counts = spacy_wsd.count(nlp, texts_of(training + rest), checked=rest)
    assert column(counts, "count") == {"flower": 19, "spend": 6}
    assert column(counts, "low") == column(counts, "high")


def test_a_word_that_the_model_lacks_is_estimated_from_its_checks(model):
    rows = [row(f"第{n}[本]。", "a" if n % 4 else "b") for n in range(80)]
    counts = spacy_wsd.count(model, rows, checked=rows[:40])
    assert {own["sense"]: own["count"] for own in counts} == {"a": 60, "b": 20}


def test_a_check_in_a_very_long_sentence_is_known_again(model, tmp_path):
    text = "一二三" * 500 + "院子里的花开了" + "四五六" * 500
    spacy_wsd.suggest(model, [text], tmp_path / "s.xlsx", random=True)
    fill(tmp_path / "s.xlsx")
    assert column(spacy_wsd.count(model, [text], checked=tmp_path / "s.xlsx"), "low")["flower"] == 1


def test_a_sample_of_more_texts_is_cut_to_those_counted(model, library, tmp_path):
    spacy_wsd.suggest(model, library, tmp_path / "s.xlsx", random=True, limit=160)
    fill(tmp_path / "s.xlsx")
    counts = spacy_wsd.count(model, library / "old" / "b.txt", checked=tmp_path / "s.xlsx")
    assert column(counts, "count") == {"flower": 30, "spend": 10, "dappled": 0}
    assert list(counts.tally.skipped.values()) == [120]


def test_a_sample_from_outside_the_texts_is_used_with_a_warning(model):
    rows = uses("flower", 300) + uses("blurred", 100)
    sample = uses("flower", 30, 900) + uses("blurred", 10, 900)
    counts = spacy_wsd.count(model, texts_of(rows), checked=sample)
    assert column(counts, "low")["blurred"] < 0.25 < column(counts, "high")["blurred"]
    assert any("not in the texts" in note for note in counts.tally.notes)
    with pytest.raises(WsdError, match="none has a value for 'era'"):
        spacy_wsd.count(model, [own | {"era": 1} for own in rows], by="era", checked=sample)


def test_samples_that_would_bias_the_shares_are_refused(model, library, tmp_path):
    doubts, blank, old = (tmp_path / name for name in ("doubts.xlsx", "blank.xlsx", "old.csv"))
    spacy_wsd.suggest(model, library, doubts, limit=10)
    fill(doubts)
    spacy_wsd.suggest(model, library, blank, random=True)
    old.write_text("left,target,right,word,sense,guess,row\n买,花,。,花,flower,spend,1\n", "utf-8")
    audited = use("flower", 100)
    audited["targets"][0]["current"] = "spend"
    guesses = spacy_wsd.tag(model, texts_of(uses("flower", 5)))
    for checked, message in [
        (doubts, "doubts.xlsx.*not at random"),
        (old, "old.csv.*not at random"),
        ([audited], "not at random"),
        ([*uses("spend", 20), *guesses], "row 21: holds the model's own answer"),
        ([*uses("spend", 20), TRAINING[0]], "row 21: the model was trained on"),
        (blank, "blank.xlsx: has no checked uses"),
    ]:
        with pytest.raises(WsdError, match=message):
            spacy_wsd.count(model, library, tmp_path / "counts.csv", checked=checked)
    assert not (tmp_path / "counts.csv").exists()


def test_options_for_the_texts_do_not_spoil_the_sheet(model, tmp_path):
    path = tmp_path / "texts.dat"
    path.write_text("\n".join(["正文,年", *(f"{t},1" for t in texts_of(uses("spend", 9)))]), "gbk")
    options = {"format": "csv", "encoding": "gbk", "text_column": "正文"}
    spacy_wsd.suggest(model, path, tmp_path / "s.xlsx", random=True, **options)
    fill(tmp_path / "s.xlsx")
    counts = spacy_wsd.count(model, path, by="年", checked=tmp_path / "s.xlsx", **options)
    assert counts.checks == {("1", "花"): 9}


@pytest.mark.parametrize("name", ["counts.csv", "counts.xlsx", "counts.jsonl"])
def test_only_an_earlier_output_is_replaced(model, tmp_path, name):
    output, page = tmp_path / name, tmp_path / "page.html"
    for texts in ["没有。"], ["买花。"], ["买花。"]:
        spacy_wsd.count(model, texts, output, report=page)
    page.write_text("mine")
    with pytest.raises(WsdError, match="page.html is not an earlier output"):
        spacy_wsd.count(model, ["买花。"], output, report=page)
    mine = write_jsonl(tmp_path / "mine.jsonl", uses("flower", 1))
    with pytest.raises(WsdError, match="is also an input"):
        spacy_wsd.count(model, tmp_path, mine)


def test_the_command_writes_the_table_and_says_what_it_left_out(model, library, tmp_path):
    (library / "d.txt").write_text("棉花很白。他带了伞。\n", "utf-8")
    output = tmp_path / "counts.csv"
    printed = cli("count", model, library, "-o", output, "--threshold", "0.9999").stdout
    unanswered = spacy_wsd.tag_files(model, library, tmp_path / "tagged", threshold=0.9999).senses
    assert f"passed over: 1. Targets unanswered: {unanswered['花', None] + 1}." in printed
    assert "suggest --random" in printed
    header = next(csv.reader(output.read_text("utf-8-sig").splitlines()))
    assert " ".join(header) == "group word sense gloss count share low high per_10k_characters"


def test_processes_change_nothing(model, library, tmp_path):
    sample = random.Random(0).sample(uses("flower", 50) + uses("spend", 10), 20)
    checked, output = write_jsonl(tmp_path / "s.jsonl", sample), tmp_path / "counts.jsonl"
    cli("count", model, library, "-o", output, "--by=file", "--checked", checked, "--n-process=2")
    assert read_jsonl(output) == spacy_wsd.count(model, library, by="file", checked=checked)


def test_a_saved_model_is_counted_without_spacy(model, tmp_path):
    call = f"spacy_wsd.count({str(model)!r}, ['买花。'], checked={[row('买[花]。', 'flower')]})"
    run(sys.executable, "-c", f"import sys, spacy_wsd; {call}; assert 'spacy' not in sys.modules")


def test_memory_does_not_grow_with_the_text(model, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_wsd.formats.records._CHUNK_ROWS", 200)
    rows, peaks = uses("flower", 100) + uses("spend", 100), []
    for size in 200, 1000, 8000:
        tracemalloc.start()
        texts = islice(cycle(texts_of(rows)), size)
        spacy_wsd.count(model, texts, checked=rows[::5], report=tmp_path / "page.html")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 200_000


def test_the_page_charts_the_table_cites_examples_and_escapes_them(model, library, tmp_path):
    (library / "<i>.txt").write_text("\n<script>老师带我们参观。\n", "utf-8")
    checked = random.Random(0).sample(uses("flower", 50) + uses("spend", 10), 20)
    path = tmp_path / "page.html"
    counts = spacy_wsd.count(model, library, by="file", checked=checked, report=path)
    page = lxml.html.fromstring(path.read_text("utf-8"))
    assert not page.xpath("//script | //i | //h3/span/b | //*[@src] | //link")
    assert "<i>.txt, line 2" in page.xpath("string(//section[2]//cite)")
    [bar] = page.xpath("//div[starts-with(h3, 'spend')]//tr[th = 'old/a.txt']")
    drawn = [bar.xpath(f".//{part}")[0] for part in ("rect[2]/@width", "line/@x1", "line/@x2")]
    expected = (column(counts, name, "old/a.txt")["spend"] for name in ("share", "low", "high"))
    assert drawn == [f"{share:.1%}" for share in expected]


def test_the_page_stays_small_with_many_groups(model, tmp_path):
    rows = [own | {"day": n} for n, own in enumerate(uses("flower", 400) + uses("spend", 400))]
    spacy_wsd.count(model, rows, by="day", checked=rows[::10], report=tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 60_000
