"""A component's training state: what it was given, and the model that is fitted to it."""

from collections.abc import Iterator, Sequence

import numpy as np
from spacy.tokens import Doc

from ..data.inventory import Inventory
from ..data.label import Label, LabelledText
from ..data.target import Target
from ..heads.classifier import Recipe
from ..model.batch import Batch, to_places
from ..model.sense_model import Requirements, SenseModel
from ..text.contexts import Contexts
from ..text.fold import builtin_folding
from ..training.dataset import Dataset, is_dictionary, make_instances, thinned
from ..training.fitting import Fit, extend, fit, without_templates
from ..util.errors import WsdError
from ..util.progress import track
from .annotators import DocAnnotator
from .doc_table import DocTable
from .requirements import describe_vectors

_TEXTS_PER_BATCH = 2048


class Learner:
    def __init__(self, architecture: str, recipe: Recipe, tokens: str) -> None:
        self.architecture, self.configured, self.tokens = architecture, recipe, tokens
        self.recipe, self.requirements = recipe, Requirements()
        self.dataset: Dataset | None = None
        self.loaded: SenseModel | None = None  # Its instances are gone.
        self.model: SenseModel | None = None
        self.fit: Fit | None = None
        self.origins: list[tuple[int, Target]] = []  # The text and target of each instance.
        self._seen: set[int] = set()
        self._is_stale = False

    @property
    def has_started(self) -> bool:
        return self.dataset is not None

    def start(
        self, texts: Sequence[LabelledText], docs: Sequence[Doc] | None, inventory: Inventory
    ) -> None:
        """Forget everything, and read a corpus. `docs` has a base's annotation of the texts."""
        source, lacking = self.tokens, {"tags", "entities"}
        for name, attribute in ("tags", "TAG"), ("entities", "ENT_IOB"):
            if any(doc.has_annotation(attribute) for doc in docs or ()):
                lacking.remove(name)
        if source == "auto" or not docs:
            source = "text" if len(lacking) == 2 else "doc"
        self.requirements = Requirements(source)
        if docs:
            self.requirements.vectors = describe_vectors(docs[0].vocab)
        if docs and source != "text":
            self.requirements.tags = sorted(set(DocTable(docs).tags.tag_set.names) - {""})
        self.recipe = without_templates(
            self.configured, {"entities"} if source == "text" else lacking
        )
        if is_dense := self.recipe.gloss is not None and is_dictionary(texts):
            texts = thinned(texts, inventory)
            dense = [
                own.with_features(own.features.for_dense_targets())
                for own in self.recipe.classifiers
            ]
            self.recipe = self.recipe._replace(classifiers=dense)
        self.dataset = Dataset([own.features for own in self.recipe.classifiers], inventory)
        self.dataset.is_dictionary = is_dense
        self.loaded, self._seen, self._is_stale = None, set(), True
        self.origins = [(n, target) for n, text in enumerate(texts) for target in text.labels]
        for contexts, words, labels in self._batches(texts, docs):
            self.dataset.add(contexts, words, labels)

    def load(self, model: SenseModel) -> None:
        self.loaded = self.model = model
        self.recipe, self.requirements, self.fit = model.recipe, model.requirements, None
        self.dataset = Dataset([classifier.features for classifier in self.recipe.classifiers])
        self._seen, self._is_stale = set(), False

    def add_unseen(self, texts: Sequence[LabelledText], docs: Sequence[Doc]) -> None:
        assert self.dataset is not None
        if not self._seen:
            self._seen = {instance.id for instance in self.dataset.instances}
            self._seen.update(self.loaded.digests.instances.tolist() if self.loaded else ())
        for contexts, words, labels in self._batches(texts, docs):
            ids = [instance.id for instance in make_instances(contexts, words, labels)]
            rows = [row for row, key in enumerate(ids) if key not in self._seen]
            for word in (words[row] for row in rows):
                if self.loaded and self.loaded.lexicon.resolve(word):
                    raise WsdError(
                        f"There are new labels for {word}, but a loaded model no longer has what "
                        "it learnt that word from. Train again on the old and new data together."
                    )
            if rows:
                new = contexts.subset(np.array(rows))
                self.dataset.add(new, [words[n] for n in rows], [labels[n] for n in rows])
                self._seen.update(ids)
                self._is_stale = True

    def current_model(self) -> SenseModel | None:
        """Fitted again, if instances were added."""
        if self._is_stale and self.dataset:
            if self.loaded:
                self.model = extend(self.loaded, self.dataset)
            else:
                self.fit = fit(self.architecture, self.recipe, self.dataset, self.requirements)
                self.model = self.fit.model
            self._is_stale = False
        return self.model

    def _batches(
        self, texts: Sequence[LabelledText], docs: Sequence[Doc] | None
    ) -> Iterator[tuple[Contexts, list[str], list[Label]]]:
        folding = self.loaded.lexicon.folding if self.loaded else builtin_folding()
        needs = self.requirements.among(self.recipe.needs)
        if needs and not docs:
            raise WsdError("This model needs word vectors. Give a --base such as zh_core_web_md.")
        numbers = [number for number, text in enumerate(texts) if text.labels]
        for at in track(range(0, len(numbers), _TEXTS_PER_BATCH), "Reading the corpus"):
            some = numbers[at : at + _TEXTS_PER_BATCH]
            annotator = None
            if docs and needs:
                annotator = DocAnnotator(DocTable([docs[n] for n in some], needs))
            batch, labels = (
                Batch([texts[n].text for n in some], annotator),
                [texts[n].labels for n in some],
            )
            yield (
                batch.contexts(to_places(labels), folding, self.requirements, needs),
                [target.word for of_text in labels for target in of_text],
                [label for of_text in labels for label in of_text.values()],
            )
