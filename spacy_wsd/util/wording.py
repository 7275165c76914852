"""Phrases for messages."""

from collections.abc import Iterable

_MOST_LINES = 60


def shortened(lines: Iterable[str], most: int = _MOST_LINES) -> list[str]:
    lines = list(lines)
    return lines if len(lines) <= most + 1 else [*lines[:most], f"... and {len(lines) - most} more"]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
