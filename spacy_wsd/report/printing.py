"""Lines and tables for a terminal."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def show(lines: Iterable[str], to_stderr: bool = False) -> None:
    """Characters that the locale lacks are escaped, rather than an error."""
    stream = sys.stderr if to_stderr else sys.stdout
    encoding = stream.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def printable(text: str) -> str:
    """A corpus must not be able to send commands to the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def table(rows: Iterable[Sequence[Any]], align: str = "<") -> Iterator[str]:
    """`align` has < or > for the first columns. The others, numbers, are set to the right."""
    from rich.cells import cell_len

    cells = [[printable(" ".join(cell_text(value).split())) for value in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = []
        for cell, width, side in zip(
            row, widths, align.ljust(len(row), ">")[: len(row)], strict=True
        ):
            gap = " " * (width - cell_len(cell))
            padded.append(cell + gap if side == "<" else gap + cell)
        yield "  ".join(padded).rstrip()


def cell_text(value: Any) -> str:
    return f"{100 * value:.2f}" if isinstance(value, float) else "" if value is None else str(value)
