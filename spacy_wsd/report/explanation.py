"""Why a target got its sense."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..data.answer import UNFAMILIAR, Answer
from ..data.inventory import A_NAME, NOT_THIS_WORD, Entry
from ..features.templates import TemplateFeatures
from ..heads.familiarity import cosines_to_uses
from ..heads.gloss import Gloss
from ..heads.table import TableHead
from ..model.batch import Batch
from ..model.disambiguator import Disambiguator
from ..model.member import Answers, Member
from ..text.contexts import Contexts, window

Evidence = list[tuple[str, float]]
MakeBatch = Callable[[list[str]], Batch]

_WORDS_TO_REMOVE = 6  # On each side.
_NEAREST = 3
_USE = "a known use of"


@dataclass
class Vote:
    """One member's answer, and its evidence in log-odds for the winner over the runner-up."""

    name: str
    sense: str | None
    probs: dict[str, float]
    evidence: Evidence = field(default_factory=list)
    adds_up: bool = False  # Whether the evidence sums to the member's log-odds.
    removals: Evidence = field(default_factory=list)  # Beside such evidence, for its encoder.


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
    evidence: Evidence = field(default_factory=list)  # A single member's.
    members: list[Vote] = field(default_factory=list)  # An ensemble's.
    removals: Evidence = field(default_factory=list)
    nearest: Evidence = field(default_factory=list)  # Glosses, examples and labels, with cosines.
    familiarity: float | None = None
    is_unfamiliar: bool = False
    is_ready_made: bool = False  # Whether its senses are model-written.
    held_by: str | None = None  # The longer word, or "a name", for which it was passed over.
    phrase: str | None = None  # The one that settles the sense, as in 银[行].


def explain_answers(
    disambiguator: Disambiguator,
    batch: Batch,
    results: Mapping[str, Answers],
    make_batch: MakeBatch,
    with_dropped: bool = False,
) -> list[Explanation]:
    """For a batch of one text. `make_batch` annotates other texts as that one was."""
    answers = {key: {said[:3]: said for said in own.answers} for key, own in results.items()}
    own, explanations = results[disambiguator.key], []
    for number, answer in enumerate(own.answers):
        is_dropped = answer.sense == NOT_THIS_WORD and own.found[0]
        if is_dropped and not with_dropped:
            continue
        explanations.append(explanation := _outline(answer, own.entries.get(answer.word)))
        if is_dropped and explanation.winner != NOT_THIS_WORD:
            explanation.held_by = A_NAME
            continue
        knowing = [part for part in disambiguator.parts if answer.word in part.lexicon.entries]
        for member in knowing[-1].members if knowing else ():
            if answer.word not in member.model.lexicon.entries:
                continue
            said = answers[member.key].get(answer[:3], Answer(*answer[:3]))
            entry = results[member.key].entries.get(said.word)
            vote = Vote(member.name, said.sense, _outline(said, entry).probs)
            contexts = member.contexts(batch, own.places[number : number + 1])
            if phrases := member.model.phrases_of(contexts, [answer.word]):
                explanation.phrase = phrases[0].marked
            elif {explanation.winner, explanation.runner_up} <= vote.probs.keys():
                _find_evidence(vote, member, contexts, explanation, make_batch)
            if member.key == disambiguator.key:
                explanation.evidence, explanation.removals = vote.evidence, vote.removals
            else:
                explanation.members.append(vote)
    for match in own.passed_over() if with_dropped else ():
        explanations.append(explanation := _outline(Answer(*match[1:4], NOT_THIS_WORD), None))
        explanation.held_by = match.host
    return sorted(explanations, key=lambda explanation: explanation.start)


def _outline(answer: Answer, entry: Entry | None) -> Explanation:
    senses, glosses = (entry.senses, entry.glosses) if entry else ((), ())
    probs = dict(sorted(zip(senses, answer.probs or (), strict=False), key=lambda item: -item[1]))
    winner, runner_up, *_ = *probs, None, None
    return Explanation(
        *(answer.word, answer.start, answer.end, answer.sense, max(probs.values(), default=None)),
        *(probs, dict(zip(senses, glosses, strict=True)), winner, runner_up),
        familiarity=answer.familiarity,
        is_unfamiliar=answer.familiarity is not None and answer.familiarity < UNFAMILIAR,
        is_ready_made=bool(entry and entry.is_ready_made),
    )


def _find_evidence(
    vote: Vote, member: Member, contexts: Contexts, target: Explanation, make_batch: MakeBatch
) -> None:
    model, word = member.model, target.word
    senses = model.lexicon.entries[word].senses
    rivals = senses.index(target.winner), senses.index(target.runner_up)
    features = [voter.classifier.features(contexts) for voter in model.voters]
    table = _contributions(member, contexts, features[0], word, rivals)
    is_only_table = bool(table) and len(model.voters) == 1
    # Nothing can annotate shortened sentences for a model that reads a corpus's own tokens.
    can_remove = not is_only_table and not (model.requirements.source == "gold" and model.needs)
    removals = _ranked(_removals(member, contexts, word, rivals, make_batch) if can_remove else [])
    if table and not is_only_table:
        odds = _log_odds(model.probs(word, features), rivals)[0]
        table.append(("encoder", odds - sum(value for _, value in table)))
    vote.evidence, vote.removals = (_ranked(table), removals) if table else (removals, [])
    vote.adds_up = bool(table)
    target.nearest = _ranked_by_value(_nearest(member, features[-1], word)) or target.nearest


