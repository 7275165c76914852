"""`tag` for Python values: rows in, rows out."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..corpus.reading import Inputs, Row, Words, as_record, read_words
from ..features.hub_encoder import use_gpu
from ..formats.records import Job, chunks
from ..pipeline.folders import Model
from ..tagging.labels import Labels, Renamer
from ..tagging.tagger import Tagger
from ..util.errors import WsdError


def tag(
    model: Model,
    rows: Row | Iterable[Row],
    *,
    words: Words | None = None,
    labels: Inputs | None = None,
    dropped: bool = False,
    threshold: float | None = None,
    find: str | None = None,
    gpu: bool = False,
) -> list[dict]:
    """A row of the JSONL form for each text or row. Where it has no targets, they are found.

    model: A pipeline, or anything that `load` takes.
    rows: A text or a row, or several.
    words: Only these: a list, a string with commas, or a file of words.
    labels: A corrected concordance, or any corpus. A person's senses there overrule the model's.
    dropped: Also list the matches that were dropped or passed over, with the sense "-".
    threshold: Abstain below this probability, whatever the model was saved with.
    find: "auto" judges each passage's style, "words" takes it as modern, "all" takes every match.
        By default, it is the model's own setting.
    gpu: Run a Hugging Face encoder on the GPU.
    """
    if isinstance(rows, Path):
        raise WsdError(f"`tag` takes texts and rows. For the file {rows}, use `tag_files`.")
    if gpu:
        use_gpu()
    tagger, items = (
        Tagger(model, threshold, find, None if words is None else read_words(words)),
        [rows] if isinstance(rows, str | Mapping) else rows,
    )
    records = (as_record(row, number) for number, row in enumerate(items, 1))
    known = (
        None if labels is None else Labels.read(labels, Job(), Renamer(tagger.lexicon, None, Job()))
    )
    tagged: list[dict] = []
    for chunk in chunks(records):
        for note in tagger.tag(chunk, known, dropped).notes:
            warnings.warn(note, stacklevel=2)
        tagged += map(dict, chunk)
    return tagged
