"""Lines that a corpus's search gave: BCC's, CCL's and Sketch Engine's. Each hit is a target."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..marks import find_targets, has_head
from ..records import MAX_WORD, Job, Position, Record
from ..source import read_lines

_HIT = re.compile(rf"<(U|coll)>\s*(.{{1,{MAX_WORD}}}?)\s*</\1>")
_SOURCE = re.compile(r"\s*(?:\d+[\s:.]\s*)?(?:<B>(.*?)</B>|([^<|\t]*#[^<|\t]*)[|\t])")
_CCL = re.compile(
    r"\s*(?:\d+[:：])?(?:\.\.\.)?([^【]*?)(?:\.\.\.)?\s{0,20}【文件名[:：]([^】]*)】\s*"
)
_CCL_SOURCE = re.compile(r"(.*?)(?:文章标题[:：](.*?))?(?:作者[:：].*)?")
_CCL_HIT = re.compile(rf"\[([^\[\]]{{1,{MAX_WORD}}})\]")
_STRUCTURE = re.compile(r"</?(?:s|p|doc|g)(?: [^<>]*)?/?>")


class Hit(NamedTuple):
    sentence: str  # With <head> around each target.
    cited: dict[str, str]


def without_structure(text: str) -> str:
    return _STRUCTURE.sub("", text)


def hit_in(line: str) -> Hit | None:
    if "【文件名" in line and (found := _CCL.fullmatch(line)):
        source = _CCL_SOURCE.fullmatch(found[2])
        assert source
        cited = {"work": (source[2] or "").strip(), "reference": source[1].strip()}
        return Hit(_CCL_HIT.sub(r"<head>\1</head>", found[1]), cited)
    if "</" not in line or not _HIT.search(line):
        return None
    source = _SOURCE.match(line)
    sentence = _HIT.sub(r"<head>\2</head>", line[source.end() if source else 0 :])
    cited = {"work": (source[1] or source[2] or "").strip()} if source else {}
    return Hit(without_structure(sentence).strip(), cited)


def fits(path: Path, lines: list[str], job: Job) -> bool:
    """With a column of senses, it is a table."""
    is_table = bool(re.search("[\t,]", lines[0])) and not hit_in(lines[0])
    return not is_table and 2 * sum(bool(hit_in(line)) for line in lines[:100]) > len(lines[:100])


def read_hits(path: Path, job: Job) -> Iterator[Record]:
    for number, (place, line) in enumerate(read_lines(path, job), 1):
        if not (hit := hit_in(line)) or not has_head(hit.sentence):
            job.skipped.update(["lines of a concordance that have no hit"] * bool(line.strip()))
            continue
        record = Record.at(place, {}, line=number)
        record["text"], ranges = find_targets(record, hit.sentence, "")
        record["targets"] = [{"start": start, "end": end} for start, end in ranges]
        record.positions = [Position(0, number)._replace(**hit.cited)]  # type: ignore[arg-type]
        yield record
