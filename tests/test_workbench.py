"""The workbench through HTTP: what it learns, counts and saves."""

import csv
import io
import time

import pytest
from bench import FLOWERS, SPENDING, Client, Refused, opened, sense_of, text_of, write_books
from helpers import SAMPLE, SAMPLE_TEXT, cli, read_jsonl, row, write_jsonl
from statsmodels.stats.proportion import proportion_confint

import spacy_wsd
from spacy_wsd.pipeline.config import load_config, make_trainer
from spacy_wsd.workbench.learning import default_recipe


@pytest.fixture(autouse=True)
def books(tmp_path, monkeypatch):
    write_books(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def client():
    with opened("books", "work", inventory="senses.csv") as own:
        yield own


def check_all(client, by=""):
    client.change("draw", by=by)
    checks = client.get("checks")["checks"]
    for check in checks:
        client.change("check", id=check["id"], sense=sense_of(text_of(check)))
    return checks


def assert_saved_model_agrees(client, texts="books"):
    lines = client.lines()
    model = client.change("save")["path"]
    spacy_wsd.tag_files(model, texts, "tagged.jsonl", words=[client.word], force=True)
    tagged = [target for own in read_jsonl("tagged.jsonl") for target in own["targets"]]
    assert [own["guess"] for own in lines] == [own["sense"] for own in tagged] != []
    assert [own["score"] for own in lines] == pytest.approx([own["score"] for own in tagged])


def test_its_learner_is_that_of_train():
    [learner] = make_trainer(load_config()).learners
    assert default_recipe() == (learner.architecture, learner.recipe)


def test_a_few_offered_labels_teach_the_rest(client):
    assert {line["guess"] for line in client.lines()} == {None}
    client.label_some(8)
    guessed = client.lines(show="unlabelled")
    assert len(guessed) == 112
    assert sum(own["guess"] == sense_of(text_of(own)) for own in guessed) >= 107
    assert_saved_model_agrees(client)
    assert "flower" in cli("senses", "work/model").stdout


def test_the_word_that_needs_labels_most_is_named(client):
    client.change("add-words", words="了")
    client.change(
        "delete-senses",
        word="了",
        senses=[own["sense"] for own in client.get("state", word="了")["word"]["senses"]],
    )
    client.label_some(12)
    client.settled()
    client.get("lines", word="了", ids=",".join(map(str, client.get("view", word="了")["ids"])))
    assert client.settled()["neediest"] == "了"


def test_a_restart_gives_the_same_model():
    with opened("books", "work", inventory="senses.csv") as client:
        client.label_some(13)
        client.label(client.lines(show="labelled")[0], how="cleared")
        before = [own["score"] for own in client.lines()]
    with opened(output="work") as client:
        assert [own["score"] for own in client.lines()] == pytest.approx(before, abs=1e-6)


def test_ready_made_senses_can_be_renamed_merged_and_deleted():
    with opened("books", "work", words="花,带") as client:
        ids = [own["sense"] for own in client.settled()["word"]["senses"]]
        assert ids == [own["sense"] for own in spacy_wsd.senses("builtin:modern", "花")]
        before = [line["guess"] for line in client.lines()]
        assert {"flower", "spend"} <= set(before)
        # The two swap their names, by way of a third.
        for old, new in ("flower", "x"), ("spend", "flower"), ("x", "spend"):
            client.change("sense", old=old, sense=new, gloss="")
        swap = {"flower": "spend", "spend": "flower"}
        assert [line["guess"] for line in client.lines()] == [swap.get(s, s) for s in before]
        client.label(client.lines()[0], "spend")
        client.change("delete-senses", senses=[own for own in ids if own != "spend"][:-1])
        assert {line["guess"] for line in client.lines()} <= {"spend", ids[-1]}
        client.change("sense", old="spend", sense=ids[-1], gloss="")
        assert {line["guess"] for line in client.lines()} == {ids[-1]}
        assert list(client.labels().values()) == [ids[-1]]
        client.change("undo")
        assert_saved_model_agrees(client)
    assert {own["word"] for own in spacy_wsd.senses("work/model")} == {"花", "带"}


@pytest.mark.parametrize("preset", ["standard", "ensemble", "base"])
def test_it_goes_on_from_a_saved_model(preset, standard_dir, request):
    if preset == "base":
        request.getfixturevalue("tagged_nlp").to_disk("start")
    elif preset == "ensemble":
        spacy_wsd.train(SAMPLE, "start", preset=preset)
    start = standard_dir if preset == "standard" else "start"
    expected = spacy_wsd.tag(start, SAMPLE_TEXT.read_text("utf-8").split(), words="花")
    with opened(SAMPLE_TEXT, "work", start=start, words="花,了") as client:
        lines = client.lines()
        assert [own["score"] for own in lines] == [
            t["score"] for r in expected for t in r["targets"]
        ]
        client.label(lines[0], "flower")
        client.label(lines[1], "spend")
        assert client.settled()["anew"] == ["花"] * (preset == "ensemble")
        assert_saved_model_agrees(client, SAMPLE_TEXT)
    assert {"中医", "花", "了"} <= {own["word"] for own in spacy_wsd.senses("work/model")}


def test_checks_correct_the_counts_as_count_does_and_train_nothing(client):
    client.label_some(3)
    guesses = {text_of(own): own["guess"] for own in client.lines()}
    checks = check_all(client)
    assert len(checks) == 20 and not any("guess" in own for own in checks)
    drawn = [own for own in client.lines() if own["status"] == "checked"]
    assert len(drawn) == 20 and {own["guess"] for own in drawn} == {None}
    with pytest.raises(Refused, match="drawn for a check"):
        client.label(drawn[0])
    assert all(guesses[text_of(own)] == own["guess"] for own in client.lines(show="unlabelled"))
    right = sum(guesses[text_of(own)] == sense_of(text_of(own)) for own in checks)
    accuracy = client.get("counts")["accuracy"]
    assert accuracy["right"] == pytest.approx(right / 20)
    assert (accuracy["low"], accuracy["high"]) == pytest.approx(
        proportion_confint(right, 20, method="wilson")
    )

    longer = check_all(client)
    assert len(longer) == 40 and [own["id"] for own in longer[:20]] == [own["id"] for own in checks]
    client.change("draw", by="work")
    assert client.settled()["word"]["tallies"]["statuses"]["checked"] == 40
    client.change("undo")
    check_all(client, "work")
    client.change("save")
    counts = spacy_wsd.count("work/model", "books", by="work", checked="work", labels="work")
    assert client.get("counts", by="work")["rows"] == list(counts)
    assert all(
        own["low"] <= (2 / 3 if n in (0, 3) else 1 / 3) <= own["high"]
        for n, own in enumerate(sorted(counts, key=lambda own: (own["group"], own["sense"])))
    )
    by_book = client.get("counts", by="work")["accuracy_by_group"]
    assert (
        list(by_book) == ["a-spring", "b-autumn"]
        and min(own["n_checks"] for own in by_book.values()) >= 20
    )
    assert client.get("counts")["passed_over"] == [["棉花", 1]]
    summaries = []
    spacy_wsd.train("work", on_summary=summaries.append)
    assert summaries[0]["targets"] == 3


def test_bulk_labels_and_accepted_guesses_train_and_do_not_measure(client):
    lines = client.lines()
    client.label(lines[0])
    flowers = [own["id"] for own in lines[:12] if sense_of(text_of(own)) == "flower"]
    client.change("label", ids=flowers, senses=["flower"] * len(flowers), how="chosen")
    client.label(lines[-1], how="accepted")
    client.label(lines[-2], how="skipped")
    alone = {"sort": "next", "search": text_of(lines[-3])}
    assert client.get("view", **alone)["ids"] == [lines[-3]["id"]]
    client.label(lines[-3], how="skipped")
    summaries = []
    spacy_wsd.train("work", on_summary=summaries.append)
    assert (summaries[0]["targets"], summaries[0]["chosen"]) == (len(flowers) + 1, 1)
    assert client.get("view", **alone)["ids"] == []


def test_two_peoples_folders_can_be_compared(client):
    with opened("books", "other", inventory="senses.csv") as other:
        for line in client.lines()[:10]:
            client.label(line)
            other.label(line, "flower")
    n_flowers = list(client.labels().values()).count("flower")
    assert spacy_wsd.agree(["work", "other"])["agreement"] == n_flowers / 10 < 1


def test_a_passed_over_match_can_be_made_a_use_and_a_use_dropped(client):
    client.label_some(4)
    [held] = client.lines(show="dropped")
    assert (held["status"], held["host"]) == ("held", "棉花")
    client.label(held, how="skipped")
    assert len(client.lines()) == 120
    client.label(held, "flower")
    client.label(wrong := client.lines(show="unlabelled")[0], "-")
    assert held["id"] in [own["id"] for own in client.lines()]
    assert wrong["id"] in [own["id"] for own in client.lines(show="dropped")]
    assert sum(own["count"] for own in client.get("counts")["rows"]) == len(client.lines())


def test_sorting_and_filtering(client):
    client.label_some(6)
    rights = [own["right"][:2] for own in client.lines(sort="right") if own["right"][0] > "一"]
    lefts = [own["left"][-1] for own in client.lines(sort="left")]
    scores = [own["score"] for own in client.lines(sort="doubt", show="unlabelled")]
    assert all(own == sorted(own) for own in (rights, lefts, scores))
    last = client.lines()[-1]
    alike = client.lines(sort="likeness", like=last["id"])
    assert alike[0] == last and all("精力" in own["right"] for own in alike[:8])
    assert len(client.lines(by="work", group="b-autumn")) == 60
    assert len(client.lines(search="爺爺")) == 12
    assert {own["sense"] or own["guess"] for own in client.lines(sense="spend")} == {"spend"}


def test_a_wrong_label_is_doubted(client):
    lines = client.lines()
    for line in lines[::4]:
        client.label(line)
    client.label(lines[1], "spend")
    assert sense_of(text_of(lines[1])) == "flower"
    assert (lines[1]["id"], "flower") in [
        (own["id"], own["guess"]) for own in client.lines(show="doubted")
    ]


def test_labels_that_the_texts_have_are_taken_in_once(tmp_path):
    write_jsonl(tmp_path / "rows.jsonl", [row("老[花]家搬走了", "name"), row("他[花]了钱")])
    with opened("rows.jsonl", "work") as client:
        assert client.labels() == {"老花家搬走了": "name"} and len(client.lines()) == 2
        client.label(client.lines()[0], how="cleared")
    write_jsonl(tmp_path / "rows.jsonl", [row("老[花]家搬走了", "name"), row("[花]开了", "flower")])
    with opened(output="work") as client:
        assert client.labels() == {"花开了": "flower"}


def test_the_saved_model_finds_as_the_page_did(model_dir):
    with opened("books", "work", start=model_dir, words="花", find="all") as client:
        assert len(client.lines()) == 121
        assert_saved_model_agrees(client)


def test_a_filtered_download_waits_for_every_guess(monkeypatch):
    monkeypatch.setattr("spacy_wsd.workbench.views._NEW_AT_ONCE", 5)
    monkeypatch.setattr("spacy_wsd.workbench.bench.Bench._steps", lambda bench: bench.find())
    with spacy_wsd.label("books", "work", words="花", browser=False, wait=False) as workbench:
        client = Client(workbench, waits=False)
        while not client.get("state")["word"]["tallies"]:
            time.sleep(0.05)
        assert client.get("view", sense="spend")["is_partial"]
        n_rows = len(client.send("download/concordance.csv", sense="spend").splitlines()) - 1
        assert (
            {own["sense"]: own["count"] for own in client.get("counts")["rows"]}["spend"]
            == n_rows
            > 5
        )


def test_drafted_examples_stay_known_as_such(tmp_path):
    examples = {"flower": FLOWERS, "spend": SPENDING}
    rows = [
        {"word": "花", "sense": s, "examples": own, "written_by": "Chatty"}
        for s, own in examples.items()
    ]
    with opened("books", "work", inventory=write_jsonl(tmp_path / "drafted.jsonl", rows)) as client:
        assert client.settled()["word"]["is_written"]
    assert "held_out_examples" not in spacy_wsd.train("work", cross_validate=True).meta


def test_the_concordance_keeps_labels_and_guesses_apart(client, tmp_path):
    client.change("sense", sense="=1+1", gloss="")
    client.label_some(4)
    client.label(client.lines(show="unlabelled")[0], "=1+1")
    client.change("draw", by="")
    (tmp_path / "lines.csv").write_bytes(data := client.send("download/concordance.csv"))
    senses = [own["sense"] for own in csv.DictReader(io.StringIO(data.decode("utf-8-sig")))]
    assert senses.count("") == 20 and "'=1+1" in senses and "=1+1" not in senses
    summaries = []
    spacy_wsd.train("lines.csv", preset="fast", on_summary=summaries.append)
    assert summaries[0]["targets"] == 5


def test_a_folder_among_the_texts_is_no_text():
    with opened("books", "books/work", words="花") as client:
        client.label(client.lines()[0])
    with opened(output="books/work") as client:
        assert client.get("texts")["files"] == 2
