"""The checked sample of `count`: what would bias it is refused, and the rest put in its groups."""

import os
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..corpus.conflicts import settle_conflicts
from ..corpus.reading import Inputs, as_record, files_at, listed, read_texts
from ..corpus.uses import places_of
from ..formats.records import (
    RANDOM,
    Job,
    Options,
    Record,
    chunks,
    is_guess,
    label_of,
    picked_for,
    senses_of,
    source_of,
)
from ..tagging.tagger import Tagger
from ..util.errors import WsdError
from ..util.wording import counted
from .census import Census, group_of, marks_of

EMPTY = "rows to check that have no sense (the intervals hold only if these are like the rest)"
TRAINED = "checked uses whose sentence the model was trained on too"
ELSEWHERE = "checked uses that are not among those counted"
NO_GROUP = "checked uses that fall in no group"
OUTSIDE = (
    "Most checked uses are not in the texts. They are taken as a random sample of the same kind of "
    "text, and the intervals hold only if they are."
)

_DRAW = "Draw a sample with `suggest --random`."
_CHOSEN_KEYS = {"guess", "current"}
_MOST_TRAINED = 0.02  # Texts repeat some sentences, so a fair sample may hold a few of them.


class Check(NamedTuple):
    record: Record  # With this one target.
    word: str
    label: Mapping[str, float]
    probs: Mapping[str, float]
    mark: int
    group: str = ""
    is_counted: bool = False


def read_checks(
    source: Inputs, options: Options, tagger: Tagger, skipped: Counter[str]
) -> list[Check]:
    """A column that `options` names may be missing here, since it may be meant for the texts."""
    items, job = listed(source), Job(options, skipped)
    names = [item for item in items if isinstance(item, str | os.PathLike)]
    paths = [path for name in names for path in files_at(Path(name), job)]
    rows = [item for item in items if not isinstance(item, str | os.PathLike)]
    files = [list(read_texts(path, job)) for path in paths]
    files.append([as_record(row, number) for number, row in enumerate(rows, 1)])
    records = []
    for record in settle_conflicts(files, skipped)[0]:
        for target in record.targets:
            _refuse_chosen(record, target)
        skipped.update(EMPTY for target in record.targets if not senses_of(target))
        records += [record.with_targets([own]) for own in record.targets if senses_of(own)]
    if tagger.words:
        words = (tagger.lexicon.resolve(own.locate(own.targets[0]).word) for own in records)
        records = [own for own, word in zip(records, words, strict=True) if word in tagger.words]
    if not records:
        name = ", ".join(map(str, names)) or "The sample"
        raise WsdError(f"{name}: has no checked uses. Fill in its sense column.")
    pairs = [pair for chunk in chunks(records) for pair in _answered(chunk, tagger)]
    if trained := [check.record for check, is_trained in pairs if is_trained]:
        if len(trained) > _MOST_TRAINED * len(pairs) or any(map(_was_drawn, trained)):
            raise trained[0].error(
                f"the model was trained on this use, and on {len(trained)} of the {len(pairs)} "
                f"checked in all, so they would hide its errors. {_DRAW} Or count with a model "
                "that was trained without them."
            )
        skipped[TRAINED] += len(trained)
    return [check for check, is_trained in pairs if not is_trained]


def _refuse_chosen(record: Record, target: Mapping[str, Any]) -> None:
    if is_guess(target) or (senses_of(target) and not source_of(target).is_chosen):
        raise record.error(
            "holds the model's own answer, which is no check. Nor are corrections of some answers "
            f"a random sample. {_DRAW}"
        )
    if (reason := picked_for(target) or RANDOM) != RANDOM:
        raise record.error(_not_random(f"for a reason ({reason})"))
    if any(target.get(key) for key in _CHOSEN_KEYS):
        raise record.error(_not_random("by `suggest` or `audit` for doubt"))


def _not_random(how: str) -> str:
    return f"was picked {how}, not at random, and would bias the shares. {_DRAW}"


def _was_drawn(record: Record) -> bool:
    return picked_for(record.targets[0]) == RANDOM


def _answered(records: Sequence[Record], tagger: Tagger) -> Iterator[tuple[Check, bool]]:
    """Each with whether the model was trained on it."""
    results, (batch, places) = tagger.answer(records), places_of(records)
    known = tagger.disambiguator.known_labels(batch, places, [own.word for own in results.answers])
    marks = marks_of(batch.plain_contexts(places)).tolist()
    columns = records, results.answers, marks, [row in known for row in range(len(records))]
    for record, answer, mark, is_trained in zip(*columns, strict=True):
        [target] = record.targets
        label = label_of(target).shares
        senses = results.entries[answer.word].senses if answer.probs else ()
        probs = dict(zip(senses, answer.probs or (), strict=True))
        yield Check(record, answer.word, label, probs, mark), is_trained


def place_checks(checks: Sequence[Check], census: Census, by: str | None) -> list[Check]:
    """A use is known by its sentence, so a file that was moved or renamed since does no harm."""
    copies: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
    for (group, word, mark), count in census.copies.items():
        copies[word, mark][group] = count
    found = [check for check in checks if copies[check.word, check.mark]]
    # A sample of more texts than are counted is still a fair sample of those, without the rest.
    is_of_texts = 2 * len(found) > len(checks) or any(_was_drawn(own.record) for own in found)
    placed, generator, tally = [], random.Random(0), census.tally
    for check in checks:
        group, left = group_of(check.record, by), +copies[check.word, check.mark]
        if is_of_texts and left and group not in left:
            [group] = generator.choices(list(left), list(left.values()))
        if group in left:
            copies[check.word, check.mark][group] -= 1
            placed.append(check._replace(group=group, is_counted=True))
        elif not is_of_texts and census.sizes[group, check.word]:
            placed.append(check._replace(group=group))
        else:
            tally.skipped[ELSEWHERE if is_of_texts or not by else NO_GROUP] += 1
    if not placed:
        cause = f"has a value for {by!r} that they have" if by else "is of a word that they have"
        raise checks[0].record.error(
            f"of {counted(len(checks), 'checked use')}, none is in the texts, and none {cause}. "
            f"{_DRAW}"
        )
    tally.notes += [OUTSIDE] * (not is_of_texts)
    return placed
