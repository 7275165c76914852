"""`count`: how often each sense occurs, with intervals if a random sample was checked."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from ..corpus.outputs import COUNT_COLUMNS, check_replaceable
from ..corpus.reading import Inputs, Row, Words, files_at, listed, read_texts, read_words
from ..counting.census import NO_VALUE, Census, Plan, example_of, take_census
from ..counting.checks import Check, place_checks, read_checks
from ..counting.counts import EXAMPLES_PER_SENSE, Counts, Example
from ..counting.shares import table_rows
from ..data.inventory import NOT_THIS_WORD
from ..features.hub_encoder import use_gpu
from ..formats.files import TABLE_OUTPUTS, check_output, write_table
from ..formats.records import Options
from ..pipeline.folders import Model
from ..report.counts_page import write_counts_page
from ..tagging.tagger import Tagger
from ..tagging.workers import ModelSpec, count_processes
from ..text.lexicon import Lexicon
from ..util.errors import WsdError
from ..util.memory import rare_collection
from ..util.progress import track
from ..util.wording import shortened


def count(
    model: Model,
    texts: str | Path | Iterable[Row | Path],
    output: str | Path | None = None,
    *,
    words: Words | None = None,
    by: str | None = None,
    checked: Inputs | None = None,
    report: str | Path | None = None,
    threshold: float | None = None,
    find: str = "auto",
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
    by: "file", "folder" or a column, for a group of rows for each of its values.
    checked: Files or rows with labels of uses that were drawn at random, as by `suggest`. They
        correct the counts, and give the shares 95% intervals.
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
    checked = None if checked is None else listed(checked)
    wanted = None if words is None else read_words(words)
    if gpu:
        use_gpu()
    tagger = Tagger(model, threshold, find, wanted)
    job, checks = tagger.job(options), []
    # An iterator of rows is not held in memory, so its paths cannot be looked at first.
    given = texts if isinstance(texts, Sequence) else ()
    paths = [
        p for own in given if isinstance(own, Path) for p in files_at(own, tagger.job(options))
    ]
    n_process = count_processes(n_process, lambda: tagger, paths)
    spec = ModelSpec.of(model, threshold, find, gpu, wanted) if n_process > 1 else None
    _check_outputs(output, report, [paths, checked, key], force)
    if checked is not None:
        own_options = Options(None, None, key, *columns, sense_key=sense_key)
        checks = read_checks(checked, own_options, tagger, job.skipped)
    marks = np.unique(np.array([check.mark for check in checks], np.uint64))
    plan = Plan(by, bool(report), frozenset(check.word for check in checks), marks)
    with rare_collection():
        records = track(read_texts(texts, job), "Counting")
        census = take_census(records, spec or tagger, plan, n_process)
    census.tally.skipped.update(job.skipped)
    census.tally.notes += job.notes
    if not census.tally.texts:
        raise WsdError("There are no texts to count. Give a file or folder that has some.")
    counts = _counts(census, checks and place_checks(checks, census, by), tagger.lexicon, by)
    if output:
        write_table(Path(output), COUNT_COLUMNS, (list(row.values()) for row in counts))
    if report:
        write_counts_page(report, counts)
    return counts


def _check_outputs(
    output: str | Path | None, report: str | Path | None, inputs: list, force: bool
) -> None:
    if output:
        check_output(Path(output), among=TABLE_OUTPUTS)
    if output and report and Path(output).resolve() == Path(report).resolve():
        raise WsdError(f"{output}: is given for both the table and the report. Choose two files.")
    for path, kind in (output, "counts"), (report, "page"):
        check_replaceable(path, kind, inputs=inputs, force=force)


def _counts(census: Census, checks: Sequence[Check], lexicon: Lexicon, by: str | None) -> Counts:
    names, tally = _short_names(list(census.characters), by), census.tally
    if new := _new_senses(checks, lexicon):
        tally.notes.append(f"Checked senses that the model lacks, or typos: {', '.join(new)}.")
    counts = Counts(
        tally,
        by,
        characters={names[group]: number for group, number in census.characters.items()},
        checks=Counter((names[check.group], check.word) for check in checks),
        examples=_examples(census, checks),
    )
    counts += (row | {"group": names[row["group"]]} for row in table_rows(census, checks, lexicon))
    return counts


def _short_names(groups: Sequence[str], by: str | None) -> dict[str, str]:
    """Files and folders are named from the folder that holds them all."""
    paths = {own: PurePosixPath(own) for own in groups if own != NO_VALUE}
    shared = len(os.path.commonprefix([path.parent.parts for path in paths.values()]))
    names = {own: own for own in groups}
    if by in ("file", "folder") and shared:
        names |= {own: "/".join(path.parts[shared:]) for own, path in paths.items()}
    return names


def _new_senses(checks: Sequence[Check], lexicon: Lexicon) -> list[str]:
    new = Counter(
        f"{check.word} {sense}"
        for check in checks
        for sense in check.label.keys() - {NOT_THIS_WORD, *lexicon.glosses(check.word)}
    )
    return shortened((f"{name} ({number})" for name, number in sorted(new.items())), 20)


def _examples(census: Census, checks: Sequence[Check]) -> dict[tuple[str, str], list[Example]]:
    """Checked uses come first, since their senses are sure."""
    examples: dict[tuple[str, str], list[Example]] = {}
    seen = set()
    for check in checks:
        start, end, _ = check.record.locate(check.record.targets[0])
        example = example_of(check.record, start, end, None)
        if len(check.label) == 1 and example[:3] not in seen:
            examples.setdefault((check.word, min(check.label)), []).append(example)
        seen.add(example[:3])
    for key, answered in census.examples.items():
        examples.setdefault(key, []).extend(own for own in answered if own[:3] not in seen)
    return {key: own[:EXAMPLES_PER_SENSE] for key, own in examples.items()}
