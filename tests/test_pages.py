"""The HTML, in a real browser."""

import pytest
from helpers import SAMPLE, SAMPLE_TEST, cli, row, sample

import spacy_wsd

EVIL = "<script>window.hacked=1</script><img src=x onerror='window.hacked=1'>\""


@pytest.fixture
def show(browser):
    def open_page(path):
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        assert page.evaluate("window.hacked") is None
        return page

    return open_page


def test_the_report_shows_the_metrics(nlp, show, tmp_path):
    metrics = spacy_wsd.evaluate(nlp, SAMPLE_TEST, report=tmp_path / "r.html")
    page = show(tmp_path / "r.html")
    assert page.inner_text("#accuracy") == f"{100 * metrics['micro']:.1f}%"
    assert page.locator("#words tbody tr").count() == page.locator(".matrix").count() == 8
    assert page.locator("#calibration circle").count() == len(metrics["bins"])
    assert page.locator(".lines tbody tr").count() == round(68 * (1 - metrics["micro"]))
    assert sum(map(int, page.locator(".matrix .right").all_inner_texts())) == round(
        68 * metrics["micro"]
    )
    assert page.locator(".weights").is_visible() and "用中医方法治病的医生" in page.inner_text(
        "body"
    )


def test_train_reports_on_cross_validation(show, tmp_path):
    cli(
        "train",
        SAMPLE,
        "-o",
        tmp_path / "m",
        "--preset",
        "nb_greedy",
        "--report",
        tmp_path / "r.html",
    )
    page = show(tmp_path / "r.html")
    assert "cross-validation" in page.title() and page.locator(".curve circle").count() == 25
    assert 50 < float(page.inner_text("#accuracy").rstrip("%")) < 90


def test_markup_in_a_corpus_stays_text(show, tmp_path):
    nlp = spacy_wsd.train([*sample("带"), row("[伞]", EVIL)])
    spacy_wsd.evaluate(nlp, [row("<b>x</b>[伞]<script>", "other")], report=tmp_path / "r.html")
    assert {EVIL, "<b>x</b>"} <= set(
        show(tmp_path / "r.html").locator(".lines td").all_inner_texts()
    )
    (tmp_path / "d.html").write_text(spacy_wsd.render(nlp(f"{EVIL}带伞"), page=True), "utf-8")
    page = show(tmp_path / "d.html")
    assert page.locator("mark").all_inner_texts() == ["带", "伞"]
    assert page.inner_text("body").count(EVIL) == 2
