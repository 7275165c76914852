"""A fair sample of each word's uses in any amount of text, in flat memory."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..formats.records import ANNOTATION_KEYS, Record, citation
from ..formats.tables import CONTEXT_CHARACTERS
from ..model.batch import Batch, Given, to_places
from ..model.member import questions
from ..model.sense_model import Requirements
from ..text.contexts import Contexts
from ..text.finder import Finder
from ..util.progress import track
from .reading import chunks
from .tagger import given_targets, runs_on

_MOST_HOSTS = 10_000
_NO_LIMIT = 2**64

Filter = Callable[[Contexts], np.ndarray]
"""Says which of some uses are wanted."""


class Sample(NamedTuple):
    """Each use is a record with one target, cut down to its context."""

    uses: dict[str, list[Record]]  # In random order, by word, the commonest word first.
    passed_over: list[Record]  # One for each host that no label has settled, the commonest first.


def sample_uses(
    records: Iterable[Record],
    finder: Finder,
    size: int,
    *,
    find: str = "auto",
    wanted: Filter | None = None,
    seed: int | None = None,
) -> Sample:
    """Up to `size` uses of each word. Copies of a use count as one, unless there is a `seed`."""
    pools: dict[str, dict[int, Record]] = defaultdict(dict)
    limits: dict[str, int] = defaultdict(lambda: _NO_LIMIT)
    hosts: dict[tuple[str, str], Record] = {}
    counts: Counter[str] = Counter()
    host_counts: Counter[tuple[str, str]] = Counter()
    generator, lexicon = np.random.default_rng(seed), finder.lexicon
    for chunk in chunks(track(records, "Reading texts")):
        batch = Batch([record["text"] for record in chunk])
        given = Given.of([given_targets(record, lexicon.has) for record in chunk])
        found = questions(finder, batch, given, find, runs_on(chunk))
        contexts = batch.contexts(found.places, lexicon.folding, Requirements(), frozenset())
        lots = (
            contexts.use_digests()
            if seed is None
            else generator.integers(2**63, size=len(contexts))
        )
        for row in np.flatnonzero(wanted(contexts)).tolist() if wanted else range(len(contexts)):
            (start, end, word, *_), lot = found.answers[row], int(lots[row])
            if word in lexicon.entries and lot < limits[word] and lot not in pools[word]:
                pools[word][lot] = _cut_down(chunk[found.places[row, 0]], start, end, word)
                if len(pools[word]) >= 2 * size:
                    pools[word] = dict(sorted(pools[word].items())[:size])
                    limits[word] = max(pools[word])
        counts.update(answer.word for answer in found.answers)
        for number, start, end, word, host, is_settled in found.passed_over():
            if (word, host) not in hosts and not is_settled and len(hosts) < _MOST_HOSTS:
                hosts[word, host] = _cut_down(chunk[number], start, end, word, held_by=host)
            host_counts[word, host] += (word, host) in hosts
    uses = {
        word: [pool[lot] for lot in sorted(pool)[:size]]
        for word, _ in counts.most_common()
        if (pool := pools.get(word))
    }
    return Sample(uses, [hosts[key] for key, count in host_counts.most_common() if count])


def _cut_down(record: Record, start: int, end: int, word: str, **more: str) -> Record:
    row, first = {**citation(record, start), **record}, 0
    if record.keys().isdisjoint(ANNOTATION_KEYS):
        first = max(start - CONTEXT_CHARACTERS, 0)
        row["text"] = record["text"][first : end + CONTEXT_CHARACTERS]
    row["targets"] = [{"start": start - first, "end": end - first, "word": word, **more}]
    return Record.at(record.place, row)


def contexts_of(records: Sequence[Record], finder: Finder) -> Contexts:
    """Of all the records' targets, in order."""
    places = to_places(map(record.locate, record.targets) for record in records)
    batch = Batch([record["text"] for record in records])
    return batch.contexts(places, finder.lexicon.folding, Requirements(), frozenset())
