from dataclasses import dataclass

import numpy as np

from ..text.contexts import Contexts, Ranges
from .ridge import RidgeClassifier, unit

_NEIGHBOURS = np.array([-1, 1])


@dataclass
class WordVectors(RidgeClassifier):
    """Features from the base pipeline's word vectors.

    They are the left and the right context, each summed by nearness; the whole context; the two
    neighbours; and the nearest noun on each side.
    """

    window: int = 15

    @property
    def needs(self) -> set[str]:
        return {"tokens", "tags", "vectors"}

    def featurize(self, contexts: Contexts) -> np.ndarray:
        distances = np.arange(1, self.window + 1)
        nearness = (1 / distances).astype(np.float32)
        left = _embed(contexts, contexts.words(-distances))
        right = _embed(contexts, contexts.words(distances))
        nouns = _embed(contexts, contexts.nouns(_NEIGHBOURS))
        parts = [
            *(unit(nearness @ side) for side in (left, right)),
            unit(left.sum(axis=1) + right.sum(axis=1)),
            *(0.4 * side[:, 0] for side in (left, right)),
            *(0.3 * nouns[:, side] for side in (0, 1)),
        ]
        return np.hstack(parts)


def _embed(contexts: Contexts, words: Ranges) -> np.ndarray:
    """Unit vectors, targets × places × width. An unknown word is the sum of its characters."""
    assert contexts.embed is not None
    _, firsts, ids = np.unique(words.hashes(), return_index=True, return_inverse=True)
    vectors = []
    for start, end in zip(words.starts.flat[firsts], words.ends.flat[firsts], strict=True):
        word = contexts.text.text[start:end]
        vector = contexts.embed(word)
        vectors.append(vector if vector.any() else sum(map(contexts.embed, word), vector))
    return unit(np.array(vectors))[ids.reshape(words.starts.shape)]
