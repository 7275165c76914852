"""A word's shares of senses, from a model's probabilities and a random sample of checked uses.

The estimate is that of PPI++ (Angelopoulos et al., "PPI++: Efficient Prediction-Powered
Inference"). Its normal interval fails on small samples, so this one is built as Wilson's is.

Arrays have a column for each sense, and a last one for matches that are not the word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Z = 1.959964

_FIRST_TRUST, _MOST_TRUST = 0.8, 1.5
_TRUST_EVIDENCE = 0.5  # The spread of probabilities that it takes to move the trust halfway.
_FEW_CHECKS = 4  # So many checks have as much say in an estimate as the model has.


class Group(NamedTuple):
    """A word's uses in one group of texts."""

    size: int  # How many the sample could have drawn,
    predicted: np.ndarray  # and the sum of their probabilities.
    probs: np.ndarray  # A row for each checked use,
    labels: np.ndarray  # its label, as shares that sum to 1,
    is_counted: np.ndarray  # and whether it is one of the `size`.
    known: np.ndarray  # The counts of the other uses, whose senses are not in doubt.


class Estimate(NamedTuple):
    """Of the senses alone."""

    counts: np.ndarray
    low: np.ndarray  # The 95% interval of each one's share of the counts.
    high: np.ndarray


def estimate_shares(groups: Sequence[Group]) -> list[Estimate]:
    """The groups help each other's estimates, but an interval rests on its own group's checks."""
    trust = _trust(groups)
    probs = np.concatenate([group.probs for group in groups])
    labels = np.concatenate([group.labels for group in groups])
    estimates = []
    for group in groups:
        shares = group.predicted / max(group.size, 1)
        own = _corrected(shares, group.probs, group.labels, trust)
        pooled = _towards(shares, _corrected(shares, probs, labels, trust), len(labels))
        open_counts = _counts(group, _towards(pooled, own, _worth(group)))
        counts = (open_counts + group.known)[:-1]
        low, high = _with_known(group, *_intervals(group, own, trust), open_counts[:-1].sum())
        if total := counts.sum():
            low, high = np.minimum(low, counts / total), np.maximum(high, counts / total)
        estimates.append(Estimate(counts, low, high))
    return estimates


def _trust(groups: Sequence[Group]) -> float:
    """The slope of labels on probabilities: 1 for a calibrated model, and 0 for a useless one."""
    together, spread = _FIRST_TRUST * _TRUST_EVIDENCE, _TRUST_EVIDENCE
    for group in groups:
        if len(group.probs):
            centred = group.probs - group.probs.mean(0)
            together += (centred * group.labels).sum()
            spread += (centred**2).sum()
    return min(max(together / spread, 0.0), _MOST_TRUST)


def _corrected(
    predicted: np.ndarray, probs: np.ndarray, labels: np.ndarray, trust: float
) -> np.ndarray:
    """The sample's shares, moved by how much the model finds the sample unlike the whole."""
    if not len(labels):
        return predicted
    return _normalised(labels.mean(0) + trust * (predicted - probs.mean(0)))


def _normalised(amounts: np.ndarray) -> np.ndarray:
    amounts = amounts.clip(0)
    return amounts / (amounts.sum() or 1)


def _towards(prior: np.ndarray, shares: np.ndarray, n_checks: float) -> np.ndarray:
    return _normalised(shares + (prior - shares) * _FEW_CHECKS / (_FEW_CHECKS + n_checks))


def _worth(group: Group) -> float:
    """How many independent checks would tell as much. Those among the counted uses tell more."""
    checks, counted = len(group.labels), int(group.is_counted.sum())
    if not checks:
        return 0.0
    room = group.size + checks - 2 * counted
    return checks * group.size / room if room else np.inf


def _counts(group: Group, shares: np.ndarray) -> np.ndarray:
    """Checked uses count as their labels, whatever the shares say."""
    seen = group.labels[group.is_counted].sum(0)
    unseen = group.size - group.is_counted.sum()
    return seen + unseen * _normalised(group.size * shares - seen)


def _intervals(group: Group, shares: np.ndarray, trust: float) -> tuple[np.ndarray, np.ndarray]:
    """Among the uses that could be drawn and that are the word."""
    labels, probs, worth = group.labels[:, :-1], group.probs[:, :-1], _worth(group)
    seen, unseen = labels[group.is_counted].sum(0), group.size - group.is_counted.sum()
    most = (seen.sum() + unseen) or 1
    least, greatest = seen / most, (seen + unseen) / most
    if not (labels.any() and shares[:-1].any() and 0 < worth < np.inf):
        return least, greatest
    is_word, shares = labels.sum(1, keepdims=True), _normalised(shares[:-1])
    # A share is a ratio, whose error is that of these differences.
    errors = labels - shares * is_word - trust * (probs - shares * probs.sum(1, keepdims=True))
    errors -= errors.mean(0)
    variance = (errors**2).sum(0) / is_word.sum()
    slack = Z**2 / (worth * is_word.mean())
    down = _margin(variance, 1 - 2 * _mean(errors, labels), slack)
    up = _margin(variance, 1 + 2 * _mean(errors, is_word - labels), slack)
    low = (shares - down) * _allowance(labels.sum(0))
    high = 1 - (1 - shares - up) * _allowance((is_word - labels).sum(0))
    half_a_use = 0.5 / most  # Where few uses are unchecked, a share moves in coarse steps.
    return (low - half_a_use).clip(least, greatest), (high + half_a_use).clip(least, greatest)


def _allowance(n_seen: np.ndarray) -> np.ndarray:
    """Wilson's lower limit is too high for a sense seen once or twice. These give Poisson's."""
    return np.interp(n_seen, [1, 2, 3, 4], [0.29, 0.65, 0.8, 1.0])


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (values * weights).sum(0) / np.maximum(weights.sum(0), 1e-9)


def _margin(variance: np.ndarray, slope: np.ndarray, slack: float) -> np.ndarray:
    """How far a share may be from its estimate before the sample is unlikely.

    To move it by d, that share of the labels must change, and the variance becomes
    `variance + slope * d - d**2`. So a sample in which the model made no error still has a margin.
    """
    half = slack * slope / 2
    return (half + np.sqrt(half**2 + (1 + slack) * slack * variance)) / (1 + slack)


def _with_known(
    group: Group, low: np.ndarray, high: np.ndarray, n_open: float
) -> tuple[np.ndarray, np.ndarray]:
    """From the shares of the uses that could be drawn, to those of all uses."""
    known = group.known[:-1]
    if not known.any():
        return low, high
    # How many of the former are the word is itself an estimate.
    seen, worth = group.labels[group.is_counted].sum(0), _worth(group)
    reach = group.size
    if worth:
        rate = n_open / group.size
        slope = np.array(abs(1 - 2 * rate))
        reach *= _margin(np.array(max(rate * (1 - rate), 0)), slope, Z**2 / worth)
    sizes = np.array([[n_open - reach], [n_open + reach]])
    sizes = sizes.clip(seen[:-1].sum(), group.size - seen[-1])
    totals = known.sum() + sizes
    return ((known + sizes * low) / totals).min(0), ((known + sizes * high) / totals).max(0)
