"""The gloss head on made-up vectors, where the right sense is known by construction."""

import numpy as np
import pytest
from helpers import task_of

from spacy_wsd.features.encoded import N_PARTS
from spacy_wsd.heads.base import Glosses
from spacy_wsd.heads.gloss import Gloss
from spacy_wsd.heads.gloss_map import whitening

WIDTH, N_SENSES = 16, 3


def as_features(vectors):
    return np.pad(vectors, [(0, 0), (0, (N_PARTS - 1) * WIDTH)]).astype(np.float16)


def task(glosses, examples, senses):
    listed = Glosses(np.hstack([glosses, glosses]).astype(np.float16), np.zeros(N_SENSES))
    gold, numbers = np.eye(N_SENSES)[senses], np.arange(len(senses))
    return task_of(as_features(examples), gold, numbers, glosses=listed)


def accuracy(head, tasks, uses):
    """On the last words, which have a use of each sense in `uses`."""
    learnt, shared = head.fit(tasks, None, {})
    pairs = zip(learnt[-len(uses) :], uses, strict=True)
    answers = [head.score(params, as_features(own), shared).argmax(1) for params, own in pairs]
    return np.mean(np.equal(answers, range(N_SENSES)))


def test_other_words_examples_teach_how_to_read_a_gloss():
    generator = np.random.default_rng(0)
    glosses = generator.normal(size=(400, N_SENSES, WIDTH))
    uses = np.roll(glosses, 1, axis=2)  # No use is like its gloss, but the relation is the same.
    tasks = [task(a, b, [0, 1, 2]) for a, b in zip(glosses[:300], uses, strict=False)]
    tasks += [task(own, np.zeros((0, WIDTH)), []) for own in glosses[300:]]
    assert accuracy(Gloss(map_rate=0), tasks, uses[300:]) < 0.45
    assert accuracy(Gloss(), tasks, uses[300:]) > 0.9


def test_a_few_misleading_examples_do_not_spoil_other_words_glosses():
    glosses = np.random.default_rng(0).normal(size=(100, N_SENSES, WIDTH))
    tasks = [task(own, own[::-1], [0, 1, 2]) for own in glosses[:3]]
    tasks += [task(own, np.zeros((0, WIDTH)), []) for own in glosses[3:]]
    assert accuracy(Gloss(), tasks, glosses[3:]) > 0.95


def test_a_lone_words_glosses_that_hardly_differ_decide_little():
    generator = np.random.default_rng(0)
    glosses = generator.normal(size=WIDTH) + 0.01 * generator.normal(size=(N_SENSES, WIDTH))
    [params], shared = Gloss().fit([task(glosses, np.zeros((0, WIDTH)), [])], None, {})
    scores = Gloss().score(params, as_features(generator.normal(size=(20, WIDTH))), shared)
    assert 0 < np.ptp(scores, axis=1).max() < 0.1


def test_whitening_shrinks_an_axis_by_its_variance_within_senses():
    deviations = np.array([[3.0, 1], [-3, 1], [3, -1], [-3, -1]])
    # The scatter is 36 and 4, and the floor (2 + 2 / 2) times their mean.
    expected = np.diag([(1 + 36 / 60) ** -0.5, (1 + 4 / 60) ** -0.5])
    assert whitening([deviations[:1], deviations[1:]], 2, 2) == pytest.approx(expected)
    assert whitening([deviations[:0]], 0, 2) == pytest.approx(np.eye(2))
