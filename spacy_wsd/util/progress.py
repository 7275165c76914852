"""Progress bars for long steps. They show only inside `shown()`, and only on a terminal."""

import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")
_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def shown() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    display = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    with display, reported_to(display):
        yield


@contextmanager
def reported_to(display: Any) -> Iterator[None]:
    """`display` has the `add_task`, `advance` and `remove_task` of rich's Progress."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    display = _display.get()
    if display is None:
        yield from items
        return
    task = display.add_task(description, total=len(items) if isinstance(items, Sized) else total)
    try:
        for item in items:
            yield item
            display.advance(task)
    finally:
        display.remove_task(task)
