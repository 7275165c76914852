"""CoNLL-U, with the sense under a key of the MISC field and the word in LEMMA."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import IO, Any, NamedTuple

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_id_value

from ..text.fold import FoldedText
from ..text.tokens import segment
from ..util.errors import WsdError
from .records import Job, Record, senses_of, token_ranges
from .source import read_lines

_SENSE_SEPARATOR = ","
_ESCAPES = {"\\": "\\\\", "|": "\\p", " ": "\\s", "\t": "\\t", "\n": "\\n", "\r": "\\r", ",": "\\c"}
_UNESCAPES = {escaped: char for char, escaped in _ESCAPES.items()}


class Sentence(NamedTuple):
    """As a record's source: its lines as they were, and the line of each token's range."""

    lines: list[str]
    rows: dict[tuple[int, int], int]


def read_conllu(path: Path, job: Job) -> Iterator[Record]:
    for is_blank, block in groupby(read_lines(path, job), lambda line: not line[1].strip()):
        if not is_blank:
            yield _read_sentence(list(block), job.options.sense_key)


def _read_sentence(block: list[tuple[str, str]], sense_key: str) -> Record:
    pieces, tokens, tags, targets, rows, length, name = [], [], [], [], {}, 0, None
    for row, (place, line) in enumerate(block):
        if line.startswith("#"):
            name = line.partition("=")[2].strip() if re.match(r"#\s*sent_id\b", line) else name
            continue
        token, misc = _parse_line(place, line)
        if not isinstance(token["id"], int):  # A multiword range or an empty node.
            continue
        form, start = token["form"], length
        rows[start, start + len(form)] = row
        if senses := misc.get(sense_key):
            target: dict[str, Any] = {"start": start, "end": start + len(form)}
            target |= {"id": f"{name}.{token['id']}"} if name else {}
            target |= {"word": token["lemma"]} if token["lemma"] != "_" else {}
            targets.append(target | {"sense": list(map(_unescape, senses.split(_SENSE_SEPARATOR)))})
        pieces += [form, "" if misc.get("SpaceAfter") == "No" else " "]
        length += len(form) + len(pieces[-1])
        tokens.append(form)
        tags.append(token["xpos"].strip("_") or token["upos"].strip("_"))
    fields = {
        "text": "".join(pieces[:-1]),
        "targets": targets or None,
        "tokens": tokens,
        "tags": tags,
    }
    return Record.at(block[0][0], fields, Sentence([line for _, line in block], rows))


def _parse_line(place: str, line: str) -> tuple[dict[str, Any], dict[str, str]]:
    fields = line.strip().split("\t")
    try:
        if len(fields) != len(DEFAULT_FIELDS) or not all(fields):
            raise ParseException(f"it has {sum(map(bool, fields))} fields between tabs, not 10")
        token = dict(zip(DEFAULT_FIELDS, fields, strict=True), id=parse_id_value(fields[0]))
    except (ParseException, ValueError) as error:
        raise WsdError(f"{place}: is not a CoNLL-U line: {error}.") from None
    return token, dict(item.partition("=")[::2] for item in fields[-1].split("|"))


def write_conllu(file: IO[bytes], records: Iterable[Record], job: Job) -> None:
    """A sentence that was read from CoNLL-U changes in nothing but the sense key."""
    key = job.options.sense_key
    for record in records:
        own = record.source if isinstance(record.source, Sentence) else _make_sentence(record)
        lines, senses = list(own.lines), {}
        for target in record.targets:
            row = own.rows.get((target["start"], target["end"]))
            if row is None or row in senses:
                job.skipped["targets that are not one token, which CoNLL-U cannot hold"] += 1
            else:
                senses[row] = _SENSE_SEPARATOR.join(map(_escape, senses_of(target)))
        for row in own.rows.values():
            lines[row] = _set_misc(lines[row], key, senses.get(row, ""))
        if lines:
            file.write(("\n".join(lines) + "\n\n").encode())
        else:
            job.skipped["empty texts, which CoNLL-U cannot hold"] += 1


def _set_misc(line: str, key: str, value: str) -> str:
    rest, _, misc = line.rstrip().rpartition("\t")
    items = {item.partition("=")[0]: item for item in misc.split("|") if item != "_"}
    if not value and key not in items:
        return line
    items[key] = value and f"{key}={value}"
    return f"{rest}\t{'|'.join(filter(None, items.values())) or '_'}"


def _make_sentence(record: Record) -> Sentence:
    """The record's tokens or else jieba's, cut or joined so that each target is one."""
    text = record["text"]
    if "tokens" in record:
        ranges = token_ranges(record)
    else:
        folded = FoldedText([text])
        starts = folded.to_original[segment(folded).starts].tolist()
        ranges = [(start, start) for start in starts if start < len(text)]
    tags = dict(zip(ranges, record.get("tags") or (), strict=False))
    words = {target[:2]: target.word for target in map(record.locate, record.targets)}
    inside = {at for start, end in words for at in range(start + 1, end)}
    gaps = [match.span() for match in re.finditer(r"\s+", text)]
    cuts = {0, len(text), *(at for pair in [*ranges, *gaps] for at in pair)} - inside
    bounds = sorted(cuts.union(*words))
    tokens = [(a, b) for a, b in zip(bounds, bounds[1:], strict=False) if text[a:b].strip()]
    lines = [f"# text = {_one_line(text)}"] if tokens else []
    for number, (start, end) in enumerate(tokens, 1):
        cells = text[start:end], words.get((start, end), ""), "", tags.get((start, end), "")
        misc = "_" if text[end : end + 1].isspace() else "SpaceAfter=No"
        lines.append("\t".join([str(number), *(_one_line(c) or "_" for c in cells), *"____", misc]))
    return Sentence(lines, {token: row for row, token in enumerate(tokens, 1)})


def _one_line(text: Any) -> str:
    return " ".join(str(text).split())


def _escape(sense: str) -> str:
    return sense.translate(str.maketrans(_ESCAPES))


def _unescape(sense: str) -> str:
    return re.sub(r"\\.", lambda match: _UNESCAPES.get(match[0], match[0]), sense)
