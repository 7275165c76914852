from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from ..model.combination import Combination
from ..model.member import missing_member
from ..model.saving import Saved
from ..training.ensembles import fit_member_weights, untrained_together
from .answers import read_answers, write_answers
from .doc_table import DocTable
from .extensions import register_extensions
from .saving import Saveable
from .spans import SPANS_KEY
from .wsd import WordSenseDisambiguator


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
        self.name = name
        self.members = list(members)
        self.rule = rule
        self.spans_key = spans_key
        self.threshold = threshold
        self.scorer = scorer
        self.weights: dict[str, float] = {}
        self.step()  # It checks the settings.
        register_extensions()

    def step(self) -> Combination:
        """The component without its Docs."""
        options = self.rule, self.spans_key, self.threshold
        return Combination(self.name, self.members, *options, self.weights)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            self._annotate(docs)
            yield from docs

    def _annotate(self, docs: Sequence[Doc]) -> None:
        votes = [read_answers(docs, key, self.name) for key in self.members]
        write_answers(DocTable(docs), self.spans_key, self.name, self.step().answer(votes))

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """The weighted rule is fitted to the members' out-of-fold predictions."""
        members = self._find_members(nlp) if nlp else []
        if self.rule != "weighted" or not any(pipe.learner.has_started for pipe in members):
            return
        steps = [pipe.step() for pipe in members]
        fits = [fit for pipe in members if (fit := pipe.learner.last_fit) and not fit.is_partial]
        if len(fits) < len(members):
            raise untrained_together()
        self.weights = fit_member_weights(steps, fits)

    def _find_members(self, nlp: Language) -> list[WordSenseDisambiguator]:
        earlier = {}
        for _, component in nlp.components:
            if component is self:
                break
            if isinstance(component, WordSenseDisambiguator):
                earlier[component.spans_key] = component
        for key in self.members:
            if key not in earlier:
                raise missing_member(self.name, key)
        return [earlier[key] for key in self.members]

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.scorer(examples, spans_key=self.spans_key) if self.scorer else {}

    def get_state(self) -> Saved:
        return Saved({"weights": self.weights}, {})

    def set_state(self, saved: Saved) -> None:
        self.weights = dict(saved.data["weights"])

    def take(self, step: Any) -> None:
        """What a combination has learnt."""
        self.weights = dict(step.weights)
