"""The workbench: its speed in a real browser, what "next" saves, and what a kill loses."""

import json
import lzma
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import Any, NamedTuple
from urllib.parse import quote
from urllib.request import Request, urlopen

import numpy as np

from spacy_wsd.formats.jsonl import json_line
from spacy_wsd.formats.records import Record
from spacy_wsd.workbench import labelling, offers
from spacy_wsd.workbench.bench import Bench
from spacy_wsd.workbench.lines import Lines
from spacy_wsd.workbench.opening import open_bench, settings_for

from .common import by_sense, empty_cache, raw_text, report, semeval

N_KEYS, KILLS = 60, 50
SIZES = (200, 300, 400, 500, 600, 800, 1000)

# Each key is timed to the frame that shows the next line, and to the one with new guesses.
_PRESS = """async (digit) => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const list = document.querySelector(".concordance");
  const cursor = () => document.querySelector(".cursor:not([data-status=loading])")?.id;
  const [line, guessed, start] = [cursor(), list.dataset.guessed, performance.now()];
  dispatchEvent(new KeyboardEvent("keydown", { key: digit, code: `Digit${digit}` }));
  do await frame(); while (!cursor() || cursor() === line);
  const moved = performance.now();
  while (list.dataset.guessed === guessed) await frame();
  return [moved - start, performance.now() - start];
}"""
_SCROLL = """async () => {
  const [list, gaps] = [document.querySelector(".scroller"), []];
  let last = await new Promise(requestAnimationFrame);
  for (let n = 0; n < 300; n++) {
    list.scrollTop += 40;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}"""


class Server(NamedTuple):
    process: subprocess.Popen
    url: str
    started: float

    def ask(self, route: str, body: dict | None = None) -> Any:
        data = body and json.dumps(body).encode()
        request = Request(f"{self.url}api/{route}", data, {"Content-Type": "application/json"})
        with urlopen(request) as response:
            return json.load(response)

    @property
    def peak_megabytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) >> 10


