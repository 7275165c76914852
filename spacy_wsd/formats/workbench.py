"""The folder of the workbench, as the other commands read it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..util.errors import WsdError

FORMAT_VERSION = 3
SETTINGS_FILE = "workbench.json"
TABLES = ("words", "senses", "labels", "checks")


def is_workbench(path: Path) -> bool:
    return (path / SETTINGS_FILE).is_file()


def table_path(folder: Path, table: str) -> Path:
    return folder / f"{table}.jsonl"


def read_settings(folder: Path) -> dict[str, Any]:
    path = folder / SETTINGS_FILE
    try:
        settings = json.loads(path.read_bytes())
        is_newer = settings["format"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise WsdError(
            f"{path}: is damaged ({error}). Put back a copy. Or delete it, and give the texts "
            "to `label` again: the labels are in the files beside it."
        ) from None
    if is_newer:
        raise WsdError(
            f"{folder} was saved in format {settings['format']}, and this release of spacy_wsd "
            f"reads up to {FORMAT_VERSION}. Upgrade spacy_wsd."
        )
    return settings


def table_paths(path: Path, tables: Iterable[str]) -> list[Path] | None:
    """Those that have rows. None if the path is no workbench's folder."""
    if not is_workbench(path):
        return None
    read_settings(path)
    paths = (table_path(path, table) for table in tables)
    return [own for own in paths if own.is_file() and own.stat().st_size]
