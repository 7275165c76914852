"""Targets that are labelled more than once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from ..data.label import Source
from ..formats.records import Record, joined_senses, senses_of, source_of
from .uses import identify_targets

OVERRULED = "labels that a later file overruled"
REPEATED = "labels that another file gives too, which count once"
SETTLED = "guesses at targets that another file labels"


class _Label(NamedTuple):
    file: int
    record: Record
    target: dict[str, Any]

    @property
    def senses(self) -> str:
        return joined_senses(self.target)


def settle_conflicts(
    files: Sequence[Sequence[Record]], skipped: Counter[str]
) -> tuple[list[Record], list[str]]:
    """Between files, the later label wins and the same label counts once. Within one, all stay.

    Returns the records and a line about each conflict.
    """
    copies = defaultdict(list)
    numbers = iter([n for n, file in enumerate(files) for record in file for _ in record.targets])
    for use, record, target in identify_targets(chain(*files)):
        label = _Label(next(numbers), record, target)
        if senses_of(target):
            copies[use].append(label)
    reasons: dict[int, str] = {}
    lines: list[str] = []
    for labels in (own for own in copies.values() if len(own) > 1):
        reasons |= {id(label.target): reason for label, reason in _losers(labels, lines)}
    skipped.update(reasons.values())
    records = []
    for record in (record for file in files for record in file):
        kept = [target for target in record.targets if id(target) not in reasons]
        if len(kept) == len(record.targets):
            records.append(record)
        elif kept:
            records.append(record.with_targets(kept))
    return records, lines


def _losers(labels: list[_Label], lines: list[str]) -> Iterator[tuple[_Label, str]]:
    gold = [label for label in labels if source_of(label.target) != Source.GUESS]
    labelling_files = {label.file for label in gold}
    guesses = [label for label in labels if source_of(label.target) == Source.GUESS]
    if gold:
        yield from ((label, SETTLED) for label in guesses if label.file not in labelling_files)
    rivals = gold or guesses
    last, by_senses = rivals[-1], defaultdict(list)
    winners = {label.senses for label in rivals if label.file == last.file}
    for label in rivals:
        are_examples = label.target.get("example") and last.target.get("example")
        if (
            gold
            and label.senses != last.senses
            and label.record is not last.record
            and not are_examples
        ):
            lines.append(
                f"{label.record.locate(label.target).word} is {label.senses} at "
                f"{label.record.place} and {last.senses} at {last.record.place}"
                + ("; both are kept" if label.senses in winners else ", which wins")
            )
        if label.senses in winners:
            by_senses[label.senses].append(label)
        else:
            yield label, OVERRULED
    for same in by_senses.values():
        # Repeats within a file carry the prior, so the file that has the most of them stays.
        counts = Counter(label.file for label in same if not label.target.get("example"))
        best = {label.file: source_of(label.target).is_chosen for label in same}
        keeper = max(counts, key=lambda file: (best[file], counts[file]), default=same[0].file)
        yield from ((label, REPEATED) for label in same if label.file != keeper)
