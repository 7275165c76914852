"""WebAnno TSV 3, as INCEpTION exports it: a token a line, and a column for each feature."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ...util.errors import WsdError
from ..columns import is_sense_name
from ..records import Job, Record, from_utf16
from ..source import name_of, read_lines
from .spans import Annotated, Span, settle_offsets

_TOKEN = re.compile(r"\d+-\d+(?:\.\d+)?\t(\d+)-(\d+)\t[^\t]*\t?(.*)")
_VALUE = re.compile(r"((?:\\.|[^|\\\[])+)(?:\[(\d+)\])?")
_ESCAPED = re.compile(r"\\(.)")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r"}


def fits(path: Path, lines: list[str], job: Job) -> bool:
    return lines[0].startswith("#FORMAT=WebAnno TSV 3")


def read_webanno(path: Path, job: Job) -> Iterator[Record]:
    return settle_offsets(_sentences(path, job))


def _sentences(path: Path, job: Job) -> Iterator[Annotated]:
    features: list[tuple[str, str]] = []
    numbered = enumerate(read_lines(path, job), 1)
    for is_filled, group in groupby(numbered, lambda item: bool(item[1][1].strip())):
        block = list(group)
        number, (place, _) = block[0]
        lines = [line for _, (_, line) in block]
        for layer, *names in (own[6:].split("|") for own in lines if own.startswith("#T_SP=")):
            features += [(layer.rpartition(".")[2], name) for name in names or [""]]
        if is_filled and not lines[0].startswith("#"):
            raise WsdError(f"{place}: has no #Text= line above it. Remove the empty line there.")
        if is_filled and (texts := [own[6:] for own in lines if own.startswith("#Text=")]):
            record = Record.at(place, {"text": _unescaped("\n".join(texts))}, line=number)
            tokens = [own for _, own in block if not own[1].startswith("#")]
            yield record, _spans(record["text"], tokens, _sense_column(features, path, job))


def _spans(text: str, tokens: list[tuple[str, str]], column: int) -> list[Span]:
    """Offsets count UTF-16 units from the start of the document."""
    spans: dict[object, Span] = {}
    origin = None
    for place, line in tokens:
        if not (token := _TOKEN.fullmatch(line)):
            raise WsdError(f"{place}: is not a token of WebAnno TSV, such as 1-1, 0-1, 他.")
        origin = int(token[1]) if origin is None else origin
        start, end = from_utf16(text, int(token[1]) - origin, int(token[2]) - origin)
        cell = "".join(token[3].split("\t")[column : column + 1]).strip()
        for value, number in _VALUE.findall(cell) if cell != "_" else ():
            key = number or (start, end, value)
            first = spans[key].start if key in spans else start
            spans[key] = Span(first, end, [_unescaped(value)] * (value != "*"), text[first:end])
    return list(spans.values())


def _sense_column(features: list[tuple[str, str]], path: Path, job: Job) -> int:
    names = [".".join(filter(None, feature)) for feature in features]
    fitting = []
    if wanted := job.options.sense_column:
        fitting = [n for n, feature in enumerate(features) if wanted in (*feature, names[n])]
        job.look_for(f"column {wanted!r}", names, bool(fitting), path)
    for part in 1, 0:
        fitting = fitting or [n for n, own in enumerate(features) if is_sense_name(own[part])]
    if len(fitting or names) > 1:
        raise WsdError(
            f"{name_of(path)}: any of {', '.join(names)} could hold the sense. Choose one with "
            "--sense-column."
        )
    return min(fitting, default=0)


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: _CONTROLS.get(found[1], found[1]), text)
