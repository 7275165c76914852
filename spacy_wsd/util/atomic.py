"""Outputs appear whole or not at all, and a failure leaves the earlier one as it was."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from .errors import WsdError
from .ledger import note_written

_SUFFIX = ".wsd-tmp"
_DRAFT = "draft"
LOCK_FILE = ".wsd-lock"
_TAKEN = "another run is writing to this folder. Wait for it, or choose another."


@contextmanager
def replacing(path: str | Path, is_noted: bool = False) -> Iterator[Path]:
    """A place to write a file or folder, which takes the place of `path` if all goes well.

    What a killed run leaves of it is removed by the next run. `is_noted` puts it in the ledger.
    """
    with _write_errors(path), _drafting(Path(path)) as draft:
        yield draft
    if is_noted and Path(path).is_file():
        note_written(Path(path))


def scratch_beside(path: Path) -> TemporaryDirectory:
    """A folder for use while `path` is being replaced, which is cleared away as its draft is."""
    drafts = _drafts_of(path.resolve())
    return TemporaryDirectory(dir=drafts if drafts.is_dir() else None, ignore_cleanup_errors=True)


def _drafts_of(path: Path) -> Path:
    return path.with_name(f".{path.name}{_SUFFIX}")


@contextmanager
def locked(folder: Path, if_taken: str = _TAKEN) -> Iterator[None]:
    """Keeps other runs out of a folder of outputs. The lock ends with the process."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK_FILE, timeout=0, thread_local=False)
    with _write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise WsdError(f"{folder}: {if_taken}") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _write_errors(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WsdError(
            f"{path}: cannot be written: {error.strerror or error}. Any earlier output is as it "
            "was. Put that right, or write somewhere else."
        ) from None


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    if path.is_char_device() or path.is_fifo():  # Such as /dev/null: nothing to replace.
        yield path
        return
    path = path.resolve()
    drafts = _drafts_of(path)
    own = drafts / uuid4().hex[:8]
    own.mkdir(parents=True)
    try:
        yield (draft := own / _DRAFT)
        if path.is_dir() and not draft.is_dir():
            raise WsdError(f"{path} is a folder. Give the name of a file to write.")
        if path.exists():
            shutil.copymode(path, draft)
        if path.is_dir():
            _swap_folders(draft, path)
        else:
            draft.replace(path)
        own = drafts  # With whatever a killed run left.
    finally:
        shutil.rmtree(own, ignore_errors=True)
        with suppress(OSError):
            drafts.rmdir()


def remove_drafts(folder: Path) -> None:
    """What a killed run left behind, below a folder."""
    for draft in list(folder.rglob(f".*{_SUFFIX}")):
        _remove(draft)


def _swap_folders(draft: Path, path: Path) -> None:
    old = path.rename(draft.with_name("earlier"))
    try:
        draft.rename(path)
    except BaseException:
        old.rename(path)
        raise


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
