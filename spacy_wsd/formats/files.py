"""The formats by name: how each is recognised, read and written."""

import re
import tarfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..util.errors import WsdError
from .jsonl import json_line, write_jsonl_file
from .labels import brat, conll, senseval, tables, tools, webanno, zuozhuan
from .labels.keys import read_key, write_key
from .records import Job, Record, checked
from .sheets import SHEETS, write_sheet
from .sink import writing
from .source import COMPRESSIONS, STANDARD_STREAM, extension, first_lines, reading
from .texts import documents, hits, mandoku, plain, tagged_words, tei


class Format(NamedTuple):
    read: Callable[[Path, Job], Iterator[Record]] | None
    extensions: str = ""
    fits: Callable[[Path, list[str], Job], bool] | None = None  # Given its first filled lines.
    write: Callable[[Path, Iterable[Record], Job], None] | None = None  # To the first extension.
    cites_works: bool = False


# Where the extension does not decide, the first that fits is taken.
FORMATS = {
    "jsonl": Format(tools.read_json, "jsonl json ndjson", tools.fits, write_jsonl_file),
    "doccano": Format(tools.read_json),
    "prodigy": Format(tools.read_json),
    "label-studio": Format(tools.read_json),
    "brat": Format(brat.read_brat, "ann", brat.fits),
    "csv": Format(tables.read_table, "csv", None, tables.write_concordance),
    "xlsx": Format(tables.read_table, "xlsx xlsm xls", None, tables.write_concordance),
    "webanno": Format(webanno.read_webanno, "tsv", webanno.fits),
    "docx": Format(documents.read_docx, "docx", cites_works=True),
    "html": Format(documents.read_html, "html htm xhtml", documents.fits_html, cites_works=True),
    "markdown": Format(documents.read_markdown, "md markdown", cites_works=True),
    "subtitles": Format(
        documents.read_subtitles, "srt vtt ass ssa", documents.fits_subtitles, cites_works=True
    ),
    "hits": Format(hits.read_hits, "", hits.fits, cites_works=True),
    "tei": Format(tei.read_tei, "xml tei", tei.fits, cites_works=True),
    "xml": Format(senseval.read_xml, "xml", senseval.fits),
    "archive": Format(senseval.read_xml_archive, "tar tgz zip"),
    "conllu": Format(conll.read_conllu, "conllu", conll.fits, conll.write_conllu),
    "key": Format(None, "key", None, write_key),
    "zuozhuan": Format(zuozhuan.read_zuozhuan, "", zuozhuan.fits),
    "mandoku": Format(mandoku.read_mandoku, "", mandoku.fits, cites_works=True),
    "wikitext": Format(
        documents.read_wikitext, "wiki mediawiki", documents.fits_wikitext, cites_works=True
    ),
    "word-tag": Format(tagged_words.read_tagged_words, "", tagged_words.fits),
    "tsv": Format(tables.read_table, "tsv", tables.fits, tables.write_concordance),
    "text": Format(plain.read_plain, "", lambda *_: True),
}
OUTPUTS = tuple(own.extensions.split()[0] for own in FORMATS.values() if own.write)
TABLE_OUTPUTS = (*SHEETS, "jsonl")

_NOT_READ = re.compile("ods|odt|numbers|doc|pdf|epub|rtf")


def read_file(path: Path, job: Job) -> Iterator[Record]:
    """The checked records of one file. Those of a text to tag know their citation."""
    check_input(path)
    name = job.options.format or recognise(path, job)
    if name not in FORMATS or not (read := FORMATS[name].read):
        names = ", ".join(name for name, own in FORMATS.items() if own.read)
        raise WsdError(f"Unknown format {name!r}. Choose from: {names}, docbin.")
    file = job.cited_as.get(path, path.as_posix()) if job.streaming else ""
    for record in read(path, job):
        record.file = file
        yield checked(record)


def check_input(path: Path) -> None:
    if path != STANDARD_STREAM and not path.is_file():
        raise WsdError(f"{path}: {'is not a file' if path.exists() else 'there is no such file'}.")


def with_key(records: Iterable[Record], job: Job) -> Iterator[Record]:
    """The records, labelled by the key file if there is one."""
    key = job.options.key
    return read_key(Path(key), job).label(records) if key else iter(records)


def recognise(path: Path, job: Job) -> str:
    kind = extension(path)
    if _NOT_READ.fullmatch(kind):
        raise WsdError(
            f"{path}: this kind of file is not read. Save it as .xlsx, .docx, .csv or .txt."
        )
    if kind == "key":
        raise WsdError(f"{path}: a key file has no text. Give its corpus, and this as --key.")
    with reading(path):
        if not kind and path.suffix.lower() in COMPRESSIONS and tarfile.is_tarfile(path):
            return "archive"
    names = [name for name, own in FORMATS.items() if kind in own.extensions.split()]
    if len(names) == 1:
        return names[0]
    lines = [line for line in first_lines(path, job) if line.strip()] or [""]
    names = names or list(FORMATS)
    fitting = (name for name in names if (fits := FORMATS[name].fits) and fits(path, lines, job))
    return next(fitting, names[-1])


def cites_works(path: Path, job: Job) -> bool:
    """Whether its rows may come to have a work and a section."""
    with suppress(WsdError):  # Reading it will say what is wrong.
        return (
            path.is_file()
            and FORMATS.get(job.options.format or recognise(path, job), Format(None)).cites_works
        )
    return False


def check_output(path: Path, *more: str, among: Sequence[str] = OUTPUTS) -> None:
    is_stream = path == STANDARD_STREAM or path.is_char_device()
    if extension(path) not in (*among, *more) and not is_stream:
        choices = ", ".join(f".{name}" for name in (*among, *more))
        raise WsdError(f"{path}: the extension chooses the format to write. Use one of: {choices}.")


def write_file(
    path: Path, records: Iterable[Record], job: Job, columns: Iterable[str] = ()
) -> None:
    """`columns` are the keys of a target that a table shows, beside its word and sense."""
    check_output(path)
    write = FORMATS.get(extension(path), FORMATS["jsonl"]).write or write_jsonl_file
    write(path, records, replace(job, columns=list(columns)))


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A table that is not a corpus. In JSONL, each row is an object."""
    check_output(path, among=TABLE_OUTPUTS)
    if extension(path) in SHEETS:
        write_sheet(path, "table", header, rows)
        return
    with writing(path) as file:
        for row in rows:
            file.write(json_line(dict(zip(header, row, strict=True))))
