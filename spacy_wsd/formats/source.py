"""Bytes to text, within the limits on size."""

import codecs
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..util.errors import WsdError
from .records import Job

MAX_BYTES = 2**29
MAX_LINE = 20_000_000
MAX_ARCHIVE_MEMBERS = 10_000

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950"]
_SAMPLE_BYTES = 2**20
_UNREADABLE = OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile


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


def read_bytes(path: Path) -> bytes:
    with reading(path), _open(path) as file:
        if path.stat().st_size > MAX_BYTES or len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise too_large(path)
    return data


def read_text(path: Path, job: Job) -> str:
    return decode(read_bytes(path), str(path), job)


def decode(data: bytes, place: str, job: Job) -> str:
    encoding = _encoding(io.BytesIO(data), place, job)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise _not_text(f"{place}, line {line}", encoding) from None


def read_lines(path: Path, job: Job) -> Iterator[tuple[str, str]]:
    """Each line's place and text, a line at a time."""
    with reading(path), _open(path) as file:
        if not job.streaming and path.stat().st_size > MAX_BYTES:
            raise too_large(path)
        encoding = _encoding(file, str(path), job)
        file.seek(0)
        stream, size = io.TextIOWrapper(file, encoding, errors="spacy_wsd.mark"), 0
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), 1):
            place, size = f"{path}, line {number}", size + len(line)
            if len(line) > MAX_LINE:
                raise WsdError(f"{place}: is longer than the limit of {MAX_LINE:,} characters.")
            if size > MAX_BYTES and not job.streaming:
                raise too_large(path)
            if "\0" in line:
                raise _not_text(place, encoding)
            yield place, line.removeprefix("\ufeff").removesuffix("\n")


def read_archive(path: Path) -> dict[str, bytes]:
    """The files of a zip or tar archive. Sizes are checked before anything is unpacked."""
    files, size = {}, 0
    with reading(path):
        for number, (name, length, read) in enumerate(_members(path)):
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


def _members(path: Path) -> Iterator[tuple[str, int, Any]]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(info.file_size for info in archive.infolist()) > MAX_BYTES:
                raise too_large(path)
            try:
                for info in archive.infolist():
                    yield info.filename, info.file_size, archive.open(info).read
            except (RuntimeError, ValueError) as error:  # A password, or an unknown method.
                raise zipfile.BadZipFile(error) from None
    elif path.suffix.lower() in (".zip", ".xlsx"):
        raise zipfile.BadZipFile("it is not a zip archive, or it is cut short")
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                file = tar.extractfile(member) if member.isfile() else None
                yield member.name, member.size, file and file.read


def _open(path: Path) -> IO[bytes]:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # type: ignore[return-value]


def _encoding(file: IO[bytes], place: str, job: Job) -> str:
    from charset_normalizer import from_bytes

    if job.options.encoding:
        try:
            "".encode(job.options.encoding).decode(job.options.encoding)
        except (LookupError, UnicodeError):
            raise WsdError(f"There is no encoding called {job.options.encoding!r}.") from None
        return job.options.encoding
    # Whole lines, so that no character is cut in two.
    sample = file.read(_SAMPLE_BYTES) + file.readline(4 * MAX_LINE)
    sample += file.read(len(sample) % 2 * sample.startswith(codecs.BOM_UTF16_LE))
    best = from_bytes(sample, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if best is None:
        raise _not_text(place, "UTF-8, UTF-16, GB18030 or Big5")
    return best.encoding


def _not_text(place: str, encoding: str) -> WsdError:
    return WsdError(f"{place}: is not text in {encoding}. Save it as UTF-8, or give --encoding.")


# A decoder fails on a whole buffer. Marking the bad bytes instead lets the error name their line.
codecs.register_error("spacy_wsd.mark", lambda error: ("\0", error.end))  # type: ignore[attr-defined]
