"""A reconstruction of RFR_SUM, for which Yu et al. give no formula."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from ..text.contexts import Contexts
from ..text.hashing import hash_name, look_up
from ..text.templates import MAX_OFFSET, Templates
from ..util.errors import WsdError
from .base import Params, Task
from .table import TableClassifier, Vocabulary, make_table, tally


@dataclass
class RfrSum(TableClassifier):
    """Sums relative frequency ratios: an item's count near a sense, over its corpus count.

    Each template is a bag. In a bag that reaches n places, the nearest item counts n and the
    farthest 1.
    """

    templates: Sequence[str] = ("W[-4,-1]", "W[1,4]")
    repeats: bool = True
    usual_scale: ClassVar[float] = 8.0

    def __post_init__(self) -> None:
        super().__post_init__()
        for template in self.extractor.templates:
            if not template.is_bag or template.parts not in ((("W", 0),), (("C", 0),)):
                raise WsdError(
                    f"RFR_SUM takes bags of words or characters, such as W[-4,-1] or C[1,4], "
                    f"not {template.name}."
                )
        if not self.repeats:
            raise WsdError("RFR_SUM counts by distance, so `repeats` must be true.")

    @cached_property
    def _background(self) -> Templates:
        """Whole sentences, for the corpus counts. Their columns follow the templates' own."""
        return Templates([f"{kind}[{-MAX_OFFSET // 2},{MAX_OFFSET // 2}]" for kind in "WC"])

    @property
    def needs(self) -> set[str]:
        return {"tokens"}

    def featurize(self, contexts: Contexts) -> np.ndarray:
        return np.hstack([super().featurize(contexts), self._background.features(contexts)])

    def columns(self, templates: Sequence[str]) -> np.ndarray:
        background = np.arange(len(self._background.column_templates))
        return np.append(super().columns(templates), self._width + background)

    @property
    def _width(self) -> int:
        return len(self.extractor.column_templates)

    def contributions(self, params: Params, features: np.ndarray) -> np.ndarray:
        return super().contributions(params, features[:, : self._width])

    def fit(self, tasks: Sequence[Task]) -> list[Params]:
        if not tasks:
            return []
        _, once = np.unique(np.concatenate([task.sentences for task in tasks]), return_index=True)
        items = np.concatenate([task.features[:, self._width :] for task in tasks])[once]
        corpus = np.unique(items[items != 0], return_counts=True)
        return [self._fit_word(task, *corpus) if task.n_senses > 1 else {} for task in tasks]

    def _fit_word(self, task: Task, items: np.ndarray, item_counts: np.ndarray) -> Params:
        vocabulary = Vocabulary(task.features[:, : self._width])
        templates = self.extractor.templates
        distances = [np.abs(template.places) for template in templates]
        nearness = np.concatenate([(far.max() + 1 - far) / far.max() for far in distances])
        shape = len(vocabulary), task.n_senses
        counts = tally(
            vocabulary.ids, task.labels[vocabulary.rows], shape, nearness[vocabulary.columns]
        )

        # A feature is its item's hash plus its template's, so swapping the latter finds the item.
        backgrounds = {name[0]: hash_name(name) for name in self._background.names}
        old = np.array([hash_name(template.name) for template in templates])
        new = np.array([backgrounds[template.name[0]] for template in templates])
        owners = vocabulary.per_feature(self.extractor.column_templates)
        places, found = look_up(items, vocabulary.keys + (new - old)[owners])
        in_corpus = np.zeros(len(vocabulary))
        in_corpus[found] = item_counts[places[found]]
        in_corpus = np.maximum(in_corpus, np.bincount(vocabulary.ids, minlength=len(vocabulary)))

        ratios = counts * (self.template_weights[owners] / in_corpus)[:, None]
        return make_table(vocabulary.keys, ratios, np.zeros(task.n_senses))
