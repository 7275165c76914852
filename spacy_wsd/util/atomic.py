"""Outputs appear whole or not at all, and a failure leaves the earlier one as it was."""

import glob
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from .errors import WsdError

_SUFFIX = ".wsd-tmp"


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A place to write a file or folder, which takes the place of `path` if all goes well."""
    path = Path(path)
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


def refuse_to_overwrite(
    output: str | Path | None, inputs: Iterable[object], only: tuple[str, ...] = ()
) -> None:
    """With `only`, an existing file must also have one of these suffixes to be replaced."""
    if output is None or not Path(output).exists():
        return
    if only and Path(output).is_file() and Path(output).suffix.lower() not in only:
        raise WsdError(f"{output} exists and is not a {only[0]} file. Write to another file.")
    for path in inputs:
        if isinstance(path, str | Path) and Path(path).exists() and Path(output).samefile(path):
            raise WsdError(f"The output {output} is also an input. Write to another file.")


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
