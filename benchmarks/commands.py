"""Each command on an input of the usual size, and on ten times as much."""

import tempfile
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from spacy_wsd.formats.jsonl import json_line

from .common import empty_cache, report, semeval, varied
from .release import COMMAND, ROOT, Version

USUAL = 1000  # Sentences, each with one label.
RUNS = [
    "train labels.jsonl -o model",
    "train labels.jsonl --start fixed -o more",
    "evaluate fixed labels.jsonl",
    "audit labels.jsonl",
    "select labels.jsonl -o chosen.cfg",
    "convert labels.jsonl -o labels.xlsx",
    "agree labels.jsonl labels.xlsx",
    "tag fixed text.txt -o tagged.xlsx --n-process 1",
    "suggest fixed text.txt -o todo.xlsx",
    "suggest fixed text.txt --random -o check.xlsx",
    "count fixed text.txt -o counts.csv --report counts.html --n-process 1",
    "explain fixed {text}",
    "senses model",
    "draft words.txt",
    "package model -o dist",
]


def commands(data: Path) -> None:
    train, columns = semeval(data)[0], []
    spread = sorted(train, key=lambda row: row["text"][::-1])  # Every word is in each part.
    with tempfile.TemporaryDirectory() as top, empty_cache():
        for size in USUAL, 10 * USUAL:
            (folder := Path(top, str(size))).mkdir()
            rows = list(islice(varied(spread), size))
            _write(folder / "labels.jsonl", (json_line(row).decode() for row in rows))
            _write(folder / "text.txt", (row["text"] + "\n" for row in rows))
            _write(folder / "words.txt", (row["text"][:3] + "\n" for row in rows[: size // 10]))
            here, text = Version(ROOT, folder), "".join(row["text"] for row in rows[: size // 200])
            if size == USUAL:
                here.run(COMMAND, "train", "labels.jsonl", "-o", Path(top, "fixed"))
            (folder / "fixed").symlink_to(Path(top, "fixed"))
            runs = ([own.format(text=text) for own in run.split()] for run in RUNS)
            columns.append([here.run(COMMAND, *arguments) for arguments in runs])
    table = [
        (
            " ".join(
                own
                for own in run.split()
                if own == run.split()[0] or own in ("--start", "--random")
            ),
            f"{few.seconds:.1f}",
            f"{many.seconds:.1f}",
            few.peak,
            many.peak,
        )
        for run, few, many in zip(RUNS, *columns, strict=True)
    ]
    header = "command", "seconds", "for ten times as much", "peak MB", "for ten times as much"
    report(f"`standard` on {USUAL:,} sentences, start-up included", [header, *table])


def _write(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(lines), "utf-8")
