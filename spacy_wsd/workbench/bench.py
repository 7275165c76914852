"""One open workbench: its folder, texts and model, and the work that goes on between requests."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from threading import Condition, RLock, Thread
from typing import Any, NamedTuple

import numpy as np

from ..formats.inventories.senses import SenseList
from ..util import progress
from ..util.errors import WsdError
from .folder import Folder, word_of
from .known import Digests, Known
from .lines import Finding, Lines
from .models import Fitted, Models
from .texts import Texts

_NEW_PER_STEP, _READ_PER_STEP = 48, 400  # Lines. A request waits for at most one step.


class Board:
    """The long work that is under way, as `progress.track` reports it."""

    def __init__(self) -> None:
        self.tasks: dict[int, dict[str, Any]] = {}
        self._numbers = count()

    def add_task(self, description: str, total: int | None = None) -> int:
        self.tasks[number := next(self._numbers)] = {"what": description, "done": 0, "total": total}
        return number

    def advance(self, task: int) -> None:
        self.tasks[task]["done"] += 1

    def remove_task(self, task: int) -> None:
        del self.tasks[task]


class _Sight(NamedTuple):
    """What the lines were last found with."""

    finding: int
    words: tuple[str, ...]


class Bench:
    def __init__(
        self,
        folder: Folder,
        texts: Texts,
        models: Models,
        inventory: Callable[[], SenseList] = SenseList,
        notes: Sequence[str] = (),
    ) -> None:
        self.folder, self.texts, self.models, self.inventory = folder, texts, models, inventory
        self.notes, self.board, self.fault = list(notes), Board(), ""
        self.lines: dict[str, Lines] = {}
        self.active = ""  # The word whose lines are guessed between requests.
        # Who holds `fitting` must not wait for `changing`.
        self.changing, self.fitting = RLock(), RLock()
        self._known: dict[str, tuple[Any, Known]] = {}
        self._digests: Digests = {}
        self._sight: _Sight | None = None
        self._quiet, self._n_requests, self._has_news, self._is_closed = Condition(), 0, True, False
        self._worker = Thread(target=self._work, daemon=True)

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(map(word_of, self.folder.tables["words"].values())))

    def fitted(self) -> Fitted:
        """The model of all that has been saved."""
        with self.fitting:
            # In this order, the tables are at least as new as the revision.
            revision, tables = self.folder.revision, self.folder.tables
            if self.models.fitted.revision != revision:
                self.models.follow(tables, revision)
            return self.models.fitted

    def known(self, word: str) -> Known:
        if word not in self.words:
            raise WsdError(f"{word} is not one of the words here. Add it first.")
        if (lines := self.lines.get(word)) is None:
            raise WsdError(f"The uses of {word} are still being found.")
        tables = self.folder.tables
        earlier, known = self._known.get(word, (None, None))
        if earlier is not tables or not known or known.lines is not lines:
            self._known[word] = tables, (known := Known(lines, tables, self._digests))
        return known

    def guess(self, lines: Lines, rows: np.ndarray) -> None:
        fitted = self.fitted()
        lines.guess(rows, fitted.taggers.get(lines.word), fitted.versions.get(lines.word, 0))

    def unguessed(self, lines: Lines) -> np.ndarray:
        """Those whose guess is not of the latest model that has been fitted."""
        return np.flatnonzero(lines.stale(self.models.fitted.versions.get(lines.word, 0)))

    @property
    def is_found(self) -> bool:
        fitted = self.models.fitted
        is_fitted = fitted.revision == self.folder.revision
        return is_fitted and self._sight == _Sight(fitted.finding, tuple(self.words))

    def find(self) -> Iterator[None]:
        """Brings the lines up to date, in steps."""
        fitted, words = self.fitted(), self.words
        if (sight := _Sight(fitted.finding, tuple(words))) == self._sight:
            return
        finding = Finding(self.texts, words, fitted.tagger, self.models.find)
        yield from finding.steps() if words else ()
        found = finding.lines()
        for word, lines in found.items():
            if word in self.lines:
                lines.keep_guesses(self.lines[word])
        self.lines, self._sight = found, sight

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Python runs one thread at a time, so the work in the background stands aside."""
        with self._quiet:
            self._n_requests += 1
        try:
            with progress.reported_to(self.board):
                yield
        finally:
            with self._quiet:
                self._n_requests -= 1
                self._has_news = True
                self._quiet.notify()

    def start(self) -> None:
        self._worker.start()

    def close(self) -> None:
        with self._quiet:
            self._is_closed = True
            self._quiet.notify()
        if self._worker.is_alive():
            self._worker.join()

    def _work(self) -> None:
        with progress.reported_to(self.board):
            while self._may_go_on(lambda: self._has_news):
                self._has_news, self.fault = False, ""
                try:
                    for _ in self._steps():
                        if not self._may_go_on(lambda: True):
                            return
                except Exception as error:  # The page says so, and the labels can still be saved.
                    self.fault = str(error) or type(error).__name__
                    if not isinstance(error, WsdError):
                        logging.getLogger(__name__).exception("The model could not be updated")

    def _may_go_on(self, has_work: Callable[[], bool]) -> bool:
        with self._quiet:
            self._quiet.wait_for(lambda: self._is_closed or (has_work() and not self._n_requests))
            return not self._is_closed

    def _steps(self) -> Iterator[None]:
        while True:
            yield from self.find()
            if not (
                step := next(filter(None, map(self._next_step, [self.active, *self.lines])), None)
            ):
                return
            self.guess(*step)
            yield

    def _next_step(self, word: str) -> tuple[Lines, np.ndarray] | None:
        """All lines of the active word are guessed, and a fair sample of each other word's."""
        if (lines := self.lines.get(word)) is None:
            return None
        rows = self.unguessed(lines)
        rows = rows if word == self.active else np.intersect1d(rows, lines.fair_sample)
        # Those that were never guessed go in random order, so that the first are fair too.
        new = rows[lines.versions[rows] < 0]
        new = new[np.argsort(lines.places["use"][new, 0])[:_NEW_PER_STEP]]
        return (lines, new if len(new) else rows[:_READ_PER_STEP]) if len(rows) else None