def _ranked(evidence: Evidence) -> Evidence:
    return sorted((item for item in evidence if item[1]), key=lambda item: -abs(item[1]))


def _ranked_by_value(evidence: Evidence) -> Evidence:
    """Uses and glosses are not on one scale, so each kind has its own nearest."""
    ranked = sorted(evidence, key=lambda item: -item[1])
    uses = [item for item in ranked if item[0].startswith(_USE)]
    return uses[:_NEAREST] + [item for item in ranked if item not in uses][:_NEAREST]


def _log_odds(probs: np.ndarray, rivals: tuple[int, int]) -> list[float]:
    logs = np.log(probs + 1e-300)
    return (logs[:, rivals[0]] - logs[:, rivals[1]]).tolist()


def _contributions(
    member: Member, contexts: Contexts, row: np.ndarray, word: str, rivals: tuple[int, int]
) -> Evidence:
    """The table's own weights, named by rebuilding the features from the text."""
    voter = member.model.first_voter
    head, features, params = (
        voter.classifier.head,
        voter.classifier.features,
        voter.params.get(word),
    )
    if not (
        isinstance(head, TableHead)
        and isinstance(features, TemplateFeatures)
        and params
        and "keys" in params
    ):
        return []
    columns = list(params.get("candidates", range(max(rivals) + 1)))
    if not set(rivals) <= set(columns):
        return []
    winner, runner_up = map(columns.index, rivals)
    names, weights = features.describe(contexts), head.contributions(params, row)[0].astype(float)
    sums: dict[str, float] = defaultdict(float)
    sums["prior"] = float(params["bias"][winner] - params["bias"][runner_up])
    for feature, amounts in zip(row[0].tolist(), weights.tolist(), strict=True):
        if feature:
            sums[names[feature]] += amounts[winner] - amounts[runner_up]
    weight = voter.weight_for(word) * member.model.label_shares.get(word, 1.0)
    return [(name, weight * value) for name, value in sums.items()]


def _removals(
    member: Member, contexts: Contexts, word: str, rivals: tuple[int, int], make_batch: MakeBatch
) -> Evidence:
    """The log-odds that are lost when a nearby word is removed."""
    text = contexts.text.text
    plain = Contexts(contexts.text, contexts.starts, contexts.ends)
    first, start, end, last = (
        int(own[0]) for own in (plain.firsts, plain.starts, plain.ends, plain.lasts)
    )
    nearby = plain.word_ranges(window(-_WORDS_TO_REMOVE, _WORDS_TO_REMOVE))
    ranges = zip(nearby.starts[0].tolist(), nearby.ends[0].tolist(), strict=True)
    cuts = [(a, b) for a, b in ranges if a < b and a != start]
    texts, places = [], []
    for number, (a, b) in enumerate([(last, last), *cuts]):
        shift = first + (b - a) * (b <= start)
        texts.append(text[first:a] + text[b:last])
        places.append((number, start - shift, end - shift))
    shortened = member.contexts(make_batch(texts), np.array(places))
    features = [voter.classifier.features(shortened) for voter in member.model.voters]
    whole, *odds = _log_odds(member.model.probs(word, features), rivals)
    return [(text[a:b], whole - rest) for (a, b), rest in zip(cuts, odds, strict=True)]


def _nearest(member: Member, row: np.ndarray, word: str) -> Evidence:
    """The model holds no sentence, so evidence is named by its kind and sense."""
    model, entry = member.model, member.model.lexicon.entries[word]
    nearest: Evidence = []
    if (uses := model.familiar.get(word)) is not None:
        cosines = cosines_to_uses(uses, row)[0]
        for number in np.unique(uses["senses"]).tolist():
            best = float(cosines[uses["senses"] == number].max())
            nearest.append((f"{_USE} {entry.senses[number]}", best))
    if model.gloss and word in model.gloss.params:
        head = model.gloss.classifier.head
        assert isinstance(head, Gloss)
        to_gloss, to_examples, _ = head.nearness(model.gloss.params[word], row, model.gloss.shared)
        for number, (sense, prior, gloss) in enumerate(zip(*entry[:3], strict=True)):
            if prior and uses is not None:
                continue
            nearest += [(f"the gloss of {sense}", float(to_gloss[0, number]))] * bool(gloss)
            nearest += [(f"the examples of {sense}", float(to_examples[0, number]))] * bool(prior)
    return nearest
