"""How time and memory grow with the text and the processes."""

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
        for base, size in ("none", 20_000), (BASE, 500):
            spacy_wsd.train(train, folder / "model", base=base, preset="fast")
            runs = {}
            for lines in size, 10 * size:
                text = "\n".join(row["text"] for row in islice(varied(train), lines))
                (folder / "text.txt").write_text(text, "utf-8")
                runs[f"base {base}, {lines} lines"] = in_new_process(_tag, folder, 1)
            rows += _compare(runs)
        two, _ = in_new_process(_tag, folder, 2)
        (folder / "text.txt").write_text(re.sub(r"\W", "", text * 6)[:1_000_000], "utf-8")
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


def _compare(runs: dict[str, tuple[float, int]]) -> list[tuple]:
    first_seconds, first_peak = next(iter(runs.values()))
    return [
        (name, f"{seconds:.1f}", peak, f"{seconds / first_seconds:.1f}", f"{peak / first_peak:.2f}")
        for name, (seconds, peak) in runs.items()
    ]
