"""Vectors on disk under digests, so that training again does not encode again. It has no text."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from zlib import crc32

import numpy as np

from ..util.cache import cache_folder

MAX_BYTES = 2**32

_TABLES = """
CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB);
CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, time REAL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_time ON uses (time);
"""
_OLDEST = "SELECT key FROM uses ORDER BY time LIMIT (SELECT count(*) / 10 + 1 FROM uses)"


def recall_or_encode(
    name: bytes, uses: Sequence[tuple], encode: Callable[[list[int]], np.ndarray]
) -> np.ndarray:
    """A row for each use. `name` tells these vectors from others, and `encode` makes some rows."""
    keys = [blake2b(name + repr(tuple(use)).encode(), digest_size=16).digest() for use in uses]
    known = recall(keys)
    if missing := {key: row for row, key in enumerate(keys) if key not in known}:
        rows = map(np.ndarray.tobytes, encode(list(missing.values())))
        remember(new := dict(zip(missing, rows, strict=True)))
        known |= new
    joined = bytearray().join(known[key] for key in keys)
    return np.frombuffer(joined, np.float16).reshape(len(keys), -1)


def recall(keys: Sequence[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    with (
        suppress(sqlite3.Error, OSError),
        _opened() as store,
    ):  # A cache is never worth failing for.
        for key in keys:
            found.update(store.execute("SELECT key, vector FROM vectors WHERE key = ?", [key]))
        _note_use(store, list(found))
    sealed = ((key, blob) for key, blob in found.items() if type(blob) is bytes)
    return {key: blob[:-4] for key, blob in sealed if blob == _sealed(key, blob[:-4])}


def _sealed(key: bytes, vector: bytes) -> bytes:
    """With a checksum, so that a damaged vector is encoded again."""
    return vector + crc32(vector, crc32(key)).to_bytes(4)


def remember(vectors: Mapping[bytes, bytes]) -> None:
    """Past the size limit, those that were not used for longest go."""
    with suppress(sqlite3.Error, OSError), _opened() as store:
        rows = ((key, _sealed(key, vector)) for key, vector in vectors.items())
        store.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)
        _note_use(store, list(vectors))
        while _bytes_used(store) > MAX_BYTES:
            store.execute(f"DELETE FROM vectors WHERE key IN ({_OLDEST})")
            if not store.execute(f"DELETE FROM uses WHERE key IN ({_OLDEST})").rowcount:
                break


def _note_use(store: sqlite3.Connection, keys: Sequence[bytes]) -> None:
    now = time.time()
    store.executemany("REPLACE INTO uses VALUES (?, ?)", ((key, now) for key in keys))


def _bytes_used(store: sqlite3.Connection) -> int:
    names = "page_count", "freelist_count", "page_size"
    pages, free, size = (store.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
    return (pages - free) * size


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    cache_folder().mkdir(0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache_folder() / "vectors.sqlite", timeout=30)) as store, store:
        store.executescript(_TABLES)
        yield store
