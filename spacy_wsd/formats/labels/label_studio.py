"""Label Studio's JSON and JSON-MIN exports. A task has results from any number of controls."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ...util.errors import WsdError
from ..columns import Columns, is_sense_name
from ..records import Job, Record, whole_number
from .spans import Annotated, Span, is_highlight, readings

_ADDRESS = re.compile(r"(?:[a-z0-9-]+://|/data/)\S+")
_KINDS = ("labels", "choices", "taxonomy")
_TASK_KEYS = ("data", "annotations", "completions", "predictions", "drafts", "targets")
_RECORD_KEYS = ("targets", "tokens", "tags", "entities")


class _Result(NamedTuple):
    control: str
    kind: str
    values: list[Any]
    region: tuple[int, int] | None  # None: it is about the whole task.
    text: Any = None


class Task(NamedTuple):
    row: Record
    data: dict[str, Any]
    annotations: list[list[_Result]]
    is_cancelled: bool = False


def is_task(row: Record) -> bool:
    is_full = isinstance(row.get("data"), dict) and "text" not in row
    return (
        is_full
        or "annotation_id" in row
        and "annotator" in row
        or any(map(_are_regions, row.values()))
    )


def _are_regions(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and "start" in first and any(kind in first for kind in _KINDS)


def parse_task(row: Record, job: Job) -> Task:
    if not isinstance(row.get("data"), dict):
        return _parse_flat(row, job)
    annotations = row.get("annotations") or row.get("completions") or []
    kept = [own for own in annotations if not (own.get("was_cancelled") or own.get("skipped"))]
    results = [
        [
            result
            for own in annotation["result"]
            for result in _results(row, str(own.get("from_name", "")), own.get("value") or {})
        ]
        for annotation in sorted(kept, key=_precedence)
    ]
    return Task(row, row["data"], results, bool(annotations) and not kept)


def _precedence(annotation: Mapping[str, Any]) -> tuple:
    """The ground truth comes last, and before it the newest. Exports have them in any order."""
    time = annotation.get("updated_at") or annotation.get("created_at") or ""
    number = annotation.get("annotation_id")
    return bool(annotation.get("ground_truth")), str(time), number if type(number) is int else 0


def _parse_flat(row: Record, job: Job) -> Task:
    """JSON-MIN has the task's fields and each control's results side by side."""
    data, results = {}, []
    for name, value in row.items():
        is_sense = name == job.options.sense_column or is_sense_name(name)
        if _are_regions(value):
            results += [result for own in value for result in _results(row, name, own)]
        elif is_sense and isinstance(value, list) and all(isinstance(v, str) for v in value):
            raise row.error(f"JSON-MIN does not say which region each {name} is of. Export JSON.")
        elif is_sense and value is not None:  # A single choice is written bare.
            values = value if isinstance(value, list) else [value]
            values = [own if isinstance(own, dict) else {"choices": [own]} for own in values]
            results += [result for own in values for result in _results(row, name, own)]
        else:
            data[name] = value
    return Task(row, data, [results])


def _results(row: Record, control: str, value: dict[str, Any]) -> list[_Result]:
    region = None
    if "start" in value:
        region = whole_number(row, value["start"], "start"), whole_number(row, value["end"], "end")
    results = []
    for kind in (kind for kind in _KINDS if kind in value):
        # A taxonomy gives the path to each choice.
        values = [own[-1] if kind == "taxonomy" else own for own in value[kind]]
        results.append(_Result(control or kind, kind, values, region, value.get("text")))
    return results


def annotated(tasks: Sequence[Task], job: Job) -> Iterator[Annotated]:
    control = _sense_control(tasks, job)
    # JSON-MIN repeats a task for each of its annotations.
    for _, group in groupby(tasks, _identity):
        task, *repeats = sorted(group, key=lambda own: _precedence(own.row))
        if task.is_cancelled:
            job.skipped["cancelled Label Studio tasks"] += 1
            continue
        spans: dict[tuple[int, int], Span] = {}
        for results in (own for each in (task, *repeats) for own in each.annotations):
            for span in _spans(task.row, results, control, job):
                earlier = spans.get(span[:2])
                if earlier and earlier.senses and span.senses:
                    is_same = earlier.senses == span.senses
                    verb = "repeats" if is_same else "overruled"
                    job.skipped[f"Label Studio labels that a later annotation {verb}"] += 1
                if span.senses or not earlier:
                    spans[span[:2]] = span
        yield _record(task, list(spans.values()), job), list(spans.values())


def _identity(task: Task) -> object:
    return (str(task.row.get("id")),) if "annotation_id" in task.row else id(task)


def _sense_control(tasks: Sequence[Task], job: Job) -> str | None:
    """The one control whose values are senses. None if the words are only highlighted."""
    controls: dict[str, list[_Result]] = {}
    for result in (own for task in tasks for results in task.annotations for own in results):
        controls.setdefault(result.control, []).append(result)
    if (wanted := job.options.sense_column) and controls:
        place = tasks[0].row.place
        job.look_for(f"column {wanted!r}", list(controls), wanted in controls, place)
        if wanted in controls:
            return wanted
    names = [
        name
        for name, results in controls.items()
        if not all(is_highlight(value, own.text) for own in results for value in own.values)
    ]
    names = (
        [name for name in names if is_sense_name(name)]
        or [name for name in names if any(own.region for own in controls[name])]
        or names
    )
    if len(names) > 1:
        raise tasks[0].row.error(
            f"the controls {' and '.join(map(repr, names))} could each hold the sense. Choose one, "
            f"as with --sense-column {names[0]}."
        )
    return next(iter(names), None)


def _spans(row: Record, results: list[_Result], control: str | None, job: Job) -> list[Span]:
    regions = {own.region: own.text for own in results if own.region}
    senses: dict[tuple[int, int] | None, list[Any]] = {}
    for result in (own for own in results if own.control == control):
        senses.setdefault(result.region, []).extend(result.values)
    if senses.get(None) and not regions:
        job.skipped["Label Studio choices with no region to put them on"] += 1
    elif senses.get(None) and len({str(text) for text in regions.values()}) > 1:
        raise row.error(
            f"has one {control!r} for regions of several words. Make that control perRegion, or "
            "give each word a task."
        )
    return [
        Span(*region, senses.get(region) or senses.get(None, []), text)
        for region, text in regions.items()
    ]


def _record(task: Task, spans: list[Span], job: Job) -> Record:
    field = _text_field(task, spans, job)
    if spans and _ADDRESS.fullmatch(task.data[field]):
        raise task.row.error(
            f"the task has only the address of its text ({task.data[field][:60]}). Import the "
            "texts themselves, as JSON or CSV, and export again."
        )
    others = {key: value for key, value in task.data.items() if key != field}
    if task.data is task.row.get("data"):
        others |= {key: value for key, value in task.row.items() if key not in _TASK_KEYS}
    others = {key: value for key, value in others.items() if key not in _RECORD_KEYS}
    return task.row.with_keys(others | {"text": task.data[field]})


def _text_field(task: Task, spans: list[Span], job: Job) -> str:
    """The export does not name it, so it is the one that the regions fit."""
    names = [name for name, value in task.data.items() if isinstance(value, str)]
    if wanted := job.options.text_column:
        job.look_for(f"column {wanted!r}", names, wanted in names, task.row.place)
        if wanted in names:
            return wanted
    names = [name for name in names if _fits(task.data[name], spans)] or names
    place = Columns(names, job.options).places.get("text")
    if place is not None:
        return names[place]
    if not names:
        raise task.row.error("the task has no text. Export a project that labels text.")
    if len(names) > 1 and spans:
        raise task.row.error(
            f"the text could be in any of the fields {names}. Name it with --text-column."
        )
    return max(names, key=lambda name: sum(not char.isascii() for char in task.data[name]))


def _fits(text: str, spans: list[Span]) -> bool:
    try:
        return all(readings(Record(text=text), span)[0][1] <= len(text) for span in spans)
    except WsdError:
        return False
