"""Targets that are labelled more than once, in different ways."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..text.fold import BREAK
from ..formats.records import Record, senses_of
from .contexts import chunks, contexts_of

# Sheets hold only part of a long text, so targets are the same if this much around them is.
_REACH = 100


class _Label(NamedTuple):
    file: int
    record: Record
    target: dict[str, Any]

    @property
    def senses(self) -> str:
        return "|".join(sorted(senses_of(self.target)))


def settle_conflicts(files: Sequence[Sequence[Record]]) -> tuple[list[Record], list[str], int]:
    """Between files the later label wins. Within a file both stay.

    Returns the records, a line about each conflict, and the number of labels that lost.
    """
    copies = defaultdict(list)
    for number, file in enumerate(files):
        for place, record, target in _targets(file):
            if senses_of(target) and "probs" not in target:
                copies[place].append(_Label(number, record, target))
    overruled, lines = set(), []
    for labels in copies.values():
        last = labels[-1]
        winners = {label.senses for label in labels if label.file == last.file}
        for label in labels:
            if label.senses != last.senses and label.record is not last.record:
                loses = label.senses not in winners
                overruled |= {id(label.target)} if loses else set()
                lines.append(
                    f"{label.record.locate(label.target).word} is {label.senses} at "
                    f"{label.record.place} and {last.senses} at {last.record.place}"
                    + (", which wins" if loses else "; both are kept")
                )
    records = []
    for record in (record for file in files for record in file):
        kept = [target for target in record.targets if id(target) not in overruled]
        if len(kept) == len(record.targets):
            records.append(record)
        elif kept:
            records.append(record.with_targets(kept))
    return records, lines, len(overruled)


def _targets(records: Sequence[Record]) -> Iterator[tuple[int, Record, dict[str, Any]]]:
    """Each target with a hash of it and its surroundings, in any script or spacing."""
    for chunk in chunks(records):
        contexts = contexts_of(chunk)
        text, bounds = (
            contexts.text.text,
            contexts.text.to_folded[contexts.text.text_starts].tolist(),
        )
        targets = (
            (n, record, target) for n, record in enumerate(chunk) for target in record.targets
        )
        ranges = zip(contexts.starts.tolist(), contexts.ends.tolist(), strict=True)
        for (start, end), (n, record, target) in zip(ranges, targets, strict=True):
            left = text[max(start - _REACH, bounds[n]) : start].lstrip(BREAK)
            right = text[end : min(end + _REACH, bounds[n + 1])].rstrip(BREAK)
            yield hash((left, text[start:end], right)), record, target
