"""Word files, web pages, Markdown, wikitext and subtitles: their running text and headings."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...util.errors import WsdError
from ..records import Job, Position, Record
from ..source import name_of, read_archive, read_bytes, read_text
from .passages import Headings, Passage

_NOT_TEXT = {
    *("head", "script", "style", "template", "noscript", "svg", "math", "iframe", "select"),
    *("rt", "rp", "nav", "button", "del", "textarea"),
}
_INLINE = {
    *("a", "abbr", "b", "bdi", "big", "cite", "code", "em", "font", "i", "img", "ins", "mark", "q"),
    *("rb", "ruby", "s", "small", "span", "strong", "sub", "sup", "time", "u", "wbr"),
}
_HEADING = re.compile(r"(?:h|heading |标题 ?|標題 ?)([1-9])", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_NO_LINK_TEXT = re.compile(
    r"\s*(?:category|file|image|分[类類]|文件|檔案|图像|圖像):", re.IGNORECASE
)
_SCRIPT_CHOICE = re.compile(r"-\{(?:[A-Za-z]\|)?(?:[a-z-]+:([^;{}]*)[^{}]*|([^{}]*))\}-")
_TEXT_TEMPLATES = {"propernoun", "yl", "另", "校", "專", "专", "書", "书", "ruby", "nowrap"}
_WIKITEXT = re.compile(r"\{\{[^{}]+\||\[\[[^\[\]]+\]\]|^==+[^=]+==+\s*$|<ref[ >]")


class Block(NamedTuple):
    """A paragraph, or a heading of some level."""

    text: str
    line: int
    level: int = 0
    reference: str = ""


def _records(blocks: Iterable[Block], path: Path, work: str = "") -> Iterator[Record]:
    passage, headings, section = Passage(name_of(path)), Headings(), ""
    for text, line, level, reference in blocks:
        section = headings.enter(level, text) if level and text.strip() else section
        for piece in text.split("\n"):
            passage.add(
                piece.strip(), Position(0, line, work=work, section=section, reference=reference)
            )
            line += 1
        yield from passage.end()


def _source(path: Path, job: Job) -> str:
    return re.sub(r"\r\n?", "\n", read_text(path, job))


def _level(style: str) -> int:
    return int(found[1]) if (found := _HEADING.fullmatch(style)) else 0


def fits_html(path: Path, lines: list[str], job: Job) -> bool:
    return bool(re.search(r"<!doctype html|<html[ >]", "".join(lines[:3])[:500], re.IGNORECASE))


def read_html(path: Path, job: Job) -> Iterator[Record]:
    page = _parse_html(_source(path, job), path)
    title = " ".join((page.findtext(".//title") or "").split())
    return _records(_html_blocks(page), path, title)


def _parse_html(text: str, path: Path) -> Any:
    from lxml import etree

    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    page = etree.fromstring(text.encode() or b" ", parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise WsdError(f"{name_of(path)}, line {fatal[0].line}: cannot be read: {fatal[0].message}")
    return etree.Element("html") if page is None else page


def _html_blocks(page: Any) -> Iterator[Block]:
    from lxml import etree

    text, line, walk = "", 1, etree.iterwalk(page, ("start", "end"))
    for event, element in walk:
        is_hidden = element.tag in _NOT_TEXT or element.get("hidden") is not None
        if not is_hidden and element.tag not in _INLINE:
            yield Block(text, line, _level(element.tag) * (event == "end"))
            text = ""
        if event == "end":
            text += element.tail or ""
        elif is_hidden:
            walk.skip_subtree()
        else:
            line = line if text.strip() else element.sourceline or line
            text += element.text or ""


def read_markdown(path: Path, job: Job) -> Iterator[Record]:
    from markdown_it import MarkdownIt

    def blocks() -> Iterator[Block]:
        level, line = 0, 1
        for token in parser.parse(text):
            line = token.map[0] + 1 if token.map else line
            if token.type in ("inline", "html_block"):
                page = _parse_html(parser.renderer.render([token], parser.options, {}), path)
                yield from (Block(own.text, line, level) for own in _html_blocks(page))
            job.skipped.update(["blocks of code"] * (token.type == "fence"))
            level = _level(token.tag) * (token.type == "heading_open")

    # Chinese paragraphs are often indented, and are no code for that.
    parser = MarkdownIt().enable(["table", "strikethrough"]).disable("code")
    text = _source(path, job)
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    return _records(blocks(), path)


def read_docx(path: Path, job: Job) -> Iterator[Record]:
    """With tracked changes accepted. A paragraph's number stands for its line."""
    import docx

    read_archive(path, data := read_bytes(path, job))  # For its limits.
    try:
        document = docx.Document(io.BytesIO(data))
        names = {style.style_id: style.name or "" for style in document.styles}
    except (KeyError, ValueError, SyntaxError) as error:
        raise WsdError(f"{path}: cannot be read as a Word document ({error}).") from None
    runs = "(. | *[not(self::w:r or self::w:moveFrom)] | */*[not(self::w:r)])/w:r"
    blocks = (
        Block(
            "".join(own.xpath(f"{runs}/w:t/text() | {runs}/w:ruby/w:rubyBase//w:t/text()")),
            number,
            _level(names.get(own.style, "")),
        )
        for number, own in enumerate(
            document.element.xpath("//w:p[not(ancestor::*[local-name() = 'Fallback'])]"), 1
        )
    )
    return _records(blocks, path)


