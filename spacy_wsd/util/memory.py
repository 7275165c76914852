import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from .settings import HeldSetting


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


def rare_collection() -> AbstractContextManager:
    """The same for a stream of rows, where memory must stay flat even if there are cycles."""
    return _RARE_COLLECTION.held()


def _collect_rarely() -> Callable[[], None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(max(thresholds[0], 200_000))
    return partial(gc.set_threshold, *thresholds)


_RARE_COLLECTION = HeldSetting(_collect_rarely)
