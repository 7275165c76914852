"""Each classifier's numbers against an independent answer."""

from collections import Counter
from math import log

import numpy as np
import pycrfsuite
import pytest
from helpers import contexts_of, row, sample, tasks_of
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize

from spacy_wsd.classifiers.base import Task
from spacy_wsd.classifiers.crf import Crf
from spacy_wsd.classifiers.maxent import MaxEnt
from spacy_wsd.classifiers.naive_bayes import NaiveBayes
from spacy_wsd.classifiers.rfr_sum import RfrSum
from spacy_wsd.classifiers.ridge import RidgeClassifier
from spacy_wsd.log_linear import log_softmax

TEMPLATES = ["W-1", "P+1", "C[-4,4]"]


def against(oracle, classifier):
    [task] = tasks_of(classifier, sample("打"))
    training, _ = task.subset(np.arange(len(task)) % 4 > 0)
    counts = [Counter(str(f) for f in own if f) for own in task.features.tolist()]
    vectorizer = DictVectorizer(sparse=False)
    oracle.fit(
        vectorizer.fit_transform([c for n, c in enumerate(counts) if n % 4]), training.labels
    )
    ours = log_softmax(classifier.score(classifier.fit_word(training), task.features))
    return np.exp(ours), oracle.predict_proba(vectorizer.transform(counts))


def test_pooled_naive_bayes_is_multinomial_nb():
    classifier = NaiveBayes(templates=TEMPLATES, smoothing="pooled", repeats=True, alpha=0.3)
    np.testing.assert_allclose(*against(MultinomialNB(alpha=0.3), classifier), atol=1e-5)


def test_maxent_is_logistic_regression():
    oracle = LogisticRegression(C=2, tol=1e-8, max_iter=1000)
    np.testing.assert_allclose(*against(oracle, MaxEnt(templates=TEMPLATES, l2=0.5)), atol=2e-3)


def test_weighted_naive_bayes_by_hand():
    classifier = NaiveBayes(templates=["C-1", "C+1"], weights=[0.5, 2], alpha=1, prior_weight=0.25)
    [task] = tasks_of(
        classifier, [row("甲[带]丙", "a"), row("甲[带]丁", "a"), row("乙[带]丁", "b")]
    )
    features = classifier.featurize(contexts_of([row("甲[带]戊")]))
    [(a, b)] = classifier.score(classifier.fit_word(task), features)
    # 甲 has (2 + 1) / (2 + 2) under a and (0 + 1) / (1 + 2) under b. 戊 is unseen.
    assert a - b == pytest.approx(0.25 * log(2) + 0.5 * log((3 / 4) / (1 / 3)))


SHORT = st.text("甲乙丙丁", max_size=3)


@given(st.lists(st.tuples(SHORT, SHORT, st.sampled_from("abc")), min_size=2, max_size=10))
def test_leave_one_out_equals_refitting_without_the_sentence(triples):
    classifier = NaiveBayes(templates=["C-1", "C[-3,3]"], repeats=True, prior_weight=0)
    [task] = tasks_of(classifier, [row(f"{a}[带]{b}", sense) for a, b, sense in triples])
    scores, remaining = classifier.leave_one_out(task)
    for n in range(len(task)):
        rest, senses = task.subset(task.sentences != task.sentences[n])
        assert remaining[n][senses].tolist() == rest.counts().tolist()
        assert remaining[n].sum() == len(rest)
        if len(rest):
            refitted = classifier.score(classifier.fit_word(rest), task.features[n : n + 1])[0]
            own = scores[n, senses].sum(axis=1)
            np.testing.assert_allclose(own - own[0], refitted - refitted[0], atol=1e-4)


def test_rfr_sum_by_hand():
    classifier = RfrSum(templates=["C[-4,-1]", "C[1,4]"])
    rows = [row("甲乙[带]丙", "a"), row("乙甲[带]", "a"), row("丙[带]甲", "b"), row("甲[花]", "x")]
    params, _ = classifier.fit(tasks_of(classifier, rows))
    [(a, b)] = classifier.score(params, classifier.featurize(contexts_of([row("甲[带]甲")])))
    # 甲 is 4 times in the corpus. Left of a it counts 3 + 4, right of b 4, both out of 4.
    assert a - b == pytest.approx((3 + 4) / 4 / 4 - 4 / 4 / 4)


def test_the_crf_is_a_chain_whose_other_tokens_are_x():
    classifier = Crf(templates=["W0", "W+1"], reach=2)
    [task] = tasks_of(classifier, sample("带"))
    params = classifier.fit_word(task)
    tagger = pycrfsuite.Tagger()
    tagger.open_inmemory(params["crfsuite"])
    assert sorted(tagger.labels()) == ["0", "1", "X"]
    assert {("X", "0"), ("1", "X"), ("X", "X")} <= set(tagger.info().transitions)
    features = classifier.featurize(contexts_of([row("[带]孩子")]))
    tagger.set([[f"{feature:x}" for feature in token] for token in features[0, 2:4].tolist()])
    marginals = [tagger.marginal(sense, 0) for sense in "01"]
    assert np.exp(classifier.score(params, features))[0] == pytest.approx(marginals)


@pytest.mark.parametrize("width", [4, 40])
def test_ridge_is_scikit_learns(width):
    inputs = np.random.default_rng(0).normal(size=(15, width)).astype(np.float32)
    labels = np.array([0] * 9 + [1] * 4 + [2] * 2)
    classifier = RidgeClassifier(l2=0.5, balance=0.5)
    params = classifier.fit_word(Task(inputs, labels, np.arange(15), 3))
    weights = np.bincount(labels)[labels] ** -0.5
    prior = np.average(np.eye(3)[labels], axis=0, weights=weights)
    unit = normalize(inputs - inputs.mean(0))
    oracle = Ridge(0.5, fit_intercept=False).fit(
        unit, np.eye(3)[labels] - prior, weights / weights.mean()
    )
    np.testing.assert_allclose(
        classifier.score(params, inputs), oracle.predict(unit) + prior, atol=1e-4
    )
