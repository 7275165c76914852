"""The tables that the ready-made models are made from."""

import csv
from functools import cache

from ...builtin import INVENTORIES


@cache
def ready_made_rows(style: str) -> dict[str, dict[str, dict[str, str]]]:
    """By word and sense, the commonest first."""
    words: dict[str, dict[str, dict[str, str]]] = {}
    for path in sorted((INVENTORIES / style).glob("*.tsv")):
        for row in csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"):
            words.setdefault(row["word"], {})[row["sense"]] = row
    return words
