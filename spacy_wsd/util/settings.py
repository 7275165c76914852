from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock


class HeldSetting:
    """A setting of the whole process. The first thread makes it, and the last one undoes it."""

    def __init__(self, apply: Callable[[], Callable[[], object]]) -> None:
        """`apply` makes the setting, and returns what undoes it."""
        self._apply, self._lock, self._holders = apply, RLock(), 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._undo = self._apply()
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._undo()
