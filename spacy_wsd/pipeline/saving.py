"""How a component is saved: plain data under a format version, and any large files beside it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import srsly

from ..util.errors import WsdError

FORMAT_VERSION = 1

_STATE_FILE = "state.msgpack"


class Saveable:
    """spaCy's four serialisation methods, from one description of the state.

    Run-time options, such as keys and thresholds, are left out so that the config decides them.
    """

    name: str

    def get_state(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        raise NotImplementedError

    def set_state(self, state: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        raise NotImplementedError

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._pack())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._unpack(srsly.msgpack_loads(bytes_data))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        for name, data in self._pack().items():
            Path(path, name).write_bytes(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        files = (file for file in Path(path).glob("*") if file.is_file())
        return self._unpack({file.name: file.read_bytes() for file in files})

    def _pack(self) -> dict[str, bytes]:
        state, files = self.get_state()
        return {_STATE_FILE: srsly.msgpack_dumps({"format": FORMAT_VERSION, **state}), **files}

    def _unpack(self, files: Mapping[str, bytes]) -> Self:
        try:
            state = srsly.msgpack_loads(files[_STATE_FILE])
            version = state["format"]
        except (KeyError, TypeError, ValueError):
            raise WsdError(f"The saved `{self.name}` has no readable {_STATE_FILE}.") from None
        if version > FORMAT_VERSION:
            raise WsdError(
                f"`{self.name}` was saved in format {version}, and this release of spacy_wsd reads "
                f"up to {FORMAT_VERSION}. Upgrade spacy_wsd."
            )
        try:
            self.set_state(state, files)
        except KeyError as error:
            raise WsdError(f"The saved `{self.name}` is incomplete: it lacks {error}.") from None
        return self
