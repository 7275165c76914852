"""A digest of each file as it was written, by which any later edit shows."""

from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path

from .cache import cache_folder


def note_written(path: Path) -> None:
    with suppress(OSError):  # Without it, the file's own layout still shows most edits.
        entry = _entry(path)
        entry.parent.parent.mkdir(0o700, parents=True, exist_ok=True)
        entry.parent.mkdir(exist_ok=True)
        entry.write_text(checksum(path))


def is_as_noted(path: Path) -> bool | None:
    """None if it was not written here."""
    with suppress(OSError):
        return _entry(path).read_text() == checksum(path)
    return None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, sha256).hexdigest()


def _entry(path: Path) -> Path:
    return cache_folder() / "outputs" / sha256(bytes(path.resolve())).hexdigest()[:32]
