"""From a census and its checked uses to the rows of `count`'s table."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..corpus.outputs import COUNT_COLUMNS
from ..data.inventory import NOT_THIS_WORD
from ..text.lexicon import Lexicon
from .census import NO_VALUE, Census
from .checks import Check
from .intervals import Group, estimate_shares

_DECIMALS = 10  # Enough for shares to sum to 1, without the noise of floats.


class _Figures(NamedTuple):
    """Of one sense in one group."""

    uses: int
    share: float | None
    low: float | None = None
    high: float | None = None


def table_rows(census: Census, checks: Sequence[Check], lexicon: Lexicon) -> list[dict[str, Any]]:
    """By group, and in each the commonest word first."""
    answers: dict[str, dict[str, Counter]] = defaultdict(lambda: defaultdict(Counter))
    for (group, word, sense), count in census.answers.items():
        answers[word][group][sense] = count
    checks_of = defaultdict(list)
    for check in checks:
        checks_of[check.word].append(check)
    rows: dict[str, list[dict[str, Any]]] = {group: [] for group in _in_order(census.characters)}
    for word in sorted(answers, key=lambda w: (-sum(map(Counter.total, answers[w].values())), w)):
        glosses, groups = lexicon.glosses(word), answers[word]
        checked = [sense for check in checks_of[word] for sense in check.label]
        senses = [own for own in dict.fromkeys([*glosses, *checked]) if own != NOT_THIS_WORD]
        if checked:
            figures = _corrected(census, word, list(groups), senses, checks_of[word])
        else:
            figures = (_as_answered(own, senses) for own in groups.values())
        for group, of_group in zip(groups, figures, strict=True):
            for sense, own in zip(senses, of_group, strict=True):
                rate = round(10_000 * own.uses / census.characters[group], 4)
                values = group, word, sense, glosses.get(sense), *own, rate
                rows[group].append(dict(zip(COUNT_COLUMNS, values, strict=True)))
    return [row for of_group in rows.values() for row in of_group]


def _in_order(groups: Iterable[str]) -> list[str]:
    """Numbers, such as years, are sorted. Other names stay as the texts have them."""
    try:
        return sorted(groups, key=lambda group: np.inf if group == NO_VALUE else float(group))
    except ValueError:
        return list(groups)


def _as_answered(counts: Counter[str], senses: Sequence[str]) -> list[_Figures]:
    total = sum(counts[sense] for sense in senses)
    return [
        _Figures(counts[sense], round(counts[sense] / total, _DECIMALS) if total else None)
        for sense in senses
    ]


def _corrected(
    census: Census, word: str, groups: Sequence[str], senses: list[str], checks: Sequence[Check]
) -> Iterator[list[_Figures]]:
    columns, checks_in = [*senses, NOT_THIS_WORD], defaultdict(list)
    for check in checks:
        checks_in[check.group].append(check)

    def matrix(rows: Sequence[Mapping[str, float]]) -> np.ndarray:
        values = [[row.get(sense, 0) for sense in columns] for row in rows]
        return np.array(values, float).reshape(-1, len(columns))

    samples = [
        Group(
            size=census.sizes[group, word],
            predicted=np.array([census.predicted[group, word, sense] for sense in columns], float),
            probs=matrix([check.probs for check in checks_in[group]]),
            labels=matrix([check.label for check in checks_in[group]]),
            is_counted=np.array([check.is_counted for check in checks_in[group]], bool),
            known=np.array([census.trained[group, word, sense] for sense in columns], float),
        )
        for group in groups
    ]
    for counts, low, high in estimate_shares(samples):
        if total := counts.sum():
            shares = np.round([counts / total, low, high], _DECIMALS).tolist()
            yield list(map(_Figures, _whole_numbers(counts), *shares))
        else:
            yield [_Figures(0, None)] * len(senses)


def _whole_numbers(counts: np.ndarray) -> list[int]:
    """Rounded so that their sum is kept."""
    whole = counts.astype(int)
    whole[np.argsort(whole - counts, kind="stable")[: round(counts.sum()) - whole.sum()]] += 1
    return whole.tolist()
