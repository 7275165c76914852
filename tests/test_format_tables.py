"""Tables as corpora, as texts to tag, and as outputs."""

import csv
import json

import openpyxl
import pytest
from files import CLEAN, essence, labels, put, row, texts, workbook, write

from spacy_wsd import WsdError
from spacy_wsd.corpus.merging import read_corpus
from spacy_wsd.formats.files import write_table

HEADER = ["句子", "义项"]
FIRST, SECOND = ["他去看[中医]。", "doctor"], ["她学的是[中医]。", "medicine"]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_sheet_is_read_or_counted(tmp_path):
    sheets = {
        "a": [HEADER, FIRST],
        "b": [["sense", "text"], SECOND[::-1]],
        "说明": [["请填写义项"]],
    }
    corpus = read_corpus(workbook(tmp_path / "c.xlsx", **sheets))
    assert labels(corpus) == CLEAN
    assert corpus.skipped == {"rows of the sheet 说明, which has no header": 1}


@pytest.mark.parametrize("rows", [[["原句", "义项"], SECOND], [FIRST, SECOND]])
def test_a_sheet_of_labels_under_another_header_is_an_error(tmp_path, rows):
    with pytest.raises(WsdError, match="sheet b: seems to hold labels.*--sheet"):
        read_corpus(workbook(tmp_path / "c.xlsx", a=[HEADER, FIRST], b=rows))


def test_a_column_option_holds_for_the_files_that_have_the_column(tmp_path):
    own = put(tmp_path / "own.csv", "原句,判断\n" + ",".join(FIRST))
    usual = workbook(tmp_path / "usual.xlsx", a=[HEADER, SECOND])
    assert essence([own, usual], text_column="原句", sense_column="判断") == CLEAN
    with pytest.raises(WsdError, match="has no column '判断', only: 句子, 义项"):
        essence(usual, sense_column="判断")


def test_numbers_are_the_ids_that_their_format_shows(tmp_path):
    def read(*cells):
        book = openpyxl.Workbook()
        book.active.append(HEADER)
        for number, (value, code) in enumerate(cells, 2):
            book.active.append(["[带]", value])
            book.active.cell(number, 2).number_format = code
        book.save(tmp_path / "c.xlsx")
        return [own[4] for own in essence(tmp_path / "c.xlsx")]

    assert read((2, "000"), (2.5, "General"), (2.5, "0.00"), (3, "0_ ")) == [
        "002",
        "2.5",
        "2.50",
        "3",
    ]
    for cell in (1.25, "0.0"), (0.5, "# ?/?"), ("#N/A", "General"):
        with pytest.raises(WsdError, match="cell B2"):
            read(cell)


def test_quotes_in_a_tsv_are_text_unless_they_pair_up(tmp_path):
    for written in '"去看[中医]吧"，他说。', '"""去看[中医]吧""，他说。"':
        path = put(tmp_path / "c.tsv", f"句子\t义项\n{written}\ta\n")
        assert essence(path) == [('"去看中医吧"，他说。', 3, 5, "中医", "a")]


def test_a_footnote_beside_a_mark_is_text(tmp_path):
    assert essence(put(tmp_path / "c.csv", "句子,义项\n看[中医][3],a"))[0][:3] == (
        "看中医[3]",
        1,
        3,
    )


@pytest.mark.parametrize(
    "content",
    [
        "label,text\n好, 看了中医[微笑]\n差,【转发】带伞[泪]\n好,【中医】真灵\n",
        "start,end,text\n0,2,今天看中医\n2,4.5,记得带伞\n",
        "keyword,text,targets\n养生,今天看中医,女性\n#N/A,记得带伞,儿童\n",
        "text\n看[中医]\n",
    ],
)
def test_a_table_to_tag_is_text(tmp_path, content):
    path = put(tmp_path / "t.csv", content)
    records, _ = texts(path)
    assert len(records) == len(table(path))
    for number, (record, cells) in enumerate(zip(records, table(path), strict=True), 2):
        cells = {"text targets" if key == "targets" else key: cell for key, cell in cells.items()}
        assert record == cells | {"file": "cited", "line": number}


@pytest.mark.parametrize(
    "content",
    [
        "label,text\n1,看[中医]\n",
        "句子,义项\n看[西医],a\n",
        "text\n看<head>西医</head>\n",
        "text,start,end\n看中医,1,3\n",
        "left,target,right\n看,西医,\n",
    ],
)
def test_targets_beyond_doubt_are_targets(tmp_path, content):
    [record], _ = texts(put(tmp_path / "t.csv", content))
    assert len(record["text"]) == 3 and record.locate(record.targets[0])[:2] == (1, 3)


def test_the_users_columns_survive_a_concordance(tmp_path):
    [record], _ = texts(put(tmp_path / "t.csv", "start,end,line,text\n0,9,甲,看中医\n"))
    record["targets"] = [{"start": 1, "end": 3, "sense": "a"}]
    [back] = read_corpus(write(tmp_path / "out.csv", [record])).records
    assert [back[key] for key in ("start", "end", "line", "source_line")] == ["0", "9", "甲", "2"]


@pytest.mark.parametrize("name", ["s.xlsx", "s.csv", "s.jsonl"])
def test_how_a_row_was_picked_survives(tmp_path, name):
    rows = [row("[带]动", picked="passed over", held_by="带动"), row("[带]伞", picked="random")]
    targets = [own.targets[0] for own in read_corpus(write(tmp_path / name, rows)).records]
    assert [(own["picked"], own.get("held_by")) for own in targets] == [
        ("passed over", "带动"),
        ("random", None),
    ]


def test_plain_tables(tmp_path):
    header, rows = ["word", "share", "low"], [["=带", 0.5, None]]
    for name in "t.csv", "t.xlsx", "t.jsonl":
        write_table(tmp_path / name, header, rows)
    assert table(tmp_path / "t.csv") == [{"word": "'=带", "share": "0.5", "low": ""}]
    assert json.loads((tmp_path / "t.jsonl").read_bytes()) == dict(
        zip(header, rows[0], strict=True)
    )
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet[2][:2]] == [("=带", "s"), (0.5, "n")]
    with pytest.raises(WsdError, match=r"one of: \.csv, \.tsv, \.xlsx, \.jsonl"):
        write_table(tmp_path / "t.conllu", header, rows)


def test_a_users_column_never_takes_the_place_of_ours(tmp_path):
    own = row("看[中医]", "a") | {"Sense": "mine", "context": "门诊"}
    [back] = read_corpus(write(tmp_path / "out.csv", [own])).records
    assert (back.targets[0]["sense"], back["text Sense"], back["context"]) == ("a", "mine", "门诊")
