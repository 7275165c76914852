"""Bytes to text, within the limits on size."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..util.errors import WsdError
from .records import Job

MAX_BYTES = 2**29
MAX_LINE = 20_000_000
MAX_ARCHIVE_MEMBERS = 10_000
STANDARD_STREAM = Path("-")
COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "big5hkscs"]
_HEAD_BYTES = 200_000  # As much as chardet looks at.
_BLOCK_BYTES = 2**20
_ENOUGH_TO_TELL = 20  # Bytes beyond ASCII, to tell GB18030 from Big5.
_ONE_WORD = re.compile(r"[\0-\x7f]*[^\0-\x7f]{1,4}[\0-\x7f]*")
_CHINESE_IN_UTF8 = re.compile(rb"[\xe4-\xe9][\x80-\xbf]{2}")
_UNREADABLE = OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile


class _Head(NamedTuple):
    data: bytes
    encoding: str


class _Replay(io.RawIOBase):
    """A stream that cannot seek, with the bytes already taken from it put back in front."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self.head, self.rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.head.readinto(buffer) or self.rest.readinto1(buffer)


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def extension(path: Path) -> str:
    """In lower case, without the dot, and before that of any compression."""
    name = path.stem if path.suffix.lower() in COMPRESSIONS else path.name
    return Path(name.lower().replace(".key.txt", ".key")).suffix[1:]


@contextmanager
def reading(place: object) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise WsdError(
            f"{place}: cannot be read: {getattr(error, 'strerror', None) or error}"
        ) from None


def too_large(place: object) -> WsdError:
    return WsdError(f"{place}: holds more than the limit of {MAX_BYTES >> 20} MiB. Split it.")


def read_bytes(path: Path, job: Job) -> bytes:
    with _opened(path, job, is_limited=True) as file:
        if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise too_large(name_of(path))
    return data


def read_text(path: Path, job: Job) -> str:
    return decode(read_bytes(path, job), name_of(path), job)


def decode(data: bytes, place: str, job: Job) -> str:
    encoding = _encoding(data[:_HEAD_BYTES], place, job)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise _not_text(f"{place}, line {line}", encoding) from None


def first_lines(path: Path, job: Job) -> list[str]:
    """Lines to judge a file by, which are still there to be read."""
    head = _head(path, job)
    text = head.data.decode(head.encoding, "replace").removeprefix("\ufeff")
    lines = re.split(r"\r\n?|\n", text)
    return lines[:-1] if len(head.data) == _HEAD_BYTES and len(lines) > 1 else lines


def read_lines(path: Path, job: Job) -> Iterator[tuple[str, str]]:
    """Each line's place and text, a line at a time."""
    encoding, name, size = _head(path, job).encoding, name_of(path), 0
    with _opened(path, job, is_limited=not job.streaming) as file:
        stream = io.TextIOWrapper(file, encoding, errors="spacy_wsd.mark")
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), 1):
            place, size = f"{name}, line {number}", size + len(line)
            if len(line) > MAX_LINE:
                raise WsdError(f"{place}: is longer than the limit of {MAX_LINE:,} characters.")
            if size > MAX_BYTES and not job.streaming:
                raise too_large(name)
            if "\0" in line:
                raise _not_text(place, encoding)
            yield place, line.removeprefix("\ufeff").removesuffix("\n")


def read_archive(path: Path, data: bytes | None = None) -> dict[str, bytes]:
    """The files of a zip or tar archive. Sizes are checked before anything is unpacked."""
    files, size = {}, 0
    with reading(path):
        members = _members(path, path if data is None else io.BytesIO(data))
        for number, (name, length, read) in enumerate(members):
            size += length
            if size > MAX_BYTES:
                raise too_large(path)
            if number >= MAX_ARCHIVE_MEMBERS:
                raise WsdError(
                    f"{path}: holds more than the limit of {MAX_ARCHIVE_MEMBERS:,} files."
                )
            if read and not Path(name).name.startswith("."):
                files[name] = read()
    return files


def _members(path: Path, file: Any) -> Iterator[tuple[str, int, Any]]:
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            if sum(info.file_size for info in archive.infolist()) > MAX_BYTES:
                raise too_large(path)
            try:
                for info in archive.infolist():
                    yield info.filename, info.file_size, archive.open(info).read
            except (RuntimeError, ValueError) as error:  # A password, or an unknown method.
                raise zipfile.BadZipFile(error) from None
    elif file is not path or extension(path) == "zip":
        raise zipfile.BadZipFile("it is not a zip archive, or it is cut short")
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                content = tar.extractfile(member) if member.isfile() else None
                yield member.name, member.size, content and content.read


def _head(path: Path, job: Job) -> _Head:
    if path not in job.heads:
        with reading(name_of(path)):
            if path == STANDARD_STREAM:
                data = sys.stdin.buffer.read(_HEAD_BYTES)
            else:
                with _open(path) as file:
                    data = file.read(_HEAD_BYTES)
        job.heads.clear()
        job.heads[path] = _Head(data, _encoding(data, name_of(path), job))
    return job.heads[path]


@contextmanager
def _opened(path: Path, job: Job, is_limited: bool) -> Iterator[IO[bytes]]:
    head = job.heads.pop(path, None)
    with reading(name_of(path)):
        if path == STANDARD_STREAM:
            yield io.BufferedReader(_Replay(head.data if head else b"", sys.stdin.buffer))
            return
        if is_limited and _is_too_large(path):
            raise too_large(path)
        with _open(path) as file:
            yield file


def _open(path: Path) -> IO[bytes]:
    return COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb")


def _is_too_large(path: Path) -> bool:
    """A compressed file is measured before it is parsed, which takes seconds and no memory."""
    if path.suffix.lower() not in COMPRESSIONS:
        return path.stat().st_size > MAX_BYTES
    size = 0
    with _open(path) as file:
        while size <= MAX_BYTES and (block := file.read(_BLOCK_BYTES)):
            size += len(block)
    return size > MAX_BYTES


def _encoding(data: bytes, place: str, job: Job) -> str:
    import chardet

    found = chardet.detect(
        data, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
    )["encoding"]
    if given := job.options.encoding:
        try:
            "".encode(given).decode(given)
        except (LookupError, UnicodeError):
            raise WsdError(f"There is no encoding called {given!r}.") from None
        # The option reaches every file of a command, and our own outputs among them are UTF-8.
        is_utf8 = found == "utf-8" and len(_CHINESE_IN_UTF8.findall(data)) > 1
        return "utf-8" if is_utf8 or found == "utf-8-sig" else given
    if found is None:
        raise _not_text(place, "UTF-8, UTF-16, GB18030 or Big5, or is too short to tell")
    if found == "ascii":  # So far. There may be more to come.
        return "utf-8"
    if not found.startswith("utf") and sum(byte > 127 for byte in data) < _ENOUGH_TO_TELL:
        doubt = f"{place}: has too little Chinese to tell its encoding (it is too short)."
        if _ONE_WORD.fullmatch(data.decode(found, "replace")):
            raise WsdError(f"{doubt} Save it as UTF-8, or give --encoding gb18030 or big5hkscs.")
        job.note(f"{doubt} It was read as {found}. If that is wrong, give --encoding.")
    return found


def _not_text(place: str, encoding: str) -> WsdError:
    return WsdError(f"{place}: is not text in {encoding}. Save it as UTF-8, or give --encoding.")


# A decoder fails on a whole buffer. Marking the bad bytes instead lets the error name their line.
codecs.register_error("spacy_wsd.mark", lambda error: ("\0", error.end))  # type: ignore[attr-defined]
