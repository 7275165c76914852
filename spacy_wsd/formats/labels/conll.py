"""CoNLL-U, with the sense under a key of the MISC field and the word in LEMMA."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from ...data.label import Source
from ...text.fold import FoldedText
from ...text.segmenting import segment
from ...util.errors import WsdError
from ..records import Job, Record, senses_of, source_of, token_ranges
from ..sink import writing
from ..source import read_lines

_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?", re.ASCII)
# After the sense key, these name the MISC keys that tell a guess, and the weights of a label.
_GUESS, _SCORE, _WEIGHTS = "Guess", "Score", "Weights"
_SENSE_SEPARATOR = ","
_ESCAPES = {"\\": "\\\\", "|": "\\p", " ": "\\s", "\t": "\\t", "\n": "\\n", "\r": "\\r", ",": "\\c"}
_UNESCAPES = {escaped: char for char, escaped in _ESCAPES.items()}


class Sentence(NamedTuple):
    """As a record's source: its lines as they were, and the line of each token's range."""

    lines: list[str]
    token_rows: dict[tuple[int, int], int]


class _Line(NamedTuple):
    number: int
    joiner: str | None  # "-" in a multiword token, "." in an empty node.
    last: int
    form: str
    lemma: str
    tag: str
    misc: dict[str, list[str]]


def fits(path: Path, lines: list[str], job: Job) -> bool:
    return bool(re.match(r"# *(newdoc|sent_id|text *=)|1(-\d+)?(\t[^\t]+){9}$", lines[0].strip()))


def read_conllu(path: Path, job: Job) -> Iterator[Record]:
    lines = enumerate(read_lines(path, job), 1)
    for is_blank, group in groupby(lines, lambda line: not line[1][1].strip()):
        if not is_blank:
            numbers, block = zip(*group, strict=True)
            record = _read_sentence(list(block), job)
            record.line = numbers[0]
            yield record


def _read_sentence(block: list[tuple[str, str]], job: Job) -> Record:
    pieces, tokens, tags, targets, rows, length, name = [], [], [], [], {}, 0, None
    multiword = None
    for row, (place, line) in enumerate(block):
        if line.startswith("#"):
            name = line.partition("=")[2].strip() if re.match(r"#\s*sent_id\b", line) else name
            continue
        token = _parse_line(place, line)
        if token.joiner:
            multiword = token if token.joiner == "-" else multiword
            if token.joiner == ".":
                job.skipped["empty nodes of CoNLL-U, which have no text"] += 1
            elif job.options.sense_key in token.misc:
                job.skipped["senses on CoNLL-U's multiword tokens, and not on their words"] += 1
            continue
        start, end = length, length + len(token.form)
        rows[start, end] = row
        if fields := _sense_fields(place, token, job.options.sense_key):
            target: dict[str, Any] = {"start": start, "end": end}
            target |= {"id": f"{name}.{token.number}"} if name else {}
            target |= {"word": token.lemma} if token.lemma != "_" else {}
            targets.append(target | fields)
        pieces += [token.form, " " * _has_space_after(token, multiword)]
        length = end + len(pieces[-1])
        tokens.append(token.form)
        tags.append(token.tag)
    record = {
        "text": "".join(pieces[:-1]),
        "targets": targets or None,
        "tokens": tokens,
        "tags": tags,
    }
    return Record.at(block[0][0], record, Sentence([line for _, line in block], rows))


def _has_space_after(token: _Line, multiword: _Line | None) -> bool:
    if multiword and token.number < multiword.last:
        return multiword.form.isascii()  # "del" is "de el", but 他看 is written as it stands.
    outer = multiword if multiword and token.number == multiword.last else token
    return "No" not in outer.misc.get("SpaceAfter", []) + token.misc.get("SpaceAfter", [])


def _parse_line(place: str, line: str) -> _Line:
    fields = line.strip().split("\t")
    if len(fields) != 10 or not all(fields):
        cause = f"it has {sum(map(bool, fields))} fields between tabs, not 10"
    elif not (found := _ID.fullmatch(fields[0])):
        cause = f"{fields[0]!r} is not a token's number"
    else:
        misc: dict[str, list[str]] = {}
        for key, _, value in (item.partition("=") for item in fields[9].split("|")):
            misc.setdefault(key, []).append(value)
        tag = fields[4].strip("_") or fields[3].strip("_")
        return _Line(int(found[1]), found[2], int(found[3] or 0), fields[1], fields[2], tag, misc)
    raise WsdError(f"{place}: is not a CoNLL-U line: {cause}.")


def _sense_fields(place: str, token: _Line, key: str) -> dict[str, Any]:
    def values(suffix: str = "") -> list[str]:
        parts = (
            part for own in token.misc.get(key + suffix, ()) for part in own.split(_SENSE_SEPARATOR)
        )
        return [_unescape(part) for part in parts if part]

    fields: dict[str, Any] = {"sense": values()}
    try:
        if values(_GUESS) == fields["sense"]:  # A person who changed the sense made it a label.
            score = next(map(float, values(_SCORE)), None)
            fields |= {"score": score, "probs": dict.fromkeys(fields["sense"], score)}
        elif weights := values(_WEIGHTS):
            fields["weights"] = list(map(float, weights))
    except ValueError:
        raise WsdError(f"{place}: {key}{_SCORE} and {key}{_WEIGHTS} must be numbers.") from None
    return fields if fields["sense"] else {}


def write_conllu(path: Path, records: Iterable[Record], job: Job) -> None:
    """A sentence that was read from CoNLL-U changes in nothing but the keys of the sense."""
    with writing(path) as file:
        for record in records:
            if lines := _lines_of(record, job):
                file.write(("\n".join(lines) + "\n\n").encode())
            else:
                job.skipped["empty texts, which CoNLL-U cannot hold"] += 1


def _lines_of(record: Record, job: Job) -> list[str]:
    own = record.source if isinstance(record.source, Sentence) else _make_sentence(record)
    lines, targets = list(own.lines), {}
    for target in record.targets:
        row = own.token_rows.get((target["start"], target["end"]))
        if row is None or row in targets:
            job.skipped["targets that are not one token, which CoNLL-U cannot hold"] += 1
        else:
            targets[row] = target
    for row in own.token_rows.values():
        lines[row] = _set_misc(lines[row], _misc_of(targets.get(row, {}), job.options.sense_key))
    return lines


def _misc_of(target: dict[str, Any], key: str) -> dict[str, str]:
    senses = _SENSE_SEPARATOR.join(map(_escape, senses_of(target)))
    guess = senses * (source_of(target) == Source.GUESS)
    weights = target.get("weights", ()) if senses and not guess else ()
    return {
        key: senses,
        key + _GUESS: guess,
        key + _SCORE: f"{target['score']:.4g}"
        if guess and type(target.get("score")) is float
        else "",
        key + _WEIGHTS: ",".join(map(str, weights)),
    }


def _set_misc(line: str, values: dict[str, str]) -> str:
    """An empty value removes its key. Other keys stay as they are, repeated ones too."""
    rest, _, misc = line.rstrip().rpartition("\t")
    pending = {key: f"{key}={value}" for key, value in values.items() if value}
    items = []
    for item in misc.split("|") if misc != "_" else ():
        key = item.partition("=")[0]
        items.append(pending.pop(key, "") if key in values else item)
    return f"{rest}\t{'|'.join(filter(None, [*items, *pending.values()])) or '_'}"


def _make_sentence(record: Record) -> Sentence:
    """The record's tokens or else jieba's, cut or joined so that each target is one."""
    text = record["text"]
    if "tokens" in record:
        ranges = token_ranges(record)
    else:
        folded = FoldedText([text])
        starts = folded.to_original[segment(folded, *folded.whole).starts[1:-1]].tolist()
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
