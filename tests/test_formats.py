"""Every format gives the same corpus, or an error that names the place and the cause."""

import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import sys
import tarfile
import zipfile
from pathlib import Path

import openpyxl
import pytest
from files import CLEAN, essence, gold_senses, guess, labels, put, row, texts, workbook, write

from spacy_wsd import WsdError
from spacy_wsd.corpus.merging import read_corpus
from spacy_wsd.corpus.reading import files_below, read_texts
from spacy_wsd.formats import source
from spacy_wsd.formats.records import Job, Options, chunks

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
    return lambda name, *content: put(tmp_path / name, *content)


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
    "tilde.csv": "词,句子,义项\n中医,他去看～。,doctor\n中医,她学的是#中医#。,medicine\n",
    "excel.txt": "Sense\tSentence\ndoctor\t他去看<head>中医</head>。\nmedicine\t她学的是<head>中医</head>。\n",
}


@pytest.mark.parametrize("name", SAME)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_every_format_and_encoding_gives_the_same_corpus(file, name, encoding):
    assert essence(file(name, SAME[name], encoding)) == CLEAN
    assert essence(file(name, SAME[name].replace("\n", "\r\n"), encoding)) == CLEAN


def test_big5_and_compression(file):
    table = "句子,義項\n他去看[中醫]。,醫生\n這支[隊伍]很年輕。,團隊\n"
    assert essence(file("big5.csv", table, "big5")) == essence(file("utf8.csv", table))
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        assert (
            essence(file(f"c.jsonl.{suffix}", module.compress(SAME["own.jsonl"].encode()))) == CLEAN
        )


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_file_longer_than_the_encoding_sample(file, encoding):
    assert essence(file("c.jsonl", (SAME["own.jsonl"] + "\n") * 8000, encoding)) == CLEAN * 8000


def test_sense_ids_stay_as_typed(file, tmp_path):
    table = file("c.csv", "sentence,sense\n[甲],1\n[乙],01\n[丙],1.10\n[丁],1-1\n[戊],２\n")
    assert [own[4] for own in essence(table)] == ["1", "01", "1.10", "1-1", "2"]
    book = workbook(
        tmp_path / "c.xlsx", a=[["标题"], [], ["句子", "义项"], ["[甲]", 1], ["[乙]", "01"]]
    )
    assert [own[4] for own in essence(book)] == ["1", "01"]


def test_a_date_is_refused_with_its_cell(file, tmp_path):
    book = workbook(tmp_path / "c.xlsx", a=[["句子", "义项"], ["[甲]", datetime.date(2024, 1, 2)]])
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
    assert [own[4] for own in essence(tmp_path / "c.xlsx", **columns)] == ["a", "b"]
    with pytest.raises(WsdError, match="has no sheet 'c', only: Sheet, a, b"):
        essence(tmp_path / "c.xlsx", sheet="c", **columns)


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


def test_either_of_two_answers_is_right(file):
    both = XML.replace(
        '<answer senseid="doctor"/>', '<answer senseid="x"/><answer senseid="doctor"/>'
    )
    assert essence(file("c.xml", both))[0][4] == ["x", "doctor"]


def test_keys_label_instances_and_keep_their_ids(file, tmp_path):
    key = file("gold.key", "\ufeff中医 中医.01 a\n中医 中医.02 b c\n")
    with tarfile.open(tmp_path / "c.tar.bz2", "w:bz2") as archive:
        archive.add(file("c.xml", XML), "test/c.xml")
    write(tmp_path / "out.key", read_corpus(tmp_path / "c.tar.bz2", Options(key=key)).records)
    assert (tmp_path / "out.key").read_text("utf-8") == key.read_text("utf-8-sig")


def test_all_words_xml_finds_its_key(file, tmp_path):
    file("c.gold.key.txt", "s1.t1 doctor\n")
    assert essence(file("c.data.xml", ALL_WORDS)) == CLEAN[:1]
    write(tmp_path / "out.key", read_corpus(tmp_path / "c.data.xml").records)
    assert (tmp_path / "out.key").read_text() == "s1.t1 doctor\n"


def test_a_guess_in_conllu_changes_only_the_sense_keys(file, tmp_path):
    treebank = CONLLU.replace("Sense=", "Gloss=a|Gloss=b|Sense=")
    [record] = read_corpus(file("c.conllu", treebank)).records
    assert record.token_targets() == [(0, 1), (1, 3)]
    assert write(tmp_path / "same.conllu", [record]).read_text("utf-8") == treebank
    tagged = write(tmp_path / "out.conllu", [record.with_targets(guess("看[中医]")["targets"])])
    expected = treebank.replace("medicine", "doctor").replace(
        "yī", "yī|SenseGuess=doctor|SenseScore=0.75"
    )
    assert tagged.read_text("utf-8") == expected


