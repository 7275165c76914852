"""TEI editions, CBETA's P5 among them, as running text."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..records import SECTION_MARK, Job, Position, Record
from ..source import name_of, read_text
from ..trees import parse_xml
from .passages import UNKNOWN_CHARACTER, Edition, Passage

_ROOT = re.compile(r"<(?:\w+:)?(?:TEI|teiCorpus|TEI\.2)[\s>]")
_BLOCKS = {
    *("p", "ab", "div", "head", "lg", "list", "item", "row", "cell", "byline", "trailer", "sp"),
    *("juan", "jhead", "text", "speaker", "stage", "opener", "closer", "dateline", "entry"),
    *(f"div{level}" for level in range(1, 8)),
}
# What the Guidelines and CBETA keep for editors' words, data about the text, and rejected readings.
_NOT_TEXT = {
    *("teiHeader", "standOff", "facsimile", "sourceDoc", "back", "fw", "figDesc", "desc", "index"),
    *("del", "surplus", "metamark", "rt", "wit", "witDetail", "certainty", "precision", "respons"),
    *(
        "listBibl",
        "listWit",
        "listPerson",
        "listPlace",
        "listOrg",
        "listApp",
        "interp",
        "interpGrp",
    ),
    *("span", "spanGrp", "fs", "mulu", "docNumber", "sg", "fan"),
}
_EDITORS_CHOICES = ("corr", "reg", "expan", "lem")
_STAND_INS = {"unclear": UNKNOWN_CHARACTER, "caesura": "\u3000"}
_BOOKS, _NUMBERED = ("TEI", "TEI.2"), ("p", "ab", "lg", "l")
_CBETA_SERIES = re.compile(r"^.*?\bNo\. ?\w+ +")
_NORMAL = "normalized form"
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_PRIVATE_USE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")


def fits(path: Path, lines: list[str], job: Job) -> bool:
    return lines[0].lstrip().startswith("<") and bool(_ROOT.search("\n".join(lines[:50]) + "\n"))


def read_tei(path: Path, job: Job) -> Iterator[Record]:
    root = parse_xml(read_text(path, job), name_of(path), keep_comments=True)
    reader = _Reader(root, name_of(path), job)
    yield from reader.walk(root, reader.book.text)
    yield from reader.book.end_passage()


class _Reader:
    def __init__(self, root: Any, name: str, job: Job) -> None:
        self.book, self.job = Edition(name, job), job
        self.position = Position(0, 1)
        self.edition: str | None = None  # Of the first page mark. CBETA also marks others'.
        self.characters = {own.get(_XML_ID): _spelling(own) for own in root.iter("char", "glyph")}

    def walk(self, element: Any, into: Passage | None) -> Iterator[Record]:
        """`into` is None within what is not text, whose lines and pages still count."""
        tag, book = element.tag, self.book
        if not isinstance(tag, str):  # A comment.
            self._add(element.text, None)
            return
        line = max(self.position.line, element.sourceline or 0)
        self.position = self.position._replace(line=line)
        if tag in ("pb", "lb"):
            self._turn(element)
        starts_note = into is book.text and _is_note(element)
        is_block = into is book.text and tag in _BLOCKS and not starts_note
        if is_block or (tag == "lb" and into is book.text and book.text.is_full()):
            yield from book.end_passage()
        into = None if _is_left_out(element) else book.note if starts_note else into
        outer = self.position
        if into is book.text:
            self.position = _entered(outer, element)
        if tag == "back":
            parts = element.xpath(".//note | .//app | .//p[not(.//note | .//app | ancestor::note)]")
            self.job.skipped.update(["entries of TEI's back matter and apparatus"] * len(parts))
        if tag == "g":
            own = _PRIVATE_USE.sub("", element.text or "").strip()
            known = self.characters.get(element.get("ref", "").lstrip("#"))
            self._add(own or known or UNKNOWN_CHARACTER, into)
        elif tag == "gap":
            self._add(UNKNOWN_CHARACTER + "\n" * (element.text or "").count("\n"), into)
        else:
            self._add(element.text or (None if len(element) else _STAND_INS.get(tag)), into)
        for child in element:
            yield from self.walk(child, into)
            self._add(child.tail, into)
        if tag == "l" and into and into.ends_with_letter:
            self._add(_STAND_INS["caesura"], into)
        if starts_note:
            book.end_note()
        if is_block:
            yield from book.end_passage()
        self.position = self.position._replace(section=outer.section, reference=outer.reference)

    def _turn(self, mark: Any) -> None:
        if self.edition is None:
            self.edition = mark.get("ed")
        if mark.get("ed", self.edition) != self.edition:
            return
        if mark.tag == "pb":
            self.position = self.position._replace(page=mark.get("n", ""), page_line="")
        else:
            self.position = self.position._replace(page_line=mark.get("n", ""))

    def _add(self, text: str | None, into: Passage | None) -> None:
        for number, piece in enumerate((text or "").split("\n")):
            if number:
                self.position = self.position._replace(line=self.position.line + 1)
            if into:
                is_latin = piece.isascii() and bool(piece.strip())
                into.add(piece if is_latin and not number else piece.strip(" \t"), self.position)


def _entered(position: Position, element: Any) -> Position:
    """With what an element says of the place of the text in it."""
    tag, number = element.tag, element.get("n", "")
    if tag in _BOOKS:
        position = position._replace(work=_title(element), edition=_edition(element))
    if tag.startswith("div") and (heading := _heading(element)):
        section = SECTION_MARK.join(filter(None, [position.section, heading]))
        position = position._replace(section=section)
    if number and (tag.startswith("div") or tag in _NUMBERED):
        # A number may repeat those above it, as 1.2 does, or go on from them.
        is_whole = not position.reference or number.startswith(f"{position.reference}.")
        position = position._replace(
            reference=number if is_whole else f"{position.reference}.{number}"
        )
    return position


def _title(book: Any) -> str:
    """CBETA gives the series' title first, and the work's at the level "m"."""
    titles = book.findall("teiHeader/fileDesc/titleStmt/title")
    titles.sort(
        key=lambda own: (own.get("level") == "s", own.get("level") != "m", _plain(own).isascii())
    )
    return _CBETA_SERIES.sub("", _plain(titles[0])) if titles else ""


def _edition(book: Any) -> str:
    places = (
        book.find(f"teiHeader/fileDesc/{path}") for path in ("editionStmt/edition", "sourceDesc")
    )
    described = (_plain(place)[:40] for place in places if place is not None)
    return book.get(_XML_ID) or next(filter(None, described), "")


def _heading(division: Any) -> str:
    """CBETA's entry for its table of contents is the tidier, where there is one."""
    found = (division.find(tag) for tag in ("mulu", "head"))
    return next(filter(None, (_plain(own) for own in found if own is not None)), "")


