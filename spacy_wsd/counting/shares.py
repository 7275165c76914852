"""From a census and its checks to the rows of `count`'s tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..corpus.outputs import COMPARISON_COLUMNS, COUNT_COLUMNS
from ..data.inventory import NOT_THIS_WORD
from ..text.lexicon import Lexicon
from ..util.errors import WsdError
from .census import Census
from .frames import Cell
from .intervals import Estimate, Group, Stratum, difference, estimate_shares

MOST_COMPARISONS = 1_000_000

_DECIMALS = 10  # Enough for shares to sum to 1, without the noise of floats.

Cells = Mapping[tuple[str, str], Iterable[Cell]]


class Figures(NamedTuple):
    """Of one word in one group."""

    senses: list[str]
    counts: np.ndarray
    tagged: list[int]
    n_unanswered: int
    n_checks: int
    estimate: Estimate | None  # None if the word has no check in any group.

    @property
    def shares(self) -> list[float | None]:
        total = self.counts.sum()
        return _rounded(self.counts / total) if total else [None] * len(self.senses)


def figures_of(
    census: Census, cells: Cells, n_checks: Mapping[tuple[str, str], int], lexicon: Lexicon
) -> dict[str, dict[str, Figures]]:
    """By word, the commonest first, and by group."""
    sizes: Counter[str] = Counter()
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    senses: dict[str, dict[str | None, None]] = defaultdict(dict)
    for (group, word, sense), count in [*census.tagged.items(), *(+census.known).items()]:
        sizes[word] += count
        groups[word][group] = senses[word][sense] = None
    for (_, word), of_group in cells.items():
        senses[word] |= {s: None for cell in of_group for check in cell.checks for s in check.label}
    checked_words, results = {word for _, word in n_checks}, {}
    for word in sorted(sizes, key=lambda word: (-sizes[word], word)):
        glosses = lexicon.glosses(word)
        names = [
            s
            for s in [*glosses, *sorted(filter(None, senses[word].keys() - glosses.keys()))]
            if s != NOT_THIS_WORD
        ]
        results[word] = {
            group: _figures(
                census,
                group,
                word,
                names,
                cells.get((group, word), ()) if word in checked_words else None,
                n_checks.get((group, word), 0),
            )
            for group in groups[word]
        }
    return results


def _figures(
    census: Census,
    group: str,
    word: str,
    senses: list[str],
    cells: Iterable[Cell] | None,
    n_checks: int,
) -> Figures:
    def of(counts: Mapping) -> np.ndarray:
        return np.array([counts.get((group, word, s), 0) for s in [*senses, NOT_THIS_WORD]], float)

    tagged, known = of(census.tagged), of(census.known).clip(0)
    own_counts = tagged[:-1].astype(int).tolist()
    if cells is None:
        n_unanswered = census.tagged[group, word, None] - census.overruled[group, word, None]
        counts = (tagged - of(census.overruled) + known)[:-1]
        return Figures(senses, counts, own_counts, n_unanswered, 0, None)
    # One more column stands for any sense that nobody has named, so that a lone one is not certain.
    sample = _group(
        cells,
        [*senses, "", NOT_THIS_WORD],
        np.insert(known, -1, 0),
        np.insert(of(census.likeliest), -1, 0),
    )
    estimate = Estimate(*(own[:-1] for own in estimate_shares(sample)))
    return Figures(senses, estimate.counts, own_counts, 0, n_checks, estimate)


def _group(
    cells: Iterable[Cell], columns: Sequence[str], known: np.ndarray, likeliest: np.ndarray
) -> Group:
    def matrix(rows: Sequence[Mapping[str, float]]) -> np.ndarray:
        values = [[row.get(sense, 0) for sense in columns] for row in rows]
        return np.array(values, float).reshape(-1, len(columns))

    strata, unsampled, n_unsampled = [], 0 * known, 0
    for cell in cells:
        predicted = matrix([cell.predicted])[0].clip(0)
        size = cell.size - cell.n_unreached if cell.checks else 0
        reached = predicted * size / max(cell.size, 1)
        unsampled, n_unsampled = unsampled + predicted - reached, n_unsampled + cell.size - size
        if size:
            probs, labels = (
                matrix([getattr(own, name) for own in cell.checks]) for name in ("probs", "label")
            )
            strata.append(Stratum(size, reached, probs, labels, cell.are_counted, cell.n_skipped))
    is_given = (known + likeliest + sum(own.labels.sum(0) for own in strata)) > 0
    return Group(strata, known, unsampled, n_unsampled, is_given)


def table_rows(
    figures: Mapping[str, Mapping[str, Figures]],
    names: Mapping[str, str],
    characters: Mapping[str, int],
    lexicon: Lexicon,
) -> list[dict[str, Any]]:
    """By group, and in each the commonest word first."""
    rows: dict[str, list[dict[str, Any]]] = {group: [] for group in names}
    for word, groups in figures.items():
        glosses = lexicon.glosses(word)
        for group, own in groups.items():
            counts, nothing = _whole_numbers(own.counts), [None] * len(own.senses)
            limits = (
                map(_rounded, own.estimate[1:3])
                if own.estimate and own.counts.any()
                else (nothing, nothing)
            )
            for sense, count, tagged, *shares in zip(
                own.senses, counts, own.tagged, own.shares, *limits, strict=True
            ):
                rate = round(10_000 * count / max(characters[group], 1), 4)
                account = sum(counts) + own.n_unanswered, tagged, own.n_checks
                values = (
                    names[group],
                    word,
                    sense,
                    glosses.get(sense),
                    count,
                    *shares,
                    rate,
                    *account,
                )
                rows[group].append(dict(zip(COUNT_COLUMNS, values, strict=True)))
    return [row for of_group in rows.values() for row in of_group]


def comparison_rows(
    figures: Mapping[str, Mapping[str, Figures]], names: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    """Each sense's share in one group, less that in each later group."""
    used = {
        word: [
            (names[group], groups[group])
            for group in names
            if group in groups and groups[group].counts.any()
        ]
        for word, groups in figures.items()
    }
    n_rows = sum(
        len(own) * (len(own) - 1) // 2 * len(own[0][1].senses) for own in used.values() if own
    )
    if n_rows > MOST_COMPARISONS:
        raise WsdError(
            f"--compare would write {n_rows:,} rows, and the limit is {MOST_COMPARISONS:,}. Give "
            "--words, or count by larger groups."
        )
    for word, groups in used.items():
        for (name, one), (other_name, other) in combinations(groups, 2):
            limits: Sequence[Sequence] = [[None] * len(one.senses)] * 2
            if one.estimate and other.estimate:
                limits = list(map(_rounded, difference(one.estimate, other.estimate)))
            gaps = _rounded(one.counts / one.counts.sum() - other.counts / other.counts.sum())
            for sense, *values in zip(
                one.senses, one.shares, other.shares, gaps, *limits, strict=True
            ):
                yield dict(
                    zip(COMPARISON_COLUMNS, [word, sense, name, other_name, *values], strict=True)
                )


def _rounded(shares: np.ndarray) -> list[Any]:
    return shares.round(_DECIMALS).tolist()


def _whole_numbers(counts: np.ndarray) -> list[int]:
    """Rounded so that their sum is kept."""
    whole = counts.astype(int)
    whole[np.argsort(whole - counts, kind="stable")[: round(counts.sum()) - whole.sum()]] += 1
    return whole.tolist()
