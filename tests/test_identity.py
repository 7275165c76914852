"""When two targets are one use, and what follows for the accuracy that is printed."""

import random

import numpy as np
import pytest
from helpers import SAMPLE, cli, contexts_of, row, sample, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

import spacy_wsd
from spacy_wsd.text.identity import Identity, link
from spacy_wsd.training.metrics import near_copies, wilson_interval

LETTERS = st.text("甲乙丙丁戊己庚辛", max_size=40)
MARKS = st.text("，。、！ “”…\n", max_size=2)


def are_one(*marked):
    return len(set(link(Identity(contexts_of(list(map(row, marked)))).uses))) == 1


def are_near(*marked):
    identity = Identity(contexts_of(list(map(row, marked))))
    return len(set(near_copies(identity.uses, identity.likenesses))) == 1


@given(LETTERS, LETTERS, st.data())
def test_punctuation_and_spaces_never_make_another_use(left, right, data):
    spaced = ["".join(char + data.draw(MARKS) for char in side) for side in (left, right)]
    assert are_one(f"{left}[带]{right}", f"{spaced[0]}[带]{spaced[1]}")


def test_a_use_is_the_same_in_either_script_and_in_its_paragraph():
    assert are_one("他[带]着队伍出发。", "他[帶]著隊伍出發", "天亮了。他[带]着队伍出发。没人送行。")
    assert not are_one("他[带]着队伍", "她[带]着队伍")
    assert not are_one("他[带]孩子带伞", "他带孩子[带]伞")


@given(st.integers(0, 12), st.sampled_from(["", "某", "某{}"]))
def test_one_edit_anywhere_leaves_a_near_copy(place, edit):
    chars = [*"昨天下午老师", "[带]", *"我们去看展览"]
    edited = [edit.format(c) if n == place != 6 else c for n, c in enumerate(chars)]
    assert are_near("".join(chars), "".join(edited))


def test_a_shared_phrase_makes_no_near_copy():
    assert not are_near("昨天下午老师[带]我们去看展览", "听说明年校长[带]我们去南方旅行")


def tossed():
    generator = random.Random(0)
    return [
        {**own, "targets": [{**own["targets"][0], "sense": generator.choice("ab")}]}
        for own in sample()
    ]


def metrics_of(corpus, **options):
    summaries = []
    spacy_wsd.train(
        corpus, preset="fast", cross_validate=True, on_summary=summaries.append, **options
    )
    return summaries[0]["metrics"]


@pytest.mark.parametrize(
    "change", [lambda t: t.rstrip("。"), lambda t: t.replace("，", "、"), lambda t: t[:-1] + "啊。"]
)
def test_copies_of_coin_tosses_are_still_coin_tosses(change):
    rows = tossed()
    copies = [{**own, "text": change(own["text"])} for own in rows]
    copies = [own for own in copies if own["targets"][0]["end"] <= len(own["text"])]
    assert 0.4 < metrics_of([*rows, *copies])["micro"] < 0.6
    seen = spacy_wsd.evaluate(spacy_wsd.train(rows, preset="fast"), copies)["seen_in_training"]
    assert seen >= 0.95 * len(copies)


def test_ten_copies_give_the_interval_of_one(nlp):
    rows = sample("打", "带")
    metrics = metrics_of(rows * 10)
    assert metrics["instances"] == len(rows)
    assert np.ptp(metrics["interval"]) == pytest.approx(
        np.ptp(wilson_interval(metrics["micro"] * len(rows), len(rows))), abs=0.01
    )
    once, tenfold = (spacy_wsd.evaluate(nlp, rows * n)["interval"] for n in (1, 10))
    assert tenfold == pytest.approx(once)


@pytest.mark.parametrize("name", ["gold.jsonl", "gold.csv", "gold.spacy"])
def test_guesses_train_but_never_become_an_accuracy(nlp, name, tmp_path):
    tagged = write_jsonl(tmp_path / "tagged.jsonl", spacy_wsd.tag(nlp, sample("打")))
    assert metrics_of(tagged, accept_guesses=True) is None
    spacy_wsd.convert(tagged, tmp_path / name, accept_guesses=True)
    assert metrics_of(tmp_path / name) is None
    assert metrics_of([tmp_path / name, *sample("带")])["instances"] == len(sample("带"))
    assert spacy_wsd.evaluate(nlp, tmp_path / name)["not_chosen"] == len(sample("打"))


def test_an_accepted_guess_that_a_person_changes_is_theirs(nlp, tmp_path):
    spacy_wsd.convert(spacy_wsd.tag(nlp, sample("花")), tmp_path / "a.jsonl", accept_guesses=True)
    text = (
        (tmp_path / "a.jsonl").read_text("utf-8").replace('"sense": "flower"', '"sense": "bloom"')
    )
    (tmp_path / "a.jsonl").write_text(text.replace('"sense":"flower"', '"sense":"bloom"'), "utf-8")
    n_changed = (tmp_path / "a.jsonl").read_text("utf-8").count("bloom")
    assert metrics_of(tmp_path / "a.jsonl")["instances"] == n_changed > 0


def test_labels_picked_by_doubt_are_named(tmp_path):
    rows = sample("打")
    for own in rows[::6]:
        own["targets"][0]["picked"] = "doubt"
    printed = cli(
        "train", write_jsonl(tmp_path / "c.jsonl", rows), "-o", tmp_path / "m", "--preset", "fast"
    )
    assert "10 of these uses were picked by doubt. Those are the hard ones" in printed.stdout


@pytest.mark.parametrize("preset", ["standard", "fast", "ensemble"])
def test_one_labelled_sense_is_not_certain(preset):
    rows = [row(f"他{place}去银[行]", "hang") for place in "今明昨"]
    [sense] = spacy_wsd.train(rows, preset=preset)("去银行")._.senses
    assert (sense.sense, sense.score) == ("hang", pytest.approx(3.5 / 4))


def test_example_false_is_no_example(nlp, tmp_path):
    rows = sample("花")
    rows[0]["targets"][0]["example"] = False
    inventory = SAMPLE.with_name("sample_inventory.csv")
    n_targets = sum(len(own["targets"]) for own in rows)
    assert spacy_wsd.evaluate(nlp, rows, inventory=inventory)["instances"] == n_targets
    assert spacy_wsd.agree([rows, rows])["items"] == n_targets


def test_suggest_knows_its_labels_in_text_with_no_punctuation(tmp_path):
    generator = random.Random(0)
    text = "".join("".join(generator.choices("天地山川草木風雲", k=399)) + "將" for _ in range(8))
    rows = spacy_wsd.suggest(None, [text], words=["將"], find="all")
    for number, own in enumerate(rows):
        own["targets"][0]["sense"] = "ab"[number % 2]
    assert len(rows) == 8
    with pytest.raises(spacy_wsd.WsdError, match="not labelled already"):
        spacy_wsd.suggest(spacy_wsd.train(rows, preset="fast"), [text], find="all")
