"""A fair sample of each word's uses in any amount of text, in flat memory."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..formats.labels.tables import CONTEXT_CHARACTERS
from ..formats.records import ANNOTATION_KEYS, Record, chunks, citation
from ..model.batch import Batch, Given
from ..model.disambiguator import Disambiguator
from ..model.member import Answers, questions
from ..text.finder import Finder
from ..text.identity import Identity
from ..text.lexicon import Lexicon
from ..util.progress import track
from ..util.reservoir import Reservoir
from .tagger import given_targets, runs_on

_MOST_HOSTS = 10_000


@dataclass
class Search:
    """Finds the targets of a model, or of a mere list of words, without answering them."""

    lexicon: Lexicon
    model: Disambiguator | None = None
    find: str | None = None
    words: frozenset[str] | None = None
    notes: dict[str, None] = field(default_factory=dict)

    def __call__(self, records: Sequence[Record]) -> tuple[Batch, Answers]:
        batch = Batch([record["text"] for record in records])
        given = Given.of([given_targets(record, self.lexicon.has) for record in records])
        asked = batch, given._replace(words=self.words), self.find, runs_on(records)
        found = self.model.ask(*asked) if self.model else questions(Finder(self.lexicon), *asked)
        self.notes |= dict.fromkeys(found.notes)
        return batch, found

    def known_rows(self, batch: Batch, found: Answers) -> Container[int]:
        """Those whose label the model has from a person."""
        words = [answer.word for answer in found.answers]
        return self.model.known_labels(batch, found.places, words) if self.model else ()


class Sample(NamedTuple):
    """Each use is a record with one target, cut down to its context."""

    uses: dict[str, list[Record]]  # In random order, by word, the commonest word first.
    passed_over: list[Record]  # One for each host that no label has settled, the commonest first.


def sample_uses(records: Iterable[Record], search: Search, size: int) -> Sample:
    """Up to `size` uses of each word that have no label. Copies of a use count as one."""
    pools: dict[str, Reservoir[Record]] = defaultdict(lambda: Reservoir(size))
    hosts: dict[tuple[str, str], Record] = {}
    counts: Counter[str] = Counter()
    host_counts: Counter[tuple[str, str]] = Counter()
    for chunk in chunks(track(records, "Reading texts")):
        batch, found = search(chunk)
        places = found.places
        lots = Identity(batch.plain_contexts(places)).uses[:, 0].tolist()
        is_labelled = (
            search.model.is_labelled(batch, places) if search.model else np.zeros(len(places), bool)
        )
        for row in np.flatnonzero(~is_labelled).tolist():
            start, end, word, *_ = found.answers[row]
            if word in search.lexicon.entries and pools[word].wants(lots[row]):
                pools[word].add(lots[row], cut_down(chunk[places[row, 0]], start, end, word))
        counts.update(answer.word for answer in found.answers)
        for number, start, end, word, host, is_settled in found.passed_over():
            if (word, host) not in hosts and not is_settled and len(hosts) < _MOST_HOSTS:
                hosts[word, host] = cut_down(chunk[number], start, end, word, held_by=host)
            host_counts[word, host] += (word, host) in hosts
    uses = {word: of_word for word, _ in counts.most_common() if (of_word := pools[word].items())}
    return Sample(uses, [hosts[key] for key, count in host_counts.most_common() if count])


def cut_down(record: Record, start: int, end: int, word: str, **more: str) -> Record:
    row, first = {**citation(record, start), **record}, 0
    if record.keys().isdisjoint(ANNOTATION_KEYS):
        first = max(start - CONTEXT_CHARACTERS, 0)
        row["text"] = record["text"][first : end + CONTEXT_CHARACTERS]
    row["targets"] = [{"start": start - first, "end": end - first, "word": word, **more}]
    return Record.at(record.place, row)