def test_conllu_multiword_tokens_and_empty_nodes(file):
    rows = [
        ("1-2", "去看", "SpaceAfter=No"),
        ("1", "去", "_"),
        ("2", "看", "_"),
        ("2.1", "看", "Sense=see"),
        ("3", "中医", "Sense=doctor"),
    ]
    content = "".join("\t".join([a, b, *"_" * 7, c]) + "\n" for a, b, c in rows)
    corpus = read_corpus(file("c.conllu", content))
    assert labels(corpus) == [("去看中医", 2, 4, "中医", "doctor")]
    assert corpus.skipped.total() == 1


def test_between_files_the_later_label_wins(tmp_path):
    first = write(tmp_path / "a.jsonl", [row("看[中医]", "a"), row("[带]", "x"), row("[带]", "y")])
    corpus = read_corpus([first, write(tmp_path / "b.jsonl", [row("看 [中醫]", "b")])])
    assert [own[4] for own in labels(corpus)] == ["x", "y", "b"]
    summary = corpus.summary()
    assert len(summary["conflicts"]) == 2 and sum(summary["skipped"].values()) == 1
    assert ["带", "x", 1] in summary["rare"]


def test_the_same_label_from_two_files_counts_once(tmp_path):
    once = write(tmp_path / "a.xlsx", [row("看[中医]", "a"), row("[带]伞", "x")])
    twice = write(tmp_path / "b.csv", [row("看[中医]", "a")] * 2)
    guessed = write(tmp_path / "c.jsonl", [guess("看[中医]")])
    for files in [once, twice, guessed], [guessed, twice, once]:
        corpus = read_corpus(files).gold(accept_guesses=True)
        assert sorted(own[4] for own in labels(corpus)) == ["a", "a", "x"]
        assert corpus.skipped.total() == 2 and not corpus.conflicts


def test_formulas_stay_text(tmp_path):
    rows = [row("=1+1[带]@A1", "=cmd"), row("-2[带]+3", "01"), row("<r>x</r>[带]", "a")]
    for name in "c.csv", "c.xlsx":
        write(tmp_path / name, rows)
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
        ("c.jsonl", '{"body": "a"}', 'under "text".*body'),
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
        ("c.csv", "句子,义项\n看[中医],a\n学中医[12],b", "row 3: has a sense but no target"),
        ("c.csv", "句子,义项\n看[中医],#REF!", "cell B2 is #REF!, the error value"),
        ("c.csv", "看[中医],a\n句子,义项\n学[中医],b", "row 1: .*above the header"),
        ("c.jsonl", json.dumps(row("[带]", ["a", "b"], weights=[1])), "a number above 0 for each"),
        ("c.spacy", "not a DocBin", "cannot be read as a DocBin"),
        ("c.key", "带 带.1 a", "Give its corpus, and this as --key"),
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


def test_another_form_of_a_word_is_reported():
    rows = [
        {
            "text": "孩子们来了",
            "targets": [{"start": 0, "end": 3, "word": "孩子", "sense": "child"}],
        }
    ]
    assert read_corpus(rows).summary()["forms"] == [("孩子", "孩子们")]


def test_a_correction_wins_in_a_text_longer_than_a_sheet_holds(tmp_path):
    marked = "下雨了。" * 400 + "他去看[中医]。" + "天晴了。" * 400
    write(tmp_path / "fix.csv", [row(marked, "doctor")])
    assert [own[4] for own in essence([row(marked, "medicine"), tmp_path / "fix.csv"])] == [
        "doctor"
    ]


def test_hong_kong_characters(file):
    text = "你哋今朝去咗邊度睇中醫？我啲藥食晒喇。"
    assert texts(file("t.txt", text, "big5hkscs"))[0][0]["text"] == text


def test_a_file_too_short_to_tell_says_so(file):
    word = file("word.txt", "中医\n", "gbk")
    with pytest.raises(WsdError, match="word.txt: .*too short.*--encoding"):
        texts(word)
    assert texts(word, encoding="gbk")[0][0]["text"] == "中医"
    assert "too short" in texts(file("words.txt", "中医\n队伍\n", "gbk"))[1].notes[0]


def test_the_encoding_reaches_every_file_but_spoils_no_utf8(file):
    inventory = file("i.csv", "word,sense\n中医,doctor\n", "gbk")
    corpus = read_corpus(
        file("c.csv", TABLE.replace("medicine", "doctor")), Options(encoding="gbk"), inventory
    )
    assert corpus.inventory == {"中医": {"doctor": None}} and labels(corpus)[0] == CLEAN[0]


@pytest.mark.parametrize("name", ["own.jsonl", "studio.json", "senseval.xml", "named.tsv"])
def test_standard_input(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAME[name].encode("gbk"))))
    assert [(own["text"], own.targets[0]["sense"]) for own in texts("-")[0]] == [
        (text, sense) for text, *_, sense in CLEAN
    ]


