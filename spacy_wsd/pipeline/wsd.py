import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model

from ..data.inventory import Inventory, Phrases
from ..data.label import LabelledText
from ..model.batch import Batch
from ..model.loading import read_config, saved_model, untrained
from ..model.member import Answers, Member, Role, ask
from ..model.saving import Saved
from ..model.sense_model import SenseModel
from ..training.learner import Learner
from ..util.errors import WsdError
from ..util.ledger import checksum
from ..util.memory import no_collection
from .annotators import DocAnnotator, annotation_of
from .answers import read_answers, write_answers
from .base import as_it_is_now
from .doc_table import DocTable
from .extensions import register_extensions
from .gold import (
    INVENTORY_ATTRIBUTE,
    PHRASES_ATTRIBUTE,
    given_targets,
    gold_attrs,
    no_gold_error,
    other_annotation,
    read_labels,
)
from .requirements import vectors_checksum, with_tagger
from .saving import Saveable
from .spans import SPANS_KEY

_PLACEHOLDER = ["x y z "]  # The example that spaCy makes up when `initialize` is given none.


class Predictions(NamedTuple):
    table: DocTable
    results: Answers


class WordSenseDisambiguator(Saveable, TrainablePipe):  # type: ignore[misc]
    """Finds the words of its lexicon, or takes given targets, and says which sense each has."""

    def __init__(
        self,
        nlp: Language,
        model: Model,
        name: str = "wsd",
        *,
        spans_key: str = SPANS_KEY,
        threshold: float | None = None,
        tokens: str = "auto",
        targets_from: str | None = None,
        unsure_below: float | None = None,
        find: str = "auto",
        scorer: Callable | None = None,
    ) -> None:
        self.vocab, self.model, self.name = nlp.vocab, model, name
        self.cfg: dict[str, Any] = {}
        self.spans_key = spans_key
        self.threshold = threshold
        self.targets_from = targets_from
        self.unsure_below = unsure_below
        self.find = find
        self.scorer = scorer
        # Even after `source=`, this is the pipeline that annotated the training text.
        self.base = as_it_is_now(nlp)
        self.learner = Learner(model.name, model.attrs["recipe"], tokens, find)
        self._role()  # It checks the settings.
        register_extensions()

    @property
    def labels(self) -> tuple[str, ...]:
        """As of the last fit."""
        entries = self.learner.model.lexicon.entries.values() if self.learner.model else ()
        return tuple(sorted({sense for entry in entries for sense in entry.senses}))

    def step(self) -> Member:
        """The component without its Docs, fitted to all that `update` has added."""
        if (model := self.learner.current_model()) is None:
            raise untrained(self.name)
        return self._role().played_by(model)

    def _role(self) -> Role:
        gate = self.targets_from, self.unsure_below
        return Role(self.name, self.spans_key, self.threshold, *gate, self.find)

    @no_collection()
    def predict(self, docs: Iterable[Doc]) -> Predictions | None:
        member, docs = self.step(), list(docs)
        if not docs:
            return None
        table = DocTable(docs, member.model.needs)
        batch = Batch(table.texts, DocAnnotator(table, self.base))
        if self.targets_from:
            asked = read_answers(docs, self.targets_from, self.name)
        else:
            asked = ask(member, batch, given_targets(docs, table.texts))
            for note in asked.notes:
                warnings.warn(note, stacklevel=1)
        return Predictions(table, member.answer(batch, asked._replace(passed_over=list)))

    def set_annotations(self, docs: Iterable[Doc], scores: Predictions | None) -> None:
        if scores:
            docs = list(docs)
            table = scores.table if docs == scores.table.docs else DocTable(docs)
            write_answers(table, self.spans_key, self.name, scores.results)

    def initialize(  # type: ignore[override]
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Fit the model to the labelled spans of the examples' reference Docs."""
        docs = [example.reference for example in get_examples()]
        if [doc.text for doc in docs[:2]] == _PLACEHOLDER:
            warnings.warn(
                f"`{self.name}` was given no examples, so it is not trained. "
                "Use `spacy train` or `spacy-wsd train`, or source it from a trained model.",
                stacklevel=2,
            )
            return
        self._start(docs)
        self.learner.current_model()
        if nlp is not None:
            self.note_tagger(nlp)

    def update(  # type: ignore[override]
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Any = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """A new label takes the place of its use's old one. The model is refitted at next use."""
        texts, docs = self._labelled([example.reference for example in examples])
        if docs and self.learner.has_started:
            self.learner.set_labels(
                self.learner.read(texts, annotation_of(docs)), keeps_rivals=True
            )
        elif docs:
            self._start(docs)
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        return losses

    def _start(self, docs: Sequence[Doc]) -> None:
        inventory: Inventory = {}
        phrases: Phrases = {}
        for attributes in map(gold_attrs, docs):
            inventory |= attributes.get(INVENTORY_ATTRIBUTE, {})
            phrases |= attributes.get(PHRASES_ATTRIBUTE, {})
        texts, labelled = self._labelled(docs)
        if not texts and not inventory:
            raise no_gold_error(set().union(*map(other_annotation, docs)), self.spans_key)
        self.learner.start(texts, inventory, annotation_of(labelled))
        self.learner.add_phrases(phrases)

    def _labelled(self, docs: Sequence[Doc]) -> tuple[list[LabelledText], list[Doc]]:
        pairs = [(doc, labels) for doc in docs if (labels := read_labels(doc, self.spans_key))]
        return [LabelledText(doc.text, labels) for doc, labels in pairs], [doc for doc, _ in pairs]

    def note_tagger(self, nlp: Language) -> None:
        model = self.step().model
        model.requirements = self.learner.requirements = with_tagger(model.requirements, nlp)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.scorer(examples, spans_key=self.spans_key) if self.scorer else {}

    def get_state(self) -> Saved:
        if (model := self.learner.current_model()) is None:
            return Saved({}, {})
        vectors = vectors_checksum(self.vocab) if "vectors" in model.needs else None
        return Saved({"model": model.to_dict(), "vectors": vectors}, model.to_files())

    def set_state(self, saved: Saved) -> None:
        vectors = saved.data.get("vectors")
        if vectors and self.vocab.vectors.size and vectors != vectors_checksum(self.vocab):
            raise WsdError(
                f"`{self.name}` was saved with other word vectors, or vocab/vectors is damaged. "
                "Copy or install the model again."
            )
        if model := saved_model(saved):
            self._take(model)

    def base_checksums(self, folder: Path) -> dict[str, str]:
        """spaCy has written the config, the tokenizer and the earlier components by now."""
        names = read_config(folder).get("nlp", {}).get("pipeline", [])
        if self.name not in names or not (self.learner.model and self.learner.model.needs):
            return {}
        paths = [folder / name / "model" for name in names[: names.index(self.name)]]
        files = filter(Path.is_file, [*paths, *sorted(folder.glob("tokenizer/*"))])
        return {file.relative_to(folder).as_posix(): checksum(file) for file in files}

    def take(self, step: Any) -> None:
        """A member's model, as saving and loading would, but sharing the arrays and the encoder."""
        self._take(step.model.copy())

    def _take(self, model: SenseModel) -> None:
        if model.architecture != self.model.name:
            raise WsdError(
                f"The saved model is a {model.architecture}, but the config asks for a "
                f"{self.model.name}. Add the component with the config that it was trained with."
            )
        self.learner.load(model)
