"""Templates such as `W-1`, `P-1P0` and `W[-10,10]`, and the hashed features that they give."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..text.contexts import Contexts, Window, window
from ..text.hashing import hash_name
from ..util.errors import WsdError
from .base import Features

MAX_OFFSET = 100
DEFAULT_POOL = (
    *("W-2", "W-1", "W+1", "W+2", "W[-10,10]", "Host", "InEntity", "EType"),
    *("P-2", "P-1", "P0", "P+1", "P+2", "P-1P0", "P0P+1", "P-2P-1P0", "P0P+1P+2"),
    *("C-1", "C+1", "C-2", "C+2", "C-2C-1", "C+1C+2"),
    *("C[-2,2]", "C[-3,-1]", "C[1,3]", "C[-5,5]", "C[-10,-1]", "C[1,10]", "C[-30,30]"),
    *("N-1", "N+1", "V-1", "V+1", "N[-3,3]"),
)

_CHAIN = np.uint64(0xD6E8FEB86659FD93)
_READERS: dict[str, Callable[[Contexts, Window], np.ndarray]] = {
    "W": Contexts.words,
    "P": Contexts.tags,
    "C": Contexts.characters,
    "N": Contexts.nouns,
    "V": Contexts.verbs,
    "Host": Contexts.hosts,
    "InEntity": Contexts.in_entity,
    "EType": Contexts.entity_types,
}
_NAMED = ("Host", "InEntity", "EType")
_POSITION = re.compile(r"([WPCNV]+)([+-]?[0-9]{1,9})")
_BAG = re.compile(r"([WPCNV]+)\[([+-]?[0-9]{1,9}), ?([+-]?[0-9]{1,9})\]")
_FORMS = (
    "Valid forms: W-1, P+1, W0 (a word or tag at an offset); WP-1 (both); W-1W0, P0P+1P+2 "
    "(a sequence); W[-10,10] (a bag); C (character), N (nearest noun) "
    "and V (nearest verb) in place of W; Host; InEntity; EType. "
    f"Offsets go up to {MAX_OFFSET}."
)


@dataclass(frozen=True)
class Template:
    """One feature for each of `places`, made of the `parts` (kind, offset) around that place."""

    name: str
    parts: tuple[tuple[str, int], ...]
    places: tuple[int, ...] = (0,)
    is_bag: bool = False

    @property
    def kinds(self) -> set[str]:
        return {kind for kind, _ in self.parts}

    @property
    def needs(self) -> set[str]:
        """The annotation that the template reads: "tokens", "tags", "entities"."""
        needs = set() if self.kinds == {"C"} else {"tokens"}
        needs |= {"tags"} if self.kinds & set("PNV") else set()
        return needs | ({"entities"} if self.kinds & {"InEntity", "EType"} else set())


@lru_cache(maxsize=1024)
def parse_template(name: str) -> Template:
    template = None
    if name in _NAMED:
        template = Template(name, ((name, 0),))
    elif bag := _BAG.fullmatch(name):
        first, last = int(bag[2]), int(bag[3])
        if -MAX_OFFSET <= first <= last <= MAX_OFFSET and (first or last):
            places = tuple(place for place in range(first, last + 1) if place)
            template = Template(name, tuple((kind, 0) for kind in bag[1]), places, is_bag=True)
    elif name and not _POSITION.sub("", name):
        parts = [(kind, int(at)) for kinds, at in _POSITION.findall(name) for kind in kinds]
        if all(abs(offset) <= MAX_OFFSET for _, offset in parts):
            template = Template(name, tuple(parts))
    if template is None:
        raise WsdError(f"{name!r} is not a template. {_FORMS}")
    return template


class _Plan(NamedTuple):
    """How to make all features from one table of cells, in a few array operations."""

    windows: dict[str, Window]  # The cells: for each kind, all the offsets that are used.
    cells: list[list[int]]  # Those of each feature.
    first_cells: np.ndarray
    later_cells: list[tuple[np.ndarray, np.ndarray]]  # The features with a second part, a third...
    salts: np.ndarray
    is_position: np.ndarray


@dataclass(frozen=True)
class TemplateFeatures(Features):
    """A template fills one column, or one for each place of its bag. 0 is "no feature"."""

    templates: Sequence[str] = DEFAULT_POOL
    repeats: bool = False  # Whether a feature that is twice in a bag counts twice.

    def __post_init__(self) -> None:
        if not self.parsed:
            raise WsdError('`templates` is empty. Give at least one, such as "W-1".')
        if len(set(self.templates)) < len(self.templates):
            raise WsdError(f"`templates` lists a template twice: {list(self.templates)}")

    @cached_property
    def parsed(self) -> list[Template]:
        return [parse_template(name) for name in self.templates]

    @cached_property
    def needs(self) -> frozenset[str]:
        return frozenset().union(*(template.needs for template in self.parsed))

    @cached_property
    def column_templates(self) -> np.ndarray:
        """The number of each column's template."""
        widths = [len(template.places) for template in self.parsed]
        return np.repeat(np.arange(len(widths)), widths)

    def columns(self, templates: Sequence[str]) -> np.ndarray:
        """The columns that some of the templates would give alone, in their order."""
        numbers = [self.templates.index(name) for name in templates]
        return np.concatenate([np.flatnonzero(self.column_templates == n) for n in numbers])

    def __call__(self, contexts: Contexts) -> np.ndarray:
        features = self.in_place(contexts)
        if not self.repeats:
            for bag in self._bags:
                features[:, bag].sort(axis=1)
            features[:, 1:] *= features[:, 1:] != features[:, :-1]
        return features

    def blank(self) -> np.ndarray:
        return np.zeros(len(self.column_templates), np.uint64)

    def in_place(self, contexts: Contexts) -> np.ndarray:
        """Each feature of a bag in the column of its place, with any repeats."""
        plan = self._plan
        cells = _read(plan, contexts)
        features = cells.take(plan.first_cells, axis=1)
        for columns, numbers in plan.later_cells:
            features[:, columns] = features.take(columns, 1) * _CHAIN + cells.take(numbers, 1)
        # The edge of the sentence is a feature at a position, but not in a bag.
        is_feature = np.logical_or(features, plan.is_position)
        features += plan.salts
        features *= is_feature
        return features

    def describe(self, contexts: Contexts) -> dict[int, str]:
        """A readable name, such as `W+1=理论`, for each feature of one target."""
        plan = self._plan
        spellings = contexts.spellings(window(-MAX_OFFSET, MAX_OFFSET))
        cells = [spellings.get(cell) or "∅" for cell in _read(plan, contexts)[0].tolist()]
        names = (
            f"{self.templates[template]}={'/'.join(cells[n] for n in numbers)}"
            for template, numbers in zip(self.column_templates, plan.cells, strict=True)
        )
        return dict(zip(self.in_place(contexts)[0].tolist(), names, strict=True))

    @property
    def shifts(self) -> range:
        """The items whose features are wanted, as offsets from the target."""
        return range(1)

    @cached_property
    def _bags(self) -> list[slice]:
        bounds = self.column_templates.searchsorted(np.arange(len(self.parsed) + 1)).tolist()
        return [slice(a, b) for a, b in zip(bounds, bounds[1:], strict=False) if b - a > 1]

    @cached_property
    def _plan(self) -> _Plan:
        parts = [
            [(kind, 0 if kind in _NAMED else shift + place + at) for kind, at in template.parts]
            for shift in self.shifts
            for template in self.parsed
            for place in template.places
        ]
        offsets: dict[str, list[int]] = {}
        for kind, offset in (part for feature in parts for part in feature):
            offsets.setdefault(kind, []).append(offset)
        windows = {kind: window(min(used), max(used)) for kind, used in offsets.items()}
        order = [(kind, at) for kind in windows for at in windows[kind].offsets.tolist()]
        numbers = {part: number for number, part in enumerate(order)}
        cells = [[numbers[part] for part in feature] for feature in parts]
        later = []
        for depth in range(1, max(map(len, cells))):
            columns = [n for n, feature in enumerate(cells) if len(feature) > depth]
            later.append((np.array(columns), np.array([cells[n][depth] for n in columns])))
        templates = [self.parsed[n] for n in self.column_templates] * len(self.shifts)
        return _Plan(
            windows,
            cells,
            np.array([feature[0] for feature in cells]),
            later,
            np.array([hash_name(template.name) for template in templates]),
            np.array([not template.is_bag for template in templates]),
        )


def _read(plan: _Plan, contexts: Contexts) -> np.ndarray:
    blocks = [_READERS[kind](contexts, around) for kind, around in plan.windows.items()]
    return np.concatenate(blocks, axis=1)
