"""Outputs appear whole or not at all, and a failure leaves the earlier one as it was."""

import glob
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from .errors import WsdError

_SUFFIX = ".wsd-tmp"
_LOCK = ".wsd-lock"


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A place to write a file or folder, which takes the place of `path` if all goes well."""
    with _write_errors(path), _drafting(Path(path)) as draft:
        yield draft


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other runs out of a folder of outputs. The lock ends with the process."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK, timeout=0)
    with _write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise WsdError(
                f"{folder}: another run is writing to this folder. Wait for it, or choose another."
            ) from None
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
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _beside(path)
    try:
        yield draft
        if path.is_dir() and not draft.is_dir():
            raise WsdError(f"{path} is a folder. Give the name of a file to write.")
        if path.exists():
            shutil.copymode(path, draft)
        if path.is_dir():
            _swap_folders(draft, path)
        else:
            draft.replace(path)
    finally:
        _remove(draft)


def remove_drafts(folder: Path, name: str | None = None) -> None:
    """What a killed run left behind: for one output, or for all below a folder."""
    drafts = (
        folder.glob(f".{glob.escape(name)}.*{_SUFFIX}") if name else folder.rglob(f".*{_SUFFIX}")
    )
    for draft in list(drafts):
        _remove(draft)


def _swap_folders(draft: Path, path: Path) -> None:
    old = path.rename(_beside(path))
    try:
        draft.rename(path)
    except BaseException:
        old.rename(path)
        raise
    _remove(old)


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid4().hex[:8]}{_SUFFIX}")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
