from dataclasses import dataclass

import numpy as np

from ..text.contexts import Contexts, Ranges, window
from .base import Features


@dataclass(frozen=True)
class WordVectors(Features):
    """Features from the base pipeline's word vectors.

    They are the left and the right context, each summed by nearness; the whole context; the two
    neighbours; and the nearest noun on each side.
    """

    window: int = 15

    @property
    def needs(self) -> frozenset[str]:
        return frozenset({"tokens", "tags", "vectors"})

    def __call__(self, contexts: Contexts) -> np.ndarray:
        nearness = (1 / np.arange(1, self.window + 1)).astype(np.float32)
        left = _embed(contexts, contexts.word_ranges(window(-self.window, -1)))[:, ::-1]
        right = _embed(contexts, contexts.word_ranges(window(1, self.window)))
        nouns = _embed(contexts, contexts.noun_ranges(window(-1, 1)))
        parts = [
            *(unit(nearness @ side) for side in (left, right)),
            unit(left.sum(axis=1) + right.sum(axis=1)),
            *(0.4 * side[:, 0] for side in (left, right)),
            *(0.3 * nouns[:, side] for side in (0, 2)),
        ]
        return np.hstack(parts)


def _embed(contexts: Contexts, words: Ranges) -> np.ndarray:
    """Unit vectors, targets × places × width. An unknown word is the sum of its characters."""
    embed, text = contexts.annotation.embed, contexts.text
    assert embed is not None
    _, firsts, ids = np.unique(text.hash(*words), return_index=True, return_inverse=True)
    vectors = []
    for start, end in zip(words.starts.flat[firsts], words.ends.flat[firsts], strict=True):
        word = text.text[start:end]
        vector = embed(word)
        vectors.append(vector if vector.any() else sum(map(embed, word), vector))
    return unit(np.array(vectors))[ids.reshape(words.starts.shape)]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True)), 1e-4)
