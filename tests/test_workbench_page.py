"""The workbench's page in a real browser, against the real server."""

import csv
import re
from contextlib import ExitStack

import pytest
from bench import sense_of, write_books
from helpers import ROOT, read_jsonl
from playwright.sync_api import expect

import spacy_wsd

EVIL = "<img src=x onerror=window.hacked=1>"
PAGE = ROOT / "spacy_wsd" / "workbench" / "page"

expect.set_options(timeout=30_000)


@pytest.fixture
def start(browser, tmp_path, monkeypatch):
    write_books(tmp_path)
    monkeypatch.chdir(tmp_path)
    faults = []

    def open_page(*texts, locale="en-GB", **options):
        workbench = stack.enter_context(
            spacy_wsd.label(texts, "work", browser=False, wait=False, **options)
        )
        page = stack.enter_context(browser.new_context(locale=locale)).new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda own: own.url.startswith(workbench.url) or faults.append(own.url))
        page.goto(workbench.url)
        page.workbench = workbench
        return page

    with ExitStack() as stack:
        yield open_page
    assert not faults


def cursor(page):
    line = page.locator(".line.cursor:not([data-status=loading])")
    return "".join(line.locator(part).inner_text() for part in (".left", "mark", ".right"))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("#saved")).to_have_attribute("data-state", "saved")


def label_by_key(page, count):
    for _ in range(count):
        text = cursor(page)
        press(page, "1" if sense_of(text) == "flower" else "2")
        expect(page.locator(".line.cursor")).not_to_contain_text(text)


def saved():
    return [own["targets"][0] for own in read_jsonl("work/labels.jsonl")]


def test_from_nothing_to_senses_by_clusters(start):
    page = start("books")
    page.locator(".empty input").fill("花")
    page.keyboard.press("Enter")
    expect(page.locator(".chip.guess").first).to_be_visible()
    expect(page.locator("#senses")).to_contain_text("no authority")
    page.get_by_text("Start over").click()
    page.get_by_text("Delete the senses").click()
    page.get_by_text("Discover senses in the texts").click()
    page.get_by_label("Clusters").select_option("2")
    expect(page.locator(".cluster")).to_have_count(2)
    assert (
        sum(int(re.search(r"\d+", own)[0]) for own in page.locator(".size").all_inner_texts())
        == 120
    )
    for name, cluster in zip(["one", EVIL], page.locator(".cluster").all(), strict=True):
        cluster.get_by_role("checkbox").last.uncheck()
        cluster.locator("[name=sense]").fill(name)
        page.keyboard.press("Enter")
        expect(cluster.locator(".chip.accepted")).to_have_count(5)
    assert [(own["sense"], own["accepted_guess"]) for own in saved()] == [("one", True)] * 5 + [
        (EVIL, True)
    ] * 5

    page.get_by_label("Change one").click()
    page.locator("dialog [name=sense]").press_sequentially("1su")  # None of them is a command here.
    page.keyboard.press("Enter")
    expect(page.locator(".sense").first).to_contain_text("1su")
    page.get_by_label(re.compile("Change .*1su")).click()
    page.get_by_label("Merge into").select_option(EVIL)
    page.locator("dialog .primary").click()
    expect(page.locator(".sense")).to_have_count(1)
    assert [own["sense"] for own in saved()] == [EVIL] * 10
    press(page, "u")
    expect(page.locator(".sense")).to_have_count(2)
    assert page.evaluate("window.hacked") is None


def test_labelling_by_keyboard(start):
    page = start("books", inventory="senses.csv")
    first = cursor(page)
    label_by_key(page, 6)
    expect(page.locator(".chip.label")).to_have_count(6)
    expect(page.locator(".cursor .chip.guess")).to_be_visible()
    styles = [
        page.locator(own).first.evaluate("e => getComputedStyle(e).borderStyle")
        for own in (".chip.label", ".chip.guess")
    ]
    assert styles == ["solid", "dashed"] and page.locator(".line").first.inner_text().count(
        first[:2]
    )
    press(page, "Enter", "s", "x")
    # As Chromium reports the key 2 while an input method is on.
    page.evaluate(
        "dispatchEvent(new KeyboardEvent('keydown', {key: 'Process', code: 'Digit2', keyCode: 229}))"
    )
    press(page, "Shift+ArrowDown", "Shift+ArrowDown", "1")
    statuses = ["accepted", "skipped", "labelled", "labelled", *["accepted"] * 3, "guessed"]
    assert (
        page.locator(".line").evaluate_all("own => own.slice(6, 14).map(e => e.dataset.status)")
        == statuses
    )
    assert [own["sense"] for own in saved()[7:]] == [None, "-", "spend", *["flower"] * 3]
    press(page, "u")
    expect(page.locator(".cursor")).to_have_attribute("data-index", "10")
    assert len(saved()) == 10
    text = cursor(page)
    for key in "1", "u", "2":  # A slip, put right at once.
        page.keyboard.press(key)
    expect(page.locator(".line").nth(10).locator(".chip.label")).to_contain_text("spend")
    assert [
        (own["text"], own["targets"][0]["sense"]) for own in read_jsonl("work/labels.jsonl")[10:]
    ] == [(text, "spend")]
    # The search box opens while the undo is still on its way.
    focused = page.evaluate("""() => {
      for (const code of ["KeyU", "Slash"]) dispatchEvent(new KeyboardEvent("keydown", { code }));
      return document.activeElement.id;
    }""")
    assert focused == "search"
    press(page, "1", "s", "Escape")
    assert len(saved()) == 10
    page.get_by_label("Sort").select_option("doubt")
    expect(page.locator(".cursor")).to_have_attribute("data-index", "0")
    order = page.locator(".line").evaluate_all("own => own.map(e => e.id)")
    label_by_key(page, 2)
    assert page.locator(".line").evaluate_all("own => own.map(e => e.id)") == order
    press(page, "o")
    expect(page.locator("#details")).to_contain_text("against")
    text = cursor(page)
    page.wait_for_url(re.compile("open=1"))
    page.reload()
    assert cursor(page) == text and page.get_by_label("Sort").input_value() == "doubt"
    expect(page.locator("#details .passage:not(.beside)")).to_have_text(text)

    press(page, "n")
    expect(page.locator(".line")).to_have_count(4)
    label_by_key(page, 10)
    assert [own.get("picked") for own in saved()[-10:]] == ["doubt"] * 10


