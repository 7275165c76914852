"""The ready-made models and their inventories. All sentences here are model-written."""

import csv
import re
import sys
from collections import Counter

import pytest
import spacy
from helpers import SAMPLE, SAMPLE_TEST, answers, cli, read_jsonl, row, run, sample

import spacy_wsd
from scripts.ready_made import LABELS, build, digest
from spacy_wsd import WsdError
from spacy_wsd.builtin import INVENTORIES, STYLES
from spacy_wsd.corpus.reading import read_texts
from spacy_wsd.formats.inventories.ready_made import rows_in
from spacy_wsd.formats.records import Job
from spacy_wsd.tagging.tagger import Tagger

MODERN, CLASSICAL = "builtin:modern", "builtin:classical"


def senses_of(model, text, **options):
    [own] = spacy_wsd.tag(model, [text], **options)
    return [(target["word"], target["sense"]) for target in own["targets"]]


@pytest.fixture(scope="module")
def modern():
    return spacy_wsd.load(MODERN)


@pytest.mark.parametrize("style", STYLES)
def test_every_row_of_an_inventory_is_well_formed_and_in_its_model(style):
    rows, more = (
        [
            own
            for path in sorted((INVENTORIES / name).iterdir())
            for own in csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t")
        ]
        for name in (style, f"more-{style}")
    )
    assert {(own["word"], own["sense"]) for own in more} < {(r["word"], r["sense"]) for r in rows}
    for own in rows:
        assert re.fullmatch("[a-z][a-z0-9_-]*", own["sense"]) and own["pos"], own
        assert not own["gloss"].isascii(), own
    for own in rows + more:
        examples = own["examples"].split("|")
        assert len(set(examples)) == 6, own
        assert all(re.findall(r"\[(.*?)\]", example) == [own["word"]] for example in examples), own
    assert min(Counter(own["word"] for own in rows).values()) > 1
    lexicon = Tagger(f"builtin:{style}").lexicon
    for own in rows:
        assert lexicon.entries[lexicon.resolve(own["word"])].gloss(own["sense"]) == own["gloss"]


def test_plain_cases_in_either_script(modern):
    assert senses_of(modern, "他花了很多钱。", words="花") == [("花", "spend")]
    assert senses_of(modern, "院子裡的花開了。", words="花") == [("花", "flower")]
    assert senses_of(CLASSICAL, "天將雨，農夫皆歸。", words="將") == [("将", "will")]


def test_the_part_of_a_compound_is_not_answered(modern):
    text = "其实这位年轻的学生完全不懂中医，却打开了面积很大的市场。"
    assert senses_of(modern, text, words="实,轻,生,完,医,打,积") == []
    assert senses_of(modern, "我们一起去。", words="起") == []
    assert senses_of(modern, "他给我打电话。", words="打") == [("打", "send")]


def test_the_part_of_a_name_is_not_answered():
    assert senses_of(CLASSICAL, "汉王乃使韩信将兵击赵。", words="信") == []
    assert len(senses_of(CLASSICAL, "其言不实，民莫之信。", words="信")) == 1
    assert senses_of(MODERN, "这个介面让苹果电脑惊为天人。", words="苹果") == [
        ("苹果", "apple_brand")
    ]


def test_text_with_no_punctuation_is_not_taken_for_names(data):
    """The Analects, as punctuated and without: the same characters are words in both."""
    path = sorted((data / "kanripo" / "KR1h0004").glob("*_0*.txt"))
    texts = [own["text"] for own in read_texts(path, Job(streaming=True))]
    bare = re.findall(".{1,300}", re.sub(r"\W", "", "".join(texts)))
    n_punctuated, n_bare = (
        sum(len(r["targets"]) for r in spacy_wsd.tag(CLASSICAL, own)) for own in (texts, bare)
    )
    assert n_bare > 0.95 * n_punctuated


def test_a_saved_model_stays_open_until_it_changes(tmp_path):
    for sense in "first", "second":
        spacy_wsd.train([row("他[花]了钱。", sense)], tmp_path / "m", preset="fast", force=True)
        assert Tagger(tmp_path / "m").disambiguator is Tagger(tmp_path / "m").disambiguator
        assert senses_of(tmp_path / "m", "他花了钱。") == [("花", sense)]


def test_an_answer_does_not_depend_on_its_batch(modern):
    texts = [own["text"] for own in sample()[::8]]
    assert list(map(answers, modern.pipe(texts))) == [answers(modern(text)) for text in texts]


