"""Inventories, word lists, and a sense list that changes. The dictionary here is model-written."""

import json
import tarfile

import pytest
from files import json_lines, labels, put, row
from helpers import cli

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.corpus.merging import read_corpus
from spacy_wsd.corpus.reading import read_word_list

SENSES = [
    ("繫物的條狀物。如：「皮帶」、「鞋帶」。", [], []),
    (
        "隨身拿著。",
        ["如：「出門要帶傘。」"],
        ["某人《帶月集》：「帶月荷鋤歸。」", "《某書》：「無此字。」"],
    ),
    ("率領。", [], []),
]


def read(tmp_path, content, rows=()):
    return read_corpus(list(rows), None, put(tmp_path / "i.csv", content))


def test_glosses_stay_exact_and_examples_are_marked(tmp_path):
    corpus = read(tmp_path, "词,义项,释义,例句\n带,1,＝ 携带（１）,～伞|带着[带]子\n带,2,,\n")
    assert corpus.inventory == {"带": {"1": "＝ 携带（１）", "2": None}}
    assert labels(corpus) == [("带伞", 0, 1, "带", "1"), ("带着带子", 2, 3, "带", "1")]
    assert all(own.targets[0]["example"] for own in corpus.gold().records)


def test_several_inventories_and_unlisted_words(tmp_path):
    first = put(tmp_path / "a.csv", "word,sense,gloss,examples\n带,a,旧,带伞\n带,b,领\n")
    second = put(tmp_path / "b.jsonl", json_lines([{"word": "带", "sense": "a", "gloss": "新"}]))
    corpus = read_corpus([row("[带]伞", "a"), row("[花]钱", "x")], None, [first, second])
    assert corpus.inventory == {"带": {"a": "新", "b": "领"}}
    assert corpus.summary()["unlisted"] == ["花"]
    assert [own.targets[0].get("example") for own in corpus.records] == [None, None]
    with pytest.raises(WsdError, match="row 1: the sense 'bb' of 帶 .*nearest is 'b'"):
        read_corpus([row("[帶]兵", "bb")], None, first)


def test_replaces_renames_and_merges(tmp_path):
    rows = [
        row("[带]伞", "1"),
        row("[帶]钱", ["2", "bring"], weights=[1, 2]),
        row("[带]兵", "lead"),
    ]
    first = put(tmp_path / "a.csv", "word,sense,曾用\n带,bring,1\n带,lead,\n")
    second = put(tmp_path / "b.csv", "word,sense,曾用\n带,carry,bring|2|carry\n")
    corpus = read_corpus(rows, None, [first, second])
    assert [own[4] for own in labels(corpus)] == ["carry", "carry", "lead"]
    assert corpus.records[1].targets[0]["weights"] == [3]
    assert list(corpus.inventory["带"]) == ["lead", "carry"]
    assert corpus.summary()["renamed"] == [["带", old, "carry", 1] for old in ("1", "2", "bring")]


@pytest.mark.parametrize(
    "rows, message",
    [("带,a,b\n带,b,c\n带,c,a", "row 2: .*cycle"), ("带,a,x\n带,b,x", "row 3: the id x .*row 2")],
)
def test_faults_of_replaces(tmp_path, rows, message):
    with pytest.raises(WsdError, match=message):
        read(tmp_path, "word,sense,replaces\n" + rows)


def dictionary(title, readings, senses, *keys):
    own = [dict(zip(keys, sense, strict=True)) for sense in SENSES]
    body = {readings: [{senses: own[:2]}, {senses: own[2:]}]}
    return [{title: word} | body for word in ("帶", "{[8ff0]}")]


def test_the_moe_dictionary_in_each_form(tmp_path):
    revised = dictionary("title", "heteronyms", "definitions", "def", "example", "quote")
    pack = json.dumps(dict(enumerate(dictionary(*"thdfeq"))), ensure_ascii=False)
    put(tmp_path / "pack" / "12.txt", pack.replace("帶", "`帶~").replace("如", "`如~"))
    put(tmp_path / "pack" / "=.txt", "{,")
    with tarfile.open(tmp_path / "pack.tar.xz", "w:xz") as archive:
        archive.add(tmp_path / "pack", "pack")
    for path in (
        put(tmp_path / "dict.json", revised),
        tmp_path / "pack",
        tmp_path / "pack.tar.xz",
        tmp_path,
    ):
        corpus = read_corpus([], None, path)
        assert corpus.inventory == {"帶": {str(n): own[0] for n, own in enumerate(SENSES, 1)}}
        assert [(own[0], own[1], own[4]) for own in labels(corpus)] == [
            ("皮帶", 1, "1"),
            ("鞋帶", 1, "1"),
            ("出門要帶傘。", 3, "2"),
            ("帶月荷鋤歸。", 0, "2"),
        ]
        assert corpus.skipped.total() == 2
    with pytest.raises(WsdError, match="12.txt: is not as g0v publishes"):
        read_corpus([], None, put(tmp_path / "pack" / "12.txt", "[1").parent)


