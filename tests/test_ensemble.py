import numpy as np
import pytest
import spacy
from helpers import SAMPLE_TEST, answers, bare, row, sample

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.model.rules import RULES, combine
from spacy_wsd.training.log_linear import Block, Parabola, fit_weights

TEXT = "他请老中医打电话。"
ROWS = sample("中医", "打")
PROBS = np.array([[[0.8, 0.2], [0.4, 0.6], [np.nan, np.nan]]])


@pytest.fixture(scope="module")
def ensemble():
    return spacy_wsd.train(ROWS, preset="ensemble")


def pipeline(*members, **config):
    nlp = spacy.blank("zh")
    for number, (rows, settings) in enumerate(members):
        nlp.add_pipe("wsd", f"m{number}", source=bare(rows, spans_key=f"m{number}", **settings))
    nlp.add_pipe("wsd_ensemble", config={"members": ["m0", "m1"], **config})
    return nlp


@pytest.mark.parametrize(
    "rule, odds",
    [
        ("product", (0.8 * 0.4 / 0.75) / (0.2 * 0.6 / 0.25)),
        ("average", 0.6 / 0.4),
        ("max", 0.8 / 0.6),
        ("weighted", (4**1 * (2 / 3) ** 0.5) ** (2 / 1.5)),
    ],
)
def test_rules_by_hand(rule, odds):
    [(a, b)] = combine(rule, PROBS, np.array([0.75, 0.25]), np.array([1, 0.5, 0.5]))
    assert (a / b, a + b) == pytest.approx((odds, 1))


@pytest.mark.parametrize("rule", RULES)
def test_a_zero_is_no_veto(rule):
    probs = np.array([[[1.0, 0.0], [0.0, 1.0], [0.0, 1.0]]])
    [(a, b)] = combine(rule, probs, np.array([0.5, 0.5]), np.ones(3))
    assert b >= a and a + b == pytest.approx(1)


def test_a_member_that_guesses_gets_little_weight():
    generator = np.random.default_rng(0)
    good, random = generator.dirichlet([1, 1], (2, 2000))
    labels = (generator.random(2000) < good[:, 1]).astype(int)
    block = Block(np.log(np.stack([good, random], axis=2)), good > 0, np.eye(2)[labels])
    weights = fit_weights([block], Parabola.pull(np.full(2, 0.5), 10)).values
    assert weights == pytest.approx([1, 0], abs=0.12)


def test_saving_and_moving(ensemble, tmp_path):
    ensemble.to_disk(tmp_path)
    host = spacy_wsd.add_to(spacy.blank("zh"), spacy.load(tmp_path))
    assert answers(host(TEXT)) == answers(ensemble(TEXT))
    changed = spacy.load(tmp_path, config={"components.wsd_ensemble.rule": "max"})
    assert answers(changed(TEXT)) != answers(ensemble(TEXT))


def test_evaluate_and_explain_show_each_member(ensemble):
    names = ensemble.pipe_names[:-1]
    assert list(spacy_wsd.evaluate(ensemble, sample("打", path=SAMPLE_TEST))["members"]) == names
    votes = spacy_wsd.explain(ensemble, "打电话")[0].members
    assert [(vote.name, vote.sense) for vote in votes] == [(name, "call") for name in names]


def test_a_member_that_abstains_is_left_out():
    nlp = pipeline((ROWS, {}), (ROWS[::2], {"threshold": 1.0}))
    assert nlp("带中医")._.senses[0].probs == pytest.approx(bare(ROWS)("带中医")._.senses[0].probs)
    silent = pipeline((ROWS, {"threshold": 1.0}), (ROWS, {"threshold": 1.0}))
    assert silent("带中医")._.senses[0].sense is None


def test_the_crf_abstains_where_its_best_path_says_x():
    rows = [row(f"{n}之之之[之]也", "ab"[n % 2]) for n in range(8)]
    model = {"@architectures": "spacy_wsd.CRF.v1", "abstain": True, "templates": ["C+1", "C-1"]}
    metrics = spacy_wsd.evaluate(bare(rows, model=model), [row("1之[之]之之也", "b"), rows[0]])
    assert metrics["coverage"] == 0.5


def test_a_missing_or_misordered_member():
    nlp = pipeline((ROWS, {}))
    with pytest.raises(WsdError, match='spans_key="m1" before `wsd_ensemble`'):
        nlp(TEXT)
    nlp.add_pipe("wsd", "m1", source=bare(ROWS, spans_key="m1"))
    with pytest.raises(WsdError, match='spans_key="m1" before `wsd_ensemble`'):
        nlp(TEXT)


def test_members_that_disagree_on_senses_or_targets():
    with pytest.raises(WsdError, match="different senses for 打"):
        pipeline((ROWS, {}), ([*ROWS, row("[打]水", "fetch")], {}))(TEXT)
    with pytest.raises(WsdError, match="different targets"):
        pipeline((ROWS, {}), (sample("打"), {}))(TEXT)


def test_members_may_rank_the_same_senses_differently():
    more_calls = ROWS + [own for own in ROWS if own["targets"][0]["sense"] == "play"]
    own = [bare(rows)("打电话")._.senses[0].probs for rows in (ROWS, more_calls)]
    combined = pipeline((ROWS, {}), (more_calls, {}))("打电话")._.senses[0].probs
    assert combined == pytest.approx(
        {sense: (own[0][sense] + own[1][sense]) / 2 for sense in own[0]}
    )


def test_the_weighted_rule_must_be_fitted():
    with pytest.raises(WsdError, match="not fitted"):
        pipeline((ROWS, {}), (ROWS, {}), rule="weighted")(TEXT)


def test_members_learn_from_the_corrected_spans_and_not_their_own():
    nlp = pipeline((ROWS, {}), (ROWS, {}))
    doc = nlp("看中医")
    doc.spans["wsd"] = [spacy_wsd.make_span(doc, 1, 3, "corrected")]
    nlp.initialize(lambda: [spacy.training.Example(doc, doc)])
    assert nlp.get_pipe("m0").labels == ("corrected",)
