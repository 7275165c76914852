"""Segmented and tagged text, as in the People's Daily corpus and EvaHan: `他/r 看/v 中医/n`."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..records import Job, Record
from ..source import read_lines

# The People's Daily corpus puts a phrase in […]nt, a reading in {…} and an id before each line.
_TOKEN = re.compile(r"\[?(.+?)(?:\{[a-z0-9]+\})?/([A-Za-z][A-Za-z0-9_%]{0,7})(?:\][a-z]+)?")
_LINE_ID = re.compile(r"\d{8}-\d\d-\d{3}-\d{3}/m")


def fits(path: Path, lines: list[str], job: Job) -> bool:
    fields = [field for line in lines[:100] for field in line.split()[:100]]
    tagged = [field for field in fields if len(field) < 100 and _TOKEN.fullmatch(field)]
    is_chinese = 2 * sum(not field.isascii() for field in tagged) > len(tagged)
    return job.streaming and len(tagged) > max(1, len(fields) * 0.8) and is_chinese


def read_tagged_words(path: Path, job: Job) -> Iterator[Record]:
    """A text a line, without its spaces and tags, which become its `tokens` and `tags`."""
    job.note("Text of word/tag pairs was read without its tags. --format text keeps them.")
    for number, (place, line) in enumerate(read_lines(path, job), 1):
        fields = [field for field in line.split() if not _LINE_ID.fullmatch(field)]
        pairs = [own.groups() if (own := _TOKEN.fullmatch(f)) else (f, "") for f in fields]
        tokens, tags = [token for token, _ in pairs], [tag for _, tag in pairs]
        row = {"text": join_tokens(tokens)[0], "tokens": tokens, "tags": tags}
        yield Record.at(place, row, line=number)


def join_tokens(tokens: list[str]) -> tuple[str, list[int]]:
    """The text, with a space only between ASCII tokens, and where each token starts in it."""
    text, starts = "", []
    for token in tokens:
        text += " " * (text[-1:].isascii() and token[:1].isascii() and bool(text and token))
        starts.append(len(text))
        text += token
    return text, starts
