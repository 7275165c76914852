"""What a model must carry when a dictionary's terms apply to it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple


class Terms(NamedTuple):
    meta: dict[str, Any]
    notice: Path | None


def terms_of(inventories: Sequence[str | Path]) -> Terms:
    return Terms({}, None)
