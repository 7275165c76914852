"""The checked sample of `count`, without anything that would bias it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..corpus.merging import read_each
from ..corpus.reading import Inputs, listed
from ..corpus.uses import places_of
from ..formats.records import (
    DRAW,
    RANDOM,
    Job,
    Record,
    chunks,
    label_of,
    picked_for,
    senses_of,
    source_of,
)
from ..tagging.labels import Labels, Renamer
from ..tagging.tagger import Tagger
from ..util.errors import WsdError
from .census import Plan, probs_of
from .draws import Draw, marks_at

TRAINED = "checked uses whose sentence the model was trained on too"
DRAW_ONE = "Draw a sample with `suggest --random`."

_CHOSEN_KEYS = ("guess", "current")
_MOST_TRAINED = 0.02  # Texts repeat some sentences, so a fair sample may hold a few of them.


class Check(NamedTuple):
    """A row of a sample."""

    record: Record  # With this one target.
    sheet: int
    draw: Draw | None  # None if the row does not say what it was drawn from.
    rank: int  # Its place in its draw, or else in its sheet.
    word: str
    label: Mapping[str, float]  # Empty if the row was left so.
    probs: Mapping[str, float]
    mark: int

    @property
    def was_suggested(self) -> bool:
        return picked_for(self.record.targets[0]) == RANDOM


def read_checks(source: Inputs, job: Job, tagger: Tagger, rename: Renamer) -> list[Check]:
    """A column that the options name may be missing here, since it may be meant for the texts."""
    items, pairs = listed(source), []
    for sheet, file in enumerate(read_each(items, replace(job, tables=["checks"]), False)):
        rename(file)
        records = [record.with_targets([own]) for record in file for own in record.targets]
        for record in records:
            _refuse_chosen(record, record.targets[0])
        if tagger.words:
            words = (tagger.lexicon.resolve(own.locate(own.targets[0]).word) for own in records)
            records = [
                own for own, word in zip(records, words, strict=True) if word in tagger.words
            ]
        rows = [row for chunk in chunks(records) for row in _answered(chunk, sheet, tagger)]
        pairs += [
            (check if check.draw else check._replace(rank=n), is_trained)
            for n, (check, is_trained) in enumerate(rows, 1)
        ]
    if not any(check.label for check, _ in pairs):
        name = ", ".join(str(item) for item in items if not isinstance(item, Mapping))
        raise WsdError(f"{name or 'The sample'}: has no checked uses. Fill in its sense column.")
    if trained := [check for check, is_trained in pairs if is_trained and check.label]:
        if len(trained) > _MOST_TRAINED * len(pairs) or any(own.was_suggested for own in trained):
            raise trained[0].record.error(
                f"the model was trained on this use, and on {len(trained)} of the {len(pairs)} "
                f"checked in all, so they would hide its errors. {DRAW_ONE} Or count with a model "
                "that was trained without them."
            )
        job.skipped[TRAINED] += len(trained)
    return [check for check, is_trained in pairs if not is_trained]


def plan_for(checks: Sequence[Check], by: str | None, wants_examples: bool, labels: Labels) -> Plan:
    return Plan(
        by,
        wants_examples,
        labels,
        frozenset(check.word for check in checks if check.label),
        frozenset(check.mark for check in checks),
        tuple(dict.fromkeys(check.draw.by for check in checks if check.draw)),
    )


def _refuse_chosen(record: Record, target: Mapping[str, Any]) -> None:
    if not source_of(target).is_chosen:
        raise record.error(
            "holds the model's own answer, which is no check. Nor are corrections of some answers "
            f"a random sample: give those as --labels. {DRAW_ONE}"
        )
    if (reason := picked_for(target) or RANDOM) != RANDOM:
        raise record.error(_not_random(f"for a reason ({reason})"))
    if any(target.get(key) for key in _CHOSEN_KEYS):
        raise record.error(_not_random("by `suggest` or `audit` for doubt"))


def _not_random(how: str) -> str:
    return (
        f"was picked {how}, not at random, and would bias the shares. Give it as --labels. "
        f"{DRAW_ONE}"
    )


def _answered(
    records: Sequence[Record], sheet: int, tagger: Tagger
) -> Iterator[tuple[Check, bool]]:
    """Each with whether the model was trained on it."""
    results, (batch, places) = tagger.answer(records, drops_names=True), places_of(records)
    known = tagger.disambiguator.known_labels(batch, places, [own.word for own in results.answers])
    columns = records, results.answers, marks_at(batch, places)[0]
    for row, (record, answer, mark) in enumerate(zip(*columns, strict=True)):
        [target] = record.targets
        draw, rank = Draw.read(record, str(target[DRAW])) if target.get(DRAW) else (None, 0)
        label = label_of(target).shares if senses_of(target) else {}
        probs = probs_of(answer, results.entries)
        yield Check(record, sheet, draw, rank, answer.word, label, probs, mark), row in known
