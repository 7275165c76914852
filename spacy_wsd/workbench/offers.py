"""Lines that the workbench chooses by comparing uses: the next to label, clusters, and the like."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..corpus.uses import contexts_of
from ..features.vectors import unit
from ..training.picking import clusters_of, most_teaching
from ..util.progress import track
from .bench import Bench
from .known import Status
from .lines import FAIR_SAMPLE, Lines

MAX_CLUSTERS = 12
IN_SIGHT = 4  # Lines that are offered ahead, the present one included.

_DOUBTFUL_POOL, _MOST_TAKEN = 100, 300
_CLUSTERED, _TYPICAL = 600, 6
_PER_STEP, _NEW_AT_ONCE = 1000, 1000


def vectors_of(bench: Bench, lines: Lines, rows: np.ndarray) -> np.ndarray:
    """From the word's own model, which has read those that it guessed."""
    bench.fitted()
    features = bench.models.owners[lines.word].features
    steps = track(range(0, len(rows), _PER_STEP), "Comparing uses")
    return np.vstack([features(contexts_of(lines.uses(rows[n : n + _PER_STEP]))) for n in steps])


def next_rows(
    bench: Bench, lines: Lines, among: np.ndarray, count: int, in_hand: Sequence[int] = ()
) -> list[int]:
    """Those whose labels would teach most, from a fair sample and the most doubtful of the rest.

    `in_hand` are rows that the user is about to label.
    """
    known, is_open = bench.known(lines.word), np.zeros(len(lines), bool)
    is_open[among] = known.have(Status.GUESSED)[among]
    is_taken = known.have(Status.LABELLED, Status.ACCEPTED, Status.SKIPPED)
    is_taken[list(in_hand)], is_open[list(in_hand)] = True, False
    if not len(rows := lines.shuffled[is_open[lines.shuffled]]):
        return []
    rest = rows[FAIR_SAMPLE:][~np.isnan(lines.scores[rows[FAIR_SAMPLE:]])]
    pool = np.append(rows[:FAIR_SAMPLE], rest[np.argsort(lines.scores[rest])[:_DOUBTFUL_POOL]])
    bench.guess(lines, pool)
    taken = lines.shuffled[is_taken[lines.shuffled]][:_MOST_TAKEN]
    vectors = vectors_of(bench, lines, np.append(pool, taken))
    scores = np.nan_to_num(lines.scores[pool])
    familiarities = np.nan_to_num(lines.familiarities[pool], nan=1)
    picks = most_teaching(vectors, scores, familiarities, min(count, len(pool)))
    return [int(pool[n]) for n, _ in picks]


def neediest_word(bench: Bench, n_labels: Mapping[str, int]) -> str:
    """Where a label would mend most guesses: much doubt in the texts, and few labels so far."""

    def need(lines: Lines) -> float:
        rows = lines.fair_sample[lines.versions[lines.fair_sample] >= 0]
        n_open = len(lines.shuffled) - (n_given := n_labels.get(lines.word, 0))
        doubt = 1 - np.nan_to_num(lines.scores[rows]).mean() if len(rows) else 0
        return float(doubt * n_open / (n_given + 2) ** 0.5)

    return max(bench.lines.values(), key=need).word if len(bench.lines) > 1 else ""


def likeness(bench: Bench, lines: Lines, row: int, rows: np.ndarray) -> np.ndarray:
    """Of each of the rows to that one. NaN for those that are still to be read."""
    is_read = (lines.versions[rows] >= 0) & (lines.word in bench.fitted().taggers)
    is_read[np.flatnonzero(~is_read)[: _NEW_AT_ONCE if is_read.any() else None]] = True
    vectors = vectors_of(bench, lines, np.append(row, rows[is_read]))
    vectors = unit(vectors - vectors.mean(axis=0, dtype=np.float32))
    cosines = np.full(len(rows), np.nan)
    cosines[is_read] = vectors[1:] @ vectors[0]
    return np.where(rows == row, np.inf, cosines)


def clusters(bench: Bench, word: str, count: int) -> Sequence[dict[str, Any]]:
    """Of a fair sample of the uses. Each has about how many it holds, and its typical lines."""
    known = bench.known(word)
    lines = known.lines
    if not len(rows := lines.shuffled[known.is_use[lines.shuffled]][:_CLUSTERED]):
        return []
    found = clusters_of(vectors_of(bench, lines, rows), min(count, MAX_CLUSTERS, len(rows)))
    is_free = ~known.have(Status.DRAWN, Status.CHECKED)
    return [
        {
            "size": round(len(own) / len(rows) * int(known.is_use.sum())),
            "ids": lines.ids[rows[own][is_free[rows[own]]][:_TYPICAL]].tolist(),
        }
        for own in found
    ]
