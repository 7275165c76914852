from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from ..text.lexicon import Entry
from ..util.errors import WsdError
from ..instances import WordData
from ..rules import check_rule, combine, fit_member_weights
from .answers import Answer, Answers, read_answers, register_extensions, write_answers
from .saving import Saveable
from .spans import SPANS_KEY
from .wsd import WordSenseDisambiguator, check_threshold


class Ensemble(Saveable, Pipe):  # type: ignore[misc]
    """Combines the span groups of several `wsd` members. In use, it reads only the Doc."""

    def __init__(
        self,
        name: str = "wsd_ensemble",
        *,
        members: Sequence[str],
        rule: str = "average",
        spans_key: str = SPANS_KEY,
        threshold: float | None = None,
        scorer: Callable | None = None,
    ) -> None:
        check_rule(rule)
        check_threshold(threshold)
        if not members or len({*members, spans_key}) <= len(members):
            raise WsdError(
                f"`{name}` needs `members`: the `spans_key` of each member. They must differ from "
                f"each other and from its own, {spans_key!r}."
            )
        self.name = name
        self.members = list(members)
        self.rule = rule
        self.spans_key = spans_key
        self.threshold = threshold
        self.scorer = scorer
        self.weights: dict[str, float] = {}
        register_extensions()

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            self._annotate(docs)
            yield from docs

    def _annotate(self, docs: Sequence[Doc]) -> None:
        entries: dict[str, Entry] = {}
        votes = [self._read_members(doc, entries) for doc in docs]
        results = [members[0]._replace(targets=list(members[0].targets)) for members in votes]
        by_word = defaultdict(list)
        for result, members in zip(results, votes, strict=True):
            for n, own in enumerate(zip(*(member.targets for member in members), strict=True)):
                if any(answer[4] for answer in own):
                    by_word[own[0][2]].append((result.targets, n, own))
        for word, items in by_word.items():
            entry = entries[word]
            probs = np.array([_stack(own, len(entry.senses)) for _, _, own in items])
            combined = combine(self.rule, probs, np.array(entry.priors), self._weights())
            for (targets, n, own), distribution in zip(items, combined.tolist(), strict=True):
                score = max(distribution)
                answers = score >= (self.threshold or 0) and any(answer[3] for answer in own)
                sense = entry.senses[distribution.index(score)] if answers else None
                targets[n] = own[0][0], own[0][1], word, sense, distribution
        for doc, result in zip(docs, results, strict=True):
            write_answers(doc, self.spans_key, result, entries)

    def _read_members(self, doc: Doc, entries: dict[str, Entry]) -> list[Answers]:
        members = []
        for key in self.members:
            written = read_answers(doc, key)
            if written is None:
                raise self._missing(key)
            members.append(_in_common_order(key, *written, entries))
            if [t[:3] for t in members[0].targets] != [t[:3] for t in written[0].targets]:
                raise WsdError(
                    f"The members {self.members[0]!r} and {key!r} have different targets. Train "
                    f'them on one corpus, and give the later ones targets_from="{self.members[0]}".'
                )
        return members

    def _missing(self, key: str) -> WsdError:
        return WsdError(
            f'`{self.name}` needs doc.spans["{key}"], which no earlier component wrote. Add a '
            f'`wsd` with spans_key="{key}" before `{self.name}` in the pipeline.'
        )

    def _weights(self) -> np.ndarray | None:
        if self.rule != "weighted":
            return None
        if self.weights.keys() != set(self.members):
            raise WsdError(
                f"The weighted rule of `{self.name}` is not fitted to these members. Train them "
                'together with it, or set rule="average".'
            )
        return np.array([self.weights[key] for key in self.members])

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """The weighted rule is fitted to the members' out-of-fold predictions."""
        if nlp is None:
            return
        members = self.find_members(nlp)
        if self.rule == "weighted":
            words = (
                (probs, data.task.labels) for data, probs in _held_out(members, False).values()
            )
            weights = fit_member_weights(words, len(members))
            self.weights = dict(zip(self.members, weights.tolist(), strict=True))

    def find_members(self, nlp: Language) -> list[WordSenseDisambiguator]:
        earlier = {}
        for _, component in nlp.components:
            if component is self:
                break
            if isinstance(component, WordSenseDisambiguator):
                earlier[component.spans_key] = component
        for key in self.members:
            if key not in earlier:
                raise self._missing(key)
        return [earlier[key] for key in self.members]

    def held_out(self, nlp: Language) -> dict[str, tuple[WordData, np.ndarray]]:
        """As `SenseModel.held_out`, combined."""
        return {
            word: (data, combine(self.rule, probs, np.array(data.entry.priors), self._weights()))
            for word, (data, probs) in _held_out(self.find_members(nlp), True).items()
        }

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.scorer(examples, spans_key=self.spans_key) if self.scorer else {}

    def get_state(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        return {"weights": self.weights}, {}

    def set_state(self, state: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        self.weights = dict(state["weights"])

    def copy_from(self, other: "Ensemble") -> None:
        self.weights = dict(other.weights)


def _stack(answers: Sequence[Answer], n_senses: int) -> list[Sequence[float]]:
    """Members that abstain are left out, unless all do."""
    all_abstain = not any(answer[3] for answer in answers)
    absent = [np.nan] * n_senses
    return [probs if probs and (sense or all_abstain) else absent for *_, sense, probs in answers]


def _held_out(
    members: Sequence[WordSenseDisambiguator], nested: bool
) -> dict[str, tuple[WordData, np.ndarray]]:
    """Each word's out-of-fold distributions, instances × members × senses."""
    if len({tuple(i.key for i in member.senses.instances) for member in members}) > 1 or not (
        members[0].senses.instances
    ):
        raise WsdError(
            "The weighted rule needs members that were trained in this process on one corpus. "
            'For loaded members, use rule="average".'
        )
    results = {member.spans_key: member.senses.held_out(nested=nested) for member in members}
    words = {}
    for word, (data, _) in results[members[0].spans_key].items():
        probs = np.stack([result[word][1] for result in results.values()], axis=1)
        for n, member in enumerate(members):
            if member.unsure_below and member.targets_from in results:
                is_sure = results[member.targets_from][word][1].max(axis=1) >= member.unsure_below
                probs[is_sure, n] = np.nan
        words[word] = data, probs
    return words


def _in_common_order(
    key: str, answers: Answers, own: Mapping[str, Entry], common: dict[str, Entry]
) -> Answers:
    """A member's distributions over the senses of `common`, to which it adds new words."""
    orders = {}
    for word, entry in own.items():
        senses = common.setdefault(word, entry).senses
        if senses != entry.senses:
            if set(senses) != set(entry.senses):
                raise WsdError(
                    f"The member {key!r} has different senses for {word} than the first: "
                    f"{', '.join(entry.senses)} against {', '.join(senses)}."
                    " Train all members on the same senses."
                )
            orders[word] = [entry.senses.index(sense) for sense in senses]
    targets = [
        (
            start,
            end,
            word,
            sense,
            [probs[n] for n in orders[word]] if probs and word in orders else probs,
        )
        for start, end, word, sense, probs in answers.targets
    ]
    return answers._replace(targets=targets)
