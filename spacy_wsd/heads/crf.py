"""A linear-chain CRF over the target's sentence, in which every other token is labelled X."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..features.templates import TemplateFeatures
from ..text.contexts import Contexts, window
from ..util.errors import WsdError
from .base import Head, Params, Task
from .classifier import Classifier, Recipe, Selection

_OTHER = "X"
_SMALLEST_MARGINAL = 1e-30
_TEMPLATES = (
    *("W-2", "W-1", "W0", "W+1", "W+2", "W-2W-1", "W-1W0", "W0W+1", "W+1W+2"),
    *("P-2", "P-1", "P0", "P+1", "P+2", "P-2P-1", "P-1P0", "P0P+1", "P+1P+2"),
)


@dataclass(frozen=True)
class Chains(TemplateFeatures):
    """Targets × tokens × columns, `reach` tokens each side or to the end of the sentence."""

    reach: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.reach <= 100:
            raise WsdError("The CRF's `reach` must be from 0 to 100 tokens.")

    @property
    def needs(self) -> frozenset[str]:
        return frozenset({"tokens"}).union(*(template.needs for template in self.parsed))

    @property
    def shifts(self) -> range:
        return range(-self.reach, self.reach + 1)

    def __call__(self, contexts: Contexts) -> np.ndarray:
        chains = self.in_place(contexts).reshape(len(contexts), len(self.shifts), -1)
        tokens = contexts.word_ranges(window(-self.reach, self.reach))
        chains[tokens.starts == tokens.ends] = 0
        return chains


@dataclass(frozen=True)
class Crf(Head):
    """crfsuite has no instance weights, so an instance counts once for each likeliest sense."""

    l2: float = 0.1
    iterations: int = 50
    abstain: bool = False  # Whether to decline where the best path gives the target an X.

    def candidates(self, task: Task) -> np.ndarray:
        return np.flatnonzero(_likeliest(task).any(axis=0))

    def fit_word(self, task: Task, features: Chains) -> Params:
        settings = {"c2": self.l2, "max_iterations": self.iterations, "feature.possible_states": 1}
        trainer = _crfsuite().Trainer("lbfgs", settings, verbose=False)
        rows, senses = np.nonzero(_likeliest(task))
        for (items, target), sense in zip(_chains(task.features[rows]), senses, strict=True):
            trainer.append(
                items, [str(sense) if n == target else _OTHER for n in range(len(items))]
            )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "crf")
            trainer.train(str(path))
            if not path.is_file():
                raise WsdError(f"crfsuite cannot write in {folder}. Set TMP to an ASCII path.")
            return {"crfsuite": path.read_bytes(), "n_senses": task.n_senses}

    def score(self, params: Params, rows: np.ndarray, shared: Mapping[str, Any]) -> np.ndarray:
        tagger, marginals = _open(params), []
        for items, target in _chains(rows):
            tagger.set(items)
            marginals.append([tagger.marginal(str(n), target) for n in range(params["n_senses"])])
        return np.log(np.maximum(marginals, _SMALLEST_MARGINAL))

    def declines(self, params: Params, rows: np.ndarray) -> np.ndarray | None:
        if not self.abstain or "crfsuite" not in params:
            return None
        tagger = _open(params)
        return np.array([tagger.tag(items)[at] == _OTHER for items, at in _chains(rows)])


def _likeliest(task: Task) -> np.ndarray:
    return task.gold == task.gold.max(axis=1, keepdims=True)


def _chains(rows: np.ndarray) -> Iterator[tuple[list[list[str]], int]]:
    """Each target's chain of attribute lists, and its place in it."""
    middle = rows.shape[1] // 2
    for chain in rows:
        present = chain.any(axis=1)
        present[middle] = True
        items = [[f"{key:x}" for key in token if key] for token in chain[present].tolist()]
        yield items, int(present[:middle].sum())


def _open(params: Params) -> Any:
    """Taggers cannot be pickled, so the model keeps bytes and opens them when it needs to."""
    tagger = _crfsuite().Tagger()
    tagger.open_inmemory(params["crfsuite"])
    return tagger


def _crfsuite() -> Any:
    try:
        import pycrfsuite
    except ImportError:
        raise WsdError(
            "The CRF needs python-crfsuite, which has no wheel for some platforms. With a C++ "
            "compiler, run: pip install python-crfsuite. Or choose a preset that has no CRF."
        ) from None
    return pycrfsuite


def crf(
    templates: list[str] | None = None,
    selection: str = "none",
    greedy: dict[str, Any] | None = None,
    reach: int = Chains.reach,
    l2: float = Crf.l2,
    iterations: int = Crf.iterations,
    abstain: bool = False,
    calibrate: bool = True,
) -> Recipe:
    features = Chains(_TEMPLATES if templates is None else templates, reach=reach)
    head = Crf(calibrate, l2, iterations, abstain)
    return Recipe([Classifier(features, head)], Selection.of(selection, greedy))
