"""Cited lines that show a sense."""

from collections.abc import Iterable
from typing import NamedTuple

from ..formats.records import Record, citation_of, scholars_citation

EXAMPLES_PER_SENSE = 3

_REACH = 14


class Example(NamedTuple):
    left: str
    target: str
    right: str
    source: str
    score: float | None  # None: a person labelled it.


def example_of(record: Record, start: int, end: int, score: float | None = None) -> Example:
    own = next((own for own in record.targets if own["start"] == start), {"start": start})
    text, cited = record["text"], citation_of(record, own)
    file = "/".join(str(cited.get("file", "")).split("/")[-2:])
    page = " ".join(str(cited[key]) for key in ("page", "page_line") if key in cited)
    place = f"{file}, line {cited['line']}" if "line" in cited else record.place
    title = scholars_citation(cited)
    source = f"{title} ({place})" if title else ", ".join(filter(None, [place, page]))
    return Example(
        text[max(start - _REACH, 0) : start],
        text[start:end],
        text[end : end + _REACH],
        source,
        score,
    )


def best_examples(examples: Iterable[Example]) -> list[Example]:
    """A person's come first, and then the model's surest."""
    distinct: dict[tuple, Example] = {}
    for example in sorted(examples, key=lambda own: -2 if own.score is None else -own.score):
        distinct.setdefault(example[:3], example)
    return list(distinct.values())[:EXAMPLES_PER_SENSE]
