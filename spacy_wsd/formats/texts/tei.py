"""TEI editions, CBETA's P5 among them, as running text."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..records import Job, Record
from ..source import name_of, read_text
from ..trees import parse_xml
from .passages import UNKNOWN_CHARACTER, Edition, Passage

_ROOT = re.compile(r"<(?:\w+:)?(?:TEI|teiCorpus|TEI\.2)[\s>]")
_BLOCKS = {*"p ab div head lg list item row cell byline trailer sp juan jhead text".split()}  # noqa: SIM905
_NOT_TEXT = {*"teiHeader back facsimile fw rdg del rt figDesc mulu docNumber".split()}  # noqa: SIM905
_EDITORS_CHOICES = ("corr", "reg", "expan", "lem")
_STAND_INS = {"gap": UNKNOWN_CHARACTER, "unclear": UNKNOWN_CHARACTER, "caesura": "\u3000"}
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
        self.line, self.page, self.page_line = 1, "", ""
        self.edition: str | None = None  # Of the first page mark. CBETA also marks others'.
        self.characters = {own.get(_XML_ID): _spelling(own) for own in root.iter("char", "glyph")}

    def walk(self, element: Any, into: Passage | None) -> Iterator[Record]:
        """`into` is None within what is not text, whose lines and pages still count."""
        tag, book = element.tag, self.book
        if not isinstance(tag, str):  # A comment.
            self._add(element.text, None)
            return
        self.line = max(self.line, element.sourceline or 0)
        if tag in ("pb", "lb"):
            self._turn(element)
        starts_note = into is book.text and _is_note(element)
        is_block = into is book.text and tag in _BLOCKS and not starts_note
        if is_block or (tag == "lb" and into is book.text and book.text.is_full()):
            yield from book.end_passage()
        into = None if _is_left_out(element) else book.note if starts_note else into
        if tag == "back":
            parts = element.xpath(".//note | .//app | .//p[not(.//note | .//app | ancestor::note)]")
            self.job.skipped.update(["entries of TEI's back matter and apparatus"] * len(parts))
        if tag == "g":
            own = _PRIVATE_USE.sub("", element.text or "").strip()
            known = self.characters.get(element.get("ref", "").lstrip("#"))
            self._add(own or known or UNKNOWN_CHARACTER, into)
        else:
            self._add(element.text or (None if len(element) else _STAND_INS.get(tag)), into)
        for child in element:
            yield from self.walk(child, into)
            self._add(child.tail, into)
        if starts_note:
            book.end_note()
        if is_block:
            yield from book.end_passage()

    def _turn(self, mark: Any) -> None:
        if self.edition is None:
            self.edition = mark.get("ed")
        if mark.get("ed", self.edition) != self.edition:
            return
        if mark.tag == "pb":
            self.page, self.page_line = mark.get("n", ""), ""
        else:
            self.page_line = mark.get("n", "")

    def _add(self, text: str | None, into: Passage | None) -> None:
        for number, piece in enumerate((text or "").split("\n")):
            self.line += bool(number)
            if into:
                is_latin = piece.isascii() and bool(piece.strip())
                piece = piece if is_latin and not number else piece.strip(" \t")
                into.add(piece, self.line, self.page, self.page_line)


def _is_note(element: Any) -> bool:
    return element.tag == "note" or element.get("type") == "commentary"


def _is_left_out(element: Any) -> bool:
    """Of several readings, the editor's is the text. CBETA keeps its apparatus in <back>."""
    parent = element.getparent()
    if parent is not None and parent.tag == "choice":
        chosen = next((own for own in parent if own.tag in _EDITORS_CHOICES), None)
        return element is not (parent.find("*") if chosen is None else chosen)
    if element.tag == "rdg" and parent.find("lem") is None:
        return element is not parent.find("rdg")
    return element.tag in _NOT_TEXT or (element.tag == "t" and element.get("place") == "foot")


def _spelling(character: Any) -> str:
    """A declared rare character in Unicode, or else its normalised form."""
    for mapping in character.iter("mapping"):
        code = re.fullmatch(r"U\+([0-9A-Fa-f]{4,5})", (mapping.text or "").strip())
        if code and "unicode" in mapping.get("type", "").lower():
            return chr(int(code[1], 16))
    forms = (own.findtext("value") for own in character if own.findtext("localName") == _NORMAL)
    return next(forms, None) or ""
