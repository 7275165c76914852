"""Picks a few uses that stand for many, from an encoder's features."""

import heapq
from collections.abc import Sequence

import numpy as np

from ..data.answer import UNFAMILIAR
from ..features.vectors import unit

_ROUNDS = 20
_UNFAMILIAR_SHARE = 0.2
# Even a sure answer keeps some doubt: the word may have a sense that the model lacks.
_LEAST_DOUBT = 0.05


def _likeness(features: np.ndarray) -> np.ndarray:
    vectors = unit(features - features.mean(axis=0, dtype=np.float32))
    return vectors @ vectors.T


def _most_typical(
    likeness: np.ndarray,
    weights: np.ndarray,
    count: int,
    among: np.ndarray | None = None,
    taken: Sequence[int] = (),
) -> list[int]:
    """Each next one best stands for the weighty uses that no earlier one resembles."""
    likeness = np.maximum(likeness, 0)
    covered = likeness[list(taken)].max(axis=0, initial=0)
    # A gain can only fall, so an old one is a bound, and few need working out again.
    gains = enumerate((likeness @ weights).tolist())
    is_open = np.ones(len(weights), bool) if among is None else among.copy()
    is_open[list(taken)] = False
    heap = [(-gain, n) for n, gain in gains if is_open[n]]
    heapq.heapify(heap)
    chosen: list[int] = []
    while heap and len(chosen) < count:
        _, n = heapq.heappop(heap)
        loss = -float(np.maximum(likeness[n] - covered, 0) @ weights)
        if heap and loss > heap[0][0]:
            heapq.heappush(heap, (loss, n))
        else:
            chosen.append(n)
            covered = np.maximum(covered, likeness[n])
    return chosen


def most_teaching(
    features: np.ndarray, scores: np.ndarray, familiarities: np.ndarray, count: int
) -> list[tuple[int, str]]:
    """Uses that stand for many doubtful ones, and some that may be of a new sense. With why.

    `features` may go on with those of uses that have labels, whose like are not needed again.
    """
    labelled = list(range(len(scores), len(features)))
    doubts, known = np.zeros(len(features)), np.ones(len(features))
    doubts[: len(scores)], known[: len(scores)] = 1 + _LEAST_DOUBT - scores, familiarities
    is_strange = known < UNFAMILIAR
    n_strange = min(is_strange.sum(), int(np.ceil(_UNFAMILIAR_SHARE * (count - 1))))
    likeness = _likeness(features)
    strange = _most_typical(likeness, is_strange * (1 - known), n_strange, is_strange, labelled)
    others = _most_typical(likeness, doubts, count - len(strange), None, labelled + strange)
    picks = [(n, "doubt") for n in others]
    picks[1:1] = ((n, "unfamiliar") for n in strange)
    return picks


def clusters_of(features: np.ndarray, count: int) -> list[np.ndarray]:
    """By k-means. The largest cluster comes first, and in each the use nearest to its centre."""
    likeness = _likeness(features)
    seeds = _most_typical(likeness, np.ones(len(features)), count)
    nearness = likeness[seeds]
    for _ in range(_ROUNDS):
        clusters = nearness.argmax(axis=0)
        clusters[seeds] = np.arange(len(seeds))  # So that none is empty.
        members = (clusters == np.arange(len(seeds))[:, None]).astype(np.float32)
        nearness = members @ likeness
        nearness /= np.sqrt(np.maximum((nearness * members).sum(axis=1, keepdims=True), 1e-9))
        seeds = np.where(members, nearness, -np.inf).argmax(axis=1).tolist()
    ranked = (np.argsort(-row, kind="stable") for row in nearness)
    found = (order[own[order] > 0] for own, order in zip(members, ranked, strict=True))
    return sorted(found, key=len, reverse=True)
