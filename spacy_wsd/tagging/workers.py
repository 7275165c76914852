"""Processes that tag, each of which loads the model once."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, NamedTuple

from ..features.hub_encoder import use_gpu
from ..formats.records import Record
from ..formats.source import COMPRESSIONS
from ..model.member import check_threshold
from ..pipeline.folders import Model, model_folder
from ..text.finder import check_find_mode
from ..util.errors import WsdError
from .labels import Labels
from .tagger import Tagger
from .tally import Tally

_BYTES_OF_SLOW_WORK, _BYTES_OF_QUICK_WORK = 400_000, 8_000_000  # Each worth a process.
_loading = threading.Lock()  # A Dask worker may have several threads.


class ModelSpec(NamedTuple):
    folder: Path
    digest: str  # A worker that outlives a retrained model must not use the old one.
    threshold: float | None
    find: str | None
    gpu: bool
    words: tuple[str, ...] | None

    @classmethod
    def of(
        cls,
        model: Model,
        threshold: float | None,
        find: str | None,
        gpu: bool,
        words: Iterable[str] | None = None,
    ) -> "ModelSpec":
        check_threshold(threshold)
        check_find_mode(find)
        folder = model_folder(model).resolve()
        return cls(
            folder, digest(folder), threshold, find, gpu, None if words is None else tuple(words)
        )

    def tagger(self) -> Tagger:
        with _loading:
            return _tagger(self)

    def tag(
        self, labels: Labels, lists_dropped: bool, records: list[Record]
    ) -> tuple[list[Record], Tally]:
        return records, Tally.of(self.tagger().tag(records, labels, lists_dropped))


def digest(path: Path) -> str:
    """Of a file, or of all files below a folder."""
    total = sha256()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as stream:
                total.update(
                    os.fsencode(file.relative_to(path)) + file_digest(stream, sha256).digest()
                )
    return total.hexdigest()


@lru_cache(maxsize=1)
def _tagger(spec: ModelSpec) -> Tagger:
    if spec.gpu:
        use_gpu()
    return Tagger(spec.folder, spec.threshold, spec.find, spec.words)


def count_processes(n_process: int, tagger: Callable[[], Tagger], paths: Sequence[Path]) -> int:
    """0 asks for as many as the files are worth, since each takes a second or two to start."""
    if n_process < -1:
        raise WsdError(
            "--n-process must be at least 1, or 0 to let the input decide, or -1 for every core."
        )
    if n_process:
        return _count_cores() if n_process == -1 else n_process
    files = [path for path in paths if path.is_file()]
    size = sum(path.stat().st_size * (3 if path.suffix in COMPRESSIONS else 1) for path in files)
    if size < 2 * _BYTES_OF_SLOW_WORK:
        return 1
    models = [member.model for member in tagger().disambiguator.members]
    if any(model.has_large_encoder for model in models):  # torch uses every core by itself.
        return 1
    is_slow = any(model.encoder_features or model.needs for model in models)
    return max(
        min(size // (_BYTES_OF_SLOW_WORK if is_slow else _BYTES_OF_QUICK_WORK), _count_cores()), 1
    )


def _count_cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def process_pool(size: int) -> Iterator[ProcessPoolExecutor]:
    # Spawned, since a fork would copy the progress bar's thread and torch's in mid-step.
    pool = ProcessPoolExecutor(size, multiprocessing.get_context("spawn"), _start_worker)
    callers = set(multiprocessing.active_children())
    try:
        yield pool
    except BrokenProcessPool:
        raise WsdError("A worker process died, perhaps for lack of memory. Run again.") from None
    except BaseException:
        for process in set(multiprocessing.active_children()) - callers:
            process.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    from threadpoolctl import threadpool_limits

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["OMP_NUM_THREADS"] = "1"  # For torch, which is not loaded yet.
    threadpool_limits(1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def map_in_order(
    pool: ProcessPoolExecutor, function: Callable, items: Iterable[Any], ahead: int
) -> Iterator[Any]:
    """Unlike `pool.map`, it reads only `ahead` items beyond the one that it is waiting for."""
    waiting: deque[Future] = deque()
    for item in items:
        waiting.append(pool.submit(function, item))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
