"""An ensemble's members on held-out instances: for fitting its weights, and for its estimate."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..model.member import Member
from ..model.rules import SMALLEST_PROBABILITY
from ..util.errors import WsdError
from .fitting import Fit
from .log_linear import Block, Parabola, fit_weights

_PULL = 10.0


def stack_held_out(
    members: Sequence[Member], fits: Sequence[Fit], held_out: Sequence[Mapping[str, np.ndarray]]
) -> dict[str, np.ndarray]:
    """Each word's distributions, instances × members × senses, with NaN where one is not asked."""
    rows = [
        {
            name: [own.marks for own in word.instances]
            for name, word in fit.words.items()
            if word.instances
        }
        for fit in fits
    ]
    if any(own != rows[0] for own in rows):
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


def fit_member_weights(members: Sequence[Member], fits: Sequence[Fit]) -> dict[str, float]:
    """By key, from the held-out instances that every member answered."""
    stacked = stack_held_out(members, fits, [fit.held_out(nested=False) for fit in fits])
    blocks = (
        Block(
            np.log(np.maximum(probs, SMALLEST_PROBABILITY)).transpose(0, 2, 1),
            (probs > 0).any(axis=1) & ~np.isnan(probs).any(axis=1),
            task.test_gold,
        )
        for word, probs in stacked.items()
        if (task := fits[0].words[word].first_task) is not None
    )
    weights = fit_weights(
        blocks, Parabola.pull(np.full(len(members), 1 / len(members)), _PULL)
    ).values
    return dict(zip([member.key for member in members], weights.round(4).tolist(), strict=True))


def untrained_together() -> WsdError:
    return WsdError(
        "The weighted rule needs members that were trained in this process on one corpus. "
        'For loaded members, use rule="average".'
    )
