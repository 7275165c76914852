"""Exports of doccano, Prodigy and Label Studio. A span's label is its sense."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .jsonl import read_rows
from .records import Job, Record, from_utf16, whole_number

Span = dict[str, Any]
"""start, end, senses, and the span's text if the tool wrote it."""

_ANSWERS = ("accept", "reject", "ignore")
_TOOL_KEYS = {
    *("label", "labels", "entities", "relations", "spans", "tokens", "accept", "answer", "options"),
    *("data", "annotations", "completions", "predictions", "drafts"),
}


def read_json(path: Path, job: Job) -> Iterator[Record]:
    """Rows of the JSONL form or of any of the tools, told apart by their keys."""
    known: set[str] = set()  # The words so far whose offsets left no doubt.
    doubtful: list[tuple[Record, list[Span]]] = []
    for row in read_rows(path, job):
        tool = job.options.format or _recognise(row, job)
        if tool not in _TOOLS:
            yield from _settle(doubtful, known)
            yield row
            continue
        try:
            converted = _TOOLS[tool](row, job)
        except (AttributeError, KeyError, IndexError, TypeError) as error:
            raise row.error(f"is not a row as {tool} exports them ({error!r}).") from None
        if converted:
            record, spans = converted
            readings = [_readings(record, span) for span in spans]
            known.update(record["text"][slice(*own[0])] for own in readings if len(own) == 1)
            doubtful.append(converted)
            if all(len(own) == 1 for own in readings) and len(doubtful) == 1:
                yield from _settle(doubtful, known)
    yield from _settle(doubtful, known)


def _recognise(row: Record, job: Job) -> str:
    """Strict, since a row of the JSONL form may have any other keys."""
    if "targets" in row:
        return "jsonl"
    if isinstance(row.get("data"), dict) and "text" not in row:
        return "label-studio"
    is_prodigy = row.get("answer") in _ANSWERS or not job.streaming
    if "_input_hash" in row or ("spans" in row and is_prodigy):
        return "prodigy"
    first = next(iter(_doccano_spans(row)), None)
    if isinstance(first, dict):
        return (
            "label-studio"
            if "labels" in first
            else "doccano"
            if "start_offset" in first
            else "jsonl"
        )
    return "doccano" if isinstance(first, list) and ("label" in row or "labels" in row) else "jsonl"


def _doccano_spans(row: Record) -> list[Any]:
    lists = (row.get(key) for key in ("label", "labels", "entities"))
    return next((value for value in lists if value and isinstance(value, list)), [])


def _from_doccano(row: Record, job: Job) -> tuple[Record, list[Span]]:
    spans = []
    for span in _doccano_spans(row):
        keys: Any = ("start_offset", "end_offset", "label") if isinstance(span, dict) else range(3)
        start, end, label = (span[key] for key in keys)
        spans.append({"start": start, "end": end, "senses": [label]})
    return _bare(row, row["text"] if "text" in row else row["data"]), spans


def _from_prodigy(row: Record, job: Job) -> tuple[Record, list[Span]] | None:
    if row.get("answer", "accept") not in _ANSWERS:
        raise row.error(f"the answer {row['answer']!r} is not accept, reject or ignore.")
    if row.get("answer", "accept") != "accept":
        job.skipped[f"Prodigy rows with the answer {row['answer']}"] += 1
        return None
    # In a choice recipe the span only highlights the word, and the chosen options are its sense.
    spans = [
        {**span, "senses": row.get("accept") or [span.get("label")]}
        for span in row.get("spans") or []
    ]
    return _bare(row, row["text"]), spans


def _from_label_studio(row: Record, job: Job) -> tuple[Record, list[Span]] | None:
    if "data" not in row:  # The JSON-MIN export.
        return _bare(row, row["text"]), [{**s, "senses": s["labels"]} for s in _doccano_spans(row)]
    annotations = row.get("annotations") or row.get("completions") or []
    kept = [note for note in annotations if not (note.get("was_cancelled") or note.get("skipped"))]
    if annotations and not kept:
        job.skipped["cancelled Label Studio tasks"] += 1
        return None
    spans: dict[tuple[int, int], Span] = {}
    for value in (
        result["value"] for note in kept for result in note["result"] if "value" in result
    ):
        if senses := "start" in value and (value.get("labels") or value.get("choices")):
            earlier = spans.get((value["start"], value["end"]))
            if earlier and earlier["senses"] != senses:
                job.skipped["Label Studio labels that a later annotation overruled"] += 1
            spans[value["start"], value["end"]] = {**value, "senses": senses}
    texts = [value for value in row["data"].values() if isinstance(value, str)]
    text = texts[0] if len(texts) == 1 else row["data"].get("sentence") or row["data"]["text"]
    return _bare(row, text), list(spans.values())


_TOOLS: dict[str, Callable[[Record, Job], tuple[Record, list[Span]] | None]] = {
    "doccano": _from_doccano,
    "prodigy": _from_prodigy,
    "label-studio": _from_label_studio,
}


def _bare(row: Record, text: Any) -> Record:
    if not isinstance(text, str):
        raise row.error("the text must be a string.")
    return Record.at(
        row.place, {**{k: v for k, v in row.items() if k not in _TOOL_KEYS}, "text": text}
    )


def _readings(record: Record, span: Span) -> list[tuple[int, int]]:
    """The ranges that a span may mean, as browsers count an emoji or 𠀀 as two characters."""
    text = record["text"]
    start, end = (whole_number(record, span.get(key), key) for key in ("start", "end"))
    readings = [(start, end)]
    if (in_units := from_utf16(text, start, end))[1] <= len(text):
        readings = [(start, end)] * (end <= len(text)) + [in_units]
    if isinstance(span.get("text"), str):
        readings = [(a, b) for a, b in readings if text[a:b].strip() == span["text"].strip()][:1]
        if not readings:
            raise record.error(
                f"the span says {span['text']!r}, but its offsets, {start} to {end}, give "
                f"{text[start:end]!r}."
            )
    return list(dict.fromkeys(readings))


def _settle(rows: list[tuple[Record, list[Span]]], known: set[str]) -> Iterator[Record]:
    """Empties `rows`. A span with no text of its own must read as a word labelled elsewhere."""
    for record, spans in rows:
        targets: dict[tuple[int, int], list[Any]] = {}
        for span in spans:
            readings = _readings(record, span)
            words = [record["text"][start:end] for start, end in readings]
            if len(readings) > 1:
                readings = [at for at, word in zip(readings, words, strict=True) if word in known]
            if len(readings) != 1:
                raise record.error(
                    f"a span is {words[0]!r} if its offsets count code points and {words[1]!r} if "
                    "they count UTF-16 units. Remove the emoji or rare character before it."
                )
            senses = span["senses"] if isinstance(span["senses"], list) else [span["senses"]]
            targets.setdefault(readings[0], []).extend(senses)
        rows_targets = [
            {"start": a, "end": b, "sense": senses} for (a, b), senses in targets.items()
        ]
        yield record.with_targets(rows_targets) if targets else record
    rows.clear()
