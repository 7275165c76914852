"""`wsd` as a spaCy component."""

import multiprocessing
import sys

import pytest
import spacy
from helpers import (
    SAMPLE,
    SAMPLE_TEST,
    answers,
    bare,
    cli,
    examples_of,
    labelled_doc,
    row,
    run,
    sample,
    token_doc,
)
from spacy.tokens import Doc, DocBin
from spacy.training import Example

import spacy_wsd
from spacy_wsd import WsdError, make_span

TEXT = "他花钱请老中医带队伍。"


def test_given_targets_are_answered_as_given(nlp):
    doc = nlp.make_doc("日本的中医有伞")
    doc.spans["wsd_targets"] = [doc[1:2], doc[6:7]]
    known, unknown = nlp(doc)._.senses
    assert (known.word, set(known.probs)) == ("本", {"this", "volume"})
    assert (unknown.word, unknown.sense, dict(unknown.probs)) == ("伞", None, {})


def test_its_own_output_is_not_its_input(nlp):
    doc = labelled_doc(nlp, row("日[本]的中医", "stale"))
    assert [sense.word for sense in nlp(nlp(doc))._.senses] == ["中医"]


def test_the_threshold_is_set_at_load_time(model_dir):
    doc = spacy.load(model_dir, config={"components.wsd.threshold": 0.9})(
        "带。我想找一位老中医看看病。"
    )
    unsure, sure = doc._.senses
    assert (unsure.sense, doc[0]._.sense, sure.sense) == (None, None, "doctor")
    assert unsure.score < 0.9 and "中医" in sure.gloss


def test_another_spans_key():
    doc = bare(sample("中医"), spans_key="senses")("他去看中医")
    assert (doc._.senses, doc.spans["senses"][0].label_) == ((), "doctor")


@pytest.mark.parametrize("start, end", [(-1, 1), (2, 2), (0, 99), (1, 2)])
def test_make_span_refuses_a_bad_range(start, end):
    with pytest.raises(WsdError, match="Cannot make a target"):
        make_span(Doc(spacy.vocab.Vocab(), ["a", "b"]), start, end, "x")


def test_untrained():
    nlp = spacy.blank("zh")
    nlp.add_pipe("wsd")
    for use in nlp, lambda text: spacy_wsd.tag(nlp, text):
        with pytest.raises(WsdError, match="not trained.*spacy-wsd train"):
            use("中医")


def test_gold_spans_elsewhere(tmp_path):
    nlp = spacy.blank("zh")
    doc = nlp("看中医")
    doc.spans["sc"] = doc.ents = [make_span(doc, 1, 3, "doctor")]
    DocBin(docs=[doc]).to_disk(tmp_path / "c.spacy")
    message = r'doc.spans\["wsd"\]. Found: doc.ents, doc.spans\["sc"\]'
    with pytest.raises(WsdError, match=message):
        nlp.add_pipe("wsd").initialize(lambda: [Example(doc, doc)])
    with pytest.raises(WsdError, match=message):
        spacy_wsd.train(tmp_path / "c.spacy")


def test_update_adds_only_what_is_new():
    rows = sample("中医", "带")
    whole, grown = bare(rows), bare(rows[:5])
    for _ in range(2):
        grown.update(examples_of(grown, rows))
        assert answers(grown(TEXT)) == answers(whole(TEXT))


def test_a_loaded_model_takes_new_words_and_new_labels(model_dir):
    nlp = spacy.load(model_dir)
    before = answers(nlp(TEXT))
    nlp.update(
        examples_of(nlp, [*sample("带"), row("一把[伞]", "umbrella"), row("保护[伞]", "shield")])
    )
    assert answers(nlp(TEXT)) == before and nlp("一把伞")[2]._.sense == "umbrella"
    nlp.update(examples_of(nlp, [row("这根线[带]电", "charged")]))
    assert nlp("这根线带电")[3]._.sense == "charged"


@pytest.mark.parametrize("template", ["InEntity", "EType"])
def test_entities_change_an_answer(template):
    nlp = spacy.blank("zh")
    model = {"@architectures": "spacy_wsd.NaiveBayes.v1", "templates": [template]}
    pipe = nlp.add_pipe("wsd", config={"model": model})

    def doc(entity, sense=None):
        own = token_doc(nlp.vocab, "看/VV 长城/NR", ents=["O", entity])
        own.spans["wsd"] = [make_span(own, 1, 3, sense)]
        return own

    other = "O" if template == "InEntity" else "B-LOC"
    pipe.initialize(lambda: [Example(d, d) for d in (doc("B-ORG", "firm"), doc(other, "wall"))])
    assert [pipe(doc(entity))[1]._.sense for entity in ("B-ORG", other)] == ["firm", "wall"]
    with pytest.raises(WsdError, match="NER has not run"):
        pipe(token_doc(nlp.vocab, "看/VV 长城/NR"))


def test_a_doc_without_the_right_tags_is_refused(tagged_nlp):
    pipe = tagged_nlp.get_pipe("wsd")
    with pytest.raises(WsdError, match="this Doc has none"):
        pipe(tagged_nlp.make_doc(TEXT))
    with pytest.raises(WsdError, match="another tag set"):
        pipe(token_doc(tagged_nlp.vocab, "看/v 中医/n"))
    with pytest.raises(WsdError, match="tok2vec"):
        tagged_nlp(TEXT, disable=["tok2vec"])


