"""The work of tagging files: streamed, atomic, resumable, on one machine or a cluster."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path

from .. import __version__
from ..corpus.reading import files_below, read_files
from ..formats.files import OUTPUTS, write_file
from ..formats.records import GUESS_KEYS, Job, Options, Record, chunks
from ..formats.source import STANDARD_STREAM, extension
from ..util.atomic import replacing
from ..util.errors import WsdError
from ..util.memory import rare_collection
from ..util.progress import track
from .tally import Tally
from .workers import ModelSpec, digest, map_in_order, process_pool

STAMP_FOLDER = ".spacy-wsd"

ChunkMap = Callable[[Callable, Iterable[list[Record]]], Iterable[tuple[list[Record], Tally]]]


@dataclass(frozen=True)
class FileJob:
    model: ModelSpec
    options: Options
    source: Path
    output: Path
    cited_as: str | None = None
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
            is_placed = str(self.source) in str(error) or self.source == STANDARD_STREAM
            return Tally(errors=[str(error) if is_placed else f"{self.source}: {error}"])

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
        job = Job(self.options, streaming=True, is_word=self._is_word, cited_as=self.cited_as)
        tally = Tally(skipped=job.skipped, notes=job.notes, files=1)
        records = track(read_files([self.source], job), f"Tagging {self.source.name}")

        def tagged() -> Iterator[Record]:
            for chunk, of_chunk in map_chunks(self.model.tag, chunks(records)):
                tally.add(of_chunk)
                yield from chunk

        write_file(self.output, tagged(), job, [*GUESS_KEYS, "id"])
        return tally

    def _is_word(self, spelling: str) -> bool:
        return self.model.tagger().lexicon.has(spelling)

    def _describe_inputs(self) -> str:
        inputs = self.model[1:], __version__, asdict(self.options), digest(self.source)
        return sha256(repr((inputs, self.cited_as)).encode()).hexdigest()


def folder_jobs(whole: FileJob, to: str, reading: Job) -> list[FileJob]:
    source, output = whole.source, whole.output
    if not output.is_dir() and (output.exists() or extension(output) in OUTPUTS):
        raise WsdError(f"{output}: the input is a folder, so the output must be one too. See --to.")
    if source.resolve().is_relative_to(output.resolve()):
        raise WsdError(f"{output}: holds the input folder. Write to a folder of its own.")
    names = [path.relative_to(source) for path in files_below(source, reading, output.resolve())]
    if not names:
        raise WsdError(f"{source}: has no files to tag.")
    return [
        replace(
            whole,
            source=source / name,
            output=output / f"{name}.{to}",
            cited_as=name.as_posix(),
            stamp=output / STAMP_FOLDER / f"{name}.{to}",
        )
        for name in names
    ]


def _absolute(job: FileJob) -> FileJob:
    """Workers have working directories of their own."""
    return replace(
        job,
        options=replace(job.options, key=job.options.key and Path(job.options.key).absolute()),
        source=job.source.absolute(),
        output=job.output.absolute(),
        cited_as=job.cited_as or job.source.as_posix(),
        stamp=job.stamp and job.stamp.absolute(),
    )


def on_this_machine(jobs: Sequence[FileJob], n_process: int) -> Iterator[Tally]:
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
                yield Tally(errors=[f"{futures[future].source}: failed on the cluster: {error!r}"])
