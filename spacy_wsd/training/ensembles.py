"""An ensemble's members on held-out instances: for fitting its weights, and for its estimate."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..model.member import Member
from ..model.rules import SMALLEST_PROBABILITY
from ..util.errors import WsdError
from .fitting import Fit
from .log_linear import Block, fit_weights

_PULL = 10.0


def stack_held_out(
    members: Sequence[Member], fits: Sequence[Fit], held_out: Sequence[Mapping[str, np.ndarray]]
) -> dict[str, np.ndarray]:
    """Each word's distributions, instances × members × senses, with NaN where one is not asked."""
    if len({tuple(instance.id for instance in fit.dataset.instances) for fit in fits}) > 1:
        raise untrained_together()
    keys, results = [member.key for member in members], {}
    for word, first in held_out[0].items():
        probs = np.zeros((len(first), len(members), first.shape[1]))
        for n, own in enumerate(held_out):
            # Senses that rest on a gloss come last, and some members lack them.
            shares = own.get(word, first * np.nan)[:, : first.shape[1]]
            probs[:, n, : shares.shape[1]] = shares
            probs[np.isnan(shares).any(axis=1), n] = np.nan
        scores = probs.max(axis=2)
        for n, member in enumerate(members):
            if member.unsure_below and member.targets_from in keys:
                probs[scores[:, keys.index(member.targets_from)] >= member.unsure_below, n] = np.nan
        results[word] = probs
    return results


def fit_member_weights(
    first: Fit, stacked: Mapping[str, np.ndarray], n_members: int
) -> list[float]:
    """From the instances that every member answered."""
    blocks = (
        Block(
            np.log(np.maximum(probs, SMALLEST_PROBABILITY)).transpose(0, 2, 1),
            (probs > 0).any(axis=1) & ~np.isnan(probs).any(axis=1),
            first.words[word].tasks[0].gold,
        )
        for word, probs in stacked.items()
    )
    return fit_weights(blocks, np.full(n_members, 1 / n_members), _PULL)[0].round(4).tolist()


def untrained_together() -> WsdError:
    return WsdError(
        "The weighted rule needs members that were trained in this process on one corpus. "
        'For loaded members, use rule="average".'
    )
