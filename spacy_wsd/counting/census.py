"""The pass that `count` makes over the texts. Memory grows with the table, not with the text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from ..data.answer import Answer
from ..data.inventory import NOT_THIS_WORD, Entry
from ..data.label import Label
from ..formats.records import Record, chunks, label_of
from ..model.batch import Batch
from ..model.member import Answers
from ..tagging.labels import Labels, known_targets
from ..tagging.tagger import Tagger
from ..tagging.tally import Tally
from ..tagging.workers import ModelSpec, map_in_order, process_pool
from ..text.hashing import code_points, running_sums
from ..text.identity import are_letters
from .draws import marks_at
from .examples import Example, best_examples, example_of
from .groups import file_of, group_of, with_column

Key = tuple[str, str, str]
"""A group, a word and a sense."""


class Plan(NamedTuple):
    """What to keep, beside the counts."""

    by: str | None
    wants_examples: bool
    labels: Labels
    checked_words: frozenset[str]
    checked_marks: frozenset[int]
    drawn_by: tuple[str | None, ...]  # The groupings of the samples.


class Part(NamedTuple):
    """Occurrences of a checked word that no grouping and no draw tells apart."""

    word: str
    group: str
    file: str
    binding: int  # As `marks_at` gives it.
    drawn_groups: tuple[str, ...]


@dataclass
class PartCounts:
    marks: int = 0  # Their sum, with those that have labels.
    n_trained: int = 0  # How many have a label in the model.
    n_labelled: int = 0  # How many others have one.
    size: int = 0  # How many have none, and by sense the sum of their probabilities.
    predicted: Counter[str] = field(default_factory=Counter)

    def add(self, other: "PartCounts") -> None:
        self.marks += other.marks
        self.n_trained += other.n_trained
        self.n_labelled += other.n_labelled
        self.size += other.size
        self.predicted.update(other.predicted)


@dataclass
class Census:
    tally: Tally = field(default_factory=Tally)
    characters: Counter[str] = field(default_factory=Counter)  # By group, in the order met.
    tagged: Counter[tuple[str, str, str | None]] = field(default_factory=Counter)  # By the model.
    known: Counter[Key] = field(default_factory=Counter)  # By a person.
    overruled: Counter[tuple[str, str, str | None]] = field(default_factory=Counter)  # Of `tagged`.
    examples: dict[Key, list[Example]] = field(default_factory=dict)
    # The rest is only for words that have checks.
    likeliest: Counter[Key] = field(default_factory=Counter)  # Whatever the threshold.
    parts: dict[Part, PartCounts] = field(default_factory=lambda: defaultdict(PartCounts))
    # The occurrences of checked uses, by part, mark and the senses of any label that they have.
    copies: Counter[tuple[Part, int, tuple]] = field(default_factory=Counter)

    def __getstate__(self) -> dict:
        return self.__dict__ | {"parts": dict(self.parts)}

    def add(self, other: "Census") -> None:
        self.tally.add(other.tally)
        for name in "characters", "tagged", "known", "overruled", "likeliest", "copies":
            getattr(self, name).update(getattr(other, name))
        for part, counts in other.parts.items():
            self.parts[part].add(counts)
        for key, examples in other.examples.items():
            self.examples[key] = best_examples([*self.examples.get(key, ()), *examples])


def take_census(
    records: Iterable[Record], tagger: Tagger | ModelSpec, plan: Plan, n_process: int = 1
) -> Census:
    """More than one process needs a `ModelSpec`."""
    total, count_chunk = Census(), partial(_count_chunk, tagger, plan)
    parts = with_column(chunks(records), plan.by)
    if n_process == 1:
        for part in parts:
            total.add(count_chunk(part))
        return total
    with process_pool(n_process) as pool:
        for census in map_in_order(pool, count_chunk, parts, ahead=2 * n_process):
            total.add(census)
    return total


def probs_of(answer: Answer, entries: Mapping[str, Entry]) -> dict[str, float]:
    """Among the senses that the model has. Empty if it does not know the word."""
    if not answer.probs:
        return {}
    entry = entries[answer.word]
    if answer.sense == NOT_THIS_WORD and NOT_THIS_WORD not in entry.senses:  # Part of a name.
        return {NOT_THIS_WORD: 1.0}
    return {s: p / (1 - entry.reserve) for s, p in zip(entry.senses, answer.probs, strict=True)}


def _count_chunk(model: Tagger | ModelSpec, plan: Plan, records: list[Record]) -> Census:
    tagger = model.tagger() if isinstance(model, ModelSpec) else model
    batch = tagger.batch(records)
    results, groups = tagger.answer(records, batch), [group_of(row, plan.by) for row in records]
    matches = results.passed_over()
    taken = plan.labels.of_matches(records, batch, matches)
    census = Census(
        Tally.of(results._replace(passed_over=lambda: [m for m in matches if m not in taken]))
    )
    for group, n_letters in zip(groups, _count_letters(records), strict=True):
        census.characters[group] += n_letters
    numbers, answers = results.places[:, 0].tolist(), results.answers
    keys = [
        (groups[n], answer.word, answer.sense) for n, answer in zip(numbers, answers, strict=True)
    ]
    census.tagged.update(keys)
    trained = tagger.disambiguator.known_labels(
        batch, results.places, [own.word for own in answers]
    )
    labels = (
        trained | _own_labels(records, results) | plan.labels.at(records, batch, results.places)
    )
    census.overruled.update(keys[row] for row in labels)
    known = [(numbers[row], *answers[row][:3], label) for row, label in labels.items()]
    for number, start, end, word, label in [
        *known,
        *((*own[:4], label) for own, label in taken.items()),
    ]:
        census.known.update({(groups[number], word, s): own for s, own in label.shares.items()})
        if plan.wants_examples and len(label.shares) == 1:
            key, example = (
                (groups[number], word, min(label.shares)),
                example_of(records[number], start, end),
            )
            census.examples[key] = best_examples([*census.examples.get(key, ()), example])
    if plan.wants_examples:
        _add_examples(census, records, results, keys, labels)
    if rows := [row for row, answer in enumerate(answers) if answer.word in plan.checked_words]:
        _add_parts(census, plan, records, batch, results, rows, trained, labels)
    return census


def _count_letters(records: Sequence[Record]) -> list[int]:
    texts = [record["text"] for record in records]
    sums = running_sums(are_letters(code_points("".join(texts))))
    return np.diff(sums[running_sums(np.array(list(map(len, texts))))]).tolist()


def _own_labels(records: Sequence[Record], results: Answers) -> dict[int, Label]:
    """Those that the counted rows have themselves, as a corrected concordance does."""
    labels = {
        (number, own["start"], own["end"]): label_of(own)
        for number, record in enumerate(records)
        for own in known_targets(record)
    }
    places = map(tuple, results.places.tolist() if labels else ())
    return {row: labels[place] for row, place in enumerate(places) if place in labels}


def _add_examples(
    census: Census,
    records: Sequence[Record],
    results: Answers,
    keys: Sequence[tuple[str, str, str | None]],
    labels: Mapping[int, Label],
) -> None:
    scored: dict[Key, list[tuple[float, int]]] = defaultdict(list)
    for row, ((group, word, sense), answer) in enumerate(zip(keys, results.answers, strict=True)):
        if sense and answer.probs and row not in labels:
            scored[group, word, sense].append((-max(answer.probs), row))
    for key, rows in scored.items():
        examples = (
            example_of(records[results.places[row, 0]], *results.answers[row][:2], -score)
            for score, row in sorted(rows)[:6]
        )
        census.examples[key] = best_examples([*census.examples.get(key, ()), *examples])


def _add_parts(
    census: Census,
    plan: Plan,
    records: Sequence[Record],
    batch: Batch,
    results: Answers,
    rows: list[int],
    trained: Mapping[int, Label],
    labels: Mapping[int, Label],
) -> None:
    places, wheres = results.places[rows], {}
    for number in set(places[:, 0].tolist()):
        record = records[number]
        drawn = tuple(group_of(record, by) for by in plan.drawn_by)
        wheres[number] = group_of(record, plan.by), file_of(record), drawn
    for row, number, mark, binding in zip(
        rows, places[:, 0].tolist(), *marks_at(batch, places), strict=True
    ):
        answer, (group, file, drawn) = results.answers[row], wheres[number]
        counts = census.parts[part := Part(answer.word, group, file, binding, drawn)]
        counts.marks += mark
        if row in trained:
            counts.n_trained += 1
        elif row in labels:
            counts.n_labelled += 1
        else:
            counts.size += 1
            counts.predicted.update(probs := probs_of(answer, results.entries))
            if probs:
                census.likeliest[group, answer.word, max(probs, key=probs.__getitem__)] += 1
        if mark in plan.checked_marks and row not in trained:
            census.copies[
                part, mark, tuple(labels[row].shares.items()) if row in labels else ()
            ] += 1
