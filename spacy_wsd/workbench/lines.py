"""The lines of a word's concordance: every match of it in the texts, and the model's guesses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..data.answer import Answer
from ..formats.records import Record, citation
from ..model.batch import Batch
from ..tagging.sampling import Search, cut_down
from ..tagging.tagger import Tagger
from ..text.hashing import scramble
from ..text.identity import Identity
from ..text.lexicon import Lexicon
from ..util.errors import WsdError
from ..util.progress import track
from .texts import Texts

FAIR_SAMPLE = 200

_COLUMNS = np.dtype([("record", "<i8"), ("start", "<i8"), ("end", "<i8"), ("use", "<u8", 2)])


@dataclass
class Lines:
    """In the order of the texts. A line is known by its id: its offset in all the texts."""

    word: str
    texts: Texts
    places: np.ndarray  # Of the type _COLUMNS.
    hosts: list[str]  # For a match that was passed over, the longer word that holds it.
    # What was last guessed, and by which version of the word's model. -1: by none yet.
    versions: np.ndarray = field(init=False)
    guesses: np.ndarray = field(init=False)
    scores: np.ndarray = field(init=False)
    familiarities: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        size = len(self.places)
        self.versions, self.guesses = np.full(size, -1), np.full(size, None, object)
        self.scores, self.familiarities = np.full(size, np.nan), np.full(size, np.nan)

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def ids(self) -> np.ndarray:
        return self.texts.offsets[self.places["record"]] + self.places["start"]

    @cached_property
    def is_held(self) -> np.ndarray:
        return np.array(list(map(bool, self.hosts)), bool)

    @cached_property
    def shuffled(self) -> np.ndarray:
        """The rows of the uses, without copies, in an order that is random and always the same."""
        rows = np.flatnonzero(~self.is_held)
        return rows[np.unique(scramble(self.places["use"][rows, 0]), return_index=True)[1]]

    @property
    def fair_sample(self) -> np.ndarray:
        return self.shuffled[:FAIR_SAMPLE]

    def rows_of(self, ids: Sequence[int]) -> np.ndarray:
        """Without those that are no longer matches."""
        wanted = np.array(ids, np.int64)
        return self.ids.searchsorted(wanted[np.isin(wanted, self.ids)])

    def row_of(self, line: int) -> int:
        if not len(rows := self.rows_of([line])):
            raise WsdError(f"This line is no longer a match of {self.word}. Load the page again.")
        return int(rows[0])

    def _spans(self, rows: np.ndarray) -> Iterator[tuple[Record, int, int]]:
        places, records = self.places[rows], self.texts.records
        numbers, starts, ends = (places[name].tolist() for name in ("record", "start", "end"))
        return zip(map(records.__getitem__, numbers), starts, ends, strict=True)

    def uses(self, rows: np.ndarray) -> list[Record]:
        """Each as a row with that one target."""
        return [cut_down(*span, self.word) for span in self._spans(rows)]

    def contexts(self, rows: np.ndarray, reach: int) -> list[tuple[str, str, str]]:
        """What stands before each, itself, and what stands after."""
        spans = ((record["text"], start, end) for record, start, end in self._spans(rows))
        return [
            (text[max(a - reach, 0) : a], text[a:b], text[b : b + reach]) for text, a, b in spans
        ]

    def citations(self, rows: np.ndarray) -> list[dict[str, Any]]:
        return [citation(record, start) for record, start, _ in self._spans(rows)]

    def answers(self, rows: np.ndarray, tagger: Tagger) -> list[Answer]:
        return tagger.answer(self.uses(rows), drops_names=True).answers if len(rows) else []

    def stale(self, version: int) -> np.ndarray:
        return (self.versions < version) & ~self.is_held

    def guess(self, rows: np.ndarray, tagger: Tagger | None, version: int) -> None:
        """Brings these rows up to this version of the model."""
        rows = rows[self.stale(version)[rows]]
        answers = self.answers(rows, tagger) if tagger else [Answer(0, 0, "")] * len(rows)
        is_newest = self.versions[rows] < version  # Another thread may have had a later model.
        values = (
            (self.guesses, [answer.sense for answer in answers], object),
            (self.scores, [max(answer.probs or [np.nan]) for answer in answers], float),
            (self.familiarities, [answer.familiarity for answer in answers], float),
        )
        for column, new, kind in values:
            column[rows[is_newest]] = np.array(new, kind)[is_newest]
        self.versions[rows[is_newest]] = version

    def keep_guesses(self, earlier: "Lines") -> None:
        _, rows, old = np.intersect1d(self.ids, earlier.ids, return_indices=True)
        rows, old = rows[~self.is_held[rows]], old[~self.is_held[rows]]
        for name in "guesses", "scores", "familiarities", "versions":
            getattr(self, name)[rows] = getattr(earlier, name)[old]


class Finding:
    """A search of the texts for some words, a chunk at a time."""

    def __init__(
        self, texts: Texts, words: Sequence[str], tagger: Tagger | None, find: str | None
    ) -> None:
        self.texts = texts
        self._names = {(tagger and tagger.lexicon.resolve(word)) or word: word for word in words}
        known = {name for name in self._names if tagger and name in tagger.lexicon.entries}
        self._searches = []
        if tagger and known:
            model = tagger.disambiguator
            self._searches.append(Search(tagger.lexicon, model, find, frozenset(known)))
        if others := [name for name in self._names if name not in known]:
            listing = Lexicon.listing({name: {} for name in others})
            self._searches.append(Search(listing, find=find, words=frozenset(others)))
        self._found: dict[str, list[tuple]] = {word: [] for word in words}

    @property
    def notes(self) -> list[str]:
        return [note for search in self._searches for note in search.notes]

    def steps(self) -> Iterator[None]:
        first = 0
        for chunk in track(self.texts.chunks, "Finding the words"):
            for search in self._searches:
                batch, found = search(chunk)
                numbers = found.places[:, 0].tolist()
                matches = [(n, *own[:3], "") for n, own in zip(numbers, found.answers, strict=True)]
                self._note(batch, first, matches + [own[:5] for own in found.passed_over()])
            first += len(chunk)
            yield

    def _note(self, batch: Batch, first: int, matches: list[tuple]) -> None:
        if matches:
            places = np.array([match[:3] for match in matches])
            uses = Identity(batch.plain_contexts(places)).uses.tolist()
            for (number, start, end, name, host), use in zip(matches, uses, strict=True):
                self._found[self._names[name]].append(((first + number, start, end, use), host))

    def lines(self) -> dict[str, Lines]:
        results = {}
        for word, found in self._found.items():
            by_place = {own[0][:2]: own for own in sorted(found)}
            places = np.array([place for place, _ in by_place.values()], _COLUMNS)
            results[word] = Lines(word, self.texts, places, [own[1] for own in by_place.values()])
        return results
