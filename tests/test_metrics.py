import pytest
from helpers import SAMPLE, row, sample
from scipy.stats import binomtest

import spacy_wsd
from spacy_wsd.training.metrics import Outcome, accuracy, calibration, wilson_interval

OUTCOMES = [
    Outcome("带", ("a",), "a", 0.95),
    Outcome("带", ("a", "b"), "b", 0.91),
    Outcome("带", ("a",), "b", 0.55),
    Outcome("花", ("a",), None),
]


def test_accuracy_by_hand():
    scores = accuracy(OUTCOMES)
    expected = {"micro": 1 / 2, "macro": 1 / 3, "coverage": 3 / 4, "precision": 2 / 3, "f": 4 / 7}
    assert {key: scores[key] for key in expected} == pytest.approx(expected)


def test_calibration_error_by_hand():
    assert calibration(OUTCOMES)["ece"] == pytest.approx((2 * 0.07 + 0.55) / 3)


@pytest.mark.parametrize("right, total", [(0, 5), (7, 10), (935, 935)])
def test_the_interval_is_scipys(right, total):
    expected = binomtest(right, total).proportion_ci(method="wilson")
    assert wilson_interval(right, total) == pytest.approx(list(expected), abs=1e-6)


def test_evaluate_counts_training_sentences_and_unknown_words(nlp):
    metrics = spacy_wsd.evaluate(nlp, [*sample("中医")[:3], row("一把[伞]", "umbrella")])
    assert (metrics["seen_in_training"], metrics["coverage"]) == (3, 0.75)
    assert metrics["finding"] == {"recall": 0.75}


def test_finding_is_scored_against_gold_tokens(nlp):
    own = row("[带]，日本，看中医，一朵花", "carry")
    own["tokens"] = ["带", "，", "日", "本", "，", "看中医", "，", "一朵花"]
    # 带, 中医 and 花 are found, but 本 is not. The gold tokens have 带, 本 and no 中医 or 花.
    scores = spacy_wsd.evaluate(nlp, [own])["finding"]["gold_tokens"]
    assert scores == pytest.approx({"precision": 1 / 3, "recall": 1 / 2, "f": 2 / 5})


def test_guesses_are_not_gold_unless_accepted(nlp):
    guesses = spacy_wsd.tag(nlp, sample("中医"))
    with pytest.raises(spacy_wsd.WsdError, match="40 guesses"):
        spacy_wsd.train(guesses)
    assert spacy_wsd.train(guesses, accept_guesses=True).get_pipe("wsd").labels == (
        "doctor",
        "medicine",
    )
    assert sum(spacy_wsd.evaluate(nlp, [SAMPLE, *guesses])["skipped"].values()) == 40


def test_one_example_a_sense_gives_no_estimate():
    nlp = spacy_wsd.train([row("[带]伞", "carry"), row("[带]兵", "lead")], cross_validate=True)
    assert "cross_validation" not in nlp.meta


def test_either_of_two_answers_is_right(nlp):
    rows = [row("他去看[中医]", senses) for senses in (["medicine", "doctor"], ["medicine"])]
    assert [spacy_wsd.evaluate(nlp, [own])["micro"] for own in rows] == [1, 0]
