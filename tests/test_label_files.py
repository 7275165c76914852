"""Labels as other tools and spreadsheets export them. All sentences are model-written."""

import json

import openpyxl
import pytest
from files import put
from helpers import essence, row

import spacy_wsd
from spacy_wsd import WsdError

DOCTOR = ("他去看中医。", 3, 5, "中医", "doctor")
WEBANNO = (
    "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.b.POS|PosValue\n#T_SP=webanno.custom.Sense|value\n\n\n"
    "#Text=𠀀好\n1-1\t0-3\t𠀀好\t_\t_\t\n\n#Text=他去看中医。\n2-1\t4-7\t他去看\tv\t_\t\n"
    "2-2\t7-8\t中\tn\tdoctor[1]\t\n2-3\t8-9\t医\tn\tdoctor[1]\t\n2-4\t9-10\t。\t_\t_\t\n"
)


def region(sense):
    return {"start": 3, "end": 5, "text": "中医", "labels": [sense]}


def annotation(sense, month, **more):
    return {
        "created_at": f"2026-0{month}-01T00:00:00Z",
        "result": [{"value": region(sense)}],
        **more,
    }


def flat(sense, month):
    time = f"2026-0{month}-01T00:00:00Z"
    keys = {"id": 1, "annotator": 1, "annotation_id": month, "created_at": time}
    return {"text": DOCTOR[0], "label": [region(sense)], **keys}


def task(*annotations, text=DOCTOR[0]):
    return json.dumps([{"data": {"text": text}, "annotations": annotations}])


FILES = {
    "newest_first.json": json.dumps([flat("doctor", 2), flat("old", 1)]),
    "truth.json": task(annotation("doctor", 1, ground_truth=True), annotation("other", 2)),
    "entities.jsonl": json.dumps({"text": DOCTOR[0], "entities": [[3, 5, "doctor"]]}),
    "flat.jsonl": json.dumps({"sentence": DOCTOR[0], "word": "中医", "sense": "doctor"}),
    "webanno.tsv": WEBANNO,
    "antconc.tsv": "File\tLeft Context\tHit\tRight Context\tsense\na.txt\t他去看\t中医\t。\tdoctor\n",
    "sketch.csv": '"corpus","a"\n"Reference","Left","KWIC","Right","sense"\n"doc#1","<s>他去看","中医","。</s>","doctor"\n',
    "bcc.csv": "句子,义项\n<B>某报</B>他去看<U>中医</U>。,doctor\n",
    "ccl.csv": "句子,义项\n1:...他去看[中医]。...  【文件名:\\a.txt 文章标题: 作者:】,doctor\n",
    "bars.tsv": "sentence\tsense\n他去看▁中医▁。\tdoctor\n",
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_each_export_gives_the_label(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(FILES[name], encoding, newline=newline)
    assert essence(tmp_path / name) == [DOCTOR]


def test_brat_counts_a_bom(tmp_path):
    put(tmp_path / "a.txt", "\ufeff" + DOCTOR[0])
    put(tmp_path / "a.ann", "T1\tdoctor 4 6\t中医\n")
    put(tmp_path / "annotation.conf", "[entities]\ndoctor\n")
    assert essence(tmp_path) == [DOCTOR]


@pytest.mark.parametrize("cell", ['"{""choices"": [""doctor"", ""medicine""]}"', "doctor#medicine"])
def test_several_senses_in_a_tools_cell(tmp_path, cell):
    path = put(
        tmp_path / "a.csv",
        f"id,text,label\n1,看[中医],doctor\n2,信[中医],{cell}\n3,学[中医],doctor#2\n",
    )
    assert [own[-1] for own in essence(path)] == ["doctor", ["doctor", "medicine"], "doctor#2"]


@pytest.mark.parametrize(
    "name, content, message",
    [
        (
            "a.json",
            task(
                {"result": [{"value": {"start": 3, "end": 5, "labels": ["a"]}}]},
                text="/data/upload/1/a.txt",
            ),
            "only the address",
        ),
        ("a.csv", 'text,word,label\n看中医,中医,"[{""start"": 1}]"\n', "Label Studio's CSV"),
        (
            "a.csv",
            "sentence,word,sense\n苹果真甜～,苹果,fruit\n果子真甜～,苹果,fruit\n",
            "row 3: the word 苹果 is not in",
        ),
        (
            "a.csv",
            "sentence,sense\n[苹果]真甜,a\n[苹果]涨价,b\n苹果又涨了[怒],b\n",
            "row 4: the mark is around 怒",
        ),
        ("a.jsonl", '{"text": "看中医", "tags2": [[1, 3, "a"]]}\n', "marks no target.*tags2"),
    ],
)
def test_what_would_give_wrong_labels_is_refused(tmp_path, name, content, message):
    with pytest.raises(WsdError, match=message):
        spacy_wsd.convert(put(tmp_path / name, content), tmp_path / "out.jsonl")


def test_a_latin_word_in_another_case_is_no_reason_to_fill_in_a_tilde(tmp_path):
    path = put(tmp_path / "a.csv", "sentence,word,sense\n新iphone好用～,iPhone,a\n")
    assert essence(path) == [("新iphone好用～", 1, 7, "iPhone", "a")]


def test_a_formula_with_no_saved_value_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for cells in ["sentence", "sense"], ["看[中医]", '=LOWER("A")']:
        book.active.append(cells)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(WsdError, match="B2 is a formula with no saved value"):
        essence(tmp_path / "a.xlsx")


def test_an_xls_workbook(tmp_path):
    import xlwt

    sheet = (book := xlwt.Workbook()).add_sheet("a")
    for number, cell in enumerate(["句子", "义项", "他去看[中医]。", "doctor"]):
        sheet.write(*divmod(number, 2), cell)
    book.save(str(tmp_path / "a.xls"))
    assert essence(tmp_path / "a.xls") == [DOCTOR]


def test_the_column_options_reach_the_inventory(tmp_path):
    corpus = put(tmp_path / "a.csv", "词形,语料,编号\n爱,仁者爱人。,s1\n")
    inventory = put(tmp_path / "b.csv", "词形,编号,义项\n爱,s1,喜爱\n")
    options = {"inventory": inventory, "word_column": "词形", "sense_column": "编号"}
    assert spacy_wsd.senses(spacy_wsd.train(corpus, preset="fast", **options))[0]["gloss"] == "喜爱"


def test_keys_are_read_and_written_as_the_scorer_has_them(tmp_path):
    rows = [row("看[中医]", "a") for _ in range(3)]
    for own, number in zip(rows, (2, 10, 1), strict=True):
        own["text"] += str(number)
        own["targets"][0]["id"] = f"中医.{number}"
    spacy_wsd.convert(rows, tmp_path / "a.key")
    assert [line.split()[1] for line in (tmp_path / "a.key").read_text("utf-8").splitlines()] == [
        "中医.1",
        "中医.10",
        "中医.2",
    ]
    key = put(tmp_path / "b.key", "中医 中医.2 a/0.9 b\n中医 中医.10 a\n中医 中医.10 b\n")
    spacy_wsd.convert(rows, tmp_path / "a.jsonl", key=key)
    first, second, _ = (
        json.loads(line)["targets"][0] for line in (tmp_path / "a.jsonl").open("rb")
    )
    assert (first["sense"], first.get("weights"), second["sense"]) == (["a", "b"], None, "a")
