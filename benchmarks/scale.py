"""How time and memory grow with the text, the corpus and the processes."""

import random
import re
import tempfile
from itertools import islice
from pathlib import Path
from typing import Any

import spacy_wsd

from .common import BASE, in_new_process, peak_megabytes, report, semeval, timed, varied

HEADER = "", "seconds", "peak MB", "time ratio", "memory ratio"


def tagging(data: Path) -> None:
    train, _ = semeval(data)
    rows: list[Any] = [HEADER]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for base, size in ("none", 20_000), (BASE, 1_000):
            spacy_wsd.train(train, folder / "model", base=base, preset="fast")
            runs = {}
            for lines in size, 10 * size:
                text = "\n".join(row["text"] for row in islice(varied(train), lines))
                (folder / "text.txt").write_text(text, "utf-8")
                runs[f"base {base}, {lines} lines"] = in_new_process(_tag, folder, 1)
            rows += _compare(runs)
        two, _ = in_new_process(_tag, folder, 2)
        (folder / "text.txt").write_text(re.sub(r"\W", "", text * 3)[:1_000_000], "utf-8")
        seconds, peak = in_new_process(_tag, folder, 1)
        rows.append(
            (f"base {BASE}, a million characters, no punctuation", f"{seconds:.1f}", peak, "", "")
        )
    report("`tag_files`, loading the model included", rows)
    one = list(runs.values())[-1][0]
    report(
        "The last run on two processes",
        [("seconds", "speed-up"), (f"{two:.1f}", f"{one / two:.2f}")],
    )


def _tag(folder: Path, n_process: int) -> tuple[float, int]:
    files = folder / "model", folder / "text.txt", folder / "out.jsonl"
    seconds, tally = timed(lambda: spacy_wsd.tag_files(*files, n_process=n_process))
    assert not tally.errors, tally.errors
    return seconds, peak_megabytes()


def training(data: Path) -> None:
    rows: list[Any] = [HEADER]
    for sizes in [((10_000, 40), (100_000, 40)), ((6_000, 200), (60_000, 2000))]:
        runs = {
            f"{n} instances, {words} words": in_new_process(_train, data, n, words)
            for n, words in sizes
        }
        rows += _compare(runs)
    report("Training `fast` with no base, selection included", rows)


def _train(data: Path, size: int, n_words: int) -> tuple[float, int]:
    train, _ = semeval(data)
    rows = list(islice(varied(random.Random(0).sample(train, len(train))), size))
    for number, row in enumerate(rows):
        row["targets"] = [
            {**t, "word": f"{t['word']}{number % (n_words // 40)}"} for t in row["targets"]
        ]
    spacy_wsd.train(
        train[:50], preset="fast"
    )  # Loads the dictionaries, which is no part of the growth.
    return timed(lambda: spacy_wsd.train(rows, preset="fast"))[0], peak_megabytes()


def _compare(runs: dict[str, tuple[float, int]]) -> list[tuple]:
    first_seconds, first_peak = next(iter(runs.values()))
    return [
        (name, f"{seconds:.1f}", peak, f"{seconds / first_seconds:.1f}", f"{peak / first_peak:.2f}")
        for name, (seconds, peak) in runs.items()
    ]
