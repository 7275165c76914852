"""Cross-validation on the labels that a trainer was given."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..data.label import Label, LabelledText, Source
from ..heads.baseline import most_frequent_sense
from ..model.disambiguator import Disambiguator
from ..model.member import Member
from ..text.identity import link
from .ensembles import stack_held_out
from .fitting import Fit
from .folds import cross_validate
from .instances import marks_of
from .metrics import Outcome, near_copies
from .results import Case, Results

HeldOut = Mapping[str, np.ndarray]
"""By word: for each of its instances, the distribution from models that never saw it."""


class Tested(NamedTuple):
    """A label that can be held out."""

    case: Case
    word: str
    row: int
    label: Label
    is_repeat: bool  # Whether an earlier one is of the same use.
    near_copy: int  # A number that near copies within the word share.


def cross_validated(
    model: Disambiguator,
    fits: Mapping[str, Fit],
    texts: Sequence[LabelledText],
    on_examples: bool = False,
) -> Results | None:
    """On each use that a person labelled, once, or else `on_examples`. None if there is none."""
    if len(fits) < len(model.members):
        return None
    lead = fits[model.members[0].key]
    tested = [
        own
        for own in testable(lead, texts)
        if (own.label.is_example if on_examples else own.label.source.is_chosen)
        and not own.is_repeat
    ]
    if not tested:
        return None

    def outcomes(held_out: HeldOut, threshold: float | None = None) -> list[Outcome]:
        results, answers = [], [held_out_probs(lead, held_out, own) for own in tested]
        pairs = list(zip(tested, answers, strict=True))
        # With one example a sense, each is held out together with its whole sense.
        is_testable = any(probs.get(sense) for own, probs in pairs for sense in own.label.shares)
        for own, probs in pairs:
            guess, score = max(probs.items(), key=lambda pair: pair[1], default=(None, 0.0))
            guess = guess if score >= (threshold or 0) and is_testable else None
            results.append(Outcome(own.word, tuple(own.label.shares), guess, score, own.near_copy))
        return results

    by_key = held_out_by_key(model, fits)
    by_name = {step.name: outcomes(by_key[step.key], step.threshold) for step in model.steps}
    final = by_name.pop(model.steps[-1].name)
    cases = [own.case for own in tested]
    results = Results(cases, final, outcomes(_baseline(lead)), by_name)
    results.is_hard = [own.label.source == Source.DOUBT for own in tested]
    return results


class Doubt(NamedTuple):
    tested: Tested
    guess: str
    score: float


def doubted_labels(
    model: Disambiguator, fits: Mapping[str, Fit], texts: Sequence[LabelledText]
) -> list[Doubt]:
    """Those that a model which had not seen them would not give, the most doubtful first."""
    held_out, lead = held_out_by_key(model, fits)[model.key], fits[model.members[0].key]
    doubts = []
    for tested in testable(lead, texts):
        probs, senses = held_out_probs(lead, held_out, tested), tested.label.shares
        if probs and (guess := max(probs, key=probs.__getitem__)) not in senses:
            margin = probs[guess] - max(probs.get(sense, 0) for sense in senses)
            doubts.append((margin, Doubt(tested, guess, probs[guess])))
    return [doubt for _, doubt in sorted(doubts, key=lambda pair: -pair[0])]


def _baseline(fit: Fit) -> HeldOut:
    tasks = {name: task for name, word in fit.words.items() if (task := word.first_task)}
    scores = cross_validate(most_frequent_sense().classifiers[0], list(tasks.values()))
    return dict(zip(tasks, map(np.exp, scores), strict=True))


def held_out_by_key(model: Disambiguator, fits: Mapping[str, Fit]) -> dict[str, HeldOut]:
    members = {member.key: member for member in model.members}
    results: dict[str, HeldOut] = {}
    for step in model.steps:
        if isinstance(step, Member):
            results[step.key] = fits[step.key].held_out(nested=True)
            continue
        parts = ([own[key] for key in step.members] for own in (members, fits, results))
        entries = members[step.members[0]].model.lexicon.entries
        stacked = stack_held_out(*parts)  # type: ignore[arg-type]
        results[step.key] = {
            word: step.combine(own, entries[word]) for word, own in stacked.items()
        }
    return results


def held_out_probs(fit: Fit, held_out: HeldOut, tested: Tested) -> dict[str, float]:
    """Empty if the word has no other evidence."""
    shares = held_out[tested.word][tested.row].tolist()
    senses = fit.words[tested.word].entry.senses
    return dict(zip(senses, shares, strict=True)) if sum(shares) > 0 else {}


def testable(fit: Fit, texts: Sequence[LabelledText]) -> list[Tested]:
    """In the order of the texts."""
    numbers = {id(text): number for number, text in enumerate(texts)}
    rows = [pair for name in fit.words for pair in _testable(fit, name) if pair[0] in numbers]
    return [own for _, own in sorted(rows, key=lambda row: (numbers[row[0]], row[1].case.start))]


def _testable(fit: Fit, name: str) -> Iterator[tuple[int, Tested]]:
    word = fit.words[name]
    if not (task := word.first_task):
        return
    rows = np.flatnonzero((task.rows["group"] > 0) & ~task.rows["is_taught"]).tolist()
    # A person's label stands for its use before any other does.
    rows.sort(key=lambda row: word.instances[row].label.source)
    marks, seen = marks_of([word.instances[row] for row in rows]), set()
    uses, copies = link(marks["use"]).tolist(), near_copies(marks["use"], marks["likenesses"])
    for row, use, near_copy in zip(rows, uses, copies, strict=True):
        label, _, _, origin = word.instances[row]
        if origin:
            case = Case(origin.text.text, origin.target.start, origin.target.end, origin.text.place)
            yield id(origin.text), Tested(case, name, row, label, use in seen, near_copy)
        seen.add(use)
