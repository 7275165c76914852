"""This checkout beside release 0.2.0, built from git, in one run."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .common import empty_cache, report, semeval, varied

RELEASE = "728dc98"
ROOT = Path(__file__).parents[1]

COMMAND = "from spacy_wsd.cli import main; main()"
_PEAK = (
    "import atexit, sys; atexit.register(lambda: print("
    "open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr)); "
)
_TRAIN = "import spacy_wsd; spacy_wsd.train(sys.argv[1], sys.argv[2], preset=sys.argv[3])"
_BEST_OF = """
import json, time, spacy, spacy_wsd
nlp, rows = spacy.load(sys.argv[1]), [json.loads(line) for line in open(sys.argv[2], "rb")]
texts, times = [row["text"] for row in rows], []
for _ in range({rounds}):
    start = time.perf_counter()
    {work}
    times.append(time.perf_counter() - start)
print(min(times))
"""


class Run(NamedTuple):
    seconds: float
    peak: int
    printed: str


class Version(NamedTuple):
    packages: Path
    folder: Path  # For its models and outputs.

    def run(self, code: str, *arguments: object) -> Run:
        start = time.perf_counter()
        result = subprocess.run(
            [sys.executable, "-c", _PEAK + "\n" + code, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": str(self.packages)},
            capture_output=True,
            text=True,
        )
        assert not result.returncode, result.stderr
        return Run(time.perf_counter() - start, int(result.stderr.split()[-1]) >> 10, result.stdout)

    def best_of(self, rounds: int, work: str, model: str, rows: Path) -> float:
        return float(self.run(_BEST_OF.format(rounds=rounds, work=work), model, rows).printed)


@contextmanager
def versions() -> Iterator[tuple[Version, Version]]:
    with tempfile.TemporaryDirectory() as name:
        source, packages, old, new = (Path(name, own) for own in ("source", "lib", "old", "new"))
        for folder in source, old, new:
            folder.mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x"], cwd=source, input=archive, check=True)
        install = ["-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--target"]
        subprocess.run([sys.executable, *install, packages, source], check=True)
        yield Version(packages, old), Version(ROOT, new)


def _write(path: Path, rows: Iterable[dict]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def _row(name: str, old: float, new: float, unit: str) -> tuple[str, ...]:
    return name, f"{old:.4g} {unit}", f"{new:.4g} {unit}", f"{old / new:.2f}"


def speed(data: Path) -> None:
    train, test = semeval(data)
    table: list[tuple] = []
    with versions() as pair:
        folder = pair[0].folder.parent
        corpus, rows = _write(folder / "train.jsonl", train), _write(folder / "test.jsonl", test)
        for preset, n_lines in ("fast", 100_000), ("standard", 8_000):
            lines = (row["text"] + "\n" for row in islice(varied(train), n_lines))
            (text := folder / "text.txt").write_text("".join(lines), "utf-8")
            old, new = (_times(version, preset, corpus, text, rows) for version in pair)
            table += [_row(f"{preset}: {name}", old[name], new[name], "s") for name in old]
    report("Beside the release, on one core", [("", "release", "now", "times as fast"), *table])


def _times(version: Version, preset: str, corpus: Path, text: Path, rows: Path) -> dict[str, float]:
    def command(*arguments: object) -> float:
        return min(version.run(COMMAND, *arguments).seconds for _ in range(2))

    return {
        "train": command("train", corpus, "-o", preset, "--preset", preset),
        "tag": command("tag", preset, text, "-o", "out.jsonl", "--n-process", 1, "--force"),
        "nlp(text)": version.best_of(3, "for text in texts: nlp(text)", preset, rows),
        "nlp.pipe": version.best_of(3, "list(nlp.pipe(texts))", preset, rows),
    }


def large_encoder(data: Path) -> None:
    """Both learn from every fourth word, and tag its test sentences from raw text."""
    train, test = semeval(data)
    words = sorted({row.targets[0]["word"] for row in train})[::4]
    some, tested = ([r for r in own if r.targets[0]["word"] in words] for own in (train, test))
    table = []
    with versions() as pair, empty_cache():
        folder = pair[0].folder.parent
        corpus, rows = _write(folder / "train.jsonl", some), _write(folder / "test.jsonl", tested)
        for preset in "transformer", "cascade":
            for version in pair:
                version.run(_TRAIN, corpus, preset, preset)
            old, new = (own.best_of(2, "list(nlp.pipe(texts))", preset, rows) for own in pair)
            table.append(_row(preset, old, new, "s"))
    report("nlp.pipe beside the release", [("", "release", "now", "times as fast"), *table])


def memory(data: Path) -> None:
    train, generator = semeval(data)[0], random.Random(0)
    many_senses = (
        {
            **row,
            "targets": [
                {**t, "word": "一词", "sense": str(generator.randrange(200))}
                for t in row["targets"]
            ],
        }
        for row in islice(varied(train), 5000)
    )
    table: list[tuple] = []
    with versions() as pair:
        for name, rows in [
            ("one word, 200 senses, 5,000 instances", many_senses),
            ("100,000 instances", islice(varied(train), 100_000)),
        ]:
            corpus = _write(pair[0].folder.parent / "corpus.jsonl", rows)
            old, new = (version.run(_TRAIN, corpus, len(table), "fast") for version in pair)
            table.append(
                (
                    *_row(name, old.peak, new.peak, "MB"),
                    *_row("", old.seconds, new.seconds, "s")[1:],
                )
            )
    header = "", "release", "now", "ratio", "release", "now", "ratio"
    report("Peak memory and time of training `fast`", [header, *table])
