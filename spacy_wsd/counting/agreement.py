"""How far people agree on the same items, and how much of that is more than chance."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

Ratings = Mapping[int, Hashable]
"""One item's category, by person. At least two people rate each item."""


def agreement(items: Sequence[Ratings], n_people: int) -> dict[str, Any]:
    """Cohen's kappa for two people, and Fleiss's for more. None if all chose one category."""
    observed = sum(_agreeing(ratings.values()) for ratings in items) / len(items)
    chance = _cohen_chance(items) if n_people == 2 else _fleiss_chance(items)
    is_defined = len({category for ratings in items for category in ratings.values()}) > 1
    kappa = (observed - chance) / (1 - chance) if is_defined else None
    return {"items": len(items), "agreement": observed, "kappa": kappa}


def _agreeing(categories: Iterable[Hashable]) -> float:
    pairs = [a == b for a, b in combinations(categories, 2)]
    return sum(pairs) / len(pairs)


def _cohen_chance(items: Sequence[Ratings]) -> float:
    first, second = (Counter(ratings[person] for ratings in items) for person in (0, 1))
    return sum(count * second[category] for category, count in first.items()) / len(items) ** 2


def _fleiss_chance(items: Sequence[Ratings]) -> float:
    """Each item weighs the same, however many people rated it."""
    shares: dict[Hashable, float] = {}
    for ratings in items:
        for category in ratings.values():
            shares[category] = shares.get(category, 0) + 1 / len(ratings) / len(items)
    return sum(share**2 for share in shares.values())
