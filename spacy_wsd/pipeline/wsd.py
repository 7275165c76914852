from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import islice
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model

from ..text.contexts import Contexts
from ..util.errors import WsdError
from ..instances import Label
from ..model import SenseModel
from ..util.progress import track
from .answers import Answer, Answers, read_answers, register_extensions, write_answers
from .batch import Batch, to_places
from .requirements import TOKEN_SOURCES, Requirements, describe_vectors
from .saving import Saveable
from .spans import (
    INVENTORY_ATTRIBUTE,
    SPANS_KEY,
    TARGETS_KEY,
    gold_attrs,
    no_gold_error,
    other_annotation,
    read_gold,
    read_target,
)

_DOCS_PER_BATCH = 512
_TARGETS_PER_BATCH = 4096  # Bounds the feature matrix of a very long Doc.


class WordSenseDisambiguator(Saveable, TrainablePipe):  # type: ignore[misc]
    """Finds the words of its lexicon, or takes given targets, and says which sense each has."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str = "wsd",
        *,
        spans_key: str = SPANS_KEY,
        threshold: float | None = None,
        tokens: str = "auto",
        targets_from: str | None = None,
        unsure_below: float | None = None,
        scorer: Callable | None = None,
    ) -> None:
        if tokens not in TOKEN_SOURCES:
            raise WsdError(f"`tokens` is {tokens!r}. Choose from: {', '.join(TOKEN_SOURCES)}.")
        if spans_key in (TARGETS_KEY, targets_from):
            raise WsdError(f"`{name}` cannot write to {spans_key!r}: it reads its targets there.")
        if unsure_below is not None and not targets_from:
            raise WsdError("`unsure_below` needs `targets_from`: the member that may be unsure.")
        check_threshold(threshold)
        self.vocab, self.model, self.name = vocab, model, name
        self.cfg: dict[str, Any] = {}
        self.spans_key = spans_key
        self.threshold = threshold
        self.tokens = tokens
        self.targets_from = targets_from
        self.unsure_below = unsure_below
        self.scorer = scorer
        self.requirements = Requirements()
        register_extensions()

    @property
    def senses(self) -> SenseModel:
        """The model, fitted to all that `update` has added."""
        senses = self.model.attrs["senses"]
        if senses.is_stale:
            senses.fit()
        return senses

    @property
    def labels(self) -> tuple[str, ...]:
        entries = self.senses.lexicon.entries.values()
        return tuple(sorted({sense for entry in entries for sense in entry.senses}))

    @property
    def needs(self) -> set[str]:
        """What the component reads from a Doc beside its text."""
        needs = self.senses.classifier.needs
        return needs & {"vectors"} if self.requirements.source == "text" else needs

    def require_trained(self) -> None:
        if not self.senses.lexicon.entries:
            raise WsdError(
                f"`{self.name}` is not trained. Call its `initialize` with labelled examples, "
                "use `spacy_wsd.train`, or run `spacy-wsd train CORPUS -o MODEL`."
            )

    def predict(self, docs: Iterable[Doc]) -> list[Answers]:
        docs, lexicon = list(docs), self.senses.lexicon
        self.require_trained()
        if not docs:
            return []
        batch = Batch(docs)
        targets, found = self._targets(batch)
        places = to_places(targets)
        answers: list[Answer] = []
        wanted = []
        for start, end, spelling, _, earlier in (target for own in targets for target in own):
            word = lexicon.resolve(spelling)
            if word and not (earlier and self.unsure_below and max(earlier) >= self.unsure_below):
                wanted.append(len(answers))
            answers.append((start, end, word or spelling, None, None))
        for at in range(0, len(wanted), _TARGETS_PER_BATCH):
            self._answer(batch, places, answers, wanted[at : at + _TARGETS_PER_BATCH])
        rest, covers = iter(answers), iter(batch.covers(places))
        return [
            Answers(list(islice(rest, len(own))), list(islice(covers, len(own))), was_found)
            for own, was_found in zip(targets, found, strict=True)
        ]

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[Answers]) -> None:
        entries = self.senses.lexicon.entries
        for doc, answers in zip(docs, scores, strict=True):
            write_answers(doc, self.spans_key, answers, entries)

    def contexts(self, batch: Batch, places: np.ndarray) -> Contexts:
        self.requirements.check(self.name, self.needs, batch, np.unique(places[:, 0]))
        return batch.contexts(places, self.requirements.source != "text")

    def _targets(self, batch: Batch) -> tuple[list[list[Answer]], list[bool]]:
        """Each Doc's targets, with any earlier member's answers, and whether they were found."""
        if self.targets_from:
            earlier = [self._earlier_answers(doc) for doc in batch.docs]
            return [answers.targets for answers in earlier], [answers.found for answers in earlier]
        groups = [doc.spans.get(TARGETS_KEY) for doc in batch.docs]
        found = [group is None for group in groups]
        targets: list[list[Answer]] = [
            sorted([(*read_target(group[n]), None, None) for n in range(len(group))])
            if group
            else []
            for group in groups
        ]
        if any(found):
            columns = batch.text.trace(*self.senses.finder.find(batch.text))
            for number, start, end in zip(*(column.tolist() for column in columns), strict=True):
                if found[number]:
                    targets[number].append((start, end, batch.texts[number][start:end], None, None))
        return targets, found

    def _earlier_answers(self, doc: Doc) -> Answers:
        earlier = read_answers(doc, self.targets_from or "")
        if earlier is None:
            raise WsdError(
                f'`{self.name}` takes its targets from doc.spans["{self.targets_from}"], which no '
                "earlier component wrote. Put that member before it in the pipeline."
            )
        return earlier[0]

    def _answer(
        self, batch: Batch, places: np.ndarray, answers: list[Answer], numbers: list[int]
    ) -> None:
        inputs = self.contexts(batch, places[numbers]), [answers[n][2] for n in numbers]
        entries, threshold = self.senses.lexicon.entries, self.threshold or 0.0
        for word, rows, probs, declined in self.model.predict(inputs):
            senses = entries[word].senses
            for n, (row, distribution) in enumerate(zip(rows, probs.tolist(), strict=True)):
                score = max(distribution)
                abstains = score < threshold or (declined is not None and declined[n])
                sense = None if abstains else senses[distribution.index(score)]
                start, end, _, _, _ = answers[numbers[row]]
                answers[numbers[row]] = start, end, word, sense, distribution

    def initialize(  # type: ignore[override]
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Fit the model to the labelled spans of the examples' reference Docs."""
        self.learn([example.reference for example in get_examples()])
        if nlp is not None:
            self.requirements.note_tagger(nlp)

    def learn(self, docs: Sequence[Doc]) -> None:
        """`initialize`, for Docs."""
        labelled = [doc for doc in docs if read_gold(doc, self.spans_key)]
        if not labelled:
            raise no_gold_error(set().union(*map(other_annotation, docs)), self.spans_key)
        has_tags = any(doc.has_annotation("TAG") for doc in labelled)
        has_entities = any(doc.has_annotation("ENT_IOB") for doc in labelled)
        source = self.tokens
        if source == "auto":
            source = "doc" if has_tags or has_entities else "text"
        self.requirements = Requirements(source, vectors=describe_vectors(labelled[0].vocab))
        senses = self.model.attrs["senses"]
        senses.reset(has_tags or source == "text", has_entities and source != "text")
        for some in track(list(minibatch(labelled, _DOCS_PER_BATCH)), "Reading contexts"):
            self._add(some, only_unseen=False)
        senses.fit()
        for doc in docs:
            if inventory := gold_attrs(doc).get(INVENTORY_ATTRIBUTE):
                senses.lexicon.add_inventory(inventory)

    def update(  # type: ignore[override]
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Any = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Add the instances that the model has not seen. It is refitted when it is next used."""
        docs = [example.reference for example in examples]
        docs = [doc for doc in docs if read_gold(doc, self.spans_key)]
        if docs and self.model.attrs["senses"].seen:
            self._add(docs, only_unseen=True)
        elif docs:
            self.learn(docs)
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        return losses

    def _add(self, docs: Sequence[Doc], *, only_unseen: bool) -> None:
        senses, batch = self.model.attrs["senses"], Batch(docs)
        gold = [read_gold(doc, self.spans_key) for doc in docs]
        places = to_places([list(own) for own in gold])
        labels = [
            Label(target.word, text[target.start : target.end], answers)
            for text, own in zip(batch.texts, gold, strict=True)
            for target, answers in own.items()
        ]
        own_tokens = self.requirements.source != "text"
        if only_unseen:
            rows = senses.unseen(batch.contexts(places, own_tokens), labels)
            places, labels = places[rows], [labels[row] for row in rows]
        elif own_tokens:
            self.requirements.note_tags(batch)
        self.requirements.check(self.name, senses.unselected.needs, batch, np.unique(places[:, 0]))
        for at in range(0, len(labels), _TARGETS_PER_BATCH):
            some = slice(at, at + _TARGETS_PER_BATCH)
            senses.add(batch.contexts(places[some], own_tokens), labels[some])

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.scorer(examples, spans_key=self.spans_key) if self.scorer else {}

    def get_state(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        if not self.senses.lexicon.entries:
            return {}, {}
        state = {"requirements": asdict(self.requirements), "model": self.senses.to_dict()}
        return state, self.senses.classifier.to_files()

    def set_state(self, state: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        if "model" in state:
            self.requirements = Requirements(**state["requirements"])
            self.senses.from_dict(state["model"])
            self.senses.classifier.from_files(files)

    def copy_from(self, other: "WordSenseDisambiguator") -> None:
        """As saving and loading would, but sharing the classifier, which may hold an encoder."""
        self.requirements = replace(other.requirements)
        self.senses.from_dict(other.senses.to_dict())
        self.senses.classifier = self.senses.unselected = other.senses.classifier


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise WsdError(f"The threshold is a probability from 0 to 1, not {threshold}.")
