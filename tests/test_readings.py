"""Finding as the writer wrote, inside words, and by phrases. All sentences are model-written."""

import pytest
import spacy
from files import put
from helpers import cli, row, write_jsonl
from spacy.cli.train import train

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.formats.inventories.pinyin import numbered

WALKING = [
    row(f"第{n}天，{own}。", "xing2") for n in range(4) for own in ("他去旅[行]", "照常进[行]")
]
READINGS = [*WALKING, *(row(f"第{n}家银[行]关门了。", "hang2") for n in range(4))]
THREE = "他每天步行去银行，这个行业不错。"


def found(model, text, **options):
    [own] = spacy_wsd.tag(model, [text], **options)
    return [text[target["start"] : target["end"]] for target in own["targets"]]


def senses(nlp, text):
    return [own.sense for own in nlp(text)._.senses]


def fast(rows, *output, **options):
    return spacy_wsd.train(rows, *output, preset="fast", **options)


@pytest.fixture(scope="module")
def words():
    marked = [
        "[小米]粥",
        "看[中医]",
        "[花]开了",
        "买了[Apple]",
        "新的[Mac]",
        "做[IT]的",
        "[Apple Watch]好看",
        "转[360]度",
    ]
    return fast([row(own, "a") for own in marked])


@pytest.mark.parametrize(
    "text, expected",
    [
        ("孩子还小 米饭吃不完", []),
        ("他 在 家 中 医 好 了 病 ， 又 去 打 电话 。", []),
        ("他 去 看 中 医 。", ["中 医"]),
        ("他去看中\n医。", ["中\n医"]),
        ("她 花 钱 买 了 礼物 。", ["花"]),
        ("2024 Apple 15发布", ["Apple"]),
        ("apple15和MAC口红", ["apple", "MAC"]),
        ("Apple Watch和Pineapple", ["Apple Watch"]),
        ("do it 做IT", ["IT"]),
        ("共1360人", []),
    ],
)
def test_spaces_numbers_and_case(words, text, expected):
    assert found(words, text) == expected


def test_a_row_is_judged_alone(tmp_path):
    fast([row("这[本]书", "a")], tmp_path / "model")
    classical = "子曰：学而时习之，不亦说乎？人不知而不愠，不亦君子乎？"
    rows = write_jsonl(
        tmp_path / "a.jsonl", [{"text": own} for own in (classical, "基本同意。", classical)]
    )
    assert not spacy_wsd.tag_files(tmp_path / "model", rows, tmp_path / "b.jsonl").senses


def test_characters_that_traditional_script_keeps_apart():
    nlp = fast([row("他们[发]现了问题。", "fa1")])
    assert found(nlp, "他們發現她的頭髮很長。", find="all") == ["發"]
    nlp = spacy_wsd.train([row("她的头[发]很长。", "fa4")], start=nlp)
    assert found(nlp, "他們發現她的頭髮很長。", find="all") == ["發", "髮"]
    nlp = fast([row("技[术]很好。", "shu4"), row("白[朮]是药。", "zhu2")])
    assert {own["word"] for own in spacy_wsd.senses(nlp)} == {"术", "朮"}


def test_find_is_chosen_saved_and_can_be_overridden(tmp_path):
    corpus, model = write_jsonl(tmp_path / "a.jsonl", READINGS), tmp_path / "model"
    assert "--find all" in cli("train", corpus, "-o", model, "--preset", "fast").stdout
    assert len(senses(spacy.load(model), THREE)) == len(found(model, THREE)) == 3
    assert len(senses(spacy_wsd.add_to(spacy.blank("zh"), model), THREE)) == 3
    assert len(senses(spacy_wsd.train([row("[花]开了", "a")], start=model), THREE)) == 3
    assert len(senses(spacy.load(model, config={"components.wsd.find": "auto"}), THREE)) == 1
    assert (
        len(found(model, THREE, find="auto")) == len(found(fast(READINGS, find="auto"), THREE)) == 1
    )
    with pytest.raises(WsdError, match="--start keeps"):
        spacy_wsd.train(READINGS, start=model, find="words")


def test_a_phrase_settles_a_sense_that_has_no_label(tmp_path):
    inventory = put(tmp_path / "a.csv", "word,sense,phrases\n行,xing2,\n行,hang2,银[行]|[行]长\n")
    saved = fast(WALKING, find="all")
    for nlp in (
        fast(WALKING, inventory=inventory, find="all"),
        spacy_wsd.train(start=saved, inventory=inventory),
    ):
        [answer] = nlp("第三天，他去銀行。")._.senses
        assert (answer.sense, answer.score) == ("hang2", 1)
        assert [own.phrase for own in spacy_wsd.explain(nlp, "行长说，照常进行长期治疗。")] == [
            "[行]长",
            None,
        ]
    assert [own["phrases"] for own in spacy_wsd.senses(nlp) if own["sense"] == "hang2"] == [
        "银[行]|[行]长"
    ]
    renaming = put(tmp_path / "b.csv", "word,sense,replaces\n行,row,hang2\n")
    assert senses(spacy_wsd.train(start=nlp, inventory=renaming), "他去银行。") == ["row"]


def test_phrases_reach_spacy_train_through_a_docbin(tmp_path):
    inventory = put(tmp_path / "a.csv", "word,sense,词组\n行,xing2,\n行,hang2,行业\n")
    spacy_wsd.convert(READINGS, corpus := tmp_path / "a.spacy", inventory=inventory)
    spacy_wsd.select(corpus, config := tmp_path / "a.cfg", preset="fast")
    train(
        config, tmp_path / "out", overrides={"paths.train": str(corpus), "paths.dev": str(corpus)}
    )
    answers = spacy.load(tmp_path / "out" / "model-best")(THREE)._.senses
    assert len(answers) == 3 and (answers[2].sense, answers[2].score) == ("hang2", 1)


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.json", '{"行业": [["háng"], ["yè"]]}'),
        ("a.txt", "# version: 1\n行业: háng yè # a note\n"),
    ],
)
def test_a_phrase_dictionary(tmp_path, name, content):
    nlp = fast(WALKING, inventory=put(tmp_path / name, content), find="all")
    assert senses(nlp, "这个行业。") == ["hang2"]
    assert list(map(numbered, ["lǜ", "de", "ér", "hao3"])) == ["lu:4", "de5", "er2", "hao3"]


def test_a_sense_that_is_only_listed_is_named(tmp_path):
    inventory = put(tmp_path / "a.csv", "word,sense\n行,xing2\n行,hang2\n")
    corpus = write_jsonl(tmp_path / "a.jsonl", WALKING)
    assert (
        "(行 hang2)"
        in cli(
            "train", corpus, "--inventory", inventory, "-o", tmp_path / "m", "--preset", "fast"
        ).stdout
    )


def test_labels_overrule_a_phrase_dictionary(tmp_path):
    dictionary = put(tmp_path / "a.txt", "旅行: lǚ hàng\n步行: bù hàng\n行业: háng yè\n")
    nlp = fast(WALKING, inventory=dictionary, find="all")
    assert senses(nlp, "他去旅行，每天步行，了解这个行业。") == ["xing2", "xing2", "hang2"]
