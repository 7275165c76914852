"""Text as it comes: finding, scripts, white space and length."""

import sys

import pytest
import spacy
from helpers import SAMPLE_TEST, answers, bare, row, run, sample, write_jsonl
from opencc import OpenCC

import spacy_wsd


@pytest.fixture(params=["nlp", "tagged_nlp"])
def model(request):
    return request.getfixturevalue(request.param)


def tagged(model, text):
    [own] = spacy_wsd.tag(model, text)
    assert own["text"] == text
    return own["targets"]


def found(model, text):
    return [text[t["start"] : t["end"]] for t in tagged(model, text)]


def test_a_target_inside_a_token_is_learnt_and_found(base):
    rows = [row("他在[中医]院上班", "medicine"), row("他去看[中医]", "doctor")]
    doc = spacy_wsd.train(rows, base=base)("他在中医院上班")
    [span] = doc.spans["wsd"]
    assert (span.text, span.label_, span.kb_id_, span[0]._.sense) == (
        "中医院",
        "medicine",
        "中医",
        "medicine",
    )
    assert answers(doc)[0][1:3] == (2, 4)


def test_a_word_of_two_tokens_is_found(nlp):
    doc = nlp("她学的是中医。")
    assert [token._.sense is not None for token in doc] == [False] * 4 + [True] * 2 + [False]


def test_each_occurrence_gets_its_own_answer(model):
    assert [t["sense"] for t in tagged(model, "老师带学生出门时总要带一把伞")] == ["lead", "carry"]


@pytest.mark.parametrize("with_base", [False, True])
def test_a_bound_character_is_no_target_and_a_loose_one_is(with_base, request):
    rows = [row("三[本]书", "volume"), row("[出]门", "leave"), row("[补]衣服", "mend")]
    model = spacy_wsd.train(rows, base=request.getfixturevalue("base") if with_base else None)
    assert found(model, "日本出版的书") == []
    assert found(model, "孩子要补钙") == ["补"]


def test_two_targets_can_share_a_token():
    model = spacy_wsd.train([row("他[进]出大门", "enter"), row("他进[出]大门", "leave")])
    doc = model(spacy.tokens.Doc(model.vocab, ["人们", "进出", "学校"], [False] * 3))
    assert [(span.text, span.label_) for span in doc.spans["wsd"]] == [
        ("进出", "enter"),
        ("进出", "leave"),
    ]
    assert doc[1]._.sense == "enter"


def test_the_reserved_sense_drops_a_false_find():
    false = [row(f"{name}[花]同学今天请假了", "-") for name in "陈刘孙赵"]
    assert found(spacy_wsd.train(sample("花")), "周花同学今天请假了") == ["花"]
    model = spacy_wsd.train(sample("花") + false)
    assert found(model, "周花同学今天请假了") == []
    assert found(model, "他花了很多钱") == ["花"]
    assert spacy_wsd.tag(model, row("周[花]同学今天请假了"))[0]["targets"][0]["sense"] == "-"


@pytest.mark.parametrize(
    "plain, variant",
    [
        ("他去看中医", "他  去 看\n中医"),
        ("他去看中医", "\u3000他去看\u3000中\u3000医 "),
        ("他买了20本书，很贵", "他买了２０本书,很贵"),
        ("这支队伍很年轻", "這支隊伍很年輕"),
        ("他带着孩子", "他帶著孩子"),
    ],
)
def test_spelling_does_not_change_the_answer(model, plain, variant):
    first, second = (
        [(t["word"], t["probs"]) for t in tagged(model, text)] for text in (plain, variant)
    )
    assert first == second != []


def test_a_model_of_traditional_text_reads_simplified(nlp):
    convert = OpenCC("s2tw").convert
    model = spacy_wsd.train(
        [{**own, "text": convert(own["text"])} for own in sample()], preset="fast"
    )
    [theirs], [ours] = (tagged(own, "这支队伍很年轻") for own in (model, nlp))
    assert (theirs["word"], theirs["probs"]) == ("隊伍", pytest.approx(ours["probs"], abs=0.01))


def test_hou_and_hou_stay_two_words():
    model = spacy_wsd.train([row("[后]曰", "queen"), row("其[後]三年", "after")])
    assert [(t["word"], t["sense"]) for t in tagged(model, "後，后")] == [
        ("後", "after"),
        ("后", "queen"),
    ]


def test_offsets_index_the_original_string(model):
    assert found(model, "𠀀😀 👨‍👩‍👧 ﬁ 他去看中医") == ["中医"]


def test_odd_texts_in_training_and_use():
    rows = [{"text": text, "targets": []} for text in ["", "。", "hello"]] + [
        row("看[中医]", "doctor")
    ]
    for model in spacy_wsd.train(rows), bare(rows):
        docs = model.pipe(["", "。", "hello", " ", "\0", "看中医"])
        assert [len(doc._.senses) for doc in docs] == [0, 0, 0, 0, 0, 1]


def test_a_tie_falls_the_same_way_under_any_hash_seed(tmp_path):
    corpus = write_jsonl(tmp_path / "tie.jsonl", [row("甲[带]", "b"), row("乙[带]", "a")])
    code = (
        "import spacy_wsd, sys; print(spacy_wsd.train(sys.argv[1], preset='fast')('带')[0]._.sense)"
    )
    printed = {
        run(sys.executable, "-c", code, corpus, env={"PYTHONHASHSEED": s}).stdout for s in "12"
    }
    assert printed == {"a\n"}


def test_joined_sentences_get_the_answers_they_get_alone(nlp):
    texts = [own["text"] for own in sample(path=SAMPLE_TEST) if own["text"][-1] in "。！？"]
    alone = [sense.probs for doc in nlp.pipe(texts) for sense in doc._.senses]
    assert [sense.probs for sense in nlp("".join(texts))._.senses] == alone


def test_a_doc_of_half_a_million_characters(nlp):
    doc = nlp("他明天要去看一位老中医，" * 42_000)
    assert {sense.sense for sense in doc._.senses} == {"doctor"}
    assert sum(token._.sense is not None for token in doc[:30_000]) == 5000
