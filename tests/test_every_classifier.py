"""One set of checks, run over every classifier."""

import pickle

import numpy as np
import pytest
import spacy
from helpers import SAMPLE_TEST, answers, row, sample
from tiny import MODELS, train_tiny

import spacy_wsd

ROWS = [
    *sample("中医", "打"),
    row("一把[伞]", "umbrella"),
    row("[花]开", "flower"),
    row("[花]钱", "spend"),
]
TEXTS = ["他去看中医。", "", "。", "hello", "😀𠀀打电话，打篮球", "带伞", "花"]


@pytest.fixture(scope="module", params=MODELS)
def trainer(request, tmp_path_factory):
    if request.param == "Transformer":
        request.getfixturevalue("torch_installed")
    folder = tmp_path_factory.mktemp("tiny")
    return lambda rows: train_tiny(request.param, rows, folder)


@pytest.fixture(scope="module")
def model(trainer):
    return trainer(ROWS)


def outputs(nlp):
    return [answers(doc) for doc in nlp.pipe(TEXTS)]


def test_gives_whole_distributions(model):
    senses = [sense for doc in model.pipe(TEXTS) for sense in doc._.senses]
    assert [s.word for s in senses] == ["中医", "打", "打", "伞", "花"]
    assert [len(s.probs) for s in senses] == [2, 3, 3, 1, 2]
    for sense in senses:
        assert sum(sense.probs.values()) == pytest.approx(0.75 if sense.word == "伞" else 1)
        assert sense.probs[sense.sense] == sense.score == max(sense.probs.values())


def test_learns_from_the_context(model):
    metrics = spacy_wsd.evaluate(model, sample("中医", "打", path=SAMPLE_TEST))
    is_baseline = model.get_pipe("wsd").model.name == "MostFrequentSense"
    gain = metrics["micro"] - metrics["baseline"]["micro"]
    assert gain == 0 if is_baseline else gain > 0.1


def test_survives_disk_bytes_and_pickle(model, tmp_path):
    model.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(model.config).from_bytes(model.to_bytes())
    for copy in spacy.load(tmp_path), from_bytes, pickle.loads(pickle.dumps(model)):
        assert outputs(copy) == outputs(model)


def test_the_order_of_the_corpus_does_not_matter(model, trainer):
    assert outputs(trainer(ROWS[::-1])) == outputs(model)


def test_an_answer_does_not_depend_on_the_batch(model):
    alone = [answer[4] for text in TEXTS for answer in answers(model(text))]
    together = [answer[4] for own in outputs(model) for answer in own]
    np.testing.assert_allclose(alone, together, atol=1e-3)


def test_texts_and_docs_get_the_same_answers(model, tmp_path):
    model.to_disk(tmp_path)
    expected = [[pytest.approx(dict(s.probs)) for s in doc._.senses] for doc in model.pipe(TEXTS)]
    for way in model, tmp_path:
        assert [
            [t["probs"] for t in own["targets"]] for own in spacy_wsd.tag(way, TEXTS)
        ] == expected


def test_a_label_may_share_its_weight_between_senses(trainer):
    def weighted(text, weights):
        return {
            "text": text,
            "targets": [{"start": 1, "end": 2, "sense": ["a", "b"], "weights": weights}],
        }

    rows = [weighted(f"甲带{char}", [1, 9]) for char in "伞书钱"] + [row("乙[带]兵", "a")]
    assert trainer(rows)("甲带伞")[1]._.sense == "b"


def test_explains_itself(model):
    [explanation] = spacy_wsd.explain(model, "我明天去看中医。")
    is_baseline = model.get_pipe("wsd").model.name == "MostFrequentSense"
    assert is_baseline or any("看" in name for name, _ in explanation.evidence)


def test_works_in_spawned_processes(model, monkeypatch):
    import multiprocessing

    monkeypatch.setattr(spacy.language, "mp", multiprocessing.get_context("spawn"))
    assert [answers(doc) for doc in model.pipe(TEXTS, n_process=2)] == outputs(model)