@contextmanager
def serving(*arguments: object) -> Iterator[Server]:
    command = [sys.executable, "-m", "spacy_wsd", "label", *map(str, arguments), "--no-browser"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            urls = (re.search(r"http://\S+", line) for line in process.stdout or ())
            yield Server(process, next(filter(None, urls))[0], started)
        finally:
            process.kill()


def _write_text(data: Path, path: Path, size: int, word: str, n_uses: int) -> None:
    """Real paragraphs, with more of those that have the word. Each use has a context of its own."""
    files = [own for own in sorted(raw_text(data).glob("*.xz")) if "classical" not in own.name]
    lines = [
        line for own in files for line in lzma.decompress(own.read_bytes()).decode().split("\n")
    ]
    having, others = ([own for own in lines if (word in own) == has] for has in (True, False))
    generator, chosen, found, length = random.Random(0), [], 0, 0
    while length < size:
        line = generator.choice(others)
        if found < n_uses * length / size:
            sentences = [own for own in generator.choice(having).split("。") if word in own]
            line = sentences[0].replace(word, f"{word}{generator.randrange(10**5)}") + "。"
        chosen.append(line)
        found, length = found + line.count(word), length + len(line)
    path.write_text("\n".join(chosen), "utf-8")


def speed(data: Path) -> None:
    from playwright.sync_api import sync_playwright

    rows = []
    with sync_playwright() as playwright, TemporaryDirectory() as top, empty_cache():
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for size, n_uses in (10**6, 5000), (2 * 10**7, 50_000):
            text, folder = Path(top, f"{size}.txt"), Path(top, str(size))
            _write_text(data, text, size, word := "通过", n_uses)
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(120_000)
            with serving(text, "-o", folder, "--words", word) as server:
                first, n_lines = _first_lines(page, server), page.inner_text(".count")
                gaps = page.evaluate(_SCROLL)
                times = _pressed(page)
                page.keyboard.press("n")
                page.wait_for_selector(".space[style*='144px'] .cursor .chip")  # Four lines.
                offered = _pressed(page)
                while not server.ask(f"state?word={quote(word)}")["is_settled"]:
                    time.sleep(0.5)
                read, megabytes = time.perf_counter() - server.started, server.peak_megabytes
            with serving("-o", folder) as server:
                again = _first_lines(page, server)
            rows.append(
                (
                    *(f"{size:,}", n_lines, f"{first:.1f}", f"{again:.1f}"),
                    *(f"{np.percentile(own, 95):.0f}" for own in (*times.T, *offered.T, gaps)),
                    *(f"{read:.0f}", megabytes),
                )
            )
    header = (
        *("characters", "uses", "first lines, s", "on reopening, s", "key, ms", "guesses, ms"),
        *("key in next", "guesses in next", "frame, ms", "all read by, s", "peak MB"),
    )
    columns = zip(header, *rows, strict=True)
    report("The workbench in Chromium (milliseconds are 95th percentiles)", columns)


def _first_lines(page: Any, server: Server) -> float:
    page.goto(server.url)
    page.wait_for_selector(".line .chip")
    return time.perf_counter() - server.started


def _pressed(page: Any) -> np.ndarray:
    times = []
    for number in range(N_KEYS):
        page.wait_for_timeout(300)  # Quicker than anyone reads.
        times.append(page.evaluate(_PRESS, str(1 + number % 2)))
    return np.array(times)


def next_lines(data: Path) -> None:
    """The training set is the texts, and its labels answer."""
    train, test = semeval(data)
    rows = []
    for name, n_seeds in ("next", 3), ("random order", 5):
        runs = [_labelled(train, test, name == "next", seed) for seed in range(n_seeds)]
        rows.append((name, *np.mean(runs, axis=0).tolist()))
    report(
        "SemEval's 40 words in the workbench, by the number of labels",
        [("", *map(str, SIZES)), *rows],
    )


def _labelled(train: list[Record], test: list[Record], takes_next: bool, seed: int) -> list[float]:
    pool = random.Random(seed).sample(train, len(train))
    with TemporaryDirectory() as top:
        texts, senses = Path(top, "texts.jsonl"), Path(top, "senses.jsonl")
        folder = Path(top, "work")
        unlabelled = (own.with_targets([own.locate(own.targets[0])._asdict()]) for own in pool)
        texts.write_bytes(b"".join(json_line(dict(own)) for own in unlabelled))
        senses.write_bytes(b"".join(json_line({"word": w, "sense": s}) for w, s in by_sense(train)))
        folder.mkdir()
        bench = open_bench(folder, settings_for(folder, [texts], [senses], None, {}), None, True)
        list(bench.find())
        places = {
            int(own.places["record"][n]): (own, n)
            for own in bench.lines.values()
            for n in range(len(own))
        }
        order = _offered(bench) if takes_next else map(places.__getitem__, range(len(pool)))
        scores = []
        for size, (lines, row) in zip(range(1, SIZES[-1] + 1), order, strict=False):
            sense = pool[lines.places["record"][row]].targets[0]["sense"]
            given = {int(lines.ids[row]): sense}
            bench.folder.apply(labelling.label_lines(bench, lines.word, given, "chosen"))
            if size in SIZES and (tagger := bench.fitted().tagger):
                pairs = zip(tagger.answer(test).answers, test, strict=True)
                scores.append(
                    float(np.mean([a.sense == own.targets[0]["sense"] for a, own in pairs]))
                )
    return scores


def _offered(bench: Bench) -> Iterator[tuple[Lines, int]]:
    """As a user who presses W, and labels the lines that are then in sight."""
    n_labels: Counter[str] = Counter()
    while True:
        for own in bench.lines.values():
            bench.guess(own, own.fair_sample)
        lines = bench.lines[offers.neediest_word(bench, n_labels)]
        rows = offers.next_rows(bench, lines, np.arange(len(lines)), offers.IN_SIGHT)
        n_labels[lines.word] += len(rows) or len(lines)
        yield from ((lines, row) for row in rows)


def kills(data: Path) -> None:
    with TemporaryDirectory() as top:
        text = Path(top, "text.txt")
        # Copies of a sentence share one label, so labelling one would seem to lose the other's.
        lines = {re.sub(r"\W", "", own["text"]): own["text"] for own in semeval(data)[0]}
        text.write_text("\n".join(lines.values()), "utf-8")
        n_saved, n_lost = killed_runs(text, Path(top, "work"), "说", ["say", "explain"], KILLS)
    report(
        f"{KILLS} runs, each ended by kill -9",
        [("labels shown as saved", "lost"), (n_saved, n_lost)],
    )


def killed_runs(
    text: Path, folder: Path, word: str, senses: Sequence[str], n_runs: int
) -> tuple[int, int]:
    """Labels as fast as it can. The one label that a kill cuts short may or may not be there."""
    generator, allowed, n_saved, n_lost = random.Random(0), dict[int, set[str | None]](), 0, 0
    inventory, query = folder.with_suffix(".jsonl"), f"word={quote(word)}"
    inventory.write_bytes(b"".join(json_line({"word": word, "sense": own}) for own in senses))
    for run in range(n_runs + 1):
        with serving(text, "-o", folder, "--inventory", inventory) as server:
            while not (state := server.ask(f"state?{query}"))["word"]["tallies"]:
                time.sleep(0.05)
            ids, revision = server.ask(f"view?{query}")["ids"][:400], state["revision"]
            for line in server.ask(f"lines?{query}&ids={','.join(map(str, allowed))}")["lines"]:
                n_lost += line["sense"] not in allowed[line["id"]]
                allowed[line["id"]] = {line["sense"]}
            Timer(generator.uniform(0.02, 0.5), server.process.kill).start()
            with suppress(OSError, ValueError, HTTPException):
                while run < n_runs:
                    line, sense = generator.choice(ids), generator.choice(senses)
                    allowed.setdefault(line, {None}).add(sense)
                    label = {"word": word, "ids": [line], "senses": [sense], "how": "chosen"}
                    revision = server.ask("label", label | {"revision": revision})["revision"]
                    allowed[line], n_saved = {sense}, n_saved + 1
    return n_saved, n_lost
