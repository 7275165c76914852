"""Cross-validation on the training corpus, and `audit`, which lists the labels that it doubts."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..util.atomic import refuse_to_overwrite
from ..classifiers.baseline import MostFrequentSense
from ..folds import as_it_is, cross_validate
from ..formats.files import write_file
from ..formats.records import Job, Record
from ..instances import WordData
from ..metrics import Outcome
from ..pipeline.base import classifiers, wsd_components
from ..pipeline.ensemble import Ensemble
from ..pipeline.spans import read_gold
from ..report.results import Case, Results
from .corpus import Source, listed
from .fitting import Fitted, fit
from .labelling import blank_for_labelling, check_sheet

HeldOut = Mapping[str, tuple[WordData, np.ndarray]]


def cross_validated(fitted: Fitted) -> Results:
    """Each training target as answered by models that never saw its sentence."""
    cases, golds = _cases(fitted)
    *members, final = wsd_components(fitted.components)

    def outcomes(held_out: HeldOut, threshold: float | None = None) -> list[Outcome]:
        results = []
        for gold, (word, probs) in zip(golds, _per_instance(held_out), strict=True):
            guess, score = max(probs.items(), key=lambda pair: pair[1], default=(None, 0.0))
            results.append(Outcome(word, gold, guess if score >= (threshold or 0) else None, score))
        return results

    held_out = _held_out(fitted, final)
    tasks = [data.task for data, _ in held_out.values()]
    shares = map(np.exp, cross_validate(as_it_is(MostFrequentSense()), tasks))
    baseline = {
        w: (data, own) for (w, (data, _)), own in zip(held_out.items(), shares, strict=True)
    }
    others = {
        member.name: outcomes(_held_out(fitted, member), member.threshold) for member in members
    }
    return Results(cases, outcomes(held_out, final.threshold), outcomes(baseline), others)


def audit(
    corpus: Source, output: str | Path | None = None, *, limit: int = 50, **settings: Any
) -> list[dict]:
    """Rows for the labels that cross-validation most doubts, the most doubtful first.

    `settings` are those of `train`. The rows' senses are empty, so the sheet can go back to
    `train` after the corpus with only the corrections filled in.
    """
    corpus = listed(corpus)
    if output:
        check_sheet(Path(output))
        refuse_to_overwrite(output, [*corpus, settings.get("inventory"), settings.get("key")])
    fitted = fit(corpus, **settings)
    held_out = _held_out(fitted, wsd_components(fitted.components)[-1])
    lexicon, doubts = classifiers(fitted.components)[0].senses.lexicon, []
    for case, gold, (word, probs) in zip(*_cases(fitted), _per_instance(held_out), strict=True):
        guess = max(probs, key=probs.__getitem__, default=gold[0])
        if guess not in gold:
            target = {"start": case.start, "end": case.end, "word": word, "current": "|".join(gold)}
            target = blank_for_labelling(target, lexicon, guess, probs[guess])
            row = Record.at(
                case.place, {"text": case.text, "targets": [target], "place": case.place}
            )
            doubts.append((probs[guess] - max(probs[sense] for sense in gold), row))
    rows = [row for _, row in sorted(doubts, key=lambda doubt: -doubt[0])[:limit]]
    if output:
        write_file(Path(output), rows, Job(), ["current", "guess", "confidence", "senses"])
    return [dict(row) for row in rows]


def _held_out(fitted: Fitted, pipe: Any) -> HeldOut:
    return (
        pipe.held_out(fitted.components)
        if isinstance(pipe, Ensemble)
        else pipe.senses.held_out(nested=True)
    )


def _cases(fitted: Fitted) -> tuple[list[Case], list[tuple[str, ...]]]:
    """In the order in which the components took their instances."""
    cases, golds = [], []
    for doc, record in zip(fitted.docs, fitted.corpus.records, strict=True):
        for target, gold in read_gold(doc).items():
            cases.append(Case(record["text"], target.start, target.end, record.place))
            golds.append(gold)
    return cases, golds


def _per_instance(held_out: HeldOut) -> Iterator[tuple[str, dict[str, float]]]:
    """Each instance's word and distribution, which is empty if the word has no other sentence."""
    results = {}
    for word, (data, rows) in held_out.items():
        for owner, row in zip(data.owners.tolist(), rows.tolist(), strict=True):
            results[owner] = (
                word,
                dict(zip(data.entry.senses, row, strict=True)) if sum(row) > 0 else {},
            )
    return (results[owner] for owner in sorted(results))
