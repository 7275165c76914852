"""The tables that the ready-made models are made from."""

import csv
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ...builtin import INVENTORIES


def rows_in(folder: Path) -> Iterator[dict[str, str]]:
    for path in sorted(folder.glob("*.tsv")):
        yield from csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t")


@cache
def ready_made_rows(style: str) -> dict[str, dict[str, dict[str, str]]]:
    """By word and sense, the commonest first."""
    words: dict[str, dict[str, dict[str, str]]] = {}
    for row in rows_in(INVENTORIES / style):
        words.setdefault(row["word"], {})[row["sense"]] = row
    return words
