"""The Kanseki Repository's Mandoku text: ¶ ends a printed line, and (…/…) is commentary."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..records import Job, Record
from ..source import name_of, read_lines
from .passages import UNKNOWN_CHARACTER, Edition

_SIGN = re.compile(r"#.*mode: *mandoku|#\+PROPERTY:|.*<pb:[^<>\s]+>|.*¶$")
_HEADER = re.compile(r"#|\*+\s|@[a-z]+\b|:[A-Za-z]+:")
_SECTION_NUMBER = re.compile(r"^\d+(?:\.\d+)+")
_MARKUP = re.compile(r"(<[a-z]+:[^<>]*>|[()])")
_RARE_CHARACTER = re.compile(r"&[A-Za-z][\w-]*;", re.ASCII)


def fits(path: Path, lines: list[str], job: Job) -> bool:
    signs = [line for line in lines[:20] if len(line) < 1000 and _SIGN.match(line)]
    return any("<pb:" in line or line[0] == "#" for line in signs) or 2 * len(signs) > len(
        lines[:20]
    )


def read_mandoku(path: Path, job: Job) -> Iterator[Record]:
    book, page, is_in_note = Edition(name_of(path), job), "", False
    for number, (_, line) in enumerate(read_lines(path, job), 1):
        is_blank = not line.replace("¶", "").strip()
        if is_blank or _HEADER.match(line):
            job.skipped.update(["header lines of Mandoku text"] * (not is_blank))
            if is_blank or line[0] == "*":
                is_in_note = False
                book.end_note()
                yield from book.end_passage()
            continue
        line = _RARE_CHARACTER.sub(UNKNOWN_CHARACTER, _SECTION_NUMBER.sub("", line))
        for piece in _MARKUP.split(line.replace("¶", "").strip()):
            if piece in ("(", ")"):
                is_in_note = piece == "("
            elif _MARKUP.fullmatch(piece):
                page = piece[4:-1] if piece.startswith("<pb:") else page
            elif is_in_note:
                book.note.add(piece.replace("/", ""), number, page)
            elif piece.strip():
                # Only now is a note over: one that fills its column opens again in the next.
                follows_note = bool(book.note.length)
                book.end_note()
                if follows_note and book.text.is_full(at_pause=True):
                    yield from book.end_passage()
                book.text.add(piece, number, page)
        if job.options.lines == "keep" or book.note.is_full() or book.text.is_full():
            book.end_note()
            yield from book.end_passage()
    book.end_note()
    yield from book.end_passage()
