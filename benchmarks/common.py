"""The corpora, and ways to time and weigh a piece of work."""

import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from spacy.language import Language

from spacy_wsd.formats.records import Options, Record
from spacy_wsd.report import terminal
from spacy_wsd.workflow.corpus import read_corpus

BASE = "zh_core_web_sm"


def semeval(data: Path) -> tuple[list[Record], list[Record]]:
    folder = next(path for name in ("semeval", "semeval2007") if (path := data / name).is_dir())
    key = Options(key=folder / "ChineseLS.test.key")
    return read_corpus(folder / "train.tar.bz2").records, read_corpus(
        folder / "test.tar.bz2", key
    ).records


def zuozhuan(data: Path) -> tuple[list[Record], list[Record]]:
    train, test = (data / "zuozhuan" / f"{part}_list_f.txt" for part in ("train", "test"))
    return read_corpus(train).records, read_corpus(test).records


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The shortest time in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_new_process(function: Callable, *arguments: Any) -> Any:
    """So that peak memory and load time are this work's alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_megabytes() -> int:
    """Linux only. Unlike `getrusage`, this does not inherit the parent's peak."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) >> 10


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 2**20


def saved_megabytes(nlp: Language) -> float:
    with tempfile.TemporaryDirectory() as folder:
        nlp.to_disk(folder)
        return megabytes(Path(folder))


def report(title: str, rows: Iterable[Sequence[Any]]) -> None:
    """A float is shown as a percentage, so other numbers come as strings."""
    terminal.show([f"\n## {title}", *terminal.table(rows)])
