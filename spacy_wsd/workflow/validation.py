"""Cross-validation on the training corpus."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ..heads.baseline import most_frequent_sense
from ..model.disambiguator import Disambiguator
from ..model.member import Member
from ..pipeline.assembly import disambiguator_of, members
from ..report.results import Case, Results
from ..training.ensembles import stack_held_out
from ..training.fitting import Fit
from ..training.folds import cross_validate
from ..training.metrics import Outcome
from .fitting import Fitting

HeldOut = Mapping[str, np.ndarray]


class HeldOutUse(NamedTuple):
    case: Case
    word: str
    gold: tuple[str, ...]
    probs: dict[str, float]  # Empty if the word has no other evidence.


def cross_validated(fitting: Fitting) -> Results | None:
    """Each label as answered by models that never saw its sentence. None if there are no labels."""
    disambiguator = disambiguator_of(fitting.components)
    held_out = held_out_by_key(fitting, disambiguator)

    def outcomes(probs: HeldOut, threshold: float | None = None) -> list[Outcome]:
        results, uses = [], list(held_out_uses(fitting, probs))
        # With one example a sense, each is held out together with its whole sense.
        is_testable = any(use.probs.get(sense) for use in uses for sense in use.gold)
        for use in uses:
            guess, score = max(use.probs.items(), key=lambda pair: pair[1], default=(None, 0.0))
            guess = guess if score >= (threshold or 0) and is_testable else None
            results.append(Outcome(use.word, use.gold, guess, score))
        return results

    *others, final = disambiguator.steps
    words = _fits(fitting)[0].words
    shares = cross_validate(
        most_frequent_sense().classifiers[0], [w.tasks[0] for w in words.values()]
    )
    baseline = dict(zip(words, map(np.exp, shares), strict=True))
    cases = [use.case for use in held_out_uses(fitting, baseline)]
    by_name = {step.name: outcomes(held_out[step.key], step.threshold) for step in others}
    results = Results(
        cases, outcomes(held_out[final.key], final.threshold), outcomes(baseline), by_name
    )
    return results if cases else None


def held_out_by_key(fitting: Fitting, disambiguator: Disambiguator) -> dict[str, HeldOut]:
    keys = [member.key for member in disambiguator.members]
    fits = dict(zip(keys, _fits(fitting), strict=True))
    by_key = dict(zip(keys, disambiguator.members, strict=True))
    results: dict[str, HeldOut] = {}
    for step in disambiguator.steps:
        if isinstance(step, Member):
            results[step.key] = fits[step.key].held_out(nested=True)
            continue
        parts = ([own[key] for key in step.members] for own in (by_key, fits, results))
        entries = by_key[step.members[0]].model.lexicon.entries
        stacked = stack_held_out(*parts)  # type: ignore[arg-type]
        results[step.key] = {
            word: step.combine(own, entries[word]) for word, own in stacked.items()
        }
    return results


def held_out_uses(fitting: Fitting, held_out: HeldOut) -> Iterator[HeldOutUse]:
    """In the order of the corpus. A dictionary's examples count only if there are no labels."""
    fit, origins = _fits(fitting)[0], members(fitting.components)[0].learner.origins
    labels = [instance.label for instance in fit.dataset.instances]
    is_label = [not label.is_taught and not label.is_example for label in labels]
    takes_examples = not (fit.dataset.is_dictionary and any(is_label))
    rows = {
        n: (name, row) for name, word in fit.words.items() for row, n in enumerate(word.numbers)
    }
    for number, (name, row) in sorted(rows.items()):
        if is_label[number] or (takes_examples and labels[number].is_example):
            text, target = origins[number]
            record, shares = fitting.corpus.records[text], held_out[name][row].tolist()
            senses = fit.words[name].entry.senses if sum(shares) > 0 else ()
            case = Case(record["text"], target.start, target.end, record.place)
            yield HeldOutUse(case, name, tuple(labels[number].shares), dict(zip(senses, shares)))  # noqa: B905


def _fits(fitting: Fitting) -> list[Fit]:
    return [fit for pipe in members(fitting.components) if (fit := pipe.fit())]
