"""The intervals, against Wilson's and against populations whose shares are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from spacy_wsd.counting.intervals import Group, estimate_shares


def population(generator, shares, skill, size=3000, blind=()):
    """Probabilities and labels. The last share is of matches that are not the word."""
    labels = np.eye(len(shares))[generator.choice(len(shares), size, p=shares)]
    probs = np.exp(skill * labels + generator.normal(size=labels.shape)) * (np.array(shares) > 0)
    probs[:, list(blind)] = 0
    return probs / probs.sum(1, keepdims=True), labels


def sampled(generator, probs, labels, checks, known=None):
    rows = generator.choice(len(labels), checks, replace=False)
    known = np.zeros(labels.shape[1]) if known is None else np.array(known, float)
    return Group(len(labels), probs.sum(0), probs[rows], labels[rows], np.ones(checks, bool), known)


def shares_of(counts):
    return counts / counts.sum()


def covers(estimate, truth):
    return (estimate.low - 1e-9 <= truth) & (truth <= estimate.high + 1e-9)


@pytest.mark.parametrize("seen, others", [(10, 0), (25, 0), (10, 15)])
def test_a_model_that_knows_nothing_leaves_wilsons_interval(seen, others):
    labels = np.eye(3)[[0] * seen + [1] * (40 - seen) + [2] * others]
    flat, size = np.array([0.5, 0.5, 0]), 10**9
    probs = np.tile(flat, (len(labels), 1))
    group = Group(size, size * flat, probs, labels, np.ones(len(labels), bool), np.zeros(3))
    [estimate] = estimate_shares([group])
    expected = proportion_confint(seen, 40, method="wilson")
    assert (estimate.low[0], estimate.high[0]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "shares, skill, blind, checks, size",
    [
        ([0.6, 0.3, 0.1, 0], 2, (), 40, 3000),
        ([0.6, 0.3, 0.1, 0], 2, (), 5, 3000),
        ([0.6, 0.3, 0.1, 0], 2, (), 40, 70),
        ([0.6, 0.3, 0.1, 0], 8, (), 20, 3000),  # Samples in which the model makes no error.
        ([0.6, 0.3, 0.1, 0], -3, (), 40, 3000),  # A model that is surely wrong.
        ([0.9, 0.096, 0.004, 0], 2, (), 40, 3000),
        ([0.5, 0.3, 0.2, 0], 4, (2,), 40, 3000),
        ([0.7, 0.26, 0.04, 0], 6, (2,), 40, 3000),
        ([0.4, 0.2, 0.1, 0.3], 2, (), 40, 3000),
        ([0.4, 0.2, 0.1, 0.3], 4, (3,), 40, 3000),
    ],
)
def test_each_sense_is_covered(shares, skill, blind, checks, size):
    generator = np.random.default_rng(0)
    probs, labels = population(generator, shares, skill, size, blind)
    truth = shares_of(labels.sum(0)[:-1])
    samples = (sampled(generator, probs, labels, checks) for _ in range(300))
    coverage = np.mean([covers(estimate_shares([own])[0], truth) for own in samples], 0)
    assert coverage.min() >= 0.91


def test_a_good_model_narrows_the_interval_and_brings_the_estimate_nearer():
    generator, widths, errors = np.random.default_rng(0), [], []
    probs, labels = population(generator, [0.6, 0.4, 0], 3)
    for _ in range(100):
        group = sampled(generator, probs, labels, 60)
        [estimate], seen = estimate_shares([group]), group.labels[:, 0].sum()
        low, high = proportion_confint(seen, 60, method="wilson")
        widths.append([estimate.high[0] - estimate.low[0], high - low])
        errors.append(
            abs(np.array([shares_of(estimate.counts)[0], seen / 60]) - labels[:, 0].mean())
        )
    for ours, alone in np.mean(widths, 0), np.mean(errors, 0):
        assert ours < 0.75 * alone


@pytest.mark.parametrize("checks", [0, 1, 3, 15])
def test_a_group_where_the_model_fails_is_covered_however_well_it_does_elsewhere(checks):
    generator, hits = np.random.default_rng(0), []
    easy = population(generator, [0.7, 0.3, 0, 0], 6)
    hard = population(generator, [0.1, 0.1, 0.8, 0], 6, blind=(2,))
    for _ in range(100):
        groups = [sampled(generator, *easy, 200), sampled(generator, *hard, checks)]
        hits.append(covers(estimate_shares(groups)[1], hard[1].mean(0)[:-1]))
    assert np.mean(hits, 0).min() >= 0.92


def test_checking_every_use_leaves_no_doubt():
    generator = np.random.default_rng(0)
    probs, labels = population(generator, [0.5, 0.3, 0.2], 1, size=30)
    [estimate] = estimate_shares([sampled(generator, probs, labels, 30, known=[4, 9, 1])])
    counts = labels.sum(0)[:-1] + [4, 9]
    assert estimate.counts == pytest.approx(counts)
    assert estimate.low == pytest.approx(shares_of(counts))
    assert estimate.high == pytest.approx(shares_of(counts))


def test_known_uses_that_are_unlike_the_rest_bias_nothing():
    generator = np.random.default_rng(0)
    probs, labels = population(generator, [0.5, 0.1, 0.4], 1, size=300)
    truth = shares_of(labels.sum(0)[:-1] + [0, 200])
    samples = (sampled(generator, probs, labels, 30, known=[0, 200, 0]) for _ in range(200))
    assert np.mean([covers(estimate_shares([own])[0], truth) for own in samples]) >= 0.93


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.integers(0, 10**6), st.lists(st.integers(0, 12), min_size=1, max_size=3), st.booleans())
def test_estimates_are_possible_counts_within_their_intervals(seed, sizes, are_counted):
    generator, groups = np.random.default_rng(seed), []
    for size in sizes:
        probs, labels = population(generator, [0.4, 0.2, 0.1, 0.3], generator.normal(0, 4), size)
        known = generator.integers(3, size=4) * generator.integers(2)
        group = sampled(generator, probs, labels, generator.integers(size + 1), known)
        groups.append(group._replace(is_counted=group.is_counted & are_counted))
    with np.errstate(all="raise"):
        estimates = estimate_shares(groups)
    for group, (counts, low, high) in zip(groups, estimates, strict=True):
        certain = group.known + group.labels[group.is_counted].sum(0)
        assert (counts >= certain[:-1] - 1e-9).all()
        assert counts.sum() <= group.size + group.known.sum() - certain[-1] + 1e-9
        assert ((low >= 0) & (low <= high) & (high <= 1 + 1e-9)).all()
        if counts.sum():
            assert ((low <= shares_of(counts)) & (shares_of(counts) <= high)).all()
