"""How a component is saved: plain data and large files, under a format version and checksums."""

from collections.abc import Callable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import srsly

from ..builtin import MODELS
from ..features.hub_encoder import FILES
from ..features.small_encoder import BUILTIN, NETWORK_FILE, network_path
from ..util.errors import WsdError
from ..util.ledger import checksum
from ..util.memory import no_collection
from .migration import from_format_1, from_format_2

FORMAT_VERSION = 3

_HEAD_FILE, _DATA_FILE = "state.msgpack", "data.msgpack"
SAVED_FILES = frozenset({_HEAD_FILE, _DATA_FILE, NETWORK_FILE, *FILES})


class Saved(NamedTuple):
    """Run-time options, such as keys and thresholds, are left out so that the config decides."""

    data: Mapping[str, Any]
    files: Mapping[str, bytes]


def pack(saved: Saved, base: Mapping[str, str] | None = None) -> dict[str, bytes]:
    """`base` has the checksums of the base's files that the answers depend on."""
    files = {_DATA_FILE: srsly.msgpack_dumps(saved.data), **saved.files}
    checksums = {name: sha256(data).hexdigest() for name, data in files.items()}
    head = {"format": FORMAT_VERSION, "checksums": checksums, "base": base or {}}
    return {_HEAD_FILE: srsly.msgpack_dumps(head), **files}


def unpack(files: Mapping[str, bytes], place: str, folder: Path | None = None) -> Saved:
    """`folder` is the pipeline's, if the files were read from one."""
    try:
        head = srsly.msgpack_loads(files[_HEAD_FILE])
        if head["format"] > FORMAT_VERSION:
            raise WsdError(
                f"{place} was saved in format {head['format']}, and this release of spacy_wsd "
                f"reads up to {FORMAT_VERSION}. Upgrade spacy_wsd."
            )
        if head["format"] == 1:
            return Saved(from_format_2(from_format_1(head)), files)
        _verify(place, head["checksums"], lambda name: sha256(files.get(name, b"")).hexdigest())
        if folder:
            present = {name: own for name, own in head["base"].items() if (folder / name).exists()}
            _verify(str(folder), present, lambda name: checksum(folder / name))
    except WsdError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError):
        raise _damaged(place, _HEAD_FILE) from None
    with no_collection():
        listed = {name: files[name] for name in head["checksums"]}
        data = srsly.msgpack_loads(listed[_DATA_FILE])
    return Saved(from_format_2(data) if head["format"] == 2 else data, listed)


def read_folder(path: Path) -> Saved:
    files = {name: (path / name).read_bytes() for name in SAVED_FILES if (path / name).is_file()}
    if path.resolve().is_relative_to(MODELS.resolve()):  # The package holds the encoder once.
        files[NETWORK_FILE] = network_path(BUILTIN).read_bytes()
    return unpack(files, str(path), path.parent)


def _verify(place: str, checksums: Mapping[str, str], actual: Callable[[str], str]) -> None:
    for name, expected in checksums.items():
        if actual(name) != expected:
            raise _damaged(place, name)


def _damaged(place: str, name: str) -> WsdError:
    return WsdError(
        f"{place}: {name} is missing or damaged, so the model's answers cannot be trusted. "
        "Copy or install the model again, or train it again."
    )
