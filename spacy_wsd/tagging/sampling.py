"""A fair sample of each word's uses in any amount of text, in flat memory."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..formats.labels.tables import CONTEXT_CHARACTERS
from ..formats.records import ANNOTATION_KEYS, Record, chunks, citation
from ..model.batch import Batch, Given
from ..model.member import Answers
from ..text.identity import Identity
from ..text.lexicon import Lexicon
from ..util.progress import track
from ..util.reservoir import Reservoir
from .tagger import given_targets, runs_on

_MOST_HOSTS = 10_000

Ask = Callable[[Batch, Given, str, bool], Answers]
"""Finds a batch's targets, as `Disambiguator.ask` does."""
Filter = Callable[[Batch, np.ndarray], np.ndarray]
"""Says which of the uses at some places are wanted."""


class Sample(NamedTuple):
    """Each use is a record with one target, cut down to its context."""

    uses: dict[str, list[Record]]  # In random order, by word, the commonest word first.
    passed_over: list[Record]  # One for each host that no label has settled, the commonest first.
    notes: list[str]


def sample_uses(
    records: Iterable[Record],
    lexicon: Lexicon,
    ask: Ask,
    size: int,
    *,
    find: str = "auto",
    wanted: Filter | None = None,
    seed: int | None = None,
) -> Sample:
    """Up to `size` uses of each word. Copies of a use count as one, unless there is a `seed`."""
    pools: dict[str, Reservoir[Record]] = defaultdict(lambda: Reservoir(size))
    hosts: dict[tuple[str, str], Record] = {}
    counts: Counter[str] = Counter()
    notes: dict[str, None] = {}
    host_counts: Counter[tuple[str, str]] = Counter()
    generator = np.random.default_rng(seed)
    for chunk in chunks(track(records, "Reading texts")):
        batch = Batch([record["text"] for record in chunk])
        given = Given.of([given_targets(record, lexicon.has) for record in chunk])
        found = ask(batch, given, find, runs_on(chunk))
        places = found.places
        if seed is None:
            lots = Identity(batch.plain_contexts(places)).uses[:, 0].tolist()
        else:
            lots = generator.integers(2**63, size=len(places)).tolist()
        for row in np.flatnonzero(wanted(batch, places)).tolist() if wanted else range(len(places)):
            start, end, word, *_ = found.answers[row]
            if word in lexicon.entries and pools[word].wants(lots[row]):
                pools[word].add(lots[row], _cut_down(chunk[places[row, 0]], start, end, word))
        notes |= dict.fromkeys(found.notes)
        counts.update(answer.word for answer in found.answers)
        for number, start, end, word, host, is_settled in found.passed_over():
            if (word, host) not in hosts and not is_settled and len(hosts) < _MOST_HOSTS:
                hosts[word, host] = _cut_down(chunk[number], start, end, word, held_by=host)
            host_counts[word, host] += (word, host) in hosts
    uses = {word: of_word for word, _ in counts.most_common() if (of_word := pools[word].items())}
    return Sample(
        uses, [hosts[key] for key, count in host_counts.most_common() if count], list(notes)
    )


def _cut_down(record: Record, start: int, end: int, word: str, **more: str) -> Record:
    row, first = {**citation(record, start), **record}, 0
    if record.keys().isdisjoint(ANNOTATION_KEYS):
        first = max(start - CONTEXT_CHARACTERS, 0)
        row["text"] = record["text"][first : end + CONTEXT_CHARACTERS]
    row["targets"] = [{"start": start - first, "end": end - first, "word": word, **more}]
    return Record.at(record.place, row)
