"""What a model must carry when a dictionary's terms apply to it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..formats.inventories import moe
from ..formats.inventories.files import is_folder_of_tables
from ..formats.records import Job

_LICENCE = "CC BY-ND 3.0 TW"
_TITLE = "重編國語辭典修訂本"
_AUTHOR = "中華民國教育部 (Ministry of Education, R.O.C.)"
_NOTICE = (
    f"This model holds the words and glosses of the {_TITLE}, by {_AUTHOR}, unaltered, under "
    f"{_LICENCE}. The dictionary's terms apply to the model: credit the Ministry, keep its notice "
    "with the model, and do not alter the entries or convert them to simplified script."
)


class Terms(NamedTuple):
    meta: dict[str, Any]
    notice: Path | None  # The Ministry's own, if it lies beside the dictionary.


def terms_of(inventories: Sequence[str | Path]) -> Terms:
    for path in map(Path, inventories):
        if (moe.is_pack(path) and not is_folder_of_tables(path)) or (
            ".json" in path.suffixes and moe.is_revised(path, Job())
        ):
            notices = (file for own in (path, path.parent) for file in own.glob("reviseddict*.pdf"))
            source = {"name": _TITLE, "author": _AUTHOR, "license": _LICENCE}
            meta = {"license": _LICENCE, "sources": [source], "notes": _NOTICE}
            return Terms(meta, next(notices, None))
    return Terms({}, None)
