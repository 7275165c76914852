import csv
import datetime
import gzip
import io
import json
import tarfile
import zipfile

import openpyxl
import pytest
from helpers import essence, read_jsonl, row, write_jsonl

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.formats import source
from spacy_wsd.workflow.corpus import read_corpus

CLEAN = [("他去看中医。", 3, 5, "中医", "doctor"), ("她学的是中医。", 4, 6, "中医", "medicine")]
TABLE = "sentence,sense\n他去看[中医]。,doctor\n她学的是[中医]。,medicine\n"
XML = """<?xml version="1.0" encoding="GB2312"?>
<!DOCTYPE corpus SYSTEM "missing.dtd">
<corpus><lexelt item="中医">
<instance id="中医.1"><answer senseid="doctor"/><context>
他去看<head>中医</head>。
</context></instance>
<instance id="中医.2"><answer senseid="medicine"/><context>她学的是<head>中医</head>。</context></instance>
</lexelt></corpus>"""
ALL_WORDS = """<corpus><text><sentence id="s1"><wf>他</wf><wf>去看</wf>
<instance id="s1.t1" lemma="中医">中医</instance><wf>。</wf></sentence></text></corpus>"""
CONLLU = (
    "# sent_id = a\n1\t看\t看\tVERB\t_\t_\t0\troot\t_\tSpaceAfter=No\n"
    "2\t中医\t中医\tNOUN\t_\t_\t1\tobj\t_\tSense=medicine|Translit=zhōngyī\n\n"
)


def lines(make):
    return "\n".join(json.dumps(make(t, a, b, s), ensure_ascii=False) for t, a, b, _, s in CLEAN)


def studio(text, start, end, sense, span="中医", **more):
    value = {"start": start, "end": end, "text": span, "labels": [sense]}
    return {"data": {"text": text}, "annotations": [{"result": [{"value": value}], **more}]}


