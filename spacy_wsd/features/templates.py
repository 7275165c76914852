"""Templates such as `W-1`, `P-1P0` and `W[-10,10]`, and the hashed features that they give."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..util.errors import WsdError
from .contexts import Contexts, Ranges, spell
from .hashing import hash_name
from .tokens import Labels

MAX_OFFSET = 100

_CHAIN = np.uint64(0xD6E8FEB86659FD93)
_Windows = list[tuple[str, Ranges | Labels, int]]
_READERS: dict[str, Callable[[Contexts, np.ndarray], Ranges | Labels]] = {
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


class Templates:
    """Turns contexts into a matrix of features: a row per target, and 0 where there is none.

    A template fills one column, or one for each place of its bag.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(dict.fromkeys(names))
        self.templates = [parse_template(name) for name in self.names]
        widths = [len(template.places) for template in self.templates]
        self.column_templates = np.repeat(np.arange(len(widths)), widths)
        self.needs: set[str] = set().union(*(template.needs for template in self.templates))
        self._offsets: dict[str, list[int]] = {}
        for template in self.templates:
            for kind, offset in template.parts:
                self._offsets.setdefault(kind, []).extend(offset + at for at in template.places)

    def columns(self, names: Sequence[str]) -> np.ndarray:
        """The columns that `Templates(names)` would give, in its order."""
        numbers = [self.names.index(name) for name in names]
        return np.concatenate([np.flatnonzero(self.column_templates == n) for n in numbers])

    def features(self, contexts: Contexts) -> np.ndarray:
        return self.sequences(contexts, 0)[:, 0]

    def without_repeats(self, features: np.ndarray) -> np.ndarray:
        """Each feature of a bag once, in no particular column of that bag. Works in place."""
        first = 0
        for template in self.templates:
            last = first + len(template.places)
            if template.is_bag:
                features[:, first:last].sort(axis=1)
            first = last
        features[:, 1:][features[:, 1:] == features[:, :-1]] = 0
        return features

    def sequences(self, contexts: Contexts, reach: int) -> np.ndarray:
        """The features of the target and of `reach` items each side: targets × items × columns."""
        windows = {
            kind: (cells.hashes(), first) for kind, cells, first in self._read(contexts, reach)
        }
        shifts = np.arange(-reach, reach + 1)[:, None]
        blocks = []
        for template in self.templates:
            places = shifts + template.places
            value: np.ndarray | np.uint64 = np.uint64(0)
            for kind, offset in template.parts:
                hashes, first = windows[kind]
                cells = hashes.take(places + (offset - first), axis=1, mode="clip")
                value = value * _CHAIN + cells
            # The edge of the sentence is a feature at a position, but not in a bag.
            salted = value + hash_name(template.name)
            blocks.append(np.where(value != 0, salted, 0) if template.is_bag else salted)
        return np.concatenate(blocks, axis=2)

    def describe(self, contexts: Contexts) -> list[dict[int, str]]:
        """A readable name, such as `W+1=理论`, for each feature of each target."""
        windows = self._read(contexts, 0)
        return [
            dict(zip(features, self._names(windows, row), strict=True))
            for row, features in enumerate(self.features(contexts).tolist())
        ]

    def _names(self, cells_by_kind: _Windows, row: int) -> list[str]:
        windows = {kind: (spell(cells, row), first) for kind, cells, first in cells_by_kind}
        names = []
        for template in self.templates:
            for place in template.places:
                values = [
                    windows[kind][0][place + offset - windows[kind][1]] or "∅"
                    for kind, offset in template.parts
                ]
                names.append(f"{template.name}={'/'.join(values)}")
        return names

    def _read(self, contexts: Contexts, reach: int) -> _Windows:
        """Each kind once, over all the offsets that any template uses, with the first offset."""
        windows = []
        for kind, offsets in self._offsets.items():
            span = np.arange(min(offsets) - reach, max(offsets) + reach + 1)
            first = 0 if kind in _NAMED else int(span[0])
            windows.append((kind, _READERS[kind](contexts, span), first))
        return windows


DEFAULT_POOL = (
    *("W-2", "W-1", "W+1", "W+2", "W[-10,10]", "Host", "InEntity", "EType"),
    *("P-2", "P-1", "P0", "P+1", "P+2", "P-1P0", "P0P+1", "P-2P-1P0", "P0P+1P+2"),
    *("C-1", "C+1", "C-2", "C+2", "C-2C-1", "C+1C+2"),
    *("C[-2,2]", "C[-3,-1]", "C[1,3]", "C[-5,5]", "C[-10,-1]", "C[1,10]", "C[-30,30]"),
    *("N-1", "N+1", "V-1", "V+1", "N[-3,3]"),
)
