"""Targets that are labelled more than once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..formats.records import Record, is_guess, senses_of
from ..text.fold import BREAK, FoldedText
from .reading import chunks

# Sheets hold only part of a long text, so targets are the same if this much around them is.
_REACH = 100

OVERRULED = "labels that a later file overruled"
REPEATED = "labels that another file gives too, which count once"
SETTLED = "guesses at targets that another file labels"


class _Label(NamedTuple):
    file: int
    record: Record
    target: dict[str, Any]

    @property
    def senses(self) -> str:
        return "|".join(sorted(senses_of(self.target)))


def settle_conflicts(
    files: Sequence[Sequence[Record]], skipped: Counter[str]
) -> tuple[list[Record], list[str]]:
    """Between files, the later label wins and the same label counts once. Within one, all stay.

    Returns the records and a line about each conflict.
    """
    copies = defaultdict(list)
    for number, file in enumerate(files):
        for identity, record, target in identify_targets(file):
            if senses_of(target):
                copies[identity].append(_Label(number, record, target))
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
    gold = [label for label in labels if not is_guess(label.target)]
    labelling_files = {label.file for label in gold}
    guesses = [label for label in labels if is_guess(label.target)]
    if gold:
        yield from ((label, SETTLED) for label in guesses if label.file not in labelling_files)
    rivals = gold or guesses
    last, by_senses = rivals[-1], defaultdict(list)
    winners = {label.senses for label in rivals if label.file == last.file}
    for label in rivals:
        if gold and label.senses != last.senses and label.record is not last.record:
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
        keeper = max(counts, key=counts.__getitem__, default=same[0].file)
        yield from ((label, REPEATED) for label in same if label.file != keeper)


def identify_targets(records: Iterable[Record]) -> Iterator[tuple[int, Record, dict[str, Any]]]:
    """Each target with a hash of it and its surroundings, in any script or spacing.

    The hashes compare only within one process.
    """
    for chunk in chunks(record for record in records if record.targets):
        folded = FoldedText([record["text"] for record in chunk])
        text, shifts = folded.text, folded.text_starts.tolist()
        to_folded = folded.to_folded.item
        for record, shift, next_shift in zip(chunk, shifts, shifts[1:], strict=False):
            first, last = to_folded(shift), to_folded(next_shift)
            for target in record.targets:
                start, end = to_folded(shift + target["start"]), to_folded(shift + target["end"])
                left = text[max(start - _REACH, first) : start].lstrip(BREAK)
                right = text[end : min(end + _REACH, last)].rstrip(BREAK)
                yield hash((left, text[start:end], right)), record, target
