"""The work of tagging files: streamed, atomic, resumable, on one machine or a cluster."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from .. import __version__
from ..corpus.reading import files_below, read_files
from ..formats.files import cites_works, write_file
from ..formats.records import CITATION_KEYS, GUESS_KEYS, Job, Options, Record, chunks
from ..formats.sheets import SHEETS
from ..formats.source import STANDARD_STREAM, extension
from ..util.atomic import replacing
from ..util.errors import WsdError
from ..util.memory import rare_collection
from ..util.progress import track
from .labels import Labels
from .tally import Tally
from .workers import ModelSpec, digest, map_in_order, process_pool

STAMP_FOLDER = ".spacy-wsd"

ChunkMap = Callable[[Callable, Iterable[list[Record]]], Iterable[tuple[list[Record], Tally]]]


class InputFile(NamedTuple):
    path: Path
    cited_as: str


@dataclass(frozen=True)
class FileJob:
    model: ModelSpec
    options: Options
    sources: tuple[InputFile, ...]
    output: Path
    labels: Labels
    lists_dropped: bool
    stamp: Path | None = None  # Where to note that the job is done, so that a rerun skips it.

    def run(self, map_chunks: ChunkMap = map) -> Tally:
        """A fault of the file is returned rather than raised, so that other files can finish."""
        try:
            inputs = self._describe_inputs() if self.stamp else None
            if (stamp := self.untouched_stamp()) and stamp["inputs"] == inputs:
                return Tally.of_earlier_run(stamp["tally"])
            with rare_collection():
                tally = self._tag(map_chunks)
            if self.stamp:
                stamp = {"inputs": inputs, "output": digest(self.output), "tally": tally.to_json()}
                with replacing(self.stamp) as draft:
                    draft.write_text(json.dumps(stamp))
            return tally
        except BrokenPipeError:
            raise
        except (WsdError, OSError) as error:
            is_placed = any(
                str(path) in str(error) or path == STANDARD_STREAM for path in self.paths
            )
            return Tally(errors=[str(error) if is_placed else f"{self.name}: {error}"])

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self.sources]

    @property
    def name(self) -> str:
        return str(self.paths[0]) + " and others" * (len(self.sources) > 1)

    def untouched_stamp(self) -> dict | None:
        """That of an earlier run, if its output is still as it was written."""
        if not (self.stamp and self.stamp.is_file() and self.output.is_file()):
            return None
        try:
            stamp = json.loads(self.stamp.read_bytes())
            return stamp if stamp["output"] == digest(self.output) else None
        except (ValueError, KeyError, TypeError):
            return None

    def _tag(self, map_chunks: ChunkMap) -> Tally:
        job = Job(self.options, streaming=True, is_word=self._is_word, cited_as=dict(self.sources))
        tally = Tally(skipped=job.skipped, notes=job.notes, files=len(self.sources))
        records = track(read_files(self.paths, job), f"Tagging {Path(self.name).name}")
        tag = partial(self.model.tag, self.labels, self.lists_dropped)

        def tagged() -> Iterator[Record]:
            for chunk, of_chunk in map_chunks(tag, chunks(records)):
                tally.add(of_chunk)
                yield from chunk

        columns = [*GUESS_KEYS, "id", *["held_by"] * self.lists_dropped]
        if extension(self.output) in SHEETS and any(
            cites_works(own, Job(self.options, streaming=True)) for own in self.paths
        ):
            columns += CITATION_KEYS
        write_file(self.output, tagged(), job, columns)
        return tally

    def _is_word(self, spelling: str) -> bool:
        return self.model.tagger().lexicon.has(spelling)

    def _describe_inputs(self) -> str:
        sources = [(digest(path), cited_as) for path, cited_as in self.sources]
        inputs = self.model[1:], __version__, asdict(self.options), self.labels, self.lists_dropped
        return sha256(repr((inputs, sources)).encode()).hexdigest()


def sources_of(paths: Sequence[Path], output: Path, reading: Job) -> tuple[InputFile, ...]:
    """For one output. Each file is read once, and cited by its path as given."""
    files = []
    for path in paths:
        below = files_below(path, reading, output.resolve()) if path.is_dir() else [path]
        if not below:
            raise WsdError(f"{path}: has no files to tag.")
        files += below
    once = {file.resolve(): file for file in files}.values()
    return tuple(InputFile(file, file.as_posix()) for file in once)


def folder_jobs(whole: FileJob, paths: Sequence[Path], to: str, reading: Job) -> list[FileJob]:
    """An output for each file, named by its path within its folder."""
    output, jobs = whole.output, {}
    for path in paths:
        if path.resolve().is_relative_to(output.resolve()):
            raise WsdError(f"{output}: holds the input {path}. Write to a folder of its own.")
        top = path if path.is_dir() and len(paths) == 1 else path.parent
        for file, _ in sources_of([path], output, reading):
            name = file.relative_to(top)
            if name in jobs or ".." in name.parts:
                raise WsdError(
                    f"{file}: would be written as {output / name}, as another input would. Tag "
                    "them apart, or into one file."
                )
            jobs[name] = replace(
                whole,
                sources=(InputFile(file, name.as_posix()),),
                output=output / f"{name}.{to}",
                stamp=output / STAMP_FOLDER / f"{name}.{to}",
            )
    return list(jobs.values())


def _absolute(job: FileJob) -> FileJob:
    """Workers have working directories of their own."""
    return replace(
        job,
        options=replace(job.options, key=job.options.key and Path(job.options.key).absolute()),
        sources=tuple(source._replace(path=source.path.absolute()) for source in job.sources),
        output=job.output.absolute(),
        stamp=job.stamp and job.stamp.absolute(),
    )


def on_this_machine(jobs: Sequence[FileJob], n_process: int) -> Iterator[Tally]:
    if n_process == 1:
        yield from (job.run() for job in jobs)
        return
    sizes = [sum(path.stat().st_size for path in job.paths if path.exists()) for job in jobs]
    with process_pool(n_process) as pool:
        # A file that would keep one worker busy long after the rest is shared out in chunks.
        is_large = [2 * n_process * size >= sum(sizes) for size in sizes]
        futures = [
            pool.submit(job.run) for job, large in zip(jobs, is_large, strict=True) if not large
        ]
        yield from (future.result() for future in as_completed(futures))
        in_order = partial(map_in_order, pool, ahead=2 * n_process)
        yield from (job.run(in_order) for job, large in zip(jobs, is_large, strict=True) if large)


def on_cluster(jobs: Sequence[FileJob], address: str) -> Iterator[Tally]:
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
        futures = {client.submit(FileJob.run, _absolute(job), pure=False): job for job in jobs}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:  # Whatever went wrong on a worker concerns one file.
                yield Tally(errors=[f"{futures[future].name}: failed on the cluster: {error!r}"])
