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
_MANY_CHECKS = 10, 30  # Between these, a rare sense comes to be as Poisson has it.
_FEW_CHECKS = 4  # So many checks have as much say in an estimate as the model has.


class Stratum(NamedTuple):
    """Some of a word's uses, and a simple random sample of them."""

    size: int
    predicted: np.ndarray  # The sum of their probabilities.
    probs: np.ndarray  # A row for each checked use,
    labels: np.ndarray  # and its label, as shares that sum to 1.
    is_counted: bool = True  # Whether the checked uses are among the `size`.
    n_skipped: int = 0  # How many more were drawn, and may have any sense.

    @property
    def seen(self) -> np.ndarray:
        return self.labels.sum(0) * self.is_counted

    @property
    def n_unseen(self) -> int:
        return self.size - len(self.labels) * self.is_counted

    @property
    def worth(self) -> float:
        """How many independent checks would tell as much. Those among the uses tell more."""
        room = self.n_unseen if self.is_counted else self.size + len(self.labels)
        return len(self.labels) * self.size / room if room else np.inf

    def with_skipped_as(self, column: int) -> "Stratum":
        size, width = min(self.n_skipped, self.n_unseen), len(self.predicted)
        probs = np.vstack([self.probs, np.tile(self.predicted / self.size, (size, 1))])
        return self._replace(
            probs=probs, labels=np.vstack([self.labels, np.eye(width)[[column] * size]])
        )


class Group(NamedTuple):
    """A word's uses in one group of texts."""

    strata: Sequence[Stratum]  # Each has a check.
    known: np.ndarray  # The counts of the uses whose senses are not in doubt.
    unsampled: np.ndarray  # The model's counts of those that no check speaks for,
    n_unsampled: float  # and how many there are.
    is_given: np.ndarray  # For each sense, whether the model or a person gave it here.


class Estimate(NamedTuple):
    """Of the senses alone."""

    counts: np.ndarray
    low: np.ndarray  # The 95% interval of each one's share of the counts.
    high: np.ndarray
    # What it would be, were it not for the uses that may have any sense.
    inner_low: np.ndarray
    inner_high: np.ndarray


def estimate_shares(group: Group) -> Estimate:
    strata, trust = group.strata, _trust(group.strata)
    sampled = sum((_counts(own, trust, group.is_given) for own in strata), 0 * group.known)
    unsampled = group.n_unsampled * _normalised(group.unsampled * group.is_given)
    counts = (sampled + group.known + unsampled)[:-1]
    n_words = sampled[:-1].sum()
    inner = _with_others(
        group._replace(known=group.known + unsampled, n_unsampled=0),
        *_intervals(strata, trust),
        n_words,
    )
    limits = [_intervals(strata, trust)]
    if any(own.n_skipped for own in strata):
        limits += [
            _intervals([own.with_skipped_as(n) for own in strata], trust)
            for n in range(len(group.known))
        ]
    lows, highs = zip(*limits, strict=True)
    outer = _with_others(group, np.min(lows, 0), np.max(highs, 0), n_words)
    shares = counts / (counts.sum() or 1)
    inner_low, inner_high = np.minimum(inner[0], shares), np.maximum(inner[1], shares)
    return Estimate(
        counts,
        np.minimum(outer[0], inner_low),
        np.maximum(outer[1], inner_high),
        inner_low,
        inner_high,
    )


def difference(one: Estimate, other: Estimate) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of each share in one group less that in another, by Newcombe's method.

    Errors of sampling partly cancel. What is unknown of uses with no check may not.
    """

    def least(first: Estimate, second: Estimate) -> np.ndarray:
        ours, theirs = (own.counts / own.counts.sum() for own in (first, second))
        margin = np.hypot(ours - first.inner_low, second.inner_high - theirs)
        unknown = first.inner_low - first.low + second.high - second.inner_high
        return np.maximum(ours - theirs - margin - unknown, -1)

    return least(one, other), -least(other, one)


def _trust(strata: Sequence[Stratum]) -> float:
    """The slope of labels on probabilities: 1 for a calibrated model, and 0 for a useless one."""
    together, spread = _FIRST_TRUST * _TRUST_EVIDENCE, _TRUST_EVIDENCE
    for stratum in strata:
        centred = stratum.probs - stratum.probs.mean(0)
        together += (centred * stratum.labels).sum()
        spread += (centred**2).sum()
    return min(max(together / spread, 0.0), _MOST_TRUST)


def _corrected(stratum: Stratum, trust: float) -> np.ndarray:
    """The sample's shares, moved by how much the model finds the sample unlike the whole."""
    shift = stratum.predicted / stratum.size - stratum.probs.mean(0)
    return stratum.labels.mean(0) + trust * shift


def _normalised(amounts: np.ndarray) -> np.ndarray:
    amounts = amounts.clip(0)
    return amounts / (amounts.sum() or 1)


