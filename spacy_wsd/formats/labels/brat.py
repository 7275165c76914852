"""brat's standoff format: NAME.ann beside NAME.txt."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from ...util.errors import WsdError
from ..columns import is_sense_name
from ..records import Job, Record
from ..source import read_bytes, read_lines, read_text
from .spans import Span, is_highlight, settle_offsets

_SPAN = re.compile(r"(T\S*)\t(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\t(.*))?")
_ATTRIBUTE = re.compile(r"[AM]\S*\t(\S+) (\S+) (\S+)\s*")
_REFERENCE = re.compile(r"N\S*\t\S+ (\S+) [^\s:]+:(\S+)(?:\t.*)?")
_OTHER = re.compile(r"[REAM#*]\S*\t")


def fits(path: Path, lines: list[str], job: Job) -> bool:
    return not job.streaming and path.suffix == ".txt" and path.with_suffix(".ann").is_file()


def read_brat(path: Path, job: Job) -> Iterator[Record]:
    """A span's sense is its attribute `Sense`, or else its normalisation, or else its type."""
    text_path, path = path.with_suffix(".txt"), path.with_suffix(".ann")
    for own, other in (text_path, path), (path, text_path):
        if not own.is_file():
            raise WsdError(f"{other}: brat's files come in pairs. Put {own.name} beside it.")
    record = Record.at(str(path), {"text": read_text(text_path, job)}, line=1)
    has_bom = read_bytes(text_path, job).startswith(codecs.BOM_UTF8)
    spans: dict[str, Span] = {}
    attributes: dict[str, list[str]] = {}
    references: dict[str, list[str]] = {}
    for place, line in read_lines(path, job):
        if found := _SPAN.fullmatch(line):
            if span := _span(record["text"], has_bom, *found.groups()[1:]):
                spans[found[1]] = span
            else:
                job.skipped["brat spans with a gap in them"] += 1
        elif (found := _ATTRIBUTE.fullmatch(line)) and _is_sense(found[1], place, job):
            attributes.setdefault(found[2], []).append(found[3])
        elif found := _REFERENCE.fullmatch(line):
            references.setdefault(found[1], []).append(found[2])
        elif _OTHER.match(line):
            job.skipped["brat relations, events, notes and other attributes"] += 1
        elif line.strip():
            raise WsdError(
                f"{place}: is not a line of brat's. A span is `T1`, a tab, `doctor 3 5`, a tab, "
                "and its text."
            )
    only_highlight = all(is_highlight(span.senses[0], span.text) for span in spans.values())
    if (senses := attributes or references) or only_highlight:
        spans = {name: span._replace(senses=senses.get(name, [])) for name, span in spans.items()}
    return settle_offsets([(record, list(spans.values()))])


def _is_sense(attribute: str, place: str, job: Job) -> bool:
    if wanted := job.options.sense_column:
        job.look_for(f"column {wanted!r}", [attribute], attribute == wanted, place)
    return attribute == wanted or is_sense_name(attribute)


def _span(text: str, has_bom: bool, kind: str, offsets: str, quoted: str | None) -> Span | None:
    """brat cuts a span at a line break, so fragments with only white space between are one."""
    bounds = [int(offset) for offset in re.findall(r"\d+", offsets)]
    if has_bom and quoted and not text.startswith(quoted.partition(" ")[0], bounds[0]):
        bounds = [offset - 1 for offset in bounds]  # brat counts the BOM as a character.
    if any(text[a:b].strip() for a, b in zip(bounds[1::2], bounds[2::2], strict=False)):
        return None
    return Span(bounds[0], bounds[-1], [kind], quoted)