def fits_wikitext(path: Path, lines: list[str], job: Job) -> bool:
    n_marked = sum(bool(_WIKITEXT.search(line[:2000])) for line in lines[:100])
    return job.streaming and (
        n_marked > max(2, len(lines[:100]) / 4) or lines[0].lower().startswith("{{header")
    )


def read_wikitext(path: Path, job: Job) -> Iterator[Record]:
    import mwparserfromhell
    from mwparserfromhell import nodes

    def shown(code: Any) -> str:
        return "".join(map(text_of, code.nodes)) if code else ""

    def text_of(node: Any) -> str:
        """What is left out still gives its line breaks, for the citations."""
        if isinstance(node, nodes.Template):
            if node.name.strip().lower() in _TEXT_TEMPLATES and node.has(1):
                return shown(node.get(1).value)
            job.skipped["templates of wikitext, such as headers and notes"] += 1
        elif isinstance(node, nodes.Heading):
            return f"\0{node.level}{shown(node.title)}"
        elif isinstance(node, nodes.Wikilink):
            if not _NO_LINK_TEXT.match(str(node.title)):
                return shown(node.text or node.title)
        elif isinstance(node, nodes.Tag):
            if str(node.tag).lower() not in {*_NOT_TEXT, "ref", "gallery"}:
                return shown(node.contents)
        elif not isinstance(node, nodes.Comment):
            return mwparserfromhell.parse(node).strip_code(collapse=False)
        return "\n" * str(node).count("\n")

    text = shown(mwparserfromhell.parse(_source(path, job)))
    lines = enumerate(_SCRIPT_CHOICE.sub(r"\1\2", text).split("\n"), 1)
    blocks = (
        Block(line[2:], number, int(line[1])) if line.startswith("\0") else Block(line, number)
        for number, line in lines
    )
    return _records(blocks, path)


def fits_subtitles(path: Path, lines: list[str], job: Job) -> bool:
    return any(re.match(r"[\d:]+[,.]\d+ --> \d", line) for line in lines[:4])


def read_subtitles(path: Path, job: Job) -> Iterator[Record]:
    """A text for each cue, cited by its time. The cue's number stands for its line."""
    import pysubs2

    try:
        cues = pysubs2.SSAFile.from_string(_source(path, job))
    except (pysubs2.Pysubs2Error, ValueError) as error:
        raise WsdError(f"{name_of(path)}: cannot be read as subtitles ({error}).") from None
    blocks = (
        Block(re.sub(r" *\n *", "", cue.plaintext), number, 0, pysubs2.time.ms_to_str(cue.start))
        for number, cue in enumerate(cues, 1)
        if cue.is_text
    )
    return _records(blocks, path)
