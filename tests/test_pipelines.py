"""`wsd` among other components, threads and spaCy's own commands."""

import json
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from helpers import ROOT, SAMPLE_TEST, answers, row, run, sample
from hypothesis import given
from hypothesis import strategies as st
from opencc import OpenCC
from spacy.cli.debug_config import debug_config
from spacy.cli.evaluate import evaluate
from spacy.matcher import Matcher
from spacy.tokens import Doc, DocBin

import spacy_wsd
from spacy_wsd import make_span
from spacy_wsd.pipeline.presets import presets
from spacy_wsd.util.memory import no_collection

TEXT = "北京大学的老师带学生去看中医。"
TEXTS = [own["text"] for own in sample(path=SAMPLE_TEST)]


def through_docbin(doc):
    return next(DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(doc.vocab))


@given(st.sets(st.integers(1, len(TEXT) - 1)), st.booleans(), st.booleans())
def test_senses_follow_their_characters_through_retokenising(nlp, cuts, is_copied, is_read):
    doc = through_docbin(nlp(TEXT)) if is_copied else nlp(TEXT)
    expected = answers(doc if is_read else nlp(TEXT))
    bounds = [0, *sorted(cuts), len(TEXT)]
    with doc.retokenize() as retokenizer:
        for start, end in zip(bounds, bounds[1:], strict=False):
            retokenizer.merge(doc[start:end])
    if not is_copied:
        saved = through_docbin(doc)
        assert [span.kb_id_ in span.text for span in saved.spans["wsd"]] == [True, True]
    assert answers(doc) == expected
    assert [span.kb_id_ in span.text for span in doc.spans["wsd"]] == [True, True]
    assert [t._.sense is not None for t in doc] == [bool(set(t.text) & set("带中医")) for t in doc]


def test_senses_follow_a_split(nlp):
    doc = nlp(Doc(nlp.vocab, ["他去看中医", "。"], [False] * 2))
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[0], ["他去看", "中医"], heads=[doc[1]] * 2)
    assert [token._.sense for token in doc] == [None, "doctor", None]


def test_a_span_has_its_sense_and_record(nlp):
    doc = nlp(TEXT)
    assert [span._.wsd for span in doc.spans["wsd"]] == list(doc._.senses)
    assert (doc[12:14]._.sense, doc[0:2]._.sense, doc[:]._.wsd) == ("doctor", None, None)


def test_the_matcher_reads_senses(nlp):
    matcher, doc = Matcher(nlp.vocab), nlp(TEXT)
    matcher.add("doctor", [[{"_": {"sense": "doctor"}}]])
    assert [start for _, start, _ in matcher(doc)] == [12, 13] and doc[0]._.sense is None


def test_records_are_json_and_read_only(standard):
    *_, sense = senses = standard(TEXT)._.senses
    saved = json.loads(json.dumps(senses))[-1]
    assert (saved["word"], saved["probs"], saved["familiarity"]) == (
        "中医",
        sense.probs,
        sense.familiarity,
    )
    with pytest.raises(TypeError, match="read-only"):
        sense.sense = "other"


@pytest.mark.parametrize("copies", [1, 20])
def test_a_replaced_span_is_followed(nlp, copies):
    doc = through_docbin(nlp(TEXT * copies))
    assert doc[7]._.sense
    doc.spans["wsd"][0] = make_span(doc, 0, 2, "city")
    assert (doc[0]._.sense, doc[7]._.sense, doc._.senses[0].score) == ("city", None, None)


def test_a_pipeline_is_freed_when_it_is_dropped(standard_dir):
    with no_collection():
        nlp = spacy.load(standard_dir)
        nlp(TEXT)
        model = weakref.ref(nlp.get_pipe("wsd").step().model)
        del nlp
        assert model() is None


