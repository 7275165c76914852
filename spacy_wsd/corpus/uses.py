"""The uses behind records' targets."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..formats.records import Record, chunks
from ..model.batch import Batch, to_places
from ..text.contexts import Contexts
from ..text.fold import Folding
from ..text.identity import Identity, link


def identify_targets(records: Iterable[Record]) -> list[tuple[int, Record, dict[str, Any]]]:
    """Each target with a number that those of the same use share."""
    targeted = [record for record in records if record.targets]
    uses = [Identity(contexts_of(chunk)).uses for chunk in chunks(targeted)]
    numbers = iter(link(np.concatenate(uses)).tolist() if uses else ())
    return [(next(numbers), record, target) for record in targeted for target in record.targets]


def places_of(records: Sequence[Record]) -> tuple[Batch, np.ndarray]:
    """The records' texts, and all their targets in order."""
    places = to_places(map(record.locate, record.targets) for record in records)
    return Batch([record["text"] for record in records]), places


def contexts_of(records: Sequence[Record], folding: Folding | None = None) -> Contexts:
    batch, places = places_of(records)
    return batch.plain_contexts(places, folding)