def test_word_lists(tmp_path):
    assert list(read_word_list(put(tmp_path / "w.txt", "中医、队伍\n\n带\n"))) == [
        "中医",
        "队伍",
        "带",
    ]
    assert read_word_list(put(tmp_path / "w.csv", "词\n带\n")) == {"带": {}}
    assert read_word_list(put(tmp_path / "w.csv", "词,义项,释义\n带,1,拿\n")) == {"带": {"1": "拿"}}
    for content in "1 花 名 花朵。\n", "花\t名\n带\t动\n":
        with pytest.raises(WsdError, match="line 1: has more than words"):
            read_word_list(put(tmp_path / "w.txt", content))


def entry(word, *glosses):
    return {"title": word, "heteronyms": [{"definitions": [{"def": own} for own in glosses]}]}


def test_notes_in_the_moe_dictionary_are_no_senses(tmp_path):
    entries = [
        entry("鞋", "穿在腳上的東西。"),
        entry("鞵", "「鞋」的異體字。"),
        entry("台", "「臺」的異體字。", "(一)之又音。", "(一)1.2.之讀音。", "各地的語音。"),
    ]
    assert read_corpus([], None, put(tmp_path / "dict.json", entries)).inventory == {
        "鞋": {"1": "穿在腳上的東西。"},
        "台": {"1": "「臺」的異體字。", "4": "各地的語音。"},
    }


def glosses_given(inventory, texts):
    nlp = spacy_wsd.train(inventory=inventory, preset="standard")
    return [t["gloss"] for own in spacy_wsd.tag(nlp, texts) for t in own["targets"]]


def test_entries_that_fold_alike_keep_their_own_glosses(tmp_path):
    table = "word,sense,gloss,examples\n照,1,光線射到。,陽光照進來\n曌,1,武則天的名字。,\n"
    texts = ["陽光照著這裡", "阳光照着这里", "她自名為曌", "她自名为曌"]
    expected = ["光線射到。"] * 2 + ["武則天的名字。"] * 2
    assert glosses_given(put(tmp_path / "one.csv", table), texts) == expected


def test_a_later_inventory_in_the_other_script_overrules_the_earlier(tmp_path):
    first = put(tmp_path / "a.csv", "word,sense,gloss\n隊伍,1,軍隊。\n後,1,時間較晚。\n")
    second = put(tmp_path / "b.csv", "word,sense,gloss\n队伍,1,troops\n后,1,君主的妻子。\n")
    texts = ["這支隊伍", "这支队伍", "先來，後到", "冊立為后"]
    expected = ["troops", "troops", "時間較晚。", "君主的妻子。"]
    assert glosses_given([first, second], texts) == expected


@pytest.mark.parametrize(
    "files, expected",
    [
        (
            ["发,1,送出", "發,1,射出\n髮,1,頭上的毛"],
            {"发": ["送出"], "發": ["射出"], "髮": ["頭上的毛"]},
        ),
        (["标,1,记号", "標,1,記號。\n摽,1,落下"], {"標": ["記號。"], "摽": ["落下"]}),
        (
            ["中医,1,医学\n中医,2,医生", "中醫,2,大夫\n中医,3,医院"],
            {"中醫": ["医学", "大夫", "医院"]},
        ),
        (["廣,1,寬度\n广,1,大屋"], {"廣": ["寬度"], "广": ["大屋"]}),
        (["刱,1,開始\n創,1,開始。\n創,2,獨特的"], {"創": ["開始。", "獨特的"]}),
    ],
)
def test_which_listed_spellings_are_one_word(tmp_path, files, expected):
    paths = [
        put(tmp_path / f"{n}.csv", f"word,sense,gloss\n{own}\n") for n, own in enumerate(files)
    ]
    pipe = spacy_wsd.train(inventory=paths, preset="standard").get_pipe("wsd")
    entries = pipe.step().model.lexicon.entries
    assert {word: entry.glosses for word, entry in entries.items()} == expected


def test_old_ids_and_overruled_glosses_across_scripts(tmp_path):
    first = put(tmp_path / "a.csv", "word,sense,gloss,replaces\n中医,med,医学,1\n中医,doc,医生,2\n")
    second = put(tmp_path / "b.csv", "word,sense,gloss\n中醫,doc,看病的人\n")
    corpus = read_corpus([row("她學的是[中醫]。", "1")], None, [first, second])
    assert [own[4] for own in labels(corpus)] == ["med"]
    options = "--inventory", first, "--inventory", second, "--preset", "standard"
    assert "overruled: 1" in cli("train", *options, "-o", tmp_path / "model").stdout
