import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_collection() -> Iterator[None]:
    """Where many containers are made and kept, Python's search for cycles takes the most time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def rare_collection() -> Iterator[None]:
    """The same for a stream of rows, where memory must stay flat even if there are cycles."""
    thresholds = gc.get_threshold()
    gc.set_threshold(max(thresholds[0], 200_000))
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
