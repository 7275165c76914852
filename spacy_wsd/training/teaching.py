"""A fitted model's soft labels for unlabelled uses, which a cheaper model can learn from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..data.label import Label
from ..model.sense_model import SenseModel
from ..model.voter import Voter
from ..text.contexts import Contexts
from ..util.progress import track
from .fitting import Fit, one_thread
from .folds import N_FOLDS, assign_folds

_WEIGHT = 0.3
_TARGETS_PER_STEP = 512
_SMALLEST_SHARE = 0.02  # Dropping less keeps the counts sparse.


def soft_labels(teacher: Fit, contexts: Contexts, words: Sequence[str]) -> list[Label]:
    """Each also holds what the teacher says without each fold, so cross-validation stays honest."""
    with one_thread():
        models = [teacher.model, *(_without_fold(teacher, fold) for fold in range(N_FOLDS))]
    labels = []
    for at in track(range(0, len(words), _TARGETS_PER_STEP), "Labelling with the teacher"):
        some = contexts.subset(slice(at, at + _TARGETS_PER_STEP))
        features = [own.for_training(some) for own in teacher.dataset.features]
        for row, word in enumerate(words[at : at + _TARGETS_PER_STEP]):
            rows = [matrix[row : row + 1] for matrix in features]
            final, *by_fold = (_shares(model, word, rows) for model in models)
            labels.append(Label(final, _WEIGHT, by_fold=by_fold))
    return labels


def _shares(model: SenseModel, word: str, features: list[np.ndarray]) -> dict[str, float]:
    with np.errstate(invalid="ignore"):
        probs = model.probs(word, features)[0].tolist()
    pairs = zip(model.lexicon.entries[word].senses, probs, strict=True)
    return {sense: share for sense, share in pairs if share >= _SMALLEST_SHARE}


def _without_fold(teacher: Fit, fold: int) -> SenseModel:
    def refitted(voter: Voter) -> Voter:
        tasks = (teacher.words[word].tasks[-1] for word in voter.params)
        words, shared = voter.classifier.fit(t.without(assign_folds(t) == fold) for t in tasks)
        return replace(voter, params=dict(zip(voter.params, words, strict=True)), shared=shared)

    model = teacher.model
    [voter] = model.voters
    return replace(model, voters=[refitted(voter)], gloss=model.gloss and refitted(model.gloss))
