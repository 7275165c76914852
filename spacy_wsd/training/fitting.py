"""A classifier with all that was learnt through it. Nothing here knows about Docs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from .classifiers.base import Classifier, Params, Task, TemplateClassifier, score_word
from .context.contexts import Contexts
from .context.finder import Finder
from .context.lexicon import Lexicon
from .errors import WsdError
from .folds import cross_validate, fit_scale
from .instances import Instance, Label, WordData, group_by_word, instance_keys, make_instances
from .log_linear import log_softmax
from .selection import Choice, Selection, apply


class Prediction(NamedTuple):
    """The distributions of one word's targets, which are `rows` of their batch."""

    word: str
    rows: list[int]
    probs: np.ndarray
    declined: np.ndarray | None


class SenseModel:
    def __init__(self, classifier: Classifier, selection: Selection | None = None) -> None:
        self.configured = classifier
        self.selection = selection or Selection()
        self.reset()

    def reset(self, has_tags: bool = True, has_entities: bool = True) -> None:
        """Forget everything, and leave out the templates that read what the corpus lacks."""
        lacking = {
            name for name, has in [("tags", has_tags), ("entities", has_entities)] if not has
        }
        self.unselected = self.configured
        if isinstance(self.configured, TemplateClassifier) and lacking:
            templates = self.configured.extractor.templates
            kept = [template.name for template in templates if not template.needs & lacking]
            if not kept:
                raise WsdError(f"The templates need {' or '.join(sorted(lacking))}: give a base.")
            self.unselected = replace(self.configured, **self.configured.keeping(kept))
        self.classifier = self.unselected
        self.choice = Choice()
        self.scale = 1.0
        self.lexicon = Lexicon({}, {})
        self.finder = Finder([])
        self.params: dict[str, Params] = {}
        self.instances: list[Instance] = []
        self.seen: set[int] = set()
        self.sentences: set[int] = set()
        self.places: set[int] = set()
        self.is_stale = False
        self._loaded = Lexicon({}, {})  # Words whose instances are gone.
        self._loaded_finder = self.finder.to_dict()
        self._held_out: dict[bool, list[np.ndarray]] = {}

    def add(self, contexts: Contexts, labels: Sequence[Label]) -> None:
        """Take instances for the next `fit`. Repeats count: they carry the prior."""
        for label in labels:
            if self._loaded.resolve(label.word):
                raise WsdError(
                    f"There are new labels for {label.word}, but a loaded model no longer has that "
                    "word's old instances. Train again on the old and new corpus together."
                )
        instances = make_instances(contexts, labels, self.unselected.featurize(contexts))
        self.instances += instances
        self.seen.update(instance.key for instance in instances)
        self.sentences.update(instance.sentence for instance in instances)
        self.places.update(contexts.place_digests().tolist())
        self.is_stale = True

    def unseen(self, contexts: Contexts, labels: Sequence[Label]) -> list[int]:
        keys = instance_keys(contexts, labels).tolist()
        return [row for row, key in enumerate(keys) if key not in self.seen]

    def fit(self) -> None:
        """Fit every word that has instances. A loaded model keeps its settings and other words."""
        words, spellings = group_by_word(self.instances)
        tasks = [data.task for data in words.values()]
        self._held_out = {}
        with _one_thread():
            if not self._loaded.entries:
                self.choice = self.selection.choose(self.unselected, tasks)
                self.classifier, columns = apply(self.unselected, self.choice)
                if self.classifier.calibrate:
                    self.scale = fit_scale(self.classifier, tasks, self._scores(tasks, False))[0]
                tasks = tasks if columns is None else [t.with_columns(columns) for t in tasks]
            fitted = dict(zip(words, self.classifier.fit(tasks), strict=True))
        self.params = {word: self.params[word] for word in self._loaded.entries} | fitted
        inventory = self.lexicon.inventory
        entries = self._loaded.entries | {word: data.entry for word, data in words.items()}
        self.lexicon = Lexicon(entries, spellings | self._loaded.spellings)
        self.lexicon.add_inventory(inventory)
        self.finder = Finder(self.lexicon.folded).from_dict(self._loaded_finder)
        self.finder.learn([instance.mark for instance in self.instances])
        self.is_stale = False

    def held_out(self, *, nested: bool) -> dict[str, tuple[WordData, np.ndarray]]:
        """Each word's instances, and their distributions from models that never saw them.

        `nested` repeats the selection inside each fold, as an honest estimate must. A row is NaN
        if its word has no other sentence.
        """
        words, _ = group_by_word(self.instances)
        with _one_thread(), np.errstate(invalid="ignore"):
            scores = self._scores([data.task for data in words.values()], nested)
            return {
                word: (data, self._normalise(rows))
                for (word, data), rows in zip(words.items(), scores, strict=True)
            }

    def _scores(self, tasks: Sequence[Task], nested: bool) -> list[np.ndarray]:
        nested = nested and bool(self.choice.settings)

        def tune(some: Sequence[Task]) -> tuple[Classifier, np.ndarray | None]:
            choice = self.selection.choose(self.unselected, some) if nested else self.choice
            return apply(self.unselected, choice)

        if nested not in self._held_out:
            self._held_out[nested] = cross_validate(tune, tasks)
        return self._held_out[nested]

    def predict(self, contexts: Contexts, words: Sequence[str]) -> list[Prediction]:
        rows_by_word: dict[str, list[int]] = {}
        for row, word in enumerate(words):
            rows_by_word.setdefault(word, []).append(row)
        features = self.classifier.featurize(contexts)
        predictions = []
        for word, rows in rows_by_word.items():
            params, own = self.params[word], features.take(rows, axis=0)
            probs = self._normalise(score_word(self.classifier, params, own))
            declined = self.classifier.declines(params, own) if params else None
            predictions.append(Prediction(word, rows, probs, declined))
        return predictions

    def _normalise(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(log_softmax(scores * self.scale))

    def to_dict(self) -> dict[str, Any]:
        return {
            "classifier": type(self.classifier).__name__,
            "settings": self.classifier.settings(),
            "steps": self.choice.steps,
            "scale": self.scale,
            "lexicon": self.lexicon.to_dict(),
            "finder": self.finder.to_dict(),
            "params": {
                word: {name: value for name, value in own.items() if not name.startswith("_")}
                for word, own in self.params.items()
            },
            "digests": [
                np.array(sorted(own), np.uint64) for own in (self.seen, self.sentences, self.places)
            ],
        }

    def from_dict(self, data: Mapping[str, Any]) -> None:
        """The classifier's large files, if it has any, are for the caller to give it."""
        kind = type(self.configured)
        if data["classifier"] != kind.__name__:
            raise WsdError(
                f"The saved model is a {data['classifier']}, but the config asks for a "
                f"{kind.__name__}. Add the component with the config that it was trained with."
            )
        self.reset()
        self.classifier = self.unselected = kind(**data["settings"])
        self.choice, self.scale = Choice(steps=list(data["steps"])), data["scale"]
        self.lexicon = self._loaded = Lexicon.from_dict(data["lexicon"])
        self._loaded_finder = data["finder"]
        self.finder = Finder(self.lexicon.folded).from_dict(data["finder"])
        self.params = dict(data["params"])
        self.seen, self.sentences, self.places = (set(own.tolist()) for own in data["digests"])


def _one_thread() -> threadpool_limits:
    """Threads only slow these small problems down, and change the last digits of the result."""
    import scipy.optimize  # noqa: F401  The limit reaches only a BLAS that is already loaded.

    return threadpool_limits(1, "blas")
