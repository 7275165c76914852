"""A fitted model's soft labels for unlabelled uses, which a cheaper model can learn from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from ..data.inventory import NOT_THIS_WORD
from ..data.label import Label, LabelledText, Source
from ..data.target import Target
from ..features.encoded import at_target
from ..heads.base import Task
from ..heads.names import NameFilter
from ..model.batch import Batch, to_places
from ..model.sense_model import SenseModel
from ..model.voter import Voter
from ..util.progress import track
from .fitting import Fit, one_thread
from .folds import N_FOLDS, assign_folds
from .names import ANY_WORD, teachers_filter
from .settling import corrected_shares, settled_shares

_WEIGHT = 0.3
_DOUBT_OF_NAMES = 0.85  # In log odds. Names are commoner in the written sentences than in text.
_PASSAGES_PER_STEP = 256
_SMALLEST_SHARE = 0.02  # Dropping less keeps the counts sparse.


Known = Mapping[tuple[str, Target], str]
"""The senses of some uses in the passages. `-` is the part of a name."""


def taught(
    teacher: Fit, passages: Mapping[str, Sequence[Target]], marks_names: bool, known: Known
) -> list[LabelledText]:
    """Where a person's labels will be held out, each label also holds what the teacher says without
    each fold, so that cross-validation stays honest."""
    labels: dict[str, dict[Target, Label]] = {passage: {} for passage in passages}
    uses = _read(teacher.model, passages)
    is_tested = any(
        own.label.source.is_chosen for word in teacher.words.values() for own in word.instances
    )
    encoder = teacher.model.encoder_features
    seen = [
        (word, row, known[passage, target] == NOT_THIS_WORD)
        for word, of_word in uses.items()
        for passage, target, row in of_word
        if (passage, target) in known
    ]
    names = teachers_filter(teacher, encoder, seen) if marks_names and encoder else None
    with one_thread():
        by_fold = [_without_fold(teacher, fold) for fold in range(N_FOLDS if is_tested else 0)]
        for word, of_word in track(uses.items(), "Labelling with the teacher"):
            features = np.array([row for _, _, row in of_word])
            given = np.array([known.get((passage, target), "") for passage, target, _ in of_word])
            in_name = _name_shares(names, word, features) if names else np.zeros(len(features))
            in_name = np.where(given == "", in_name, given == NOT_THIS_WORD)
            models = teacher.model, *by_fold
            columns = [_shares(model, word, features, in_name < 0.5, given) for model in models]
            weights = np.where(given == "", _WEIGHT, 1.0).tolist()
            for (passage, target, _), weight, name, final, *others in zip(
                of_word, weights, in_name.tolist(), *columns, strict=True
            ):
                labels[passage][target] = Label(final, weight, Source.TEACHER, others, name)
    return [LabelledText(passage, of_passage) for passage, of_passage in labels.items()]


def _read(
    model: SenseModel, passages: Mapping[str, Sequence[Target]]
) -> dict[str, list[tuple[str, Target, np.ndarray]]]:
    """Each step's vectors go into the cache, so a run that was stopped goes on from there."""
    assert model.encoder_features
    uses, texts = defaultdict(list), sorted(passages, key=len)  # Equal lengths are read together.
    for at in track(range(0, len(texts), _PASSAGES_PER_STEP), "Reading with the teacher"):
        some = texts[at : at + _PASSAGES_PER_STEP]
        places = to_places(passages[text] for text in some)
        rows = model.encoder_features.for_training(Batch(some).plain_contexts(places))
        targets = ((text, target) for text in some for target in passages[text])
        for (text, target), row in zip(targets, rows, strict=True):
            uses[target.word].append((text, target, row))
    return uses


def _name_shares(names: NameFilter, word: str, features: np.ndarray) -> np.ndarray:
    if word in names.biases:
        return expit(names.log_odds(word, at_target(features)))
    return expit(names.log_odds(ANY_WORD, at_target(features)) - _DOUBT_OF_NAMES)


def _shares(
    model: SenseModel, word: str, features: np.ndarray, is_word: np.ndarray, given: np.ndarray
) -> list[dict[str, float]]:
    with np.errstate(invalid="ignore"):
        probs = model.probs(word, [features])
    senses, gloss = model.lexicon.entries[word].senses, model.gloss
    params = gloss.params.get(word, {}) if gloss else {}
    if gloss and "examples" in params and len(params["prior"]) == len(senses) and is_word.any():
        gold = given[is_word, None] == np.array(senses)
        if gold.any():
            probs[is_word] = corrected_shares(gloss, word, features[is_word], gold)
        elif word not in model.first_voter.params:
            probs[is_word] = settled_shares(gloss, word, features[is_word])
    return [
        {sense: share for sense, share in zip(senses, row, strict=True) if share >= _SMALLEST_SHARE}
        for row in probs.tolist()
    ]


def _without_fold(teacher: Fit, fold: int) -> SenseModel:
    def refitted(voter: Voter, tasks: Mapping[str, Task]) -> Voter:
        rest = (task.without(assign_folds(task) == fold) for task in tasks.values())
        words, shared = voter.classifier.fit(rest)
        return replace(voter, params=dict(zip(tasks, words, strict=True)), shared=shared)

    model = teacher.model
    [voter] = model.voters
    gloss = model.gloss and refitted(model.gloss, teacher.gloss_tasks)
    return replace(model, voters=[refitted(voter, teacher.tasks(0))], gloss=gloss)
