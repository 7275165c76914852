"""Makes one answer of several members' answers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..data.answer import Answer
from ..data.inventory import Entry
from ..util.errors import WsdError
from .member import Answers, check_threshold
from .rules import check_rule, combine


@dataclass(frozen=True)
class Combination:
    name: str
    members: Sequence[str]  # Their keys.
    rule: str = "average"
    key: str = "wsd"
    threshold: float | None = None
    weights: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_rule(self.rule)
        check_threshold(self.threshold)
        if not self.members or len({*self.members, self.key}) <= len(self.members):
            raise WsdError(
                f"`{self.name}` needs `members`: the `spans_key` of each member. They must differ "
                f"from each other and from its own, {self.key!r}."
            )

    def answer(self, votes: Sequence[Answers]) -> Answers:
        """Over the senses that the first member has."""
        first = votes[0]
        for key, vote in zip(self.members, votes, strict=True):
            if [answer[:3] for answer in vote.answers] != [answer[:3] for answer in first.answers]:
                raise WsdError(
                    f"The members {self.members[0]!r} and {key!r} have different targets. Train "
                    f'them on one corpus, and give the later ones targets_from="{self.members[0]}".'
                )
        by_word, answers = defaultdict(list), list(first.answers)
        ballots = list(zip(*(vote.answers for vote in votes), strict=True))
        for number, ballot in enumerate(ballots):
            if any(answer.probs for answer in ballot):
                by_word[ballot[0].word].append(number)
        entries = {}
        for word, numbers in by_word.items():
            known = [vote.entries.get(word) for vote in votes]
            entries[word] = entry = next(filter(None, known))
            orders = [self._order(key, word, own, entry) for key, own in zip(self.members, known)]  # noqa: B905
            probs = np.array([_aligned(ballots[number], orders) for number in numbers])
            for number, shares in zip(numbers, self.combine(probs, entry).tolist(), strict=True):
                answers[number] = self._verdict(ballots[number], shares, entry)
        return first._replace(answers=answers, entries=entries)

    def combine(self, probs: np.ndarray, entry: Entry) -> np.ndarray:
        weights = None
        if self.rule == "weighted":
            if self.weights.keys() != set(self.members):
                raise WsdError(
                    f"The weighted rule of `{self.name}` is not fitted to these members. Train "
                    'them together with it, or set rule="average".'
                )
            weights = np.array([self.weights[key] for key in self.members])
        return combine(self.rule, probs, np.array(entry.priors), weights) * (1 - entry.reserve)

    def _verdict(self, ballot: Sequence[Answer], shares: list[float], entry: Entry) -> Answer:
        score = max(shares)
        is_sure = score >= (self.threshold or 0) and any(answer.sense for answer in ballot)
        sense = entry.senses[shares.index(score)] if is_sure else None
        known = [answer.familiarity for answer in ballot if answer.familiarity is not None]
        return Answer(*ballot[0][:3], sense, shares, known[-1] if known else None)

    def _order(self, key: str, word: str, entry: Entry | None, common: Entry) -> list[int]:
        """Where a member has each sense. It may lack, as -1, those that rest on a gloss."""
        entry = entry or common
        if _labelled(entry) != _labelled(common):
            raise WsdError(
                f"The member {key!r} has different senses for {word} than the first: "
                f"{', '.join(entry.senses)} against {', '.join(common.senses)}."
                " Train all members on the same senses."
            )
        places = {sense: place for place, sense in enumerate(entry.senses)}
        return [places.get(sense, -1) for sense in common.senses]


def _labelled(entry: Entry) -> set[str]:
    return {sense for sense, prior in zip(entry.senses, entry.priors, strict=True) if prior}


def _aligned(ballot: Sequence[Answer], orders: Sequence[list[int]]) -> list[list[float]]:
    """Members that abstain are left out, unless all do."""
    all_abstain = not any(answer.sense for answer in ballot)
    return [
        [answer.probs[place] if place >= 0 else 0.0 for place in order]
        if answer.probs and (answer.sense or all_abstain)
        else [np.nan] * len(order)
        for answer, order in zip(ballot, orders, strict=True)
    ]
