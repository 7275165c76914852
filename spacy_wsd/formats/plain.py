from collections.abc import Iterator
from pathlib import Path

from .records import Job, Record
from .source import read_lines


def read_plain(path: Path, job: Job) -> Iterator[Record]:
    """A text a line. Empty lines stay, so that output rows match input lines."""
    for place, line in read_lines(path, job):
        yield Record.at(place, {"text": line})
