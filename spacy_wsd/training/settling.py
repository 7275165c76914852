"""Where a teacher has only written examples of a word, the word's real uses correct one another.

Examples are cleaner than real text and say nothing of how common a sense is. So each use is also
scored against the other uses of each sense, and by the sense's size, until the answers settle.
"""

import numpy as np

from ..features.encoded import at_target
from ..features.vectors import unit
from ..heads.gloss import Gloss
from ..model.voter import Voter, softmax

_GLOSS, _EXAMPLES, _RANK, _USES, _SIZE = 0.53, 1.07, 0.7, 4.0, 0.6  # Their weights.
_ROUNDS = 6


def settled_shares(gloss: Voter, word: str, features: np.ndarray) -> np.ndarray:
    head = gloss.classifier.head
    assert isinstance(head, Gloss)
    near = head.nearness(gloss.params[word], features, gloss.shared)
    own = _GLOSS * near.to_gloss + _EXAMPLES * near.to_examples + _RANK * near.prior
    own *= gloss.weight_for(word)
    vectors = at_target(features).astype(np.float32) @ gloss.shared["whitening"]
    vectors, shares = unit(vectors - vectors.mean(axis=0)), softmax(own)
    lengths = (vectors**2).sum(axis=1, keepdims=True)
    for _ in range(_ROUNDS):
        sizes = shares.sum(axis=0) - shares + 1  # A use has no say on itself.
        to_others = (vectors @ (vectors.T @ shares) - lengths * shares) / sizes
        shares = softmax(own + _USES * to_others + _SIZE * np.log(sizes))
    return shares
