import random

import numpy as np
import pytest
from helpers import SAMPLE, SAMPLE_TEST, bare, cross_validated, row, sample, task_of, tasks_of
from hypothesis import given
from hypothesis import strategies as st

import spacy_wsd
from spacy_wsd.heads.classifier import Selection
from spacy_wsd.heads.maxent import maxent
from spacy_wsd.heads.naive_bayes import naive_bayes
from spacy_wsd.heads.rfr_sum import rfr_sum
from spacy_wsd.training.folds import assign_folds
from spacy_wsd.training.selection import choose, grow, pooled_scorer, refitting_scorer

POOL = ["W-1", "W+1", "P-1", "P+1", "C-2", "C+2", "W[-10,10]"]


def noise(count, seed=0):
    """The character after the target gives the sense away. The rest is random."""
    pick = random.Random(seed).choice
    return [
        row(f"{pick('甲乙丙丁')}{pick('甲乙丙丁')}[带]{cue}{chr(0x5000 + n)}", cue)
        for n, cue in enumerate(pick("伞兵") for _ in range(count))
    ]


@pytest.mark.parametrize("smoothing", ["pooled", "template"])
def test_pooling_counts_chooses_as_refitting_does(smoothing):
    [classifier] = naive_bayes(POOL, smoothing=smoothing).classifiers
    tasks = tasks_of(classifier, [*sample(), row("一把[伞]", "umbrella"), row("[打]水", "fetch")])
    held_out = [assign_folds(task, 4) == 0 for task in tasks]
    pooled, refitted = (
        grow(Selection("greedy"), classifier, scorer(classifier, tasks, held_out))
        for scorer in (pooled_scorer, refitting_scorer)
    )
    assert pooled == refitted
    assert [len(step["added"]) for step in pooled.steps] == [3, 1, 1, 1, 1]


@pytest.mark.parametrize("delta, n_steps, n_kept", [(None, 5, 7), (0.65, 4, 4), (0.55, 5, 7)])
def test_the_early_stop_and_the_best_prefix(delta, n_steps, n_kept):
    by_size = {3: 0.6, 4: 0.8, 5: 0.7, 6: 0.6, 7: 0.9}
    choice = grow(
        Selection("greedy", delta=delta),
        naive_bayes(POOL).classifiers[0],
        lambda subsets: np.array([by_size[len(own)] for own in subsets]),
    )
    assert (len(choice.steps), len(choice.settings["templates"])) == (n_steps, n_kept)


@pytest.mark.parametrize("kind", [naive_bayes, maxent, rfr_sum])
def test_greedy_selection_drives_any_classifier(kind):
    [classifier] = kind(["C[-2,-1]", "C[1,1]", "C[2,2]"]).classifiers
    choice = choose(Selection("greedy", n0=1), classifier, tasks_of(classifier, noise(40)))
    assert choice.settings["templates"] == ["C[1,1]"]


def test_weights_go_to_the_template_that_matters():
    [classifier] = naive_bayes(["C-2", "C-1", "C+1"]).classifiers
    settings = choose(Selection("weights"), classifier, tasks_of(classifier, noise(200))).settings
    assert max(zip(settings["weights"], settings["templates"], strict=True))[1] == "C+1"


def test_copies_of_a_sentence_cannot_vouch_for_each_other():
    pick = random.Random(0).choice
    rows = [row(f"{chr(0x5000 + n)}[带]{chr(0x6000 + n)}", pick("ab")) for n in range(100)] * 3
    assert cross_validated(rows)["micro"] < 0.65


def test_twenty_sentences_make_a_sensible_model():
    nlp = spacy_wsd.train(sample("中医")[::2])
    assert spacy_wsd.evaluate(nlp, sample("中医", path=SAMPLE_TEST))["micro"] >= 0.75


def test_a_bare_component_is_the_fast_preset(nlp):
    text = "他花钱请中医带队伍。"
    assert [s.probs for s in bare(sample())(text)._.senses] == [s.probs for s in nlp(text)._.senses]


def test_select_writes_the_score_of_each_step(tmp_path):
    steps = spacy_wsd.select(SAMPLE, tmp_path / "c.cfg", method="greedy")["wsd"]["steps"]
    assert sum(len(step["added"]) for step in steps) == 27  # With no base, there are no entities.
    assert (tmp_path / "c.cfg").read_text().count("# wsd: 0.") == len(steps)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 2)), min_size=1), st.integers(0, 9))
def test_folds_are_even_and_keep_a_sentence_together(pairs, seed):
    sentences, labels = np.array(pairs).T
    folds = assign_folds(task_of(sentences, np.eye(3)[labels], sentences), 4, seed)
    assigned = set(zip(sentences.tolist(), folds.tolist(), strict=True))
    assert len(assigned) == len(set(sentences.tolist()))
    assert np.ptp(np.bincount([fold for _, fold in assigned], minlength=4)) <= 1
