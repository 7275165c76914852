"""Each head's numbers against an independent answer."""

from collections import Counter
from dataclasses import replace
from math import log

import numpy as np
import pycrfsuite
import pytest
from helpers import contexts_of, row, sample, task_of, tasks_of
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as TheirRidge
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize

from spacy_wsd.features.base import Features
from spacy_wsd.heads.crf import crf
from spacy_wsd.heads.maxent import maxent
from spacy_wsd.heads.naive_bayes import naive_bayes
from spacy_wsd.heads.rfr_sum import rfr_sum
from spacy_wsd.heads.ridge import Ridge
from spacy_wsd.model.voter import blend

TEMPLATES = ["W-1", "P+1", "C[-4,4]"]


def scores(classifier, tasks, features):
    [params, *_], shared = classifier.fit(tasks)
    return classifier.score(params, features, shared, tasks[0].n_senses)


def against(oracle, recipe, is_soft):
    """For the oracle, a soft label is a weighted copy of the instance for each sense."""
    [classifier] = recipe.classifiers
    [task] = tasks_of(classifier, sample("打"))
    if is_soft:
        task = replace(task, gold=np.random.default_rng(0).random(task.gold.shape) + task.gold)
    training = task.without(np.arange(len(task)) % 4 == 0)
    counts = [Counter(str(f) for f in own if f) for own in task.features.tolist()]
    vectorizer = DictVectorizer(sparse=False)
    inputs = vectorizer.fit_transform([c for n, c in enumerate(counts) if n % 4])
    rows, senses = np.nonzero(training.gold)
    oracle.fit(inputs[rows], senses, sample_weight=training.gold[rows, senses])
    ours = softmax(scores(classifier, [training], task.features), axis=1)
    return ours, oracle.predict_proba(vectorizer.transform(counts))


@pytest.mark.parametrize("is_soft", [False, True])
def test_pooled_naive_bayes_is_multinomial_nb(is_soft):
    recipe = naive_bayes(TEMPLATES, smoothing="pooled", repeats=True, alpha=0.3)
    np.testing.assert_allclose(*against(MultinomialNB(alpha=0.3), recipe, is_soft), atol=1e-5)


@pytest.mark.parametrize("is_soft", [False, True])
def test_maxent_is_logistic_regression(is_soft):
    oracle = LogisticRegression(C=2, tol=1e-8, max_iter=1000)
    np.testing.assert_allclose(*against(oracle, maxent(TEMPLATES, l2=0.5), is_soft), atol=3e-3)


def test_weighted_naive_bayes_by_hand():
    [classifier] = naive_bayes(["C-1", "C+1"], [0.5, 2], alpha=1, prior_weight=0.25).classifiers
    tasks = tasks_of(classifier, [row("甲[带]丙", "a"), row("甲[带]丁", "a"), row("乙[带]丁", "b")])
    [(a, b)] = scores(classifier, tasks, classifier.features(contexts_of([row("甲[带]戊")])))
    # 甲 has (2 + 1) / (2 + 2) under a and (0 + 1) / (1 + 2) under b. 戊 is unseen.
    assert a - b == pytest.approx(0.25 * log(2) + 0.5 * log((3 / 4) / (1 / 3)))


SHORT = st.text("甲乙丙丁", max_size=3)


@given(st.lists(st.tuples(SHORT, SHORT, st.sampled_from("abc")), min_size=2, max_size=10))
def test_leave_one_out_equals_refitting_without_the_sentence(triples):
    [classifier] = naive_bayes(["C-1", "C[-3,3]"], repeats=True, prior_weight=0).classifiers
    [task] = tasks_of(classifier, [row(f"{a}[带]{b}", sense) for a, b, sense in triples])
    results = classifier.head.leave_one_out(
        task, classifier.features, np.unique(task.rows["group"])
    )
    assert sorted(results[0]) == list(range(len(task)))
    for n, by_template, remaining in zip(*results, strict=True):
        rest = task.without(task.rows["group"] == task.rows["group"][n])
        assert remaining.tolist() == rest.counts().tolist()
        if len(rest):
            refitted = scores(classifier, [rest], task.features[n : n + 1])[0][remaining > 0]
            own = by_template[remaining > 0].sum(axis=1)
            np.testing.assert_allclose(own - own[0], refitted - refitted[0], atol=1e-4)


def test_rfr_sum_by_hand():
    [classifier] = rfr_sum(["C[-4,-1]", "C[1,4]"]).classifiers
    rows = [row("甲乙[带]丙", "a"), row("乙甲[带]", "a"), row("丙[带]甲", "b"), row("甲[花]", "x")]
    features = classifier.features(contexts_of([row("甲[带]甲")]))
    [(a, b)] = scores(classifier, tasks_of(classifier, rows), features)
    # 甲 is 4 times in the corpus. Left of a it counts 3 + 4, right of b 4, both out of 4.
    assert a - b == pytest.approx((3 + 4) / 4 / 4 - 4 / 4 / 4)


def test_the_crf_is_a_chain_whose_other_tokens_are_x():
    [classifier] = crf(["W0", "W+1"], reach=2).classifiers
    tasks = tasks_of(classifier, sample("带"))
    [params], _ = classifier.fit(tasks)
    tagger = pycrfsuite.Tagger()
    tagger.open_inmemory(params["crfsuite"])
    assert sorted(tagger.labels()) == ["0", "1", "X"]
    assert {("X", "0"), ("1", "X"), ("X", "X")} <= set(tagger.info().transitions)
    features = classifier.features(contexts_of([row("[带]孩子")]))
    tagger.set([[f"{feature:x}" for feature in token] for token in features[0, 2:4].tolist()])
    marginals = [tagger.marginal(sense, 0) for sense in "01"]
    assert np.exp(scores(classifier, tasks, features))[0] == pytest.approx(marginals)


@pytest.mark.parametrize("width", [4, 40])
def test_ridge_is_scikit_learns(width):
    inputs = np.random.default_rng(0).normal(size=(15, width)).astype(np.float32)
    labels, head = np.array([0] * 9 + [1] * 4 + [2] * 2), Ridge(l2=0.5, balance=0.5)
    gold = np.eye(3)[labels]
    params = head.fit_word(task_of(inputs, gold, np.arange(15)), Features())
    weights = np.bincount(labels)[labels] ** -0.5
    prior = np.average(gold, axis=0, weights=weights)
    unit = normalize(inputs - inputs.mean(0))
    oracle = TheirRidge(0.5, fit_intercept=False).fit(unit, gold - prior, weights / weights.mean())
    expected = oracle.predict(unit) + prior
    np.testing.assert_allclose(head.score(params, inputs, {}), expected, atol=1e-4)


def test_glosses_and_labels_blend_by_hand():
    from_labels, from_glosses = np.array([[log(16), 0, -np.inf]]), np.log([[0.1, 0.4, 0.5]])
    # The third sense keeps its half. The others' odds are the geometric mean of 16 and 1/4.
    assert blend(from_labels, from_glosses, 0.5)[0] == pytest.approx([1 / 3, 1 / 6, 1 / 2])
