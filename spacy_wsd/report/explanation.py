"""Why a target got its sense."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import log

import numpy as np
from spacy.tokens import Doc

from ..classifiers.table import TableClassifier
from ..text.contexts import Contexts
from ..text.fold import FoldedText
from ..pipeline.answers import Sense, read_answers, read_senses
from ..pipeline.batch import Batch
from ..pipeline.ensemble import Ensemble
from ..pipeline.wsd import WordSenseDisambiguator

Evidence = list[tuple[str, float]]
Prepare = Callable[[list[dict]], list[Doc]]

_WORDS_TO_REMOVE = np.array([-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6])


@dataclass
class Vote:
    """One classifier's answer, and its evidence in log-odds for the winner over the runner-up."""

    name: str
    sense: str | None
    probs: dict[str, float]
    evidence: Evidence
    adds_up: bool  # Whether the evidence sums to the classifier's log-odds.


@dataclass
class Explanation:
    word: str
    start: int
    end: int
    sense: str | None
    score: float | None
    probs: dict[str, float]  # The likeliest sense first.
    glosses: dict[str, str | None]
    winner: str | None
    runner_up: str | None
    evidence: Evidence = field(default_factory=list)  # A single classifier's.
    members: list[Vote] = field(default_factory=list)  # An ensemble's.


def explain_doc(
    components: Sequence[WordSenseDisambiguator | Ensemble], doc: Doc, prepare: Prepare
) -> list[Explanation]:
    """`prepare` annotates rows as `doc` was annotated."""
    final = components[-1]
    keys = final.members if isinstance(final, Ensemble) else [final.spans_key]
    voters = [
        p for p in components if isinstance(p, WordSenseDisambiguator) and p.spans_key in keys
    ]
    senses, written = read_senses(doc, final.spans_key), read_answers(doc, final.spans_key)
    explanations = [_outline(sense, written[1] if written else {}) for sense in senses]
    for pipe in voters:
        for explanation, vote in zip(
            explanations, _votes(pipe, doc, explanations, prepare), strict=True
        ):
            if pipe is final:
                explanation.evidence = vote.evidence
            else:
                explanation.members.append(vote)
    return explanations


def _outline(sense: Sense, entries: dict) -> Explanation:
    probs = dict(sorted(sense.probs.items(), key=lambda item: -item[1]))
    entry = entries.get(sense.word)
    glosses = dict(zip(entry.senses, entry.glosses, strict=True)) if entry else {}
    winner, runner_up, *_ = *probs, None, None
    return Explanation(*sense[:5], probs, glosses, winner, runner_up)


def _votes(
    pipe: WordSenseDisambiguator, doc: Doc, targets: Sequence[Explanation], prepare: Prepare
) -> list[Vote]:
    written = read_answers(doc, pipe.spans_key)
    assert written is not None
    answers = {tuple(answer[:3]): answer for answer in written[0].targets}
    is_table, votes = isinstance(pipe.senses.classifier, TableClassifier), []
    for target in targets:
        *_, sense, probs = answers[target.start, target.end, target.word]
        senses = written[1][target.word].senses if probs else ()
        votes.append(
            Vote(pipe.name, sense, dict(zip(senses, probs or (), strict=True)), [], is_table)
        )
    contested = [(t, v) for t, v in zip(targets, votes, strict=True) if t.runner_up and v.probs]
    if contested:
        own = [target for target, _ in contested]
        found = _contributions(pipe, doc, own) if is_table else _removals(pipe, doc, own, prepare)
        for (_, vote), evidence in zip(contested, found, strict=True):
            vote.evidence = sorted((e for e in evidence if e[1]), key=lambda item: -abs(item[1]))
    return votes


def _rivals(pipe: WordSenseDisambiguator, target: Explanation) -> tuple[int, int]:
    senses = pipe.senses.lexicon.entries[target.word].senses
    return senses.index(target.winner), senses.index(target.runner_up)


def _contributions(
    pipe: WordSenseDisambiguator, doc: Doc, targets: Sequence[Explanation]
) -> list[Evidence]:
    """The table's own weights, named by rebuilding the features from the text."""
    model, classifier = pipe.senses, pipe.senses.classifier
    assert isinstance(classifier, TableClassifier)
    contexts = pipe.contexts(Batch([doc]), np.array([(0, t.start, t.end) for t in targets]))
    features, names = classifier.featurize(contexts), classifier.extractor.describe(contexts)
    results = []
    for n, target in enumerate(targets):
        params, (winner, runner_up) = model.params[target.word], _rivals(pipe, target)
        weights = classifier.contributions(params, features[n : n + 1])[0].astype(float)
        sums: dict[str, float] = Counter()  # type: ignore[assignment]
        sums["prior"] = float(params["bias"][winner] - params["bias"][runner_up])
        for feature, row in zip(features[n].tolist(), weights.tolist(), strict=False):
            if feature:
                sums[names[n][feature]] += row[winner] - row[runner_up]
        results.append([(name, model.scale * value) for name, value in sums.items()])
    return results


def _removals(
    pipe: WordSenseDisambiguator, doc: Doc, targets: Sequence[Explanation], prepare: Prepare
) -> list[Evidence]:
    """For a classifier with no table: the log-odds that are lost when a nearby word is removed."""
    if pipe.requirements.source == "gold" and pipe.needs:
        return [[] for _ in targets]  # Nothing can annotate the shortened sentences.
    text = FoldedText([doc.text])
    contexts = Contexts(text, *text.locate(*np.array([(0, t.start, t.end) for t in targets]).T))
    nearby, results = contexts.words(_WORDS_TO_REMOVE), []
    for n, target in enumerate(targets):
        first, start, end, last = (
            int(own[n]) for own in (contexts.firsts, contexts.starts, contexts.ends, contexts.lasts)
        )
        cuts = [
            (a, b)
            for a, b in zip(nearby.starts[n].tolist(), nearby.ends[n].tolist(), strict=True)
            if a < b
        ]
        rows, places = [], []
        for number, (a, b) in enumerate([(last, last), *cuts]):
            shift = first + (b - a) * (b <= start)
            rows.append({"text": text.text[first:a] + text.text[b:last]})
            places.append((number, start - shift, end - shift))
        shortened = pipe.contexts(Batch(prepare(rows)), np.array(places))
        [prediction] = pipe.senses.predict(shortened, [target.word] * len(rows))
        winner, runner_up = _rivals(pipe, target)
        whole, *odds = (log((p[winner] + 1e-30) / (p[runner_up] + 1e-30)) for p in prediction.probs)
        results.append(
            [(text.text[a:b], whole - own) for (a, b), own in zip(cuts, odds, strict=True)]
        )
    return results
