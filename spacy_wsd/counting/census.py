"""The pass that `count` makes over the texts. Memory grows with the table, not with the text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from heapq import nlargest
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from ..counting.counts import EXAMPLES_PER_SENSE, Example
from ..data.answer import Answer
from ..data.label import Label
from ..formats.records import Record, chunks, citation, is_guess, senses_of
from ..model.member import Answers
from ..tagging.tagger import Tagger
from ..tagging.tally import Tally
from ..tagging.workers import ModelSpec, map_in_order, process_pool
from ..text.contexts import Contexts
from ..text.hashing import look_up
from ..text.identity import Identity

WHOLE, NO_VALUE = "all", "(none)"
LABELS_NOT_READ = "The texts have labels of their own. What is counted is the model's answers."

_EXAMPLE_REACH = 14


class Plan(NamedTuple):
    """What to keep, beside the counts."""

    by: str | None
    wants_examples: bool
    checked_words: frozenset[str]
    checked_marks: np.ndarray  # Sorted.


@dataclass
class Census:
    """Of some texts. The last four are only for words that have checked uses."""

    tally: Tally = field(default_factory=Tally)
    characters: Counter[str] = field(default_factory=Counter)  # By group, in the order met.
    # By group, word and sense.
    answers: Counter[tuple[str, str, str | None]] = field(default_factory=Counter)
    examples: dict[tuple[str, str], list[Example]] = field(default_factory=dict)
    # By group, word and sense: the labels of uses that the model was trained on.
    trained: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    # By group and word: how many other uses there are, and by sense the sum of their probabilities.
    sizes: Counter[tuple[str, str]] = field(default_factory=Counter)
    predicted: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    # By group, word and the mark of a checked use.
    copies: Counter[tuple[str, str, int]] = field(default_factory=Counter)

    def add(self, other: "Census") -> None:
        self.tally.add(other.tally)
        for name in "characters", "answers", "trained", "sizes", "predicted", "copies":
            getattr(self, name).update(getattr(other, name))
        for key, examples in other.examples.items():
            self.examples[key] = _surest([*self.examples.get(key, ()), *examples])


def take_census(
    records: Iterable[Record], tagger: Tagger | ModelSpec, plan: Plan, n_process: int = 1
) -> Census:
    """More than one process needs a `ModelSpec`."""
    total, count_chunk = Census(), partial(_count_chunk, tagger, plan)
    parts = _with_column(_chunks_of_each_file(records), plan.by)
    if n_process == 1:
        for part in parts:
            total.add(count_chunk(part))
        return total
    with process_pool(n_process) as pool:
        for census in map_in_order(pool, count_chunk, parts, ahead=2 * n_process):
            total.add(census)
    return total


def group_of(record: Record, by: str | None) -> str:
    """A column named file or folder comes before the place that a row was read from."""
    if by is None:
        return WHOLE
    value = record.get(by, record.get(f"text {by}"))  # Sheets rename a column that they have too.
    if value is None and by in ("file", "folder") and (file := record.get("file") or record.file):
        value = file if by == "file" else PurePosixPath(str(file)).parent
    return NO_VALUE if value is None else str(value).strip() or NO_VALUE


def marks_of(contexts: Contexts) -> np.ndarray:
    """Digests by which a checked use is known again in the texts."""
    return Identity(contexts).uses[:, 0]


def example_of(record: Record, start: int, end: int, score: float | None) -> Example:
    text, cited = record["text"], citation(record, start)
    file = "/".join(str(cited.pop("file", "")).split("/")[-2:])
    page = " ".join(str(cited[key]) for key in ("page", "page_line") if key in cited)
    source = ", ".join(filter(None, [file, f"line {cited['line']}", page])) if cited else ""
    left, right = text[max(start - _EXAMPLE_REACH, 0) : start], text[end : end + _EXAMPLE_REACH]
    return Example(left, text[start:end], right, source or record.place, score)


def _chunks_of_each_file(records: Iterable[Record]) -> Iterator[list[Record]]:
    """As under `tag`, one file has no say in the style of the next."""
    for _, of_file in groupby(records, lambda record: record.file):
        yield from chunks(of_file)


def _with_column(parts: Iterable[list[Record]], by: str | None) -> Iterator[list[Record]]:
    """A mistyped column is an error at once, rather than after hours."""
    for number, part in enumerate(parts):
        if not number and all(by not in row and group_of(row, by) == NO_VALUE for row in part):
            names = dict.fromkeys(key for row in part for key in row)
            choices = ["file", "folder"] * bool(part[0].file)
            choices += [str(name) for name in names if name not in ("text", "targets")]
            hint = f"Choose from: {', '.join(choices)}." if choices else "Give rows that have it."
            raise part[0].error(f"has no column {by!r} to count by. {hint}")
        yield part


def _count_chunk(model: Tagger | ModelSpec, plan: Plan, records: list[Record]) -> Census:
    tagger = model.tagger() if isinstance(model, ModelSpec) else model
    batch = tagger.batch(records)
    results = tagger.answer(records, batch)
    census, groups = Census(_tally(records, results)), [group_of(row, plan.by) for row in records]
    for group, record in zip(groups, records, strict=True):
        census.characters[group] += sum(map(len, record["text"].split()))
    numbers = results.places[:, 0].tolist()
    uses = [(groups[n], answer) for n, answer in zip(numbers, results.answers, strict=True)]
    census.answers.update([(group, answer.word, answer.sense) for group, answer in uses])
    if plan.wants_examples:
        census.examples = _examples([records[n] for n in numbers], results.answers)
    if rows := [n for n, answer in enumerate(results.answers) if answer.word in plan.checked_words]:
        places, words = results.places[rows], [results.answers[row].word for row in rows]
        labels = tagger.disambiguator.known_labels(batch, places, words)
        marks = marks_of(batch.plain_contexts(places))
        _add_for_checks(census, [uses[n] for n in rows], marks, labels, results, plan)
    return census


def _tally(records: Sequence[Record], results: Answers) -> Tally:
    tally, targets = Tally.of(results), (own for record in records for own in record.targets)
    if any(senses_of(target) and not is_guess(target) for target in targets):
        tally.notes.append(LABELS_NOT_READ)
    return tally


def _examples(
    records: Sequence[Record], answers: Sequence[Answer]
) -> dict[tuple[str, str], list[Example]]:
    """`records` has that of each answer."""
    by_sense = defaultdict(list)
    for number, (_, _, word, sense, probs, _) in enumerate(answers):
        if sense and probs:
            by_sense[word, sense].append((max(probs), -number))
    return {
        key: _surest(
            example_of(records[-n], answers[-n].start, answers[-n].end, score)
            for score, n in nlargest(2 * EXAMPLES_PER_SENSE, scored)
        )
        for key, scored in by_sense.items()
    }


def _surest(examples: Iterable[Example]) -> list[Example]:
    distinct: dict[tuple, Example] = {}
    for example in sorted(examples, key=lambda example: -(example.score or 0)):
        distinct.setdefault(example[:3], example)
    return list(distinct.values())[:EXAMPLES_PER_SENSE]


def _add_for_checks(
    census: Census,
    uses: Sequence[tuple[str, Answer]],
    marks: np.ndarray,
    labels: Mapping[int, Label],
    results: Answers,
    plan: Plan,
) -> None:
    """`suggest` never draws a use whose label the model knows, so those are kept apart."""
    probs = defaultdict(list)
    for row in np.flatnonzero(look_up(plan.checked_marks, marks)[1]).tolist():
        if row not in labels:
            census.copies[uses[row][0], uses[row][1].word, int(marks[row])] += 1
    for row, (group, answer) in enumerate(uses):
        if row in labels:
            census.trained.update(
                {(group, answer.word, s): own for s, own in labels[row].shares.items()}
            )
        else:
            probs[group, answer.word].append(answer.probs)
    for (group, word), rows in probs.items():
        census.sizes[group, word] = len(rows)
        if scored := list(filter(None, rows)):
            sums = (np.sum(scored, 0) / (1 - results.entries[word].reserve)).tolist()
            keys = ((group, word, sense) for sense in results.entries[word].senses)
            census.predicted.update(dict(zip(keys, sums, strict=True)))
