"""`tag` for files and folders."""

from contextlib import nullcontext
from pathlib import Path

from ..corpus.outputs import check_replaceable
from ..corpus.reading import Words, read_words
from ..formats.files import check_output
from ..formats.records import Job, Options
from ..formats.source import STANDARD_STREAM
from ..tagging.files import FileJob, folder_jobs, on_cluster, on_this_machine
from ..tagging.tally import Tally
from ..tagging.workers import ModelSpec, count_processes
from ..util.atomic import locked, remove_drafts
from ..util.errors import WsdError
from ..util.progress import track


def tag_files(
    model: str | Path,
    source: str | Path,
    output: str | Path | None = None,
    *,
    words: Words | None = None,
    threshold: float | None = None,
    find: str = "auto",
    lines: str = "auto",
    commentary: bool = False,
    n_process: int = 1,
    scheduler: str | None = None,
    to: str = "jsonl",
    gpu: bool = False,
    force: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    key: str | Path | None = None,
    text_column: str | None = None,
    sense_column: str | None = None,
    word_column: str | None = None,
    sheet: str | None = None,
    sense_key: str = "Sense",
) -> Tally:
    """Tag a file, or each file below a folder. Faults of single files are in the result's `errors`.

    model: Anything that `load` takes.
    source: A file, a folder, or "-" for standard input.
    output: A file, a folder for a folder's outputs, or None for standard output.
    words, threshold, find, gpu: As for `tag`.
    lines: "auto" joins lines that were wrapped, "keep" never does, and "join" always does.
    commentary: Also tag an edition's commentary, in rows of its own.
    n_process: How many processes: 0 for as many as the input is worth, -1 for every core.
    scheduler: The address of a Dask scheduler.
    to: The extension of a folder's outputs.
    force: Replace an output even if something of the user's would be lost.
    format, encoding, key, text_column, sense_column, word_column, sheet, sense_key: How to read
        the files, where the defaults do not fit.
    """
    columns = text_column, sense_column, word_column
    options = Options(format, encoding, key, *columns, sheet, sense_key, lines, commentary)
    spec = ModelSpec.of(model, threshold, find, gpu, None if words is None else read_words(words))
    if spec.words:
        spec.tagger()  # A word that it lacks is no fault of any one file.
    source, output, total = Path(source), Path(output or STANDARD_STREAM), Tally()
    if output == STANDARD_STREAM and (scheduler or source.is_dir()):
        raise WsdError("A folder or a cluster needs an output to write to. Give -o.")
    if scheduler and source == STANDARD_STREAM:
        raise WsdError("A cluster cannot read standard input. Give a file or folder.")
    is_folder = source.is_dir()
    jobs = [FileJob(spec, options, source, output)]
    if is_folder:
        jobs = folder_jobs(jobs[0], to.lstrip("."), Job(options, total.skipped, streaming=True))
    check_output(jobs[0].output)
    n_process = count_processes(n_process, spec.tagger, [job.source for job in jobs])
    with locked(output) if is_folder else nullcontext():
        for job in (job for job in jobs if not job.untouched_stamp()):
            check_replaceable(
                job.output, "tagged", inputs=[job.source, key], force=force, options=options
            )
        results = on_cluster(jobs, scheduler) if scheduler else on_this_machine(jobs, n_process)
        for tally in track(results, "Files", len(jobs)) if len(jobs) > 1 else results:
            total.add(tally)
        if is_folder:
            remove_drafts(output)
    total.errors.sort()
    total.notes = sorted(set(total.notes))
    return total