def test_the_hosts_jieba_words_change_nothing(model_dir):
    code = (
        "import rjieba, spacy_wsd, sys; rjieba.add_word('看中医', 100000, 'nr');"
        "print(len(spacy_wsd.tag(sys.argv[1], '他去看中医。')[0]['targets']))"
    )
    assert run(sys.executable, "-c", code, model_dir).stdout == "1\n"


def test_threads_get_the_answers_of_one(tagged_nlp):
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda text: spacy_wsd.tag(tagged_nlp, text), TEXTS * 2))
    assert together == [spacy_wsd.tag(tagged_nlp, text) for text in TEXTS] * 2


@pytest.mark.parametrize("preset", ["fast", "ensemble"])
def test_two_models_in_one_host(preset, tmp_path):
    host, models = spacy.blank("zh"), []
    for word in "带", "中医":
        models.append(spacy_wsd.train(sample(word), tmp_path / word, preset=preset))
        spacy_wsd.add_to(host, tmp_path / word)
    host.to_disk(tmp_path / "host")
    expected = [answer for model in models for answer in answers(model(TEXT))]
    assert answers(spacy.load(tmp_path / "host")(TEXT)) == answers(host(host(TEXT))) == expected
    assert [
        (own.word, bool(own.evidence or own.members)) for own in spacy_wsd.explain(host, TEXT)
    ] == [("带", True), ("中医", True)]
    assert not any(t["sense"] for t in spacy_wsd.tag(host, TEXT, threshold=1)[0]["targets"])
    doc = host(TEXT)
    doc.spans["wsd_targets"] = [make_span(doc, 7, 8)]
    assert answers(host(doc)) == expected[:1]
    assert [t["sense"] for t in spacy_wsd.tag(tmp_path / "host", TEXT)[0]["targets"]] == [
        answer[3] for answer in expected
    ]


def test_a_given_threshold_holds_over_the_saved_one():
    nlp = spacy_wsd.train(sample("带"), overrides={"components.wsd.threshold": 0.999})
    senses = [
        spacy_wsd.tag(nlp, "带", threshold=own)[0]["targets"][0]["sense"] for own in (None, 0.1)
    ]
    assert senses[0] is None and senses[1]


def test_a_doc_in_traditional_script_loses_nothing(tagged_nlp):
    texts = list(map(OpenCC("s2t").convert, TEXTS))
    expected = [
        [pytest.approx(t["probs"]) for t in r["targets"]] for r in spacy_wsd.tag(tagged_nlp, texts)
    ]
    assert [[dict(s.probs) for s in doc._.senses] for doc in tagged_nlp.pipe(texts)] == expected


def test_a_base_reads_unpunctuated_text_in_pieces(tagged_nlp, monkeypatch):
    lengths, make_doc = [], tagged_nlp.make_doc
    monkeypatch.setattr(tagged_nlp, "make_doc", lambda t: lengths.append(len(t)) or make_doc(t))
    [own] = spacy_wsd.tag(tagged_nlp, "他明天去看中医" * 1000)
    assert (len(own["targets"]), sum(lengths), max(lengths)) == (1000, 7000, 2000)


@pytest.mark.parametrize("path", presets().values(), ids=list(presets()))
def test_spacy_accepts_each_preset(path, capsys):
    debug_config(path)
    assert "Config is valid" in capsys.readouterr().out


def test_spacy_evaluate_prints_the_accuracy(model_dir, tmp_path, capsys):
    spacy_wsd.convert(
        [row("他去看[中医]。", "doctor"), row("去看[中医]", "medicine")], tmp_path / "t.spacy"
    )
    evaluate(str(model_dir), tmp_path / "t.spacy", silent=False)
    assert "(WSD accuracy)   50.00" in capsys.readouterr().out


def test_spacy_assemble_says_that_nothing_is_trained(tmp_path):
    result = run(
        sys.executable, "-m", "spacy", "assemble", ROOT / "configs" / "ensemble.cfg", tmp_path
    )
    assert "is not trained" in result.stderr and "Traceback" not in result.stderr