def test_they_join_other_pipelines(modern):
    text, sourced = "他花了很多钱。", spacy.blank("zh")
    sourced.add_pipe("wsd", source=spacy_wsd.load(MODERN))
    for nlp in sourced, spacy_wsd.add_to(spacy.blank("zh"), MODERN):
        assert answers(nlp(text)) == answers(modern(text)) != []


def test_a_command_says_whose_senses_they_are_and_names_the_other_model(tmp_path):
    (text := tmp_path / "a.txt").write_text("王曰：吾闻之，民无信则国不立，子其勉之。\n", "utf-8")
    printed = cli("tag", MODERN, text, "-o", tmp_path / "a.jsonl").stdout
    assert "model-written" in printed and CLASSICAL in printed
    assert "model-written" in read_jsonl(tmp_path / "a.jsonl")[0]["targets"][0]["senses_are"]
    assert "model-written" in cli("senses", CLASSICAL, "信").stdout
    with pytest.raises(WsdError, match="does not know 呵呵呵"):
        spacy_wsd.count(MODERN, text, words="花,呵呵呵")


def test_they_need_neither_torch_nor_spacy():
    check = "assert not {'torch', 'spacy'} & set(sys.modules)"
    run(sys.executable, "-c", f"import sys, spacy_wsd; spacy_wsd.tag('{MODERN}', '花钱'); {check}")


def test_labels_improve_or_replace_a_word_and_leave_the_others(modern):
    odd = [row(f"第{n}回，他的眼睛[花]了。", "spend") for n in range(8)]
    own = [row("院子里的[带]子。", "甲"), row("他[带]了伞。", "乙")]
    nlp = spacy_wsd.train([*odd, *own], start=MODERN)
    assert senses_of(nlp, "第九回，他的眼睛花了。", words="花") == [("花", "spend")]
    assert senses_of(nlp, "院子里的花开了。", words="花") == [("花", "flower")]
    assert {own["sense"] for own in spacy_wsd.senses(nlp, "带")} == {"甲", "乙"}
    text = "他打了个电话，就把门开了。"
    assert answers(nlp(text)) == answers(modern(text))


def test_they_make_a_few_labels_go_further():
    few = list(
        {
            (r["text"][r["targets"][0]["start"]], r["targets"][0]["sense"]): r
            for r in read_jsonl(SAMPLE)
        }.values()
    )
    with_them, without = (
        spacy_wsd.evaluate(
            spacy_wsd.train(few, overrides={"components.wsd.model.ready_made": own}),
            [SAMPLE, SAMPLE_TEST],
        )["micro"]
        for own in (True, False)
    )
    assert with_them > without + 0.02


def test_the_workflow_builds_a_model_from_an_inventory_and_text(tmp_path):
    spacy_wsd.senses(MODERN, "花,带", inventory := tmp_path / "senses.tsv")
    (text := tmp_path / "text.txt").write_text("\n".join(own["text"] for own in sample()), "utf-8")
    build("modern", text, tmp_path / "model", inventory, teacher="builtin")
    assert senses_of(tmp_path / "model", "他花了很多钱。") == [("花", "spend")]


def test_labelled_uses_correct_the_teacher_wherever_their_paragraphs_are(tmp_path, monkeypatch):
    spacy_wsd.senses(MODERN, "花,带", inventory := tmp_path / "senses.tsv")
    odd = [f"第{n}栏填的是：花，共{n}项。" for n in range(12)]
    lines = [*(own["text"] for own in sample()), *odd]
    (text := tmp_path / "text.txt").write_text("\n".join(lines), "utf-8")
    (tmp_path / "modern").mkdir()
    monkeypatch.setattr("scripts.ready_made.LABELS", tmp_path)
    for sense in "spend", "flower":
        rows = [f"花\t{sense}\t{digest(own)}\t{own.index('花')}" for own in [*odd, "没有的花"]]
        table = "\n".join(["word\tsense\tparagraph\tstart", *rows])
        (tmp_path / "modern" / "1.tsv").write_text(table, "utf-8")
        build("modern", text, model := tmp_path / sense, inventory, teacher="builtin")
        assert senses_of(model, "第90栏填的是：花，共3项。") == [("花", sense)]
        assert senses_of(model, "他花了很多钱。") == [("花", "spend")]
        assert senses_of(model, "院子里的花开了。") == [("花", "flower")]


def test_every_labelled_use_has_a_listed_sense():
    listed = {(own["word"], own["sense"]) for own in spacy_wsd.senses(CLASSICAL)}
    used = {(own["word"], own["sense"]) for own in rows_in(LABELS / "classical")}
    assert {sense for _, sense in used - listed} == {"-"}