def _plain(element: Any) -> str:
    def pieces(parent: Any) -> Iterator[str]:
        yield parent.text or ""
        for child in parent:
            if isinstance(child.tag, str) and not (_is_note(child) or _is_left_out(child)):
                yield from pieces(child)
            yield child.tail or ""

    return " ".join("".join(pieces(element)).replace("\n", "").split()).strip("《》")


def _is_note(element: Any) -> bool:
    return element.tag == "note" or element.get("type") == "commentary"


def _is_left_out(element: Any) -> bool:
    """Of several readings, the editor's is the text. CBETA keeps its apparatus in <back>."""
    parent = element.getparent()
    if parent is not None and parent.tag == "choice":
        chosen = next((own for own in parent if own.tag in _EDITORS_CHOICES), None)
        return element is not (parent.find("*") if chosen is None else chosen)
    if (
        element.tag in ("lem", "rdg")
        and (app := next(element.iterancestors("app"), None)) is not None
    ):
        readings = [own for own in app.iter("lem", "rdg") if next(own.iterancestors("app")) is app]
        return element is not min(readings, key=lambda own: own.tag != "lem")
    return element.tag in _NOT_TEXT or (element.tag == "t" and element.get("place") == "foot")


def _spelling(character: Any) -> str:
    """A declared rare character in Unicode, or else its normalised form."""
    for mapping in character.iter("mapping"):
        value, kind = (mapping.text or "").strip(), mapping.get("type", "").lower()
        code = re.fullmatch(r"U\+([0-9A-Fa-f]{4,5})", value)
        value = chr(int(code[1], 16)) if code else value
        if kind != "pua" and len(value) == 1 and not _PRIVATE_USE.match(value):
            return value
    forms = (own.findtext("value") for own in character if own.findtext("localName") == _NORMAL)
    return next(forms, None) or ""
