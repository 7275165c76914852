"""What Label Studio, doccano, Prodigy and brat export."""

import pytest
from files import CLEAN, essence, json_lines, put, texts

from spacy_wsd import WsdError
from spacy_wsd.corpus.merging import read_corpus

TEXT = CLEAN[0][0]
REGION = {"start": 3, "end": 5, "text": "中医"}


def result(control, kind, values, region=REGION):
    return {
        "from_name": control,
        "to_name": "text",
        "type": kind,
        "value": {**region, kind: values},
    }


def task(*results, data=None):
    return {"id": 1, "data": data or {"text": TEXT}, "annotations": [{"result": list(results)}]}


HIGHLIGHT = result("mark", "labels", ["Target"])
LABEL = result("mark", "labels", ["doctor"])


@pytest.mark.parametrize(
    "export",
    [
        task(HIGHLIGHT, result("tree", "taxonomy", [["名词", "中医", "doctor"]])),
        task(HIGHLIGHT, result("pick", "choices", ["doctor"])),
        task(result("mark", "labels", ["中医"]), result("pick", "choices", ["doctor"], {})),
        task(result("mark", "labels", ["黄色"]), result("义项", "choices", ["doctor"])),
        task(LABEL, result("quality", "choices", ["good"], {})),
        task(LABEL, data={"标题": "一篇很长很长的日记的标题", "正文": TEXT}),
        {"id": 1, "正文": TEXT, "mine": [REGION | {"labels": ["doctor"]}]},
        {"id": 1, "text": TEXT, "mark": [REGION | {"labels": ["Target"]}], "sense": "doctor"},
    ],
)
def test_label_studio_gives_the_sense_on_its_span(tmp_path, export):
    assert essence(put(tmp_path / "s.json", [export])) == CLEAN[:1]


def test_two_controls_need_a_choice(tmp_path):
    path = put(tmp_path / "s.json", [task(LABEL, result("sure", "choices", ["no"]))])
    with pytest.raises(WsdError, match="item 1: the controls 'mark' and 'sure'.*--sense-column"):
        essence(path)
    assert essence(path, sense_column="mark") == CLEAN[:1]


def test_a_highlight_with_no_choice_is_unlabelled(tmp_path):
    yellow = result("mark", "labels", ["黄色"])
    tasks = [task(yellow), task(yellow, result("sense", "choices", ["doctor"]))]
    assert [own[4] for own in essence(put(tmp_path / "s.json", tasks))] == [None, "doctor"]


def test_json_min_repeats_a_task_for_each_annotation(tmp_path):
    rows = [
        {
            "id": 7,
            "text": TEXT,
            "annotator": n,
            "annotation_id": n,
            "label": [REGION | {"labels": [sense]}],
        }
        for n, sense in enumerate(["medicine", "doctor"])
    ]
    corpus = read_corpus(put(tmp_path / "s.json", rows))
    assert [own.targets[0]["sense"] for own in corpus.records] == ["doctor"]
    assert corpus.skipped.total() == 1


def test_offsets_that_count_crlf_as_one(tmp_path):
    shifted = {"text": "上午\r\n下雨\r\n看中医去", "label": [[7, 9, "doctor"]]}
    plain = {"text": TEXT, "label": [[3, 5, "doctor"]]}
    assert essence(put(tmp_path / "d.jsonl", json_lines([shifted, plain])))[0][1:4] == (
        9,
        11,
        "中医",
    )
    with pytest.raises(WsdError, match="line 1: .*CRLF"):
        essence(put(tmp_path / "d.jsonl", json_lines([shifted])))


def test_a_prodigy_choice_with_nothing_chosen_is_unlabelled(tmp_path):
    own = {
        "text": TEXT,
        "spans": [REGION | {"label": "HL"}],
        "options": [{"id": 1}],
        "answer": "accept",
    }
    path = put(tmp_path / "p.jsonl", json_lines([own | {"accept": []}, own | {"accept": [1]}]))
    assert [own[4] for own in essence(path)] == [None, "1"]


@pytest.mark.parametrize(
    "lines",
    [
        "T1\tdoctor 3 5\t中医\nA1\tUnsure T1\n",
        "T1\tNoun 3 5\t中医\nA1\tSense T1 doctor\nA2\tConfidence T1 low\n",
        "T1\tNoun 3 5\t中医\nN1\tReference T1 Senses:doctor\t大夫\n",
    ],
)
def test_brat(tmp_path, lines):
    text, annotations = put(tmp_path / "a.txt", TEXT), put(tmp_path / "a.ann", lines)
    for source in text, annotations, tmp_path, [text, annotations]:
        assert essence(source) == CLEAN[:1]
    assert [own["text"] for own in texts(tmp_path)[0]] == [TEXT]


def test_brat_faults_are_named(tmp_path):
    annotations = put(tmp_path / "a.ann", "T1\tdoctor 2 4\t中医\n")
    with pytest.raises(WsdError, match="Put a.txt beside it"):
        essence(annotations)
    put(tmp_path / "a.txt", TEXT)
    with pytest.raises(WsdError, match="a.ann: the span says '中医'.*'看中'"):
        essence(annotations)


def test_rows_of_several_tools_in_one_file(tmp_path):
    own = {"text": CLEAN[1][0], "targets": [{"start": 4, "end": 6, "sense": "medicine"}]}
    assert essence(put(tmp_path / "all.jsonl", json_lines([task(LABEL), own]))) == CLEAN
