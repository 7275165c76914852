"""Texts that are answered together, and so folded once."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from ..data.target import Target
from ..text.contexts import Annotation, Contexts
from ..text.fold import FoldedText, Folding, builtin_folding
from ..util.errors import WsdError
from .sense_model import Requirements

T = TypeVar("T")

Annotator = Callable[[Requirements, frozenset[str]], Annotation]
"""Gives a base's annotation of the batch, to a model with these requirements and needs."""


class Given(NamedTuple):
    """The targets that come with a batch."""

    rows: list[tuple[int, int, int, str]]  # The text's number, start, end and word.
    found: list[bool]  # For each text: whether its targets are to be found instead.
    words: frozenset[str] | None = None  # If only some are wanted.
    drops_names: bool = False  # Whether a given target may be dropped as part of a name.

    @classmethod
    def of(cls, targets: Sequence[Iterable[Target] | None]) -> "Given":
        """From each text's targets, or None to have them found."""
        rows = [(n, *target) for n, of_text in enumerate(targets) for target in of_text or ()]
        return cls(rows, [of_text is None for of_text in targets])


class Batch:
    def __init__(self, texts: Sequence[str], annotator: Annotator | None = None) -> None:
        self.texts, self.annotator = texts, annotator
        self._folded: dict[Folding, FoldedText] = {}

    def folded(self, folding: Folding) -> FoldedText:
        if folding not in self._folded:
            self._folded[folding] = FoldedText(self.texts, folding)
        return self._folded[folding]

    def contexts(
        self,
        places: np.ndarray,
        folding: Folding,
        requirements: Requirements,
        needs: frozenset[str],
    ) -> Contexts:
        """`places` has a row per target: the text's number, and start and end in that text."""
        text = self.folded(folding)
        starts, ends = text.locate(*places.T)
        if np.count_nonzero(starts >= ends):
            number, start, end = places[(starts >= ends).argmax()].tolist()
            raise WsdError(
                f"The target at characters {start} to {end} of {self.texts[number][:40]!r} "
                "is empty or only white space."
            )
        annotation = self.annotator(requirements, needs) if self.annotator and needs else None
        return Contexts(text, starts, ends, annotation)

    def plain_contexts(self, places: np.ndarray, folding: Folding | None = None) -> Contexts:
        """With no base's annotation."""
        return self.contexts(places, folding or builtin_folding(), Requirements(), frozenset())


def to_places(targets: Iterable[Iterable[tuple]]) -> np.ndarray:
    """Each text's targets, tuples that begin with start and end, as rows for `Batch`."""
    rows = ((n, target[0], target[1]) for n, of_text in enumerate(targets) for target in of_text)
    return np.fromiter(chain.from_iterable(rows), np.intp).reshape(-1, 3)


def by_text(items: list[T], places: np.ndarray, n_texts: int) -> list[list[T]]:
    """The reverse: an item for each row of `places`, as a list for each text."""
    if n_texts == 1:
        return [items]
    bounds = places[:, 0].searchsorted(np.arange(n_texts + 1)).tolist()
    return [items[a:b] for a, b in zip(bounds, bounds[1:], strict=False)]
