"""One model in its place in a pipeline: which targets it answers, and how sure it must be."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from ..data.answer import Answer
from ..data.inventory import Entry
from ..data.target import Target
from ..text.contexts import Contexts
from ..text.finder import Finder, Match
from ..util.errors import WsdError
from .batch import Batch, to_places
from .sense_model import SenseModel


class Answers(NamedTuple):
    """About a batch's targets, in the order of the texts."""

    places: np.ndarray
    answers: list[Answer]
    entries: Mapping[str, Entry]
    found: list[bool]  # For each text: whether its targets were found, rather than given.
    passed_over: Sequence[Match] = ()


def questions(
    finder: Finder,
    batch: Batch,
    given: Sequence[Sequence[Target] | None],
    mode: str = "auto",
    runs_on: bool = False,
) -> Answers:
    """The given targets, and those that are found in the texts that have none."""
    lexicon, found = finder.lexicon, [targets is None for targets in given]
    asked = [
        sorted({Answer(a, b, lexicon.resolve(word) or word) for a, b, word in targets})
        if targets
        else []
        for targets in given
    ]
    passed_over = []
    if any(found):
        finds = finder.find(batch.folded(lexicon.folding), mode, runs_on)
        for number, start, end, word, _, _ in finds.targets:
            if found[number]:
                asked[number].append(Answer(start, end, word))
        passed_over = [match for match in finds.passed_over if found[match.text]]
    flat = [question for of_text in asked for question in of_text]
    return Answers(to_places(asked), flat, lexicon.entries, found, passed_over)


def merged(earlier: Answers, later: Answers) -> Answers:
    """Two models under one key. The earlier one's words stay, unless the later answers there."""
    rows = list(zip(later.places[:, 0].tolist(), later.answers, strict=True))
    taken = {(number, answer[:2]) for number, answer in rows if answer.probs}
    asked = {(number, answer[:2]) for number, answer in rows}
    kept = [
        (number, answer)
        for number, answer in zip(earlier.places[:, 0].tolist(), earlier.answers, strict=True)
        if answer.probs and answer.word not in later.entries and (number, answer[:2]) not in taken
        if later.found[number] or (number, answer[:2]) in asked
    ]
    if not kept:
        return later
    places = {(number, answer[:2]) for number, answer in kept}
    rows = [(number, answer) for number, answer in rows if (number, answer[:2]) not in places]
    rows = sorted(kept + rows, key=lambda row: (row[0], row[1][:3]))
    return Answers(
        np.array([(number, answer.start, answer.end) for number, answer in rows], np.intp),
        [answer for _, answer in rows],
        ChainMap(later.entries, earlier.entries),  # type: ignore[arg-type]
        later.found,
        [*earlier.passed_over, *later.passed_over],
    )


@dataclass(frozen=True)
class Member:
    name: str
    model: SenseModel
    key: str = "wsd"
    threshold: float | None = None
    targets_from: str | None = None
    unsure_below: float | None = None

    def contexts(self, batch: Batch, places: np.ndarray) -> Contexts:
        model = self.model
        return batch.contexts(places, model.lexicon.folding, model.requirements, model.needs)

    def answer(self, batch: Batch, earlier: Answers) -> Answers:
        """`earlier` is `questions`, or the answers of the member that `targets_from` names."""
        lexicon, answers = self.model.lexicon, list(earlier.answers)
        if self.targets_from:
            answers = [Answer(a, b, lexicon.resolve(word) or word) for a, b, word, *_ in answers]
        asked = [n for n, answer in enumerate(answers) if answer.word in lexicon.entries]
        if self.unsure_below:
            asked = [n for n in asked if max(earlier.answers[n].probs or [0]) < self.unsure_below]
        if asked:
            places = earlier.places if len(asked) == len(answers) else earlier.places[asked]
            contexts = self.contexts(batch, places)
            if self.model.needs:
                _ = contexts.tokens  # Checks the annotation, even if no word needs it this time.
            self._fill_in(answers, asked, contexts)
        return earlier._replace(answers=answers, entries=lexicon.entries)

    def _fill_in(self, answers: list[Answer], asked: list[int], contexts: Contexts) -> None:
        entries, threshold = self.model.lexicon.entries, self.threshold or 0.0
        for word, rows, probs, declined, familiarity in self.model.predict(
            contexts, [answers[n].word for n in asked]
        ):
            senses = entries[word].senses
            refusals = repeat(False) if declined is None else declined.tolist()
            known = repeat(None) if familiarity is None else familiarity.round(4).tolist()
            for row, shares, refuses, usual in zip(rows, probs.tolist(), refusals, known):  # noqa: B905
                score, question = max(shares), answers[asked[row]]
                sense = None if refuses or score < threshold else senses[shares.index(score)]
                answers[asked[row]] = Answer(question[0], question[1], word, sense, shares, usual)


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise WsdError(f"The threshold is a probability from 0 to 1, not {threshold}.")


def missing_member(name: str, key: str) -> WsdError:
    return WsdError(
        f'`{name}` needs doc.spans["{key}"], which no earlier component wrote. Add a `wsd` with '
        f'spans_key="{key}" before `{name}` in the pipeline.'
    )
