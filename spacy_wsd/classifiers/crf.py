"""A linear-chain CRF over the target's sentence, in which every other token is labelled X."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..text.contexts import Contexts
from ..util.errors import WsdError
from .base import Params, Task, TemplateClassifier

_OTHER = "X"
_SMALLEST_MARGINAL = 1e-30


@dataclass
class Crf(TemplateClassifier):
    """The chain runs `reach` tokens each side of the target, or to the end of the sentence."""

    templates: Sequence[str] = (
        *("W-2", "W-1", "W0", "W+1", "W+2", "W-2W-1", "W-1W0", "W0W+1", "W+1W+2"),
        *("P-2", "P-1", "P0", "P+1", "P+2", "P-2P-1", "P-1P0", "P0P+1", "P+1P+2"),
    )
    reach: int = 10
    l2: float = 0.1
    iterations: int = 50
    abstain: bool = False  # Whether to decline where the best path gives the target an X.

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.reach <= 100:
            raise WsdError("The CRF's `reach` must be from 0 to 100 tokens.")

    @property
    def needs(self) -> set[str]:
        return super().needs | {"tokens"}

    def featurize(self, contexts: Contexts) -> np.ndarray:
        sequences = self.extractor.sequences(contexts, self.reach)
        tokens = contexts.words(np.arange(-self.reach, self.reach + 1))
        sequences[tokens.starts == tokens.ends] = 0
        return sequences

    def fit_word(self, task: Task) -> Params:
        import pycrfsuite

        settings = {"c2": self.l2, "max_iterations": self.iterations, "feature.possible_states": 1}
        trainer = pycrfsuite.Trainer("lbfgs", settings, verbose=False)
        for (items, target), sense in zip(self._chains(task.features), task.labels, strict=True):
            trainer.append(
                items, [str(sense) if n == target else _OTHER for n in range(len(items))]
            )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "crf")
            trainer.train(str(path))
            return {"crfsuite": path.read_bytes(), "n_senses": task.n_senses}

    def score(self, params: Params, features: np.ndarray) -> np.ndarray:
        tagger, marginals = _open(params), []
        for items, target in self._chains(features):
            tagger.set(items)
            marginals.append([tagger.marginal(str(n), target) for n in range(params["n_senses"])])
        return np.log(np.maximum(marginals, _SMALLEST_MARGINAL))

    def declines(self, params: Params, features: np.ndarray) -> np.ndarray | None:
        if not self.abstain:
            return None
        tagger = _open(params)
        return np.array([tagger.tag(items)[at] == _OTHER for items, at in self._chains(features)])

    def _chains(self, features: np.ndarray) -> Iterator[tuple[list[list[str]], int]]:
        """Each target's chain of attribute lists, and its place in it."""
        for sequence in features:
            present = sequence.any(axis=1)
            present[self.reach] = True
            rows = sequence[present].tolist()
            items = [[f"{feature:x}" for feature in row if feature] for row in rows]
            yield items, int(present[: self.reach].sum())


def _open(params: Params) -> Any:
    """Taggers cannot be pickled, so the model keeps bytes and opens them when it needs to."""
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open_inmemory(params["crfsuite"])
    return tagger
