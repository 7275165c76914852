"""JSON rows: those of the JSONL form, and the exports of doccano, Prodigy and Label Studio."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..columns import Columns
from ..jsonl import read_rows
from ..marks import find_targets
from ..records import Job, Record, clean_name
from . import label_studio
from .spans import Annotated, Span, settle_offsets

_FLAT_ROLES = ("word", "sense", "start", "end")
_ANSWERS = ("accept", "reject", "ignore")
_TOOL_KEYS = {
    *("label", "labels", "entities", "relations", "spans", "tokens", "accept", "answer", "options"),
    "data",
}


def fits(path: Path, lines: list[str], job: Job) -> bool:
    return bool(re.match(r'\s*\[?\s*\{\s*"', "".join(lines[:3])))


def read_json(path: Path, job: Job) -> Iterator[Record]:
    """Rows are told apart by their keys, unless the format is given."""
    rows = read_rows(path, job)
    return rows if job.options.format == "jsonl" else settle_offsets(_annotated(rows, job))


def _annotated(rows: Iterable[Record], job: Job) -> Iterator[Annotated]:
    studio: list[label_studio.Task] = []  # Which control holds the sense is decided over them all.
    for row in rows:
        tool = job.options.format or _recognise(row, job)
        # In JSON-MIN, a task with no annotation looks like any row.
        if tool == "label-studio" or (studio and tool == "jsonl" and "targets" not in row):
            with _as_export(row, "label-studio"):
                studio.append(label_studio.parse_task(row, job))
            continue
        if studio:
            yield from label_studio.annotated(studio, job)
            studio = []
        if tool == "jsonl":
            yield row if "targets" in row else _from_flat(row, job), []
            continue
        with _as_export(row, tool):
            converted = _from_doccano(row) if tool == "doccano" else _from_prodigy(row, job)
        if converted:
            yield converted
    yield from label_studio.annotated(studio, job)


@contextmanager
def _as_export(row: Record, tool: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, IndexError, TypeError) as error:
        raise row.error(
            f"is not a row as {tool} exports them ({error!r}). If it is none, give --format."
        ) from None


def _recognise(row: Record, job: Job) -> str:
    """Strict, since a row of the JSONL form may have any other keys."""
    if "targets" in row:
        return "jsonl"
    is_prodigy = row.get("answer") in _ANSWERS or not job.streaming
    if "_input_hash" in row or (row.get("spans") is not None and is_prodigy):
        return "label-studio" if label_studio.is_task(row) else "prodigy"
    if label_studio.is_task(row):
        return "label-studio"
    first = next(iter(_doccano_spans(row)), None)
    if isinstance(first, dict):
        return "doccano" if "start_offset" in first else "jsonl"
    has_triples = "label" in row or "labels" in row or ("entities" in row and not job.streaming)
    return "doccano" if isinstance(first, list) and has_triples else "jsonl"


def _from_flat(row: Record, job: Job) -> Record:
    """A row whose keys are a table's columns, such as sentence, word and sense."""
    if job.streaming and "text" in row and not job.options.text_column:
        return row
    keys = [key for key, value in row.items() if not isinstance(value, dict)]
    columns = Columns(keys, job.options)
    for role, name in columns.named.items():
        job.look_for(f"column {name!r}", keys, role in columns.chosen, row.place)
    names = {role: keys[place] for role, place in columns.places.items()}
    if not isinstance(text := row.get(names.get("text", "text")), str):
        return row
    cells = {role: row[names[role]] for role in _FLAT_ROLES if role in names and not job.streaming}
    word, ranges = clean_name(row, cells.get("word"), "word"), []
    if "start" in cells and "end" in cells:
        ranges = [(cells["start"], cells["end"])]
    elif word or cells.get("sense") is not None:
        text, ranges = find_targets(row, text, word)
    used = {names[role] for role in ("text", *(cells if ranges else ()))}
    record = row.with_keys(
        {key: own for key, own in row.items() if key not in used} | {"text": text}
    )
    fields = {"word": word, "sense": cells.get("sense")}
    targets = [{"start": start, "end": end, **fields} for start, end in ranges]
    return record.with_targets(targets) if targets else record


def _doccano_spans(row: Record) -> list[Any]:
    lists = (row.get(key) for key in ("label", "labels", "entities", "annotations"))
    return next((value for value in lists if value and isinstance(value, list)), [])


def _from_doccano(row: Record) -> Annotated:
    spans = []
    for span in _doccano_spans(row):
        keys: Any = ("start_offset", "end_offset", "label") if isinstance(span, dict) else range(3)
        start, end, label = (span[key] for key in keys)
        spans.append(Span(start, end, label if isinstance(label, list) else [label]))
    return _bare(row, row["text"] if "text" in row else row["data"]), spans


def _from_prodigy(row: Record, job: Job) -> Annotated | None:
    if row.get("answer", "accept") not in _ANSWERS:
        raise row.error(f"the answer {row['answer']!r} is not accept, reject or ignore.")
    if row.get("answer", "accept") != "accept":
        job.skipped[f"Prodigy rows with the answer {row['answer']}"] += 1
        return None
    # In a choice recipe the span only highlights the word, and the chosen options are its sense.
    is_choice = bool(row.get("options") or row.get("accept")) or row.get("_view_id") == "choice"
    chosen = row.get("accept") or []
    chosen = chosen if isinstance(chosen, list) else [chosen]
    spans = [
        Span(own["start"], own["end"], chosen if is_choice else [own.get("label")], own.get("text"))
        for own in row.get("spans") or []
    ]
    if chosen and not spans:
        job.skipped["Prodigy choices with no span to put them on"] += 1
        return None
    return _bare(row, row["text"]), spans


def _bare(row: Record, text: Any) -> Record:
    if not isinstance(text, str):
        raise row.error("the text must be a string.")
    return row.with_keys({**{k: v for k, v in row.items() if k not in _TOOL_KEYS}, "text": text})
