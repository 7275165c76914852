"""`tag` for files and folders."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from ..corpus.outputs import check_replaceable
from ..corpus.reading import Inputs, Words, listed, read_words
from ..formats.files import OUTPUTS, check_output
from ..formats.records import Job, Options
from ..formats.source import STANDARD_STREAM, extension
from ..tagging.files import FileJob, folder_jobs, on_cluster, on_this_machine, sources_of
from ..tagging.labels import Inventories, Labels, Renamer
from ..tagging.tally import Tally
from ..tagging.workers import ModelSpec, count_processes
from ..util.atomic import locked, remove_drafts
from ..util.errors import WsdError
from ..util.progress import track


def tag_files(
    model: str | Path,
    source: str | Path | Sequence[str | Path],
    output: str | Path | None = None,
    *,
    words: Words | None = None,
    labels: Inputs | None = None,
    inventory: Inventories = None,
    dropped: bool = False,
    threshold: float | None = None,
    find: str | None = None,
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
    """Tag files and folders. Faults of single files are in the result's `errors`.

    model: Anything that `load` takes.
    source: One or more files and folders, or "-" for standard input.
    output: One file for all, a folder for a file each, or None for standard output.
    words, labels, dropped, threshold, find, gpu: As for `tag`.
    inventory: Renames the senses of `labels`, by its `replaces` column.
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
    paths = [Path(source)] if isinstance(source, str | os.PathLike) else list(map(Path, source))
    output, total = Path(output or STANDARD_STREAM), Tally()
    if not paths or (scheduler and STANDARD_STREAM in (output, *paths)):
        raise WsdError("Give files or folders to tag, and for a cluster an output too, with -o.")
    reading, known = Job(options, total.skipped, streaming=True), Labels()
    if spec.words or labels is not None:  # Their faults are those of no one file.
        of_labels = Job(Options(None, None, None, *columns, sense_key=sense_key), notes=total.notes)
        known = Labels.read(labels, of_labels, Renamer(spec.tagger().lexicon, inventory, of_labels))
    is_file = output == STANDARD_STREAM or (
        not output.is_dir() and (output.exists() or extension(output) in OUTPUTS)
    )
    is_folder = not is_file and (len(paths) > 1 or paths[0].is_dir())
    whole = FileJob(
        spec,
        options,
        () if is_folder else sources_of(paths, output, reading),
        output,
        known,
        dropped,
    )
    jobs = folder_jobs(whole, paths, to.lstrip("."), reading) if is_folder else [whole]
    check_output(jobs[0].output)
    n_process = count_processes(
        n_process, spec.tagger, [path for job in jobs for path in job.paths]
    )
    others = [key, inventory, labels and listed(labels)]
    with locked(output) if is_folder else nullcontext():
        for job in (job for job in jobs if not job.untouched_stamp()):
            check_replaceable(
                job.output, "tagged", inputs=[*job.paths, *others], force=force, options=options
            )
        results = on_cluster(jobs, scheduler) if scheduler else on_this_machine(jobs, n_process)
        for tally in track(results, "Files", len(jobs)) if len(jobs) > 1 else results:
            total.add(tally)
        if is_folder:
            remove_drafts(output)
    total.errors.sort()
    total.notes = sorted(set(total.notes))
    return total
