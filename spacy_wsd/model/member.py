"""One model in its place in a pipeline: which targets it answers, and how sure it must be."""

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import compress
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..builtin import PREFIX, STYLES
from ..data.answer import Answer, answers_of
from ..data.inventory import NOT_THIS_WORD, Entry
from ..text.contexts import Contexts
from ..text.finder import NO_FINDS, Finder, Match, check_find_mode
from ..text.style import style_shares
from ..util.errors import WsdError
from .batch import Batch, Given
from .sense_model import Prediction, SenseModel

TARGETS_KEY = "wsd_targets"

_MUCH = 0.3


class Answers(NamedTuple):
    """About a batch's targets, in the order of the texts."""

    places: np.ndarray
    answers: list[Answer]
    entries: Mapping[str, Entry]
    found: list[bool]  # For each text: whether its targets were found, rather than given.
    passed_over: Callable[[], list[Match]] = list
    notes: tuple[str, ...] = ()  # For the user.
    drops_names: bool = False  # As in `Given`.


def questions(
    finder: Finder,
    batch: Batch,
    given: Given,
    mode: str | None = None,
    runs_on: bool = False,
) -> Answers:
    """The given targets, and those that are found in the texts that have none."""
    lexicon, found = finder.lexicon, given.found
    finds = NO_FINDS
    if any(found):
        finds = finder.find(batch.folded(lexicon.folding), mode or "auto", runs_on)
    places, words = finds.places, finds.words
    if not all(found):
        rows = given.rows
        if spellings := [own for own in {row[3] for row in rows} if own not in lexicon.entries]:
            resolved = {spelling: lexicon.resolve(spelling) for spelling in spellings}
            rows = [(*row[:3], resolved.get(row[3]) or row[3]) for row in rows]
        rows = sorted(dict.fromkeys(rows))
        if words:
            rows += [row for row in zip(*places.T.tolist(), words, strict=True) if found[row[0]]]
            rows.sort(key=itemgetter(0))
        *columns, words = (list(map(itemgetter(column), rows)) for column in range(4))
        places = np.array(columns, np.intp).T

    if (wanted := given.words) is not None:
        places = places[np.array([word in wanted for word in words], bool)]
        words = [word for word in words if word in wanted]

    def passed_over() -> list[Match]:
        matches = (match for match in finds.passed_over() if found[match.text])
        return [match for match in matches if wanted is None or match.word in wanted]

    asked = answers_of(*places[:, 1:].T.tolist(), words)
    return Answers(places, asked, lexicon.entries, found, passed_over, (), given.drops_names)


def merged(earlier: Answers, later: Answers) -> Answers:
    """Two models under one key. The earlier one's words stay, unless the later answers there."""
    rows = list(zip(later.places[:, 0].tolist(), later.answers, strict=True))
    taken = {(number, answer[:2]) for number, answer in rows if answer.word in later.entries}
    asked = {(number, answer[:2]) for number, answer in rows}
    kept = [
        (number, answer)
        for number, answer in zip(earlier.places[:, 0].tolist(), earlier.answers, strict=True)
        if answer.word in earlier.entries and answer.word not in later.entries
        if (number, answer[:2]) not in taken
        if later.found[number] or (number, answer[:2]) in asked
    ]
    places = {(number, answer[:2]) for number, answer in kept}
    rows = [(number, answer) for number, answer in rows if (number, answer[:2]) not in places]
    rows = sorted(kept + rows, key=lambda row: (row[0], row[1][:3]))
    return Answers(
        np.array([(number, answer.start, answer.end) for number, answer in rows], np.intp).reshape(
            -1, 3
        ),
        [answer for _, answer in rows],
        ChainMap(later.entries, earlier.entries),  # type: ignore[arg-type]
        later.found,
        lambda: (
            [m for m in earlier.passed_over() if m.word not in later.entries] + later.passed_over()
        ),
        later.notes if earlier.notes else (),  # Where one model suits the text, all is well.
    )


