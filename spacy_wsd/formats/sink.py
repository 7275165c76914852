"""Where a writer's bytes go: a file that appears whole, compressed or not, or standard output."""

import gzip
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..util.atomic import replacing
from .source import COMPRESSIONS, STANDARD_STREAM


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    suffix = path.suffix.lower()
    with replacing(path, is_noted=True) as draft, draft.open("wb") as file:
        if suffix not in COMPRESSIONS:
            yield file
            return
        packed: Any = (
            gzip.GzipFile("", "wb", 6, file, mtime=0)  # No name or time, so runs compare equal.
            if suffix == ".gz"
            else COMPRESSIONS[suffix](file, "wb")
        )
        with packed:
            yield packed