def test_a_gold_token_model_refuses_raw_text():
    rows = [{**row("看[中医]", "doctor"), "tokens": ["看", "中医"], "tags": ["v", "n"]}]
    nlp = spacy_wsd.train(rows, gold_tokens=True)
    assert spacy_wsd.tag(nlp, rows)[0]["targets"][0]["sense"] == "doctor"
    for use in nlp, lambda text: spacy_wsd.tag(nlp, text):
        with pytest.raises(WsdError, match="--gold-tokens cannot read raw text"):
            use("看中医")


def test_a_model_with_no_base_answers_the_same_in_any_pipeline(nlp, base):
    host = spacy.load(base)
    host.add_pipe("wsd", source=nlp)
    assert answers(host(TEXT)) == answers(nlp(TEXT))
    assert host("他去看中医。")[-2]._.sense == "doctor"


def test_add_to_checks_the_host(tagged_nlp, base):
    assert answers(spacy_wsd.add_to(spacy.load(base), tagged_nlp)(TEXT)) == answers(
        tagged_nlp(TEXT)
    )
    for host, cause in (
        (spacy.blank("zh"), "tokenizer"),
        (spacy.load(base, exclude=["tagger"]), "has none"),
    ):
        with pytest.raises(WsdError, match=cause):
            spacy_wsd.add_to(host, tagged_nlp)
        assert "wsd" not in host.pipe_names


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_n_process(standard, method, monkeypatch):
    nlp = standard
    nlp(TEXT)  # The encoder is running before the fork.
    monkeypatch.setattr(spacy.language, "mp", multiprocessing.get_context(method))
    texts = [own["text"] for own in sample(path=SAMPLE_TEST)]
    parallel = [doc._.senses for doc in nlp.pipe(texts, n_process=2, batch_size=10)]
    assert parallel == [doc._.senses for doc in nlp.pipe(texts, batch_size=10)]


def test_senses_survive_a_default_docbin_in_a_new_process(nlp, tmp_path):
    docs = [nlp(TEXT), labelled_doc(nlp, row("看[中医]", "doctor"))]
    DocBin(docs=docs).to_disk(tmp_path / "d.spacy")
    code = (
        "import spacy, sys; docs = spacy.tokens.DocBin().from_disk(sys.argv[1]);"
        "print(ascii([d._.senses for d in docs.get_docs(spacy.blank('zh').vocab)]))"
    )
    printed = run(sys.executable, "-c", code, tmp_path / "d.spacy").stdout
    assert printed.strip() == ascii([doc._.senses for doc in docs])


def test_other_pipelines_do_not_pay_for_heavy_imports():
    code = "import spacy, sys; spacy.blank('en'); print(*sys.modules)"
    modules = set(run(sys.executable, "-c", code).stdout.split())
    assert "spacy_wsd" in modules
    assert not modules & {
        "scipy.optimize",
        "pycrfsuite",
        "rjieba",
        "transformers",
        "lxml",
        "onnxruntime",
    }


@pytest.mark.parametrize(
    "preset, with_base", [("standard", True), ("nb_greedy", False), ("ensemble", False)]
)
def test_spacy_train_gives_the_model_that_train_gives(preset, with_base, request, tmp_path):
    base = request.getfixturevalue("base") if with_base else "none"
    rows = [*sample("中医", "带"), row("龘靐QZXJW[带]伞", "carry")]
    spacy_wsd.convert(rows, tmp_path / "train.spacy", base=base)
    spacy_wsd.select(tmp_path / "train.spacy", tmp_path / "c.cfg", preset=preset)
    # A DocBin that a user built, which the reader has to annotate.
    DocBin(
        docs=[labelled_doc(spacy.blank("zh"), r) for r in sample("带", path=SAMPLE_TEST)]
    ).to_disk(tmp_path / "dev.spacy")
    paths = ["--paths.train", "train.spacy", "--paths.dev", "dev.spacy"]
    run(sys.executable, "-m", "spacy", "train", "c.cfg", "-o", ".", *paths, cwd=tmp_path)
    theirs = spacy.load(tmp_path / "model-best")
    ours = spacy_wsd.train(tmp_path / "train.spacy", preset=preset)  # It has the base's name.
    assert ours.pipe_names == theirs.pipe_names
    assert answers(theirs(TEXT)) == [pytest.approx(own, abs=1e-9) for own in answers(ours(TEXT))]
    assert (
        theirs.meta["performance"]["wsd_micro"]
        == spacy_wsd.evaluate(theirs, tmp_path / "dev.spacy")["micro"]
    )
    assert not any("龘" in string or "QZXJW" in string for string in theirs.vocab.strings)


@pytest.mark.parametrize("encoding", ["gbk", "cp1252"])
def test_a_legacy_locale(encoding, tmp_path):
    env = {
        "PYTHONIOENCODING": encoding,
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    cli("train", SAMPLE, "-o", tmp_path / "m", "--report", tmp_path / "r.html", env=env)
    assert "most frequent sense" in cli("evaluate", tmp_path / "m", SAMPLE_TEST, env=env).stdout
    assert '"中医"' in cli("tag", tmp_path / "m", SAMPLE_TEST, env=env).stdout
