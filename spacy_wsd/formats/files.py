"""Chooses the reader for a file, and the writer for an extension."""

import gzip
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ..util.atomic import replacing
from ..util.errors import WsdError
from .columns import Columns
from .conll import read_conllu, write_conllu
from .jsonl import write_jsonl
from .keys import Key, write_key
from .plain import read_plain
from .records import Job, Record, checked
from .senseval import read_xml, read_xml_archive
from .sheets import write_delimited, write_xlsx
from .source import read_lines, read_text
from .tables import WIDTHS, concordance, read_table
from .tools import read_json
from .zuozhuan import read_zuozhuan

READERS: dict[str, Callable[[Path, Job], Iterator[Record]]] = {
    **dict.fromkeys(["jsonl", "doccano", "prodigy", "label-studio"], read_json),
    **dict.fromkeys(["csv", "tsv", "xlsx"], read_table),
    "xml": read_xml,
    "archive": read_xml_archive,
    "conllu": read_conllu,
    "zuozhuan": read_zuozhuan,
    "text": read_plain,
}
OUTPUTS = ("jsonl", "csv", "tsv", "xlsx", "conllu", "key")

_BY_EXTENSION = {
    **dict.fromkeys(["jsonl", "json", "ndjson"], "jsonl"),
    **dict.fromkeys(["tar", "tgz", "bz2", "xz", "zip"], "archive"),
    **{name: name for name in ("csv", "tsv", "xlsx", "xml", "conllu")},
    "xlsm": "xlsx",
    "spacy": "docbin",
}
_ZUOZHUAN_NAME = re.compile(r"(train|test)_list_[jf]\.txt")


def read_files(paths: Sequence[Path], job: Job) -> Iterator[Record]:
    """The checked records of all the files, labelled by the key file if there is one."""
    records: Iterator[Record] = chain.from_iterable(read_file(path, job) for path in paths)
    return with_key(records, job)


def with_key(records: Iterator[Record], job: Job) -> Iterator[Record]:
    key = job.options.key
    return Key(str(key), read_text(Path(key), job)).label(records) if key else records


def read_file(path: Path, job: Job) -> Iterator[Record]:
    if not path.is_file():
        raise WsdError(f"{path}: {'is not a file' if path.exists() else 'there is no such file'}.")
    name = job.options.format or _recognise(path, job)
    if name not in READERS:
        raise WsdError(f"Unknown format {name!r}. Choose from: {', '.join(READERS)}.")
    return map(checked, READERS[name](path, job))


def extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz").replace(".key.txt", ".key")).suffix[1:]


def _recognise(path: Path, job: Job) -> str:
    if extension(path) in _BY_EXTENSION:
        return _BY_EXTENSION[extension(path)]
    if extension(path) in ("xls", "ods", "numbers", "doc", "docx", "pdf"):
        raise WsdError(f"{path}: this kind of file is not read. Save it as .xlsx, .csv or .txt.")
    if _ZUOZHUAN_NAME.fullmatch(path.name.lower()):
        return "zuozhuan"
    first = next((line.strip() for _, line in read_lines(path, job) if line.strip()), "")
    if re.match(r'\[?\s*\{\s*"', first):
        return "jsonl"
    if re.match(r"<(\?xml|corpus|lexelt)\b", first):
        return "xml"
    if re.match(r"# *(newdoc|sent_id|text *=)|1(\t[^\t]+){9}$", first):
        return "conllu"
    # Plain text has no labels, so as a corpus it can only be a table: Excel's "Unicode Text".
    is_table = "\t" in first and Columns(first.split("\t")[:100], job.options).has("text")
    return "tsv" if is_table or not job.streaming else "text"


def check_output(path: Path, *more: str) -> None:
    if extension(path) not in (*OUTPUTS, *more) and not path.is_char_device():
        choices = ", ".join(f".{name}" for name in (*OUTPUTS, *more))
        raise WsdError(f"{path}: the extension chooses the format to write. Use one of: {choices}.")


def write_file(path: Path, records: Iterable[Record], job: Job, columns: Iterable[str]) -> None:
    """`columns` are the keys of a target that a table shows, beside its word and sense."""
    check_output(path)
    kind = extension(path)
    with replacing(path) as draft, ExitStack() as stack:
        file: IO[bytes] | Any = stack.enter_context(draft.open("wb"))
        if path.suffix.lower() == ".gz":  # With no name or time in it, so that runs compare equal.
            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        if kind == "xlsx":
            write_xlsx(file, concordance(records, job, columns), WIDTHS)
        elif kind in ("csv", "tsv"):
            write_delimited(
                file, concordance(records, job, columns), "," if kind == "csv" else "\t"
            )
        else:
            {"conllu": write_conllu, "key": write_key}.get(kind, write_jsonl)(file, records, job)
