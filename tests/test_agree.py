"""`agree`, against scikit-learn and statsmodels. The sentences and labels are model-written."""

import json
import random

import openpyxl
import pytest
from helpers import cli, read_jsonl, row, write_jsonl
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.corpus.merging import read_corpus

WORDS = ["花", "带"] * 30


def person(senses):
    return [row(f"第{n}次[{WORDS[n]}]了。", sense) for n, sense in enumerate(senses)]


def opinions(n_people, seed):
    generator = random.Random(seed)
    truth = generator.choices("abc", [5, 3, 1], k=len(WORDS))
    return [
        [generator.choice([sense, sense, generator.choice("abc")]) for sense in truth]
        for _ in range(n_people)
    ]


def reference(people):
    if len(people) == 2:
        return cohen_kappa_score(*people)
    return fleiss_kappa(aggregate_raters(list(zip(*people, strict=True)))[0])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_people", [2, 3, 5])
def test_kappa_is_cohens_for_two_and_fleisss_for_more(n_people, seed):
    people = opinions(n_people, seed)
    shuffled = [random.Random(n).sample(person(own), len(own)) for n, own in enumerate(people)]
    metrics = spacy_wsd.agree(shuffled)
    named = [[word + sense for word, sense in zip(WORDS, own, strict=True)] for own in people]
    pairs = [x == y for a in named for b in named if a is not b for x, y in zip(a, b, strict=True)]
    assert metrics["items"] == 60
    assert metrics["agreement"] == pytest.approx(sum(pairs) / len(pairs))
    assert metrics["kappa"] == pytest.approx(reference(named))
    for first, word in enumerate(WORDS[:2]):
        expected = reference([own[first::2] for own in people])
        assert metrics["words"][word]["kappa"] == pytest.approx(expected)


def test_targets_that_only_some_labelled_are_counted_and_guesses_are_no_labels():
    first, second, third = person("aabba"), person(["a", "b", "b", None]), person("aab")
    third[2]["targets"][0]["probs"] = {"b": 1.0}
    metrics = spacy_wsd.agree([first, second, third])
    assert (metrics["items"], metrics["labelled_by_some"], metrics["labelled_by_one"]) == (3, 1, 2)
    assert metrics["agreement"] == pytest.approx((1 + 1 / 3 + 1) / 3)
    assert metrics["confusions"] == [{"word": "带", "senses": ["a", "b"], "items": 1}]
    assert sorted(metrics["skipped"].values()) == [1, 1]


def test_one_sense_throughout_has_no_kappa(tmp_path):
    path, rows = tmp_path / "m.json", [row("[花]开了。", "a"), row("买[花]。", "a")]
    spacy_wsd.agree([rows, rows], output_metrics=path)
    saved = json.loads(path.read_text("utf-8"))
    assert saved["words"] == {"花": {"items": 2, "agreement": 1, "kappa": None}}


def test_scripts_copies_and_several_senses_are_matched():
    first = [row("他[带]来书。", "a"), row("他[带]来书。", "b"), row("[带]路。", ["a", "b"])]
    second = [row("他[帶]來書。", "a"), row("他[帶]來書。", "b"), row("[帶]路。", ["b", "a"])]
    metrics = spacy_wsd.agree([first, second])
    assert (metrics["items"], metrics["agreement"], list(metrics["words"])) == (3, 1, ["带"])


def test_an_inventory_renames_senses_and_its_examples_are_nobodys_labels(tmp_path):
    inventory = tmp_path / "senses.csv"
    inventory.write_text(
        "word,sense,gloss,example,replaces\n花,flower,花朵,院里的[花]开了,a\n花,spend,用掉,,\n",
        "utf-8",
    )
    first = [row("买[花]。", "a"), row("[花]钱。", "spend")]
    second = [row("买[花]。", "flower"), row("[花]钱。", "flower")]
    metrics = spacy_wsd.agree([first, second], tmp_path / "todo.jsonl", inventory=inventory)
    assert (metrics["items"], metrics["agreement"]) == (2, 0.5)
    [disputed] = read_jsonl(tmp_path / "todo.jsonl")
    assert disputed["targets"][0]["senses"] == "flower: 花朵; spend: 用掉"


def test_the_filled_sheet_is_the_last_word_and_is_not_overwritten(tmp_path):
    people = opinions(2, 0)
    paths = [write_jsonl(tmp_path / f"{n}.jsonl", person(own)) for n, own in enumerate(people)]
    sheet, metrics = tmp_path / "settle.xlsx", tmp_path / "agreement.json"
    spacy_wsd.agree(paths, sheet, output_metrics=metrics)
    printed = cli("agree", *paths, "-o", sheet, "--output-metrics", metrics).stdout
    assert f"Cohen's kappa: {json.loads(metrics.read_text('utf-8'))['kappa']:.3f}" in printed
    book = openpyxl.load_workbook(sheet)
    header, *lines = book["targets"].rows
    place = {cell.value: number for number, cell in enumerate(header)}
    for line in lines:
        assert line[place["label 1: 0.jsonl"]].value != line[place["label 2: 1.jsonl"]].value
        line[place["sense"]].value = "settled"
    book.save(sheet)
    expected = person(a if a == b else "settled" for a, b in zip(*people, strict=True))
    labels = [
        (r["text"], t["sense"]) for r in read_corpus([*paths, sheet]).records for t in r.targets
    ]
    assert sorted(labels) == sorted((r["text"], r["targets"][0]["sense"]) for r in expected)
    with pytest.raises(WsdError, match="has senses filled in"):
        spacy_wsd.agree(paths, sheet)


@pytest.mark.parametrize("name", ["none.xlsx", "none.csv", "none.jsonl"])
def test_a_sheet_of_no_disagreements_can_be_written_again(tmp_path, name):
    for _ in range(2):
        assert spacy_wsd.agree([person("abab")] * 2, tmp_path / name)["kappa"] == 1


def test_errors_say_what_to_do(tmp_path):
    path = write_jsonl(tmp_path / "one.jsonl", person("ab"))
    for corpora, message in [
        (path, "two corpora"),
        ([path], "two corpora"),
        (person("ab")[0], "two corpora"),
        ([path, [row("买[花]。", "a")]], "no labelled target in common"),
        ([path, person([None])], "no labels to compare"),
    ]:
        with pytest.raises(WsdError, match=message):
            spacy_wsd.agree(corpora)
    with pytest.raises(WsdError, match="is also an input"):
        spacy_wsd.agree([path, path], path)
