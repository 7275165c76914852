"""A reconstruction of RFR_SUM, for which Yu et al. give no formula."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..features.templates import MAX_OFFSET, TemplateFeatures
from ..text.contexts import Contexts
from ..text.hashing import hash_name, look_up
from ..util.errors import WsdError
from .base import Learnt, Params, Task
from .classifier import Classifier, Recipe, Selection
from .table import TableHead, Vocabulary, make_table

_SENTENCES = TemplateFeatures(
    [f"{kind}[{-MAX_OFFSET // 2},{MAX_OFFSET // 2}]" for kind in "WC"], True
)
_SENTENCE_WIDTH = 2 * MAX_OFFSET


@dataclass(frozen=True)
class Bags(TemplateFeatures):
    """In training, whole sentences follow the templates' own columns, for the corpus counts."""

    repeats: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        for template in self.parsed:
            if not template.is_bag or template.parts not in ((("W", 0),), (("C", 0),)):
                raise WsdError(
                    f"RFR_SUM takes bags of words or characters, such as W[-4,-1] or C[1,4], "
                    f"not {template.name}."
                )

    @property
    def needs(self) -> frozenset[str]:
        return frozenset({"tokens"})

    def for_training(self, contexts: Contexts) -> np.ndarray:
        return np.hstack([self(contexts), _SENTENCES(contexts)])

    def columns(self, templates: Sequence[str]) -> np.ndarray:
        sentences = len(self.column_templates) + np.arange(_SENTENCE_WIDTH)
        return np.append(super().columns(templates), sentences)


@dataclass(frozen=True)
class RfrSum(TableHead):
    """Sums relative frequency ratios: an item's count near a sense, over its corpus count.

    In a bag that reaches n places, the nearest item counts n and the farthest 1.
    """

    def fit(self, tasks: Iterable[Task], features: Any, shared: Params) -> Learnt:
        tasks = list(tasks)
        if not tasks:
            return Learnt([], {})
        _, once = np.unique(
            np.concatenate([task.rows["sentence"] for task in tasks]), return_index=True
        )
        items = np.concatenate([task.features[:, -_SENTENCE_WIDTH:] for task in tasks])[once]
        corpus = np.unique(items[items != 0], return_counts=True)
        words = [self._ratios(t, features, *corpus) if t.n_senses > 1 else {} for t in tasks]
        return Learnt(words, {})

    def _ratios(self, task: Task, bags: Bags, items: np.ndarray, counts: np.ndarray) -> Params:
        vocabulary = Vocabulary(task.features[:, :-_SENTENCE_WIDTH])
        distances = [np.abs(template.places) for template in bags.parsed]
        nearness = np.concatenate([(far.max() + 1 - far) / far.max() for far in distances])
        near_senses = vocabulary.design(nearness[vocabulary.columns]).T @ task.gold

        # A feature is its item's hash plus its template's, so swapping the latter finds the item.
        backgrounds = {name[0]: hash_name(name) for name in _SENTENCES.templates}
        old = np.array([hash_name(name) for name in bags.templates])
        new = np.array([backgrounds[name[0]] for name in bags.templates])
        owners = vocabulary.per_feature(bags.column_templates)
        places, found = look_up(items, vocabulary.keys + (new - old)[owners])
        in_corpus = np.zeros(len(vocabulary))
        in_corpus[found] = counts[places[found]]
        in_corpus = np.maximum(in_corpus, np.bincount(vocabulary.ids, minlength=len(vocabulary)))

        ratios = near_senses * (self.template_weights(bags)[owners] / in_corpus)[:, None]
        return make_table(vocabulary.keys, ratios, np.zeros(task.n_senses))


def rfr_sum(
    templates: list[str] | None = None,
    selection: str = "none",
    greedy: dict[str, Any] | None = None,
    calibrate: bool = True,
) -> Recipe:
    features = Bags(("W[-4,-1]", "W[1,4]") if templates is None else templates)
    return Recipe([Classifier(features, RfrSum(calibrate), 8.0)], Selection.of(selection, greedy))
