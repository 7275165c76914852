"""Segmented and tagged text: `他/r 看/v`, `他_r 看_v`, `他(Nh) 看(VC)`, or a word a line."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..records import Job, Record
from ..source import first_lines, read_lines
from .passages import ENDS_SENTENCE

# The People's Daily corpus puts a phrase in […]nt, a reading in {…} and an id before each line.
_TOKEN = re.compile(
    r"\[?(.+?)(?:\{[a-z0-9]+\})?(?:[/_#|\\^@:]|\((?=[^(]*\)))([A-Za-z][\w%-]{0,24}?)\)?"
    r"(?:\[[+\w]+\])?(?:\]/?[a-z]*\d?)?,?",
    re.ASCII,
)
_LINE_ID = re.compile(r"\d{8}-\d\d-\d{3}-\d{3}/m")
_STRUCTURE = re.compile(r"</?[A-Za-z][^>]*>|# .*|-DOCSTART-.*")
_PUNCTUATION = frozenset("，。、；：！？")
_LONGEST_FIELD, _LONGEST_WORD, _MOST_TOKENS = 100, 8, 1000
_FEWEST_LINES = 4
_NOTE = "Tagged words were read without their tags. --format text keeps them."


def _pair(field: str) -> tuple[str, str]:
    found = _TOKEN.fullmatch(field) if len(field) < _LONGEST_FIELD else None
    return (found[1], found[2]) if found else (field, "")


def fits(path: Path, lines: list[str], job: Job) -> bool:
    pairs = [_pair(field) for line in lines[:100] for field in line.split()[:100]]
    words = [word for word, tag in pairs if tag]
    is_chinese = 2 * sum(not word.isascii() for word in words) > len(words)
    is_tagged = len(words) > max(1, len(pairs) * 0.8) and is_chinese
    return job.streaming and (is_tagged or _is_vertical(lines))


def _is_vertical(lines: list[str]) -> bool:
    """In running text, no line is a lone comma or full stop."""
    firsts = [
        _columns(line)[0] for line in lines[:500] if line.strip() and not _STRUCTURE.fullmatch(line)
    ]
    n_marks = sum(first in _PUNCTUATION for first in firsts)
    n_short = sum(len(first) <= _LONGEST_WORD for first in firsts)
    is_long = len(firsts) >= _FEWEST_LINES
    return (
        is_long and len(firsts) / 50 <= n_marks < len(firsts) / 2 and n_short >= 0.95 * len(firsts)
    )


def _columns(line: str) -> tuple[str, str]:
    """A word and its tag. The line may start with the word's number."""
    fields = line.split()
    fields = (
        fields[1:]
        if len(fields) > 2 and fields[0].isdigit() and not fields[1].isascii()
        else fields
    )
    return (fields[0], fields[1]) if len(fields) > 1 else _pair(fields[0])


def read_tagged_words(path: Path, job: Job) -> Iterator[Record]:
    """A text a line or sentence, without its spaces and tags. Those become `tokens` and `tags`."""
    job.note(_NOTE)
    if _is_vertical(first_lines(path, job)):
        yield from _sentences(path, job)
        return
    for number, (place, line) in enumerate(read_lines(path, job), 1):
        fields = (field for field in line.split() if not _LINE_ID.fullmatch(field))
        yield _record(place, number, list(map(_pair, fields)))


def _sentences(path: Path, job: Job) -> Iterator[Record]:
    pairs, first = list[tuple[str, str]](), ("", 0)
    for number, (place, line) in enumerate(read_lines(path, job), 1):
        markup = _STRUCTURE.fullmatch(line.strip())
        pair = None if markup or not line.strip() else _columns(line)
        is_over = bool(pairs and ENDS_SENTENCE.search(pairs[-1][0]) and pair and pair[0].isalnum())
        is_break = not line.strip() or line.startswith(("</s>", "</p>", "</doc>", "</text>"))
        if pairs and (is_break or is_over or len(pairs) >= _MOST_TOKENS):
            yield _record(*first, pairs)
            pairs = []
        if pair:
            first = first if pairs else (place, number)
            pairs.append(pair)
    if pairs:
        yield _record(*first, pairs)


def _record(place: str, line: int, pairs: list[tuple[str, str]]) -> Record:
    tokens, tags = [token for token, _ in pairs], [tag for _, tag in pairs]
    record = Record.at(
        place, {"text": join_tokens(tokens)[0], "tokens": tokens, "tags": tags}, line=line
    )
    record.runs_on = True
    return record


def join_tokens(tokens: list[str]) -> tuple[str, list[int]]:
    """The text, with a space only between ASCII tokens, and where each token starts in it."""
    text, starts = "", []
    for token in tokens:
        text += " " * (text[-1:].isascii() and token[:1].isascii() and bool(text and token))
        starts.append(len(text))
        text += token
    return text, starts
