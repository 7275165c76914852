"""The corpora, and ways to time and weigh a piece of work."""

import multiprocessing
import os
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any
from unittest.mock import patch

from spacy_wsd.corpus.merging import read_corpus
from spacy_wsd.features.encoded import EncoderFeatures
from spacy_wsd.formats.records import Options, Record
from spacy_wsd.report.printing import show, table
from spacy_wsd.util.cache import FOLDER_VARIABLE

BASE = "zh_core_web_sm"


@cache
def semeval(data: Path) -> tuple[list[Record], list[Record]]:
    folder = next(path for name in ("semeval", "semeval2007") if (path := data / name).is_dir())
    key = Options(key=folder / "ChineseLS.test.key")
    train, test = read_corpus(folder / "train.tar.bz2"), read_corpus(folder / "test.tar.bz2", key)
    return train.records, test.records


def zuozhuan(data: Path) -> tuple[list[Record], list[Record]]:
    train, test = (data / "zuozhuan" / f"{part}_list_f.txt" for part in ("train", "test"))
    return read_corpus(train).records, read_corpus(test).records


def labelled_corpora(data: Path) -> Iterator[tuple[str, list[Record], list[Record]]]:
    """The two public ones, and any folder in `data` that has train.jsonl and test.jsonl."""
    yield "SemEval-2007", *semeval(data)
    if (data / "zuozhuan").is_dir():
        yield "Zuo Zhuan", *zuozhuan(data)
    for path in sorted(data.glob("*/train.jsonl")):
        parts = (read_corpus(path.with_stem(part)).records for part in ("train", "test"))
        yield path.parent.name, next(parts), next(parts)


def by_sense(records: Iterable[Record]) -> dict[tuple[str, str], list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[record.locate(record.targets[0]).word, record.targets[0]["sense"]].append(record)
    return groups


def draw(records: Iterable[Record], sizes: Sequence[int], seed: int) -> list[Record]:
    """Each sense gets one of the sizes, at random."""
    generator = random.Random(seed)
    return [
        record
        for group in by_sense(records).values()
        for record in generator.sample(group, min(generator.choice(sizes), len(group)))
    ]


def varied(records: list[Record]) -> Iterator[dict]:
    """The corpus over and over, with a new word in each sentence as real text would have."""
    generator = random.Random(0)
    for record in cycle(records):
        prefix = "".join(chr(generator.randrange(0x4E00, 0x9FA5)) for _ in range(3))
        targets = [{**t, "start": t["start"] + 3, "end": t["end"] + 3} for t in record.targets]
        yield {"text": prefix + record["text"], "targets": targets}


@contextmanager
def empty_cache() -> Iterator[None]:
    """For the encoder's vectors, in this process and those that it starts."""
    earlier = os.environ.get(FOLDER_VARIABLE, "")
    with tempfile.TemporaryDirectory() as folder:
        os.environ[FOLDER_VARIABLE] = folder
        yield
    os.environ[FOLDER_VARIABLE] = earlier


def encoding_once() -> AbstractContextManager:
    """Where only accuracy is measured, many models can share the test set's vectors."""
    encode = EncoderFeatures.__call__

    def recall(features: EncoderFeatures, contexts: Any) -> Any:
        return encode(features, contexts) if features.pooled else features.for_training(contexts)

    return patch.object(EncoderFeatures, "__call__", recall)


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
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def report(title: str, rows: Iterable[Sequence[Any]]) -> None:
    """A float is shown as a percentage, so other numbers come as strings."""
    show([f"\n## {title}", *table(rows)])


def raw_text(data: Path) -> Path:
    """The folder `text`, in the data's folder or beside it."""
    return next(path for own in (data, data.parent) if (path := own / "text").is_dir())