def ask(
    member: "Member", batch: Batch, given: Given, mode: str | None = None, runs_on: bool = False
) -> Answers:
    """`questions`, with a note if the text is not of the style that the model is for."""
    model = member.model
    asked = questions(model.finder, batch, given, mode or member.find, runs_on)
    if not (model.style and asked.answers):
        return asked
    other = STYLES[1 - STYLES.index(model.style)]
    shares = style_shares(batch.folded(model.lexicon.folding), model.finder.style_weights)
    if shares[STYLES.index(other)] <= _MUCH:
        return asked
    style = {"modern": "modern", "classical": "Classical"}
    note = (
        f"Much of this text reads as {style[other]} Chinese, but these senses are for "
        f"{style[model.style]} text. Try {PREFIX}{other}."
    )
    return asked._replace(notes=(note,))


class _Columns(NamedTuple):
    """The last fields of a batch's answers."""

    senses: list[Any]
    probs: list[Any]
    familiarities: list[Any]


@dataclass(frozen=True)
class Role:
    """A member's place in its pipeline."""

    name: str
    key: str = "wsd"
    threshold: float | None = None
    targets_from: str | None = None
    unsure_below: float | None = None
    find: str = "auto"

    def __post_init__(self) -> None:
        if self.key in (TARGETS_KEY, self.targets_from):
            raise WsdError(
                f"`{self.name}` cannot write to {self.key!r}: it reads its targets there."
            )
        if self.unsure_below is not None and not self.targets_from:
            raise WsdError("`unsure_below` needs `targets_from`: the member that may be unsure.")
        check_threshold(self.threshold)
        check_threshold(self.unsure_below)
        check_find_mode(self.find)

    def played_by(self, model: SenseModel) -> "Member":
        gate = self.targets_from, self.unsure_below
        return Member(self.name, self.key, self.threshold, *gate, self.find, model=model)


@dataclass(frozen=True)
class Member(Role):
    model: SenseModel = field(kw_only=True)

    def contexts(self, batch: Batch, places: np.ndarray) -> Contexts:
        model = self.model
        return batch.contexts(places, model.lexicon.folding, model.requirements, model.needs)

    def answer(self, batch: Batch, earlier: Answers) -> Answers:
        """`earlier` is `questions`, or the answers of the member that `targets_from` names."""
        lexicon, words = self.model.lexicon, [answer.word for answer in earlier.answers]
        if self.targets_from:
            words = [lexicon.resolve(word) or word for word in words]
        asked = [n for n, word in enumerate(words) if word in lexicon.entries]
        if self.unsure_below:
            asked = [n for n in asked if max(earlier.answers[n].probs or [0]) < self.unsure_below]
        said = _Columns(*([None] * len(words) for _ in _Columns._fields))
        if asked:
            is_all = len(asked) == len(words)
            contexts = self.contexts(batch, earlier.places if is_all else earlier.places[asked])
            if self.model.needs:
                _ = contexts.tokens  # Checks the annotation, even if no word needs it this time.
            asked_words = words if is_all else [words[n] for n in asked]
            for prediction in self.model.predict(contexts, asked_words):
                rows = prediction.rows if is_all else [asked[n] for n in prediction.rows]
                self._note(prediction, rows, said)
                for row in compress(rows, () if prediction.in_name is None else prediction.in_name):
                    if earlier.drops_names or earlier.found[earlier.places[row, 0]]:
                        said.senses[row] = NOT_THIS_WORD
        answers = answers_of(*earlier.places[:, 1:].T.tolist(), words, *said)
        return earlier._replace(answers=answers, entries=lexicon.entries)

    def _note(self, prediction: Prediction, rows: list[int], said: _Columns) -> None:
        senses, probs = self.model.lexicon.entries[prediction.word].senses, prediction.probs
        winners = probs.argmax(axis=1).tolist()
        for row, winner, shares in zip(rows, winners, probs.tolist(), strict=True):
            said.senses[row], said.probs[row] = senses[winner], shares
        if self.threshold:
            for row in compress(rows, probs.max(axis=1) < self.threshold):
                said.senses[row] = None
        if prediction.declined is not None:
            for row in compress(rows, prediction.declined):
                said.senses[row] = None
        if prediction.familiarity is not None:
            for row, value in zip(rows, prediction.familiarity.round(4).tolist(), strict=True):
                said.familiarities[row] = value


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise WsdError(f"The threshold is a probability from 0 to 1, not {threshold}.")


def missing_member(name: str, key: str) -> WsdError:
    return WsdError(
        f'`{name}` needs doc.spans["{key}"], which no earlier component wrote. Add a `wsd` with '
        f'spans_key="{key}" before `{name}` in the pipeline.'
    )
