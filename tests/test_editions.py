"""Running text, its commentary, and the citation of a hit. The classical quotations are public."""

import csv
import json
import textwrap

import pytest
from files import put, texts, write

from spacy_wsd import WsdError
from spacy_wsd.corpus.reading import read_files
from spacy_wsd.formats.records import Job, citation

PARAGRAPHS = [
    "上个星期天，我陪着外婆去城南看一位老中医。诊所门口的队伍排得很长，我们等了两个多钟头才轮到。",
    "大夫把过脉，说她没有大毛病，只要少吃生冷的东西就行。外婆听了很高兴，回家路上还买了一束花。",
    "第二天下起了雨，她出门忘了带伞，淋得浑身湿透，只好又去了一趟。",
]
MANDOKU = """# -*- mode: mandoku-view -*-
#+TITLE: 孟子
<pb:KR0_X_001-1a>¶
** 梁惠王
1.1孟子見梁惠王(魏侯罃也/僭稱王)王曰叟不遠¶
千里而來(叟長老/之稱)¶
<pb:KR0_X_001-1b>¶
(猶父/也)亦將有以利吾&KR0001;¶
# src: a note
國乎¶

孟子對曰¶
"""
TEI = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0" xmlns:cb="http://www.cbeta.org/ns/1.0">
<teiHeader><title>題</title><charDecl><char xml:id="CB1"><mapping type="unicode">U+5712</mapping></char></charDecl></teiHeader>
<text><body><pb n="0001a" ed="T"/><cb:mulu>序</cb:mulu>
<lb n="0001a01" ed="T"/><p>如是我<note place="inline">阿難自稱</note>聞。一<!-- a
comment -->時
<pb n="0001b" ed="T"/><pb n="9" ed="R"/>
<lb n="0001b01" ed="T"/>佛在<app><lem>舍</lem><rdg>捨</rdg></app>衛<choice><sic>固</sic><corr>國</corr></choice><g ref="#CB1">\U000f0001</g>。</p>
<p>爾時世尊</p></body><back><note>校勘</note></back></text></TEI>"""


def read(tmp_path, content, name="t.txt", **options):
    records, job = texts(put(tmp_path / name, content), **options)
    return records, [record["text"] for record in records], job


@pytest.mark.parametrize("width", [10, 17, 24])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_wrapped_text_gives_its_paragraphs(tmp_path, width, gap):
    wrapped = gap.join(textwrap.fill(own, width) for own in PARAGRAPHS * 2)
    _, found, job = read(tmp_path, wrapped)
    assert found == PARAGRAPHS * 2
    assert "t.txt: its lines were joined" in job.notes[0]
    assert read(tmp_path, wrapped, lines="keep")[1] == wrapped.split("\n")


@pytest.mark.parametrize(
    "lines",
    [
        [*PARAGRAPHS, ""] * 2 + ["完"],
        [own.rstrip("。") for own in PARAGRAPHS] + ["好累", "今天也要加油呀", "晚安"],
        ["画蛇添足", "守株待兔", "刻舟求剑", "掩耳盗铃", "亡羊补牢"],
        [f"第{n}位病人今天去看中医" for n in range(10, 40)],
    ],
)
def test_a_text_a_line_stays_so(tmp_path, lines):
    records, found, job = read(tmp_path, "\n".join(lines))
    assert found == lines and [own["line"] for own in records] == list(range(1, len(lines) + 1))
    assert "a text a line" in job.notes[0]


def test_clauses_and_columns_are_joined(tmp_path):
    assert read(
        tmp_path, "天時不如地利，\n地利不如人和。\n三里之城，\n七里之郭，\n環而攻之而不勝。"
    )[1] == ["天時不如地利，地利不如人和。三里之城，七里之郭，環而攻之而不勝。"]
    text = "天時不如地利地利不如人和三里之城七里之郭環而攻之而不勝夫環而攻之必有得天時者矣然而不勝者是也"
    assert read(tmp_path, textwrap.fill(text, 10))[1] == [text]


def test_joining_on_request_and_in_bounded_passages(tmp_path):
    assert read(tmp_path, "看中\n医 see a\ndoctor\n\n好", lines="join")[1] == [
        "看中医 see a doctor",
        "好",
    ]
    found = read(tmp_path, "之乎者也\n" * 20_000, lines="join")[1]
    assert "".join(found) == "之乎者也" * 20_000 and len(found) > 3
    with pytest.raises(WsdError, match="auto, keep, join"):
        read(tmp_path, "", lines="merge")


def test_mandoku(tmp_path):
    records, found, job = read(tmp_path, MANDOKU)
    assert found == ["孟子見梁惠王王曰叟不遠千里而來亦將有以利吾〓國乎", "孟子對曰"]
    assert job.skipped["notes of the commentary (--commentary tags them)"] == 2
    places = [citation(records[0], found[0].index(char)) for char in "遠千將"]
    assert [(own["line"], own["page"][-2:]) for own in places] == [(5, "1a"), (6, "1a"), (8, "1b")]
    records = read(tmp_path, MANDOKU, commentary=True)[0]
    assert [own["text"] for own in records if own.get("commentary")] == [
        "魏侯罃也僭稱王",
        "叟長老之稱猶父也",
    ]


def test_tei(tmp_path):
    records, found, job = read(tmp_path, TEI, "t.xml")
    assert found == ["如是我聞。一時佛在舍衛國園。", "爾時世尊"]
    assert job.skipped.total() == 2
    assert citation(records[0], 6) == {
        "file": "cited",
        "line": 6,
        "page": "0001a",
        "page_line": "0001a01",
    }
    assert citation(records[0], 7) == {
        "file": "cited",
        "line": 8,
        "page": "0001b",
        "page_line": "0001b01",
    }
    note = read(tmp_path, TEI, "t.xml", commentary=True)[0][1]
    assert (note["text"], note["commentary"], note["line"]) == ("阿難自稱", True, 5)


def test_word_and_tag_pairs(tmp_path):
    content = "19980101-01-001-001/m  [中国/ns  政府/n]nt  为{wei4}/p  1/2/m  。/w\n\n看/v 中医/n\n"
    records, found, _ = read(tmp_path, content)
    assert found == ["中国政府为1/2。", "", "看中医"]
    assert (records[2]["tokens"], records[2]["tags"]) == (["看", "中医"], ["v", "n"])


def test_each_hit_has_its_own_citation(tmp_path):

    path = put(tmp_path / "t.txt", MANDOKU)
    for name in "out.csv", "out.jsonl":
        record = next(read_files([path], Job(streaming=True, cited_as={path: "孟子.txt"})))
        starts = map(record["text"].index, "遠將")
        write(tmp_path / name, [record.with_targets([{"start": n, "end": n + 1} for n in starts])])
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        cited = [(own["file"], own["line"], own["page"]) for own in csv.DictReader(file)]
    assert cited == [("孟子.txt", "5", "KR0_X_001-1a"), ("孟子.txt", "8", "KR0_X_001-1b")]
    own = json.loads((tmp_path / "out.jsonl").read_bytes())
    assert [(own["file"], str(hit["line"]), hit["page"]) for hit in own["targets"]] == cited