def _counts(stratum: Stratum, trust: float, is_given: np.ndarray) -> np.ndarray:
    """Checked uses count as their labels, whatever the shares say."""
    say = _FEW_CHECKS**2 / (_FEW_CHECKS + len(stratum.labels)) / (_FEW_CHECKS + stratum.worth)
    corrected = _normalised(_corrected(stratum, trust))
    shares = _normalised(
        (say * stratum.predicted / stratum.size + (1 - say) * corrected) * is_given
    )
    unseen = _normalised(stratum.size * shares - stratum.seen)
    return stratum.seen + stratum.n_unseen * (unseen if unseen.any() else shares)


def _worth(strata: Sequence[Stratum]) -> tuple[float, np.ndarray]:
    """That of all their checks together, and each check's part in the variance, 1 on average."""
    sizes, n_checks = np.array([(own.size, len(own.labels)) for own in strata], float).T
    parts = (sizes / sizes.sum()) ** 2 / [own.worth for own in strata]
    weights = (parts / n_checks).repeat(n_checks.astype(int))
    return (1 / parts.sum(), weights / weights.mean()) if parts.any() else (np.inf, weights)


def _intervals(strata: Sequence[Stratum], trust: float) -> tuple[np.ndarray, np.ndarray]:
    """Among the uses that could be drawn and that are the word."""
    if not strata:
        return np.zeros(1), np.ones(1)
    labels = np.vstack([own.labels for own in strata])[:, :-1]
    probs = np.vstack([own.probs for own in strata])[:, :-1]
    seen, unseen = np.sum([own.seen for own in strata], 0)[:-1], sum(own.n_unseen for own in strata)
    most = (seen.sum() + unseen) or 1
    least, greatest = seen / most, (seen + unseen) / most
    shares = _normalised(np.sum([own.size * _corrected(own, trust) for own in strata], 0)[:-1])
    worth, weights = _worth(strata)
    is_word, weights = labels.sum(1, keepdims=True), weights[:, None]
    if not (shares.any() and (weights * is_word).any()):
        return least, greatest
    # A share is a ratio, whose error is that of these differences.
    errors = labels - shares * is_word - trust * (probs - shares * probs.sum(1, keepdims=True))
    errors -= _mean(errors, weights)
    variance = (weights * errors**2).sum(0) / (weights * is_word).sum()
    slack = Z**2 / (worth * (weights * is_word).mean())
    down = _margin(variance, 1 - 2 * _mean(errors, weights * labels), slack)
    up = _margin(variance, 1 + 2 * _mean(errors, weights * (is_word - labels)), slack)
    low = (shares - down) * _allowance(labels.sum(0), len(labels))
    high = 1 - (1 - shares - up) * _allowance((is_word - labels).sum(0), len(labels))
    half_a_use = 0.5 / most  # Where few uses are unchecked, a share moves in coarse steps.
    return (low - half_a_use).clip(least, greatest), (high + half_a_use).clip(least, greatest)


def _allowance(n_seen: np.ndarray, n_checks: int) -> np.ndarray:
    """Wilson's lower limit is too high for a sense seen once or twice in many checks. These give
    Poisson's."""
    cut = 1 - np.interp(n_seen, [1, 2, 3, 4], [0.29, 0.65, 0.8, 1.0])
    return 1 - cut * np.interp(n_checks, _MANY_CHECKS, [0, 1])


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (values * weights).sum(0) / np.maximum(weights.sum(0), 1e-9)


def _margin(variance: np.ndarray, slope: np.ndarray, slack: float) -> np.ndarray:
    """How far a share may be from its estimate before the sample is unlikely.

    To move it by d, that share of the labels must change, and the variance becomes
    `variance + slope * d - d**2`. So a sample in which the model made no error still has a margin.
    """
    half = slack * slope / 2
    return (half + np.sqrt(half**2 + (1 + slack) * slack * variance)) / (1 + slack)


def _with_others(
    group: Group, low: np.ndarray, high: np.ndarray, n_words: float
) -> tuple[np.ndarray, np.ndarray]:
    """From the shares of the sampled uses, `n_words` of which are the word, to those of all."""
    known, strata, sizes = group.known[:-1], group.strata, np.zeros((1, 1))
    if strata and not (known.any() or group.n_unsampled):
        return low, high
    if strata:  # How many of them are the word is itself an estimate.
        size, seen = sum(own.size for own in strata), np.sum([own.seen for own in strata], 0)
        rate, slack = n_words / size, Z**2 / _worth(strata)[0]
        reach = size * _margin(
            np.array(max(rate * (1 - rate), 0)), np.array(abs(1 - 2 * rate)), slack
        )
        sizes = np.array([[n_words - reach], [n_words + reach]]).clip(
            seen[:-1].sum(), size - seen[-1]
        )
    totals = np.maximum(known.sum() + sizes + group.n_unsampled, 1e-9)
    most = known + sizes * high + group.n_unsampled
    return ((known + sizes * low) / totals).min(0), (most / totals).max(0)
