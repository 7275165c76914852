"""The intervals, against Wilson's and against populations whose shares are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from spacy_wsd.counting.intervals import Group, Stratum, difference, estimate_shares


def population(generator, shares, skill, size=3000, blind=()):
    """Probabilities and labels. The last share is of matches that are not the word."""
    labels = np.eye(len(shares))[generator.choice(len(shares), size, p=shares)]
    probs = np.exp(skill * labels + generator.normal(size=labels.shape)) * (np.array(shares) > 0)
    probs[:, list(blind)] = 0
    return probs / probs.sum(1, keepdims=True), labels


def stratum(generator, probs, labels, checks):
    rows = generator.choice(len(labels), checks, replace=False)
    return Stratum(len(labels), probs.sum(0), probs[rows], labels[rows])


def group_of(*strata, known=None, n_unsampled=0):
    width = len(strata[0].predicted)
    known = np.zeros(width) if known is None else np.array(known, float)
    return Group(strata, known, np.ones(width), n_unsampled, np.ones(width, bool))


def sampled(generator, probs, labels, checks, known=None):
    return group_of(stratum(generator, probs, labels, checks), known=known)


def shares_of(counts):
    return counts / counts.sum()


def covers(estimate, truth):
    return (estimate.low - 1e-9 <= truth) & (truth <= estimate.high + 1e-9)


@pytest.mark.parametrize("seen, others", [(10, 0), (25, 0), (10, 15)])
def test_a_model_that_knows_nothing_leaves_wilsons_interval(seen, others):
    labels = np.eye(3)[[0] * seen + [1] * (40 - seen) + [2] * others]
    flat, size = np.array([0.5, 0.5, 0]), 10**9
    probs = np.tile(flat, (len(labels), 1))
    estimate = estimate_shares(group_of(Stratum(size, size * flat, probs, labels)))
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
    coverage = np.mean([covers(estimate_shares(own), truth) for own in samples], 0)
    assert coverage.min() >= 0.91


def test_a_good_model_narrows_the_interval_and_brings_the_estimate_nearer():
    generator, widths, errors = np.random.default_rng(0), [], []
    probs, labels = population(generator, [0.6, 0.4, 0], 3)
    for _ in range(100):
        group = sampled(generator, probs, labels, 60)
        estimate, seen = estimate_shares(group), group.strata[0].labels[:, 0].sum()
        low, high = proportion_confint(seen, 60, method="wilson")
        widths.append([estimate.high[0] - estimate.low[0], high - low])
        errors.append(
            abs(np.array([shares_of(estimate.counts)[0], seen / 60]) - labels[:, 0].mean())
        )
    for ours, alone in np.mean(widths, 0), np.mean(errors, 0):
        assert ours < 0.75 * alone


def test_strata_that_were_drawn_at_different_rates_are_weighted_by_their_sizes():
    generator = np.random.default_rng(0)
    large = population(generator, [0.9, 0.1, 0], 1, size=5000)
    small = population(generator, [0.1, 0.9, 0], 1, size=200)
    truth = shares_of(large[1].sum(0) + small[1].sum(0))[:-1]
    estimates = [
        estimate_shares(group_of(stratum(generator, *large, 20), stratum(generator, *small, 20)))
        for _ in range(200)
    ]
    assert np.mean([covers(own, truth) for own in estimates]) >= 0.93
    assert np.mean([shares_of(own.counts) for own in estimates], 0) == pytest.approx(
        truth, abs=0.02
    )


def test_uses_that_could_not_be_drawn_may_have_any_sense():
    generator = np.random.default_rng(0)
    probs, labels = np.eye(3)[[0] * 30 + [1] * 10], np.eye(3)[[0] * 30 + [1] * 10]
    estimate = estimate_shares(group_of(stratum(generator, probs, labels, 40), n_unsampled=60))
    assert (estimate.low, estimate.high) == (pytest.approx([0.3, 0.1]), pytest.approx([0.9, 0.7]))


def test_a_difference_is_newcombes_when_the_model_knows_nothing():
    flat, size = np.array([0.5, 0.5, 0]), 10**9
    one, other = (
        estimate_shares(
            group_of(
                Stratum(
                    size, size * flat, np.tile(flat, (40, 1)), np.eye(3)[[0] * n + [1] * (40 - n)]
                )
            )
        )
        for n in (30, 12)
    )
    low, high = difference(one, other)
    expected = confint_proportions_2indep(30, 40, 12, 40, method="newcomb")
    assert (low[0], high[0]) == pytest.approx(expected, abs=0.002)


def test_checking_every_use_leaves_no_doubt():
    generator = np.random.default_rng(0)
    probs, labels = population(generator, [0.5, 0.3, 0.2], 1, size=30)
    estimate = estimate_shares(sampled(generator, probs, labels, 30, known=[4, 9, 1]))
    counts = labels.sum(0)[:-1] + [4, 9]
    assert estimate.counts == pytest.approx(counts)
    assert estimate.low == pytest.approx(shares_of(counts))
    assert estimate.high == pytest.approx(shares_of(counts))


def test_known_uses_that_are_unlike_the_rest_bias_nothing():
    generator = np.random.default_rng(0)
    probs, labels = population(generator, [0.5, 0.1, 0.4], 1, size=300)
    truth = shares_of(labels.sum(0)[:-1] + [0, 200])
    samples = (sampled(generator, probs, labels, 30, known=[0, 200, 0]) for _ in range(200))
    assert np.mean([covers(estimate_shares(own), truth) for own in samples]) >= 0.93


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.integers(0, 10**6), st.lists(st.integers(1, 12), min_size=1, max_size=3), st.booleans())
def test_estimates_are_possible_counts_within_their_intervals(seed, sizes, is_counted):
    generator, strata = np.random.default_rng(seed), []
    for size in sizes:
        probs, labels = population(generator, [0.4, 0.2, 0.1, 0.3], generator.normal(0, 4), size)
        own = stratum(generator, probs, labels, generator.integers(1, size + 1))
        strata.append(own._replace(is_counted=is_counted, n_skipped=generator.integers(2)))
    known = generator.integers(3, size=4) * generator.integers(2)
    group = group_of(*strata, known=known, n_unsampled=generator.integers(3))
    with np.errstate(all="raise"):
        counts, low, high, *_ = estimate_shares(group)
    certain = known + sum(own.seen for own in strata)
    assert (counts >= certain[:-1] - 1e-9).all()
    assert counts.sum() <= sum(sizes) + known.sum() + group.n_unsampled - certain[-1] + 1e-9
    assert ((low >= 0) & (low <= high) & (high <= 1 + 1e-9)).all()
    if counts.sum():
        assert ((low <= shares_of(counts)) & (shares_of(counts) <= high)).all()
