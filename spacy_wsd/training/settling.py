"""Where a teacher has only written examples of a word, the word's real uses correct one another.

Examples are cleaner than real text and say nothing of how common a sense is. So each use is also
scored against the other uses of each sense, and by the sense's size, until the answers settle.
Where some real uses have known senses, those correct the rest instead.
"""

import numpy as np

from ..features.encoded import at_target
from ..features.vectors import unit
from ..heads.gloss import Gloss
from ..heads.ridge import solve
from ..model.voter import Voter, softmax

_GLOSS, _EXAMPLES, _RANK, _USES, _SIZE = 0.53, 1.07, 0.7, 4.0, 0.6  # Their weights.
_ROUNDS = 6
_WRITTEN, _BIAS, _L2, _SHARPNESS = 0.7, 0.3, 0.4, 5.9  # By leaving out each known use in turn.


def settled_shares(gloss: Voter, word: str, features: np.ndarray) -> np.ndarray:
    own = _written_scores(gloss, word, features)
    vectors = at_target(features).astype(np.float32) @ gloss.shared["whitening"]
    vectors, shares = unit(vectors - vectors.mean(axis=0)), softmax(own)
    lengths = (vectors**2).sum(axis=1, keepdims=True)
    for _ in range(_ROUNDS):
        sizes = shares.sum(axis=0) - shares + 1  # A use has no say on itself.
        to_others = (vectors @ (vectors.T @ shares) - lengths * shares) / sizes
        shares = softmax(own + _USES * to_others + _SIZE * np.log(sizes))
    return shares


def corrected_shares(gloss: Voter, word: str, features: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """A ridge regression learns the errors at the known uses. The others' rows of `gold` are 0."""
    is_known = gold.sum(axis=1) > 0
    guesses = _WRITTEN * softmax(_written_scores(gloss, word, features))
    inputs = unit(features - features.mean(axis=0, dtype=np.float32))
    inputs = np.pad(inputs, ((0, 0), (0, 1)), constant_values=_BIAS)
    weights = solve(inputs[is_known], (gold - guesses)[is_known], _L2)
    return np.where(is_known[:, None], gold, softmax(_SHARPNESS * (guesses + inputs @ weights)))


def _written_scores(gloss: Voter, word: str, features: np.ndarray) -> np.ndarray:
    head = gloss.classifier.head
    assert isinstance(head, Gloss)
    near = head.nearness(gloss.params[word], features, gloss.shared)
    scores = _GLOSS * near.to_gloss + _EXAMPLES * near.to_examples + _RANK * near.prior
    return scores * gloss.weight_for(word)
