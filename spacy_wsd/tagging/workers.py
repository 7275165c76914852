"""Processes that tag, each of which loads the model once."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, NamedTuple

from ..features.hub_encoder import use_gpu
from ..formats.records import Record
from ..model.member import check_threshold
from ..pipeline.folders import Model, model_folder
from ..text.finder import check_find_mode
from ..util.errors import WsdError
from .tagger import Tagger
from .tally import Tally

_loading = threading.Lock()  # A Dask worker may have several threads.


class ModelSpec(NamedTuple):
    folder: Path
    digest: str  # A worker that outlives a retrained model must not use the old one.
    threshold: float | None
    find: str
    gpu: bool

    @classmethod
    def of(cls, model: Model, threshold: float | None, find: str, gpu: bool) -> "ModelSpec":
        check_threshold(threshold)
        check_find_mode(find)
        folder = model_folder(model).resolve()
        return cls(folder, digest(folder), threshold, find, gpu)

    def tagger(self) -> Tagger:
        with _loading:
            return _tagger(self)

    def tag(self, records: list[Record]) -> tuple[list[Record], Tally]:
        return records, Tally.of(self.tagger().tag(records))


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
    return Tagger(spec.folder, spec.threshold, spec.find)


def count_processes(n_process: int) -> int:
    n_process = (os.cpu_count() or 1) if n_process == -1 else n_process
    if n_process < 1:
        raise WsdError("--n-process must be at least 1, or -1 for every core.")
    return n_process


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
