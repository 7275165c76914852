"""`tag` for files and folders: streamed, atomic, resumable, on one machine or a cluster."""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..util.atomic import refuse_to_overwrite, remove_drafts, replacing
from ..util.errors import WsdError
from ..formats.files import OUTPUTS, check_output, extension, read_files, write_file
from ..formats.jsonl import write_jsonl
from ..formats.records import GUESS_KEYS, Job, Options, Record
from ..pipeline.wsd import check_threshold
from ..util.progress import track
from .contexts import chunks
from .models import model_folder
from .workers import ModelSpec, digest, map_in_order, process_pool, tag_chunk

STAMP_FOLDER = ".spacy-wsd"

ChunkMap = Callable[[Callable, Iterable[list[Record]]], Iterable[list[Record]]]


@dataclass
class Tally:
    """What a run did."""

    texts: int = 0
    senses: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    files: int = 0
    already_done: int = 0
    errors: list[str] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.texts += other.texts
        self.senses.update(other.senses)
        self.skipped.update(other.skipped)
        self.files += other.files
        self.already_done += other.already_done
        self.errors += other.errors

    def count(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self.texts += 1
            self.senses.update((target["word"], target["sense"]) for target in record.targets)
            yield record


@dataclass(frozen=True)
class FileJob:
    model: ModelSpec
    options: Options
    source: Path
    output: Path | None  # None: standard output.
    stamp: Path | None = None  # Where to note that the job is done, so that a rerun skips it.

    def run(self, map_chunks: ChunkMap = map) -> Tally:
        """A fault of the file is returned rather than raised, so that other files can finish."""
        try:
            inputs = self._describe_inputs() if self.stamp else None
            if done := self._earlier_result(inputs):
                return done
            tally = self._tag(map_chunks)
            self._write_stamp(inputs, tally)
            return tally
        except BrokenPipeError:
            raise
        except (WsdError, OSError) as error:
            is_placed = str(self.source) in str(error)
            return Tally(errors=[str(error) if is_placed else f"{self.source}: {error}"])

    def _tag(self, map_chunks: ChunkMap) -> Tally:
        tally = Tally(files=1)
        job = Job(self.options, tally.skipped, streaming=True)
        records = track(read_files([self.source], job), f"Tagging {self.source.name}")
        tagged = map_chunks(partial(tag_chunk, self.model), chunks(records))
        results = tally.count(record for chunk in tagged for record in chunk)
        if self.output:
            write_file(self.output, results, job, [*GUESS_KEYS, "id"])
        else:
            write_jsonl(sys.stdout.buffer, results, job)
            sys.stdout.flush()
        return tally

    def _describe_inputs(self) -> str:
        model = self.model.digest, self.model.threshold, version("spacy-wsd")
        return sha256(repr((model, asdict(self.options), digest(self.source))).encode()).hexdigest()

    def _earlier_result(self, inputs: str | None) -> Tally | None:
        if not (self.stamp and self.output and self.stamp.is_file() and self.output.is_file()):
            return None
        try:
            stamp = json.loads(self.stamp.read_bytes())
            if (stamp["inputs"], stamp["output"]) != (inputs, digest(self.output)):
                return None
            senses = Counter({(word, sense): count for word, sense, count in stamp["senses"]})
            return Tally(stamp["texts"], senses, Counter(stamp["skipped"]), files=1, already_done=1)
        except (ValueError, KeyError, TypeError):
            return None

    def _write_stamp(self, inputs: str | None, tally: Tally) -> None:
        if self.stamp and self.output:
            senses = [[*pair, count] for pair, count in tally.senses.items()]
            stamp = {"inputs": inputs, "output": digest(self.output), "texts": tally.texts}
            with replacing(self.stamp) as draft:
                draft.write_text(json.dumps(stamp | {"senses": senses, "skipped": tally.skipped}))


def tag_files(
    model: str | Path,
    source: str | Path,
    output: str | Path | None = None,
    *,
    threshold: float | None = None,
    n_process: int = 1,
    scheduler: str | None = None,
    to: str = "jsonl",
    **options: Any,
) -> Tally:
    """Tag a file, or each file below a folder. Faults of single files are in the result's `errors`.

    A folder's outputs go into the folder `output`, named as their inputs plus the extension `to`.
    """
    check_threshold(threshold)
    n_process = (os.cpu_count() or 1) if n_process == -1 else n_process
    if n_process < 1:
        raise WsdError("--n-process must be at least 1, or -1 for every core.")
    source, folder, settings = Path(source), model_folder(model).resolve(), Options(**options)
    if not output and (scheduler or source.is_dir()):
        raise WsdError("A folder or a cluster needs an output to write to. Give -o.")
    refuse_to_overwrite(output, [source, settings.key])
    destination = Path(output) if output else None
    if scheduler and destination:  # Workers have working directories of their own.
        source, destination = source.resolve(), destination.resolve()
        settings = replace(settings, key=settings.key and Path(settings.key).resolve())
    spec = ModelSpec(folder, digest(folder), threshold)
    if source.is_dir() and destination:
        jobs = _folder_jobs(spec, settings, source, destination, to.lstrip("."))
    else:
        jobs = [FileJob(spec, settings, source, destination)]
    for job in jobs[:1]:
        if job.output:
            check_output(job.output)

    total = Tally()
    results = _on_cluster(jobs, scheduler) if scheduler else _on_this_machine(jobs, n_process)
    for tally in track(results, "Files", len(jobs)) if len(jobs) > 1 else results:
        total.add(tally)
    total.errors.sort()
    if destination and source.is_dir():
        remove_drafts(destination)
    elif destination:
        remove_drafts(destination.parent, destination.name)
    return total


def files_below(folder: Path, but_not: Path | None = None) -> list[Path]:
    """Without hidden files, and without the lock files of an open spreadsheet."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        and not (but_not and path.resolve().is_relative_to(but_not))
    ]


def _folder_jobs(
    spec: ModelSpec, options: Options, source: Path, output: Path, to: str
) -> list[FileJob]:
    if not output.is_dir() and (output.exists() or extension(output) in OUTPUTS):
        raise WsdError(f"{output}: the input is a folder, so the output must be one too. See --to.")
    if source.resolve().is_relative_to(output.resolve()):
        raise WsdError(f"{output}: holds the input folder. Write to a folder of its own.")
    names = [path.relative_to(source) for path in files_below(source, output.resolve())]
    if not names:
        raise WsdError(f"{source}: has no files to tag.")
    return [
        FileJob(
            spec,
            options,
            source / name,
            output / f"{name}.{to}",
            output / STAMP_FOLDER / f"{name}.{to}",
        )
        for name in names
    ]


def _on_this_machine(jobs: Sequence[FileJob], n_process: int) -> Iterator[Tally]:
    if n_process == 1:
        yield from (job.run() for job in jobs)
        return
    sizes = [job.source.stat().st_size if job.source.exists() else 0 for job in jobs]
    with process_pool(n_process) as pool:
        # A file that would keep one worker busy long after the rest is shared out in chunks.
        is_large = [2 * n_process * size >= sum(sizes) for size in sizes]
        futures = [
            pool.submit(job.run) for job, large in zip(jobs, is_large, strict=True) if not large
        ]
        yield from (future.result() for future in as_completed(futures))
        in_order = partial(map_in_order, pool, ahead=2 * n_process)
        yield from (job.run(in_order) for job, large in zip(jobs, is_large, strict=True) if large)


def _on_cluster(jobs: Sequence[FileJob], address: str) -> Iterator[Tally]:
    try:
        import distributed
    except ImportError:
        raise WsdError(
            '--scheduler needs Dask. In a clone of spacy_wsd, run: pip install ".[dask]"'
        ) from None
    with ExitStack() as stack:
        try:
            client = stack.enter_context(distributed.Client(address, set_as_default=False))
        except (OSError, ValueError) as error:
            raise WsdError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        # Dask runs the job of a lost worker again, which is safe as each output is atomic.
        futures = {client.submit(FileJob.run, job, pure=False): job for job in jobs}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:  # Whatever went wrong on a worker concerns one file.
                yield Tally(errors=[f"{futures[future].source}: failed on the cluster: {error!r}"])
