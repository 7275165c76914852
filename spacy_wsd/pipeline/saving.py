"""spaCy's four serialisation methods, from one description of a component's state."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

import srsly

from ..model.saving import SAVED_FILES, Saved, pack, read_folder, unpack
from ..util.errors import WsdError


class Saveable:
    name: str

    def get_state(self) -> Saved:
        raise NotImplementedError

    def set_state(self, saved: Saved) -> None:
        raise NotImplementedError

    def base_checksums(self, folder: Path) -> dict[str, str]:
        """Of the files in the pipeline's folder that the component's answers depend on."""
        return {}

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(pack(self.get_state()))

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        try:
            files = srsly.msgpack_loads(bytes_data)
        except ValueError:
            raise WsdError(f"The bytes of `{self.name}` are damaged. Save it again.") from None
        self.set_state(unpack(files, f"`{self.name}`"))
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        files = pack(self.get_state(), self.base_checksums(Path(path).parent))
        for name in SAVED_FILES - files.keys():  # An earlier model's.
            Path(path, name).unlink(missing_ok=True)
        for name, data in files.items():
            Path(path, name).write_bytes(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.set_state(read_folder(Path(path)))
        return self
