"""`count`: how often each sense occurs, with intervals if a random sample was checked."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..corpus.outputs import COMPARISON_COLUMNS, COUNT_COLUMNS, check_replaceable
from ..corpus.reading import Inputs, Row, Words, files_at, listed, read_texts, read_words
from ..counting.census import take_census
from ..counting.checks import plan_for, read_checks
from ..counting.counts import Counts, make_counts
from ..counting.method import describe_method
from ..features.hub_encoder import use_gpu
from ..formats.files import TABLE_OUTPUTS, check_output, write_table
from ..formats.records import Job, Options
from ..pipeline.folders import Model
from ..report.counts_page import write_counts_page
from ..tagging.labels import Inventories, Labels, Renamer
from ..tagging.tagger import Tagger
from ..tagging.workers import ModelSpec, count_processes
from ..util.errors import WsdError
from ..util.memory import rare_collection
from ..util.progress import track


def count(
    model: Model,
    texts: str | Path | Iterable[Row | Path],
    output: str | Path | None = None,
    *,
    words: Words | None = None,
    by: str | None = None,
    checked: Inputs | None = None,
    labels: Inputs | None = None,
    inventory: Inventories = None,
    order: str | Sequence[str] | None = None,
    compare: str | Path | None = None,
    report: str | Path | None = None,
    threshold: float | None = None,
    find: str | None = None,
    lines: str = "auto",
    commentary: bool = False,
    n_process: int = 1,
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
) -> Counts:
    """A row for each group, word and sense. The list's `tally` says what was not counted.

    model: A pipeline, or anything that `load` takes.
    texts: A file or folder, or a list in which a string is a text, a dict is a row, and a Path is
        a file or folder.
    output: The table to write.
    by: "work", "section", "file", "folder" or a column, for a group for each of its values.
    checked: Files or rows with labels of uses that were drawn at random, as by `suggest`. They
        correct the counts, and give the shares 95% intervals.
    labels: A corrected concordance, or any corpus. A person's senses there overrule the model's.
    inventory: Renames the senses of labels and checks, by its `replaces` column.
    order: The groups that come first, as a list or with commas.
    compare: Also write here each sense's difference between each pair of groups.
    report: Also write charts and examples here, as an HTML page.
    words, threshold, find, lines, commentary, gpu, force: As for `tag_files`.
    n_process: As for `tag_files`. More than one needs a saved model.
    format, encoding, sheet: How to read the texts, where the defaults do not fit.
    key: The key file of `checked`.
    text_column, sense_column, word_column, sense_key: How to read both.
    """
    columns = text_column, sense_column, word_column
    options = Options(format, encoding, None, *columns, sheet, sense_key, lines, commentary)
    texts = [Path(texts)] if isinstance(texts, str | os.PathLike) else texts
    checked, labels = (None if own is None else listed(own) for own in (checked, labels))
    wanted = None if words is None else read_words(words)
    if gpu:
        use_gpu()
    tagger = Tagger(model, threshold, find, wanted)
    job = tagger.job(options)
    # An iterator of rows is not held in memory, so its paths cannot be looked at first.
    given = texts if isinstance(texts, Sequence) else ()
    paths = [
        p for own in given if isinstance(own, Path) for p in files_at(own, tagger.job(options))
    ]
    n_process = count_processes(n_process, lambda: tagger, paths)
    spec = ModelSpec.of(model, threshold, find, gpu, wanted) if n_process > 1 else None
    _check_outputs(output, compare, report, [paths, checked, labels, inventory, key], force)
    if (compare or order) and not by:
        raise WsdError("--compare and --order are for groups, so they need --by.")
    own_job = Job(
        Options(None, None, key, *columns, sense_key=sense_key), job.skipped, notes=job.notes
    )
    rename = Renamer(tagger.lexicon, inventory, own_job)
    checks = [] if checked is None else read_checks(checked, own_job, tagger, rename)
    labels_job = replace(own_job, options=replace(own_job.options, key=None))
    plan = plan_for(checks, by, bool(report), Labels.read(labels, labels_job, rename))
    with rare_collection():
        records = track(rename.each(read_texts(texts, job)), "Counting")
        census = take_census(records, spec or tagger, plan, n_process)
    census.tally.skipped.update(job.skipped)
    census.tally.notes += job.notes
    if not census.tally.texts:
        raise WsdError("There are no texts to count. Give a file or folder that has some.")
    order = re.split("[,，、]", order) if isinstance(order, str) else order or ()
    counts = make_counts(census, checks, plan, tagger.lexicon, order, bool(compare))
    if report:
        used = {
            "find": find or tagger.disambiguator.members[0].find,
            "lines": lines,
            "commentary": commentary,
            "threshold": threshold,
            "by": by,
        }
        counts.method = describe_method(model, tagger.disambiguator, used, checks, counts)
    if output:
        write_table(Path(output), COUNT_COLUMNS, (list(row.values()) for row in counts))
    if compare:
        rows = (list(row.values()) for row in counts.comparisons)
        write_table(Path(compare), COMPARISON_COLUMNS, rows)
    if report:
        write_counts_page(report, counts)
    return counts


def _check_outputs(
    output: str | Path | None,
    compare: str | Path | None,
    report: str | Path | None,
    inputs: list,
    force: bool,
) -> None:
    for table in filter(None, [output, compare]):
        check_output(Path(table), among=TABLE_OUTPUTS)
    places = [Path(path).resolve() for path in (output, compare, report) if path]
    for place in (place for place in places if places.count(place) > 1):
        raise WsdError(f"{place}: is given for two of the outputs. Choose a file for each.")
    for path, kind in (output, "counts"), (compare, "comparisons"), (report, "page"):
        check_replaceable(path, kind, inputs=inputs, force=force)
