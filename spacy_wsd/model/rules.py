"""Ways to combine the distributions of an ensemble's members."""

import numpy as np

from ..util.errors import WsdError
from .voter import softmax

RULES = ("product", "average", "max", "weighted")

SMALLEST_PROBABILITY = 1e-12  # So that one member's zero is no veto.


def check_rule(rule: str) -> None:
    if rule not in RULES:
        raise WsdError(f"Unknown rule {rule!r}. Choose from: {', '.join(RULES)}.")


def combine(
    rule: str, probs: np.ndarray, priors: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """`probs` is targets × members × senses, with NaN where a member is left out.

    A target that no member answered gets NaN.
    """
    unanswered = np.isnan(probs).all(axis=1)
    present = ~np.isnan(probs[:, :, :1]) | unanswered[:, None, :1]
    n_present = present.sum(axis=1)
    logs = np.log(np.maximum(np.nan_to_num(probs), SMALLEST_PROBABILITY))
    if rule == "product":
        scores = (logs * present).sum(axis=1) - (n_present - 1) * np.log(
            np.where(priors > 0, priors, 1 / len(priors))
        )
    elif rule == "average":
        scores = np.logaddexp.reduce(np.where(present, logs, -np.inf), axis=1)
    elif rule == "max":
        scores = np.where(present, logs, -np.inf).max(axis=1)
    else:
        assert weights is not None
        # Members that are present take over the weight of those that are not.
        shares = present * (weights[:, None] + 1e-9)
        total = np.where(n_present > 1, weights.sum(), 1.0)
        scores = (logs * shares).sum(axis=1) * total / shares.sum(axis=1)
    return np.where(unanswered, np.nan, softmax(scores))