def test_standard_input_streams_to_standard_output(monkeypatch, capsysbinary):
    data = io.BytesIO("他去看中医。\n".encode() * 100_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(data))
    batches = chunks(read_texts(Path("-"), Job(streaming=True)))
    first = next(batches)
    assert data.tell() < len(data.getvalue()) / 4
    assert len(first) + sum(map(len, batches)) == 100_000
    write(Path("-"), first[1:2])
    assert json.loads(capsysbinary.readouterr().out) == {
        "text": "他去看中医。",
        "file": "-",
        "line": 2,
    }


def test_linked_folders_are_followed_once(file, tmp_path):
    file("texts/a.txt", "甲"), file("texts/.hidden", "乙"), file("elsewhere/b.txt", "丙")
    (tmp_path / "texts/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "texts/loop").symlink_to(tmp_path / "texts")
    (tmp_path / "texts/broken").symlink_to(tmp_path / "nowhere")
    job = Job()
    assert [path.name for path in files_below(tmp_path / "texts", job)] == ["a.txt", "b.txt"]
    assert job.skipped.total() == 2


def test_weighted_and_unassignable_answers(file, tmp_path):
    key = file("k.key", "中医 中医.1 doctor/0.75 medicine/0.25 !! unsure\n中医 中医.2 U\n")
    corpus = read_corpus(file("c.xml", XML), Options(key=key)).gold()
    assert corpus.skipped == {"targets whose answer is U, unassignable": 1}
    for name in "c.jsonl", "c.xlsx", "c.conllu":
        [record] = read_corpus(write(tmp_path / name, corpus.records)).records
        assert (record.targets[0]["sense"], record.targets[0]["weights"]) == (
            ["doctor", "medicine"],
            [0.75, 0.25],
        )
    assert (
        write(tmp_path / "out.key", corpus.records).read_text("utf-8")
        == "中医 中医.1 doctor/0.75 medicine/0.25\n"
    )


def test_all_words_xml_with_heads(file, tmp_path):
    xml = '<corpus><text id="zh1"><s>\n他\n去看\n<head id="zh1.s1.t3">中医</head>\n。\n</s></text></corpus>'
    corpus = read_corpus(file("c.xml", xml), Options(key=file("k.key", "zh1 zh1.s1.t3 doctor\n")))
    assert labels(corpus) == CLEAN[:1]
    assert write(tmp_path / "out.key", corpus.records).read_text() == "zh1 zh1.s1.t3 doctor\n"


@pytest.mark.parametrize("name", ["g.jsonl", "g.csv", "g.tsv", "g.conllu"])
def test_a_guess_stays_one_until_a_person_changes_it(tmp_path, name):
    path = write(tmp_path / name, [guess("看[中医]")])
    assert gold_senses(path) == []
    assert gold_senses(write(tmp_path / "again.xlsx", read_corpus(path).records)) == []
    assert labels(read_corpus(path).gold(accept_guesses=True))[0][4] == "doctor"
    put(path, path.read_text("utf-8").replace("doctor", "medicine", 1))
    assert gold_senses(path) == ["medicine"]


def test_a_key_of_guesses_is_plain_and_not_gold(file, tmp_path):
    key = write(tmp_path / "g.key", [guess("他去看[中医]。", id=f"中医.{n}") for n in (1, 2)])
    assert key.read_text("utf-8") == "中医 中医.1 doctor\n中医 中医.2 doctor\n"
    assert gold_senses(file("c.xml", XML), key=key) == []
    put(key, "中医 中医.1 doctor\n中医 中医.2 medicine\n")
    assert gold_senses(tmp_path / "c.xml", key=key) == ["medicine"]
    write(key, [row("他去看[中医]。", "doctor", id="中医.1")])
    assert gold_senses(tmp_path / "c.xml", key=key)[0] == "doctor"


def test_a_sense_typed_where_the_model_abstained_is_gold(tmp_path):
    rows = [guess("看[中医]", None), guess("学[中医]")]
    path = write(tmp_path / "g.jsonl", rows)
    assert gold_senses(put(path, path.read_text("utf-8").replace("null", '"doctor"'))) == ["doctor"]
    book = openpyxl.load_workbook(write(tmp_path / "g.xlsx", rows))
    book.active["E2"] = "doctor"
    book.active["E2"].number_format = "@"
    book.save(tmp_path / "g.xlsx")
    assert gold_senses(tmp_path / "g.xlsx") == ["doctor"]


def test_a_corpus_of_the_first_release_opens_whole():
    path = Path(__file__).parent / "fixtures" / "format-1" / "corpus.jsonl"
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    assert read_corpus(path).gold().records == rows
