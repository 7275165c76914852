"""The Kanseki Repository's Mandoku text: ¶ ends a printed line, and (…/…) is commentary."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..records import Job, Position, Record
from ..source import name_of, read_lines
from .passages import UNKNOWN_CHARACTER, Edition, Headings

_SIGN = re.compile(r"#.*mode: *mandoku|#\+PROPERTY:|.*<pb:[^<>\s]+>|.*¶$")
_SETTING = re.compile(r"#\+(?:PROPERTY:\s*(\w+)|(TITLE):)\s*(.*)", re.IGNORECASE)
_SOURCE = re.compile(r"#+\s*src:\s*(.*)")
_HEADING = re.compile(r"(\*+)\s+(?:\d[\d.]*\s+)?(.*)")
_OTHER_HEADER = re.compile(r"#|@[a-z]+\b")
_DRAWER = re.compile(r"\s*:([A-Za-z][\w-]*):(.*)")
_NUMBER = re.compile(r"([「『]?)([A-Z]\d+(?:\.\d+)*|\d+(?:\.\d+)+)")
_EDITORS_TITLE = re.compile(r"(?:[A-Z][\d.]*|\d[\d.]*)《[^《》]*》")
_MARKUP = re.compile(r"(<[a-z]+:[^<>]*>|[()])")
_PAGE = re.compile(r"<pb:(([^_<>]+_[^_<>]+)_[^<>]*|[^<>]*)>")
_RARE_CHARACTER = re.compile(r"&[A-Za-z][\w-]*;|\[[^\[\]]{0,20}[-*/+@?][^\[\]]{0,20}\]", re.ASCII)
_FASCICLE = re.compile(r"[\w-]*\d{3}(\D.*?)\.?", re.ASCII)


def fits(path: Path, lines: list[str], job: Job) -> bool:
    signs = [line for line in lines[:20] if len(line) < 1000 and _SIGN.match(line)]
    return any("<pb:" in line or line[0] == "#" for line in signs) or 2 * len(signs) > len(
        lines[:20]
    )


def read_mandoku(path: Path, job: Job) -> Iterator[Record]:
    reader, is_in_drawer = _Reader(name_of(path), job), False
    for number, (_, line) in enumerate(read_lines(path, job), 1):
        line = line.replace("¶", "").rstrip()
        # A drawer holds annotations. One that was left open ends at the next page or heading.
        if drawer := _DRAWER.fullmatch(line):
            is_in_drawer = drawer[1].upper() != "END" and (is_in_drawer or not drawer[2].strip())
        is_in_drawer &= not line.startswith(("<pb:", "* ", "**"))
        if drawer or is_in_drawer:
            job.skipped["lines of Mandoku's annotations"] += 1
        else:
            yield from reader.read(line, number)
    yield from reader.end_passage()


class _Reader:
    def __init__(self, name: str, job: Job) -> None:
        self.book, self.job, self.headings = Edition(name, job), job, Headings()
        self.position, self.number, self.source = Position(0, 0), "", ""

    def end_passage(self) -> list[Record]:
        self.book.end_note()
        return self.book.end_passage()

    def read(self, line: str, number: int) -> Iterator[Record]:
        self.position = self.position._replace(line=number)
        if not line.strip():
            yield from self.end_passage()
        elif heading := _HEADING.match(line):
            yield from self.end_passage()
            self._turn_pages(line)
            section = self.headings.enter(len(heading[1]), _MARKUP.sub("", heading[2]))
            self.position = self.position._replace(section=section)
            self._refer("", "")
        elif _OTHER_HEADER.match(line) or _EDITORS_TITLE.fullmatch(_PAGE.sub("", line)):
            self.job.skipped["header lines of Mandoku text"] += 1
            self._turn_pages(line)
            self._read_header(line)
        else:  # A translation may follow a tab.
            text = line.strip().partition("\t")[0]
            yield from self._read_text(_RARE_CHARACTER.sub(UNKNOWN_CHARACTER, text))
            self._turn_pages(line)

    def _read_header(self, line: str) -> None:
        if source := _SOURCE.match(line):
            self._refer(self.number, source[1])
        elif setting := _SETTING.match(line):
            name, value, at = (setting[1] or setting[2]).upper(), setting[3].strip(), self.position
            if name == "TITLE":
                self.position = at._replace(work=value)
            elif name == "ID" and not at.edition:
                self.position = at._replace(edition=value)
            # A woodblock has no headings, so its fascicles stand for them.
            elif name == "JUAN" and value.isdigit() and int(value):
                self.position = at._replace(section=f"卷{int(value)}")
            elif name == "FILE" and (fascicle := _FASCICLE.fullmatch(value)):
                self.position = at._replace(section=fascicle[1].removeprefix(at.work).lstrip("-"))

    def _refer(self, number: str, source: str) -> None:
        self.number, self.source = number, source
        reference = f"{number} [{source}]".strip() if source else number
        self.position = self.position._replace(reference=reference)

    def _turn_pages(self, text: str) -> None:
        for page, edition in _PAGE.findall(text):
            edition = edition.replace("_", " ") or self.position.edition
            self.position = self.position._replace(page=page, edition=edition)

    def _read_text(self, line: str) -> Iterator[Record]:
        """A note ends with its column at the latest. One that fills it opens again in the next."""
        book, is_in_note = self.book, False
        for piece in _MARKUP.split(line):
            if piece in ("(", ")"):
                is_in_note = piece == "("
            elif _MARKUP.fullmatch(piece):
                self._turn_pages(piece)
            elif is_in_note:
                book.note.add(piece.replace("/", ""), self.position)
            elif piece.strip():
                if numbered := _NUMBER.match(piece):
                    yield from self.end_passage()
                    self._refer(numbered[2], self.source)
                    piece = (
                        numbered[1] * (not piece[numbered.end() :].startswith(numbered[1]))
                        + piece[numbered.end() :]
                    )
                follows_note = bool(book.note.length)
                book.end_note()
                if follows_note and book.text.is_full(at_pause=True):
                    yield from book.end_passage()
                book.text.add(piece, self.position)
        if self.job.options.lines == "keep" or book.note.is_full() or book.text.is_full():
            yield from self.end_passage()