def test_checking_counting_and_taking_it_away(start, tmp_path):
    page = start("books", inventory="senses.csv")
    label_by_key(page, 6)
    page.get_by_text("Check and count").click()
    page.get_by_text("Draw a sample").click()
    for _ in range(40):
        text = page.locator(".sample .passage").inner_text()
        assert not page.locator(".chip").count()
        press(page, "1" if sense_of(text) == "flower" else "2")
    expect(page.locator(".accuracy")).to_contain_text("from 40 checks")
    page.get_by_text("Save the model").click()
    expect(page.locator(".toast")).to_contain_text("The model is saved")
    counts = spacy_wsd.count("work/model", "books", "expected.csv", by="work", checked="work")
    assert sorted(map(int, page.locator(".share .total").all_inner_texts())) == sorted(
        own["count"] for own in counts
    )
    assert page.locator(".panel .interval").count() == 4

    page.locator(".panel", has_text="spend").locator(".share", has_text="b-autumn").click()
    expect(page.get_by_label("Book")).to_have_value("b-autumn")
    expect(page.locator(".chip").first).to_contain_text("spend")
    shown = page.locator(".line[data-status=guessed]").evaluate_all(
        "own => own.map(e => [...e.querySelectorAll('.left, mark, .right, .chip span, .score')].map(p => p.textContent))"
    )
    tagged = spacy_wsd.tag("work/model", ["".join(own[:3]) for own in shown])
    assert shown and [own[3:] for own in shown] == [
        [t["sense"], f"{t['score']:.0%}"] for r in tagged for t in r["targets"]
    ]
    for name in "counts.csv", "concordance.csv", "shares.svg", "report.html":
        page.get_by_text("Download").click()
        with page.expect_download() as download:
            page.locator(f'[name="{name}"]').click()
        download.value.save_as(name)
    assert (tmp_path / "counts.csv").read_bytes() == (tmp_path / "expected.csv").read_bytes()
    rows = list(csv.DictReader((tmp_path / "concordance.csv").read_text("utf-8-sig").splitlines()))
    assert f"{len(rows)} lines" in page.inner_text(".count")
    assert "b-autumn" in (tmp_path / "shares.svg").read_text("utf-8")
    assert "A person checked 40 uses" in (tmp_path / "report.html").read_text("utf-8")


def test_two_tabs_and_a_server_that_stops(start):
    page = start("books", inventory="senses.csv")
    other = page.context.new_page()
    other.goto(page.url)
    cursor(other)
    label_by_key(page, 1)
    expect(other.locator(".toast")).to_contain_text("Another tab")
    expect(other.locator(".chip.label")).to_have_count(1)
    page.workbench.close()
    page.keyboard.press("1")
    expect(page.locator(".notice.error")).to_contain_text("has stopped")
    expect(page.locator(".chip.saving")).to_have_count(0)
    assert page.locator(".chip.label").count() == len(saved()) == 1


def test_senses_from_a_chat_window_in_chinese(start, tmp_path):
    (tmp_path / "books" / "c.txt").write_text(f"{EVIL}爷爷来了。", "utf-8")
    page = start("books", locale="zh-CN", words="爷爷")
    page.get_by_text("请大模型来写").click()
    prompt = page.locator("[name=prompt]").input_value()
    assert "- 爷爷" in prompt and "院子" not in prompt
    page.locator("[name=reply]").fill("好的！")
    page.locator("dialog .primary").click()
    expect(page.locator("dialog .fault")).to_contain_text("回复里没有")
    page.locator("[name=reply]").fill(
        "好的：\n|word|sense|gloss|example 1|\n|-|-|-|-|\n|爷爷|kin|祖父|我[爷爷]种花。|\n|爷爷|elder|老年男子|老[爷爷]您好。|"
    )
    page.locator("dialog .primary").click()
    expect(page.locator(".chip.guess")).to_have_count(13)
    expect(page.locator(".line").last).to_contain_text(EVIL)
    assert page.evaluate("window.hacked") is None
    page.get_by_label("浅色或深色").click()
    page.get_by_text("English").click()
    expect(page.get_by_text("Check and count")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_all_that_the_page_says_is_in_chinese_too():
    code = "".join(
        path.read_text("utf-8") for path in PAGE.glob("*.js") if path.name != "chinese.js"
    )
    chinese = (PAGE / "chinese.js").read_text("utf-8")
    said = set(re.findall(r'\bt\(\s*"([^"]+)"', code))
    assert (
        len(said) > 100
        and [own for own in said if not re.search(f'^  "?{re.escape(own)}"?:', chinese, re.M)] == []
    )