@pytest.fixture
def file(tmp_path):
    def write(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(
            content if isinstance(content, bytes) else content.encode(encoding)
        )
        return tmp_path / name

    return write


def workbook(path, *rows):
    book = openpyxl.Workbook()
    for cells in rows:
        book.active.append(cells)
    book.save(path)
    return path


SAME = {
    "own.jsonl": lines(
        lambda t, a, b, s: {"text": t, "targets": [{"start": a, "end": b, "sense": s}]}
    ),
    "doccano.jsonl": lines(lambda t, a, b, s: {"text": t, "label": [[a, b, s]]}),
    "relations.jsonl": lines(
        lambda t, a, b, s: {
            "text": t,
            "entities": [{"start_offset": a, "end_offset": b, "label": s}],
        }
    ),
    "prodigy.jsonl": lines(
        lambda t, a, b, s: {
            "text": t,
            "spans": [{"start": a, "end": b, "label": s}],
            "answer": "accept",
        }
    ),
    "choice.jsonl": lines(
        lambda t, a, b, s: {"text": t, "spans": [{"start": a, "end": b}], "accept": [s]}
    ),
    "studio.json": "[" + lines(studio).replace("\n", ",\n") + "]",
    "senseval.xml": XML,
    "plain.csv": TABLE,
    "semicolons.csv": "sep=;\n我的语料;\n;\n句子;义项\n\n他去看【中医】。; doctor\u3000\n她学的是【中医】。;medicine",
    "named.tsv": "词\t句子\t义项\n中医\t他去看中医。\tdoctor\n中医\t她学的是中医。\tmedicine\n",
    "excel.txt": "Sense\tSentence\ndoctor\t他去看<head>中医</head>。\nmedicine\t她学的是<head>中医</head>。\n",
}


@pytest.mark.parametrize("name", SAME)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_every_format_and_encoding_gives_the_same_corpus(file, name, encoding):
    assert essence(file(name, SAME[name], encoding)) == CLEAN
    assert essence(file(name, SAME[name].replace("\n", "\r\n"), encoding)) == CLEAN


def test_big5_and_gzip(file):
    table = "句子,義項\n他去看[中醫]。,醫生\n這支[隊伍]很年輕。,團隊\n"
    assert essence(file("big5.csv", table, "big5")) == essence(file("utf8.csv", table))
    assert essence(file("c.jsonl.gz", gzip.compress(SAME["own.jsonl"].encode()))) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_file_longer_than_the_encoding_sample(file, encoding):
    assert essence(file("c.jsonl", (SAME["own.jsonl"] + "\n") * 8000, encoding)) == CLEAN * 8000


def test_sense_ids_stay_as_typed(file, tmp_path):
    table = file("c.csv", "sentence,sense\n[甲],1\n[乙],01\n[丙],1.10\n[丁],1-1\n[戊],２\n")
    assert [own[4] for own in essence(table)] == ["1", "01", "1.10", "1-1", "2"]
    book = workbook(
        tmp_path / "c.xlsx", ["标题"], [], ["句子", "义项"], ["[甲]", 1], ["[乙]", "01"]
    )
    assert [own[4] for own in essence(book)] == ["1", "01"]


def test_a_date_is_refused_with_its_cell(file, tmp_path):
    book = workbook(tmp_path / "c.xlsx", ["句子", "义项"], ["[甲]", datetime.date(2024, 1, 2)])
    for path in book, file("c.csv", "句子,义项\n[甲],1月2日"):
        with pytest.raises(WsdError, match="cell B2 is the date"):
            essence(path)


def test_options_name_columns_and_sheets(tmp_path):
    book = openpyxl.Workbook()
    for name in "ab":
        sheet = book.create_sheet(name)
        sheet.append(["line", "verdict"])
        sheet.append(["看[中医]", name])
    book.save(tmp_path / "c.xlsx")
    columns = {"text_column": "line", "sense_column": "verdict"}
    assert essence(tmp_path / "c.xlsx", sheet="b", **columns)[0][4] == "b"
    with pytest.raises(WsdError, match="several tables.*--sheet"):
        essence(tmp_path / "c.xlsx", **columns)


def test_brackets_around_other_words_are_text(file):
    assert essence(file("c.csv", "word,sentence,sense\n带,带[1]着[带]子,belt")) == [
        ("带[1]着带子", 5, 6, "带", "belt")
    ]


def test_utf16_offsets_never_shift_a_target(file):
    expected = ("😀看中医。", 2, 4, "中医", "doctor")
    assert essence(file("s.json", json.dumps([studio("😀看中医。", 3, 5, "doctor")]))) == [expected]
    doccano = json.dumps({"text": "😀看中医。", "label": [[3, 5, "doctor"]]})
    assert essence(file("d.jsonl", doccano + "\n" + SAME["doccano.jsonl"])) == [expected, *CLEAN]
    own = {"text": "😀看中医。", "targets": [{"start": 3, "end": 5, "word": "中医"}]}
    for content in doccano, json.dumps(own):
        with pytest.raises(WsdError, match="UTF-16"):
            essence(file("d.jsonl", content))


def test_rejected_rows_are_counted(file):
    prodigy = SAME["prodigy.jsonl"].replace("accept", "reject", 1)
    tasks = json.dumps([studio("看中医", 1, 3, "doctor", was_cancelled=True)])
    corpus = read_corpus([file("p.jsonl", prodigy), file("s.json", tasks)])
    assert len(corpus.records) == 1
    assert corpus.skipped == {
        "Prodigy rows with the answer reject": 1,
        "cancelled Label Studio tasks": 1,
    }


def test_either_of_two_answers_is_right(file, nlp):
    both = XML.replace(
        '<answer senseid="doctor"/>', '<answer senseid="x"/><answer senseid="doctor"/>'
    )
    assert essence(file("c.xml", both))[0][4] == ["x", "doctor"]
    assert spacy_wsd.evaluate(nlp, file("c.xml", both))["micro"] == 1


def test_keys_label_instances_and_keep_their_ids(file, tmp_path):
    key = file("gold.key", "\ufeff中医 中医.01 a\n中医 中医.02 b c\n")
    with tarfile.open(tmp_path / "c.tar.bz2", "w:bz2") as archive:
        archive.add(file("c.xml", XML), "test/c.xml")
    spacy_wsd.convert(tmp_path / "c.tar.bz2", tmp_path / "out.key", key=key)
    assert (tmp_path / "out.key").read_text("utf-8") == key.read_text("utf-8-sig")


def test_all_words_xml_finds_its_key(file, tmp_path):
    file("c.gold.key.txt", "s1.t1 doctor\n")
    assert essence(file("c.data.xml", ALL_WORDS)) == CLEAN[:1]
    spacy_wsd.convert(tmp_path / "c.data.xml", tmp_path / "out.key")
    assert (tmp_path / "out.key").read_text() == "s1.t1 doctor\n"


def test_tagging_conllu_changes_only_the_sense(file, model_dir, tmp_path):
    expected = CONLLU.replace("medicine", "doctor")
    spacy_wsd.tag_files(model_dir, file("c.conllu", CONLLU), tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_text("utf-8") == expected
    spacy_wsd.tag_files(model_dir, tmp_path / "c.conllu", tmp_path / "out.conllu", sense_key="New")
    assert (tmp_path / "out.conllu").read_text("utf-8") == CONLLU.replace("yī", "yī|New=doctor")


def test_between_files_the_later_label_wins(tmp_path):
    first = write_jsonl(
        tmp_path / "a.jsonl", [row("看[中医]", "a"), row("[带]", "x"), row("[带]", "y")]
    )
    second = write_jsonl(tmp_path / "b.jsonl", [row("看 [中醫]", "b")])
    summary = spacy_wsd.convert([first, second], tmp_path / "c.jsonl")
    assert [own["targets"][0]["sense"] for own in read_jsonl(tmp_path / "c.jsonl")] == [
        "x",
        "y",
        "b",
    ]
    assert len(summary["conflicts"]) == 2 and sum(summary["skipped"].values()) == 1
    assert ["带", "x", 1] in summary["rare"]


def test_formulas_stay_text(tmp_path):
    rows = [row("=1+1[带]@A1", "=cmd"), row("-2[带]+3", "01")]
    for name in "c.csv", "c.xlsx":
        spacy_wsd.convert(rows, tmp_path / name)
        assert essence(tmp_path / name) == essence(rows)
    cells = [
        cell
        for own in csv.reader(io.StringIO((tmp_path / "c.csv").read_text("utf-8")))
        for cell in own
    ]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    sheet = openpyxl.load_workbook(tmp_path / "c.xlsx").active
    assert {(c.data_type, c.number_format) for own in sheet["A2:E3"] for c in own} == {("s", "@")}


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("c.jsonl", '{"text": "a"}\n{"text": ', "c.jsonl, line 2: is not valid JSON"),
        ("c.jsonl", '{"text": "a", "targets": [{"start": 0, "end": 9}]}', "line 1: .*past the end"),
        ("c.jsonl", '{"text": "a", "targets": [{"start": 0}]}', '"end" must be a whole number'),
        ("c.jsonl", '{"sentence": "a"}', 'under "text".*sentence'),
        ("c.jsonl", '{"text": "\\ud800"}', "half of a character"),
        ("c.jsonl", '{"text": "a", "x": ' + "[" * 200 + "]" * 200 + "}", "nested deeper"),
        ("c.jsonl", "[" * 100_000, "nested deeper"),
        ("c.jsonl", json.dumps({"text": "a" * 1_000_001}), "longer than the limit"),
        ("c.jsonl", "", "no labelled targets .it is empty"),
        ("c.jsonl", bytes(range(256)), "is not text"),
        ("c.xml", XML.replace("</head>。</", "。</"), "c.xml, line 7: is not valid XML"),
        ("c.xml", XML.replace("<head>中医</head>", "中医"), r"line 4 \(中医.1\).*<head>"),
        ("c.xml", "<a>" * 5000 + "</a>" * 5000, "not valid XML"),
        ("c.csv", "word,sentence,sense\n带,带孩子带伞,a", r"row 2: 带 is 2 times.*\[带\]"),
        ("c.csv", "word,sentence,sense\n带,下雨,a", "row 2: the word 带 is not in"),
        ("c.csv", "sentence,sense\n下雨,a", "row 2: has a sense but no target"),
        ("c.csv", "sentence,sense\n下雨,[带]伞,a", "row 2: has more cells"),
        ("c.csv", 'sentence,sense\n"[带]伞,a\n[带]兵,b', "row 2: a double quote"),
        ("c.csv", "sentence,sense,sense\n[带],a,b", "two columns named 'sense'"),
        ("c.csv", "a,b\n[带],x", "no header row.*--text-column"),
        (
            "c.tsv",
            'sentence\tsense\n"看[中医]\ta\n学[中医]"\tb',
            "row 2: the sentence seems to run on",
        ),
        ("c.conllu", "1\t看\t看\n", "line 1: is not a CoNLL-U line"),
        ("c.xlsx", "not a workbook", "cannot be read"),
        ("c.tar.bz2", "not an archive", "cannot be read"),
        ("c.spacy", "not a DocBin", "cannot be read as a DocBin"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_named(file, name, content, message):
    with pytest.raises(WsdError, match=message):
        read_corpus(file(name, content)).gold()


def test_a_key_for_a_missing_instance(file):
    with pytest.raises(WsdError, match="k.key, line 2: the corpus has no instance.*中医.09"):
        essence(file("c.xml", XML), key=file("k.key", "中医 中医.01 a\n中医 中医.09 a"))


def test_xml_entities_reach_no_file(file):
    secret = file("secret.txt", "SECRET")
    doctype = f'<!DOCTYPE corpus [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    xml = XML.replace('<!DOCTYPE corpus SYSTEM "missing.dtd">', doctype).replace("他去", "&e;")
    with pytest.raises(WsdError, match="entities such as &e; are not expanded"):
        essence(file("c.xml", xml))


def test_limits_on_size(file, tmp_path, monkeypatch):
    far = openpyxl.Workbook()
    far.active["A1"] = far.active["XFD1000000"] = "x"
    far.save(tmp_path / "far.xlsx")
    with pytest.raises(WsdError, match="cell XFD1000000"):
        essence(tmp_path / "far.xlsx")
    monkeypatch.setattr(source, "MAX_BYTES", 5000)
    with zipfile.ZipFile(tmp_path / "c.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("c.xml", " " * 6000)
    packed = gzip.compress(b"\n" * 6000)
    for path in (
        tmp_path / "c.zip",
        file("c.csv.gz", packed),
        file("c.jsonl.gz", packed),
        file("c.xml", " " * 6000),
    ):
        with pytest.raises(WsdError, match="more than the limit"):
            essence(path)
    monkeypatch.setattr(source, "MAX_LINE", 100)
    with pytest.raises(WsdError, match="line 1: is longer than the limit"):
        essence(file("c.jsonl", " " * 200))


def test_merged_cells_hold_for_each_row(tmp_path):
    book = openpyxl.Workbook()
    for cells in (
        ["词", "义项", "句子"],
        ["带", "carry", "带伞"],
        [None, None, "带钱"],
        [None, "lead", "带兵"],
    ):
        book.active.append(cells)
    book.active.merge_cells("A2:A4")
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "c.xlsx")
    assert [own[3:] for own in essence(tmp_path / "c.xlsx")] == [("带", "carry")] * 2 + [
        ("带", "lead")
    ]


def test_any_dash_is_the_reserved_sense(file):
    assert [own[4] for own in essence(file("c.csv", "句子,义项\n[甲],－\n[乙],—"))] == ["-", "-"]


@pytest.mark.parametrize("start, end", [(3, 4), (4, 5), (4, 6), (3, 6), (1, 3)])
def test_offsets_that_just_miss_the_word(start, end):
    with pytest.raises(WsdError, match="not '中医'"):
        essence(
            [{"text": "他去看中医。", "targets": [{"start": start, "end": end, "word": "中医"}]}]
        )


def test_a_numbered_homograph_before_its_own_number_is_no_miss():
    rows = [
        {"text": "又行2公里", "targets": [{"start": 1, "end": 2, "word": "行2", "sense": "go"}]}
    ]
    assert [own[1:] for own in essence(rows)] == [(1, 2, "行2", "go")]


def test_another_form_of_a_word_is_reported_and_found(tmp_path):
    rows = [
        {
            "text": "孩子们来了",
            "targets": [{"start": 0, "end": 3, "word": "孩子", "sense": "child"}],
        }
    ]
    assert spacy_wsd.convert(rows, tmp_path / "c.jsonl")["forms"] == [("孩子", "孩子们")]
    assert [s[:3] for s in spacy_wsd.train(rows)("看孩子们")._.senses] == [("孩子", 1, 4)]


def test_a_correction_wins_in_a_text_longer_than_a_sheet_holds(tmp_path):
    marked = "下雨了。" * 400 + "他去看[中医]。" + "天晴了。" * 400
    spacy_wsd.convert([row(marked, "doctor")], tmp_path / "fix.csv")
    assert [own[4] for own in essence([row(marked, "medicine"), tmp_path / "fix.csv"])] == [
        "doctor"
    ]
