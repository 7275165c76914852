"""Finding words in real text: styles, variant characters, and what is passed over."""

import pytest
from helpers import cli, row, sample

import spacy_wsd

CLASSICAL = [
    row("其行[如]流水，莫之能御也。", "like"),
    row("公[如]齊，請盟於侯。", "go"),
    row("吾未之[聞]也，子其問諸。", "hear"),
    row("君子務[本]，不務其末也。", "root"),
]
ANALECTS = "子曰：弗如也，吾與女弗如也。多聞闕疑，慎言其餘。如之何其廢之？"
MODERN = "这种花生的成本根本不高，我们打算如期去日本看新闻。"


def fast(rows):
    return spacy_wsd.train(rows, preset="fast")


def found(model, text, **options):
    return [
        text[t["start"] : t["end"]] for t in spacy_wsd.tag(model, text, **options)[0]["targets"]
    ]


@pytest.fixture(scope="module")
def mixed():
    return fast(sample() + CLASSICAL * 30)


def test_each_passage_is_judged_by_its_own_style(mixed):
    for model in mixed, fast(CLASSICAL):
        assert found(model, ANALECTS) == list("如如聞如")
        assert set(found(model, MODERN)) <= {"如"}
    assert found(mixed, MODERN + ANALECTS + MODERN).count("聞") == 1


def test_the_style_can_be_overridden(mixed):
    assert found(mixed, MODERN, find="all") == list("花本本打如本闻")
    assert len(found(mixed, ANALECTS, find="words")) < 4


def test_a_short_line_takes_its_style_from_the_lines_around_it(mixed, tmp_path):
    mixed.to_disk(tmp_path / "m")
    counts = []
    for around in ANALECTS, MODERN.replace("如期", "") * 2:
        (tmp_path / "t.txt").write_text(f"{around}\n不如。\n{around}\n", "utf-8")
        tally = spacy_wsd.tag_files(tmp_path / "m", tmp_path / "t.txt", tmp_path / "o.jsonl")
        counts.append(tally.passed_over["如", "不如"])
    assert counts == [0, 1]


def test_what_is_passed_over_is_counted_and_offered_until_a_label_settles_it(tmp_path):
    rows, text = [row("一朵[花]", "flower"), row("他[花]了很多时间", "spend")], tmp_path / "t.txt"
    text.write_text("他很会花钱。\n这事要花钱。\n我们都爱吃花生。\n", "utf-8")
    spacy_wsd.train(rows, tmp_path / "m", preset="fast")
    assert "花钱 2, 花生 1" in cli("tag", tmp_path / "m", text).stderr
    offered = spacy_wsd.suggest(tmp_path / "m", text)
    assert [own["targets"][0]["held_by"] for own in offered] == ["花钱", "花生"]
    assert [own["line"] for own in offered] == [1, 3]
    for own, sense in zip(offered, ["spend", "-"], strict=True):
        own["targets"][0]["sense"] = sense
    settled = fast(rows + offered)
    assert (found(settled, "不要总是花钱"), found(settled, "我们买了花生")) == (["花"], [])
    again = spacy_wsd.suggest(settled, ["我们买了花生", "不要总是花钱"])
    assert [own["text"] for own in again] == ["不要总是花钱"]


@pytest.mark.parametrize(
    "labelled, written", ["遠逺", "德徳", "长⻓", "長⻑", "為爲", "說説", "逺远"]
)
def test_a_variant_is_its_standard_character(labelled, written):
    model = fast([row(f"子曰：[{labelled}]矣哉。", "a")])
    assert found(model, f"其言{written}也，君子從之。") == [written]


@pytest.mark.parametrize(
    "labelled, apart, same",
    [
        ("引弓而[發]之，則中矣。", "其髮種種，將安歸乎？", "他们引弓而发，则中矣。"),
        ("詩[云]：學而時習之。", "天無雲而雨，謂之災。", "诗云：学而时习之。"),
        ("天無[雲]而雨，謂之災。", "詩云：學而時習之。", "天无云而雨，谓之灾。"),
        ("他看[着]这边。", "其所著之書甚多。", "他看著這邊。"),
        ("衣服[干]了。", "乾卦為天，坤卦為地。", "這件衣服乾了。"),
    ],
)
def test_what_the_writer_kept_apart_stays_apart(labelled, apart, same):
    model = fast([row(labelled, "a")])
    assert (found(model, apart), len(found(model, same))) == ([], 1)


def test_real_editions(data, tmp_path):
    rows = [row(f"君子[{char}]之也。", "a") for char in "如聞信將我"]
    fast(rows).to_disk(tmp_path / "m")
    book = data / "kanripo" / "KR1h0004"
    tally = spacy_wsd.tag_files(tmp_path / "m", book, tmp_path / "out")
    lines = (line for file in book.glob("*.txt") for line in file.read_text("utf-8").splitlines())
    text = "".join(line for line in lines if not line.startswith(("#", "*")))
    assert tally.senses.total() == sum(map(text.count, "如聞信將我"))


def test_another_form_of_a_word_is_found():
    model = fast(
        [{"text": "孩子们来了", "targets": [{"start": 0, "end": 3, "word": "孩子", "sense": "a"}]}]
    )
    assert [t["word"] for t in spacy_wsd.tag(model, "孩子们和孩子")[0]["targets"]] == ["孩子"] * 2


def test_a_general_dictionary_decides_what_is_a_word(tmp_path):
    words = [*"的是不在带到他说", "的是", "他说", "学校", "学", *map(chr, range(0x3400, 0x3800))]
    rows = "".join(f"{word},1,释义\n" for word in words)
    (tmp_path / "d.csv").write_text(f"word,sense,gloss\n{rows}", "utf-8")
    model = spacy_wsd.train(inventory=tmp_path / "d.csv", preset="standard")
    assert found(model, "他说的是把它带到学校") == [*"他说的是带到", "学校"]
