"""Fetch one corpus's assets from their addresses or from a folder, checking each checksum."""

import hashlib
import sys
from pathlib import Path
from urllib.request import urlopen

import srsly

from spacy_wsd.util.atomic import replacing


def fetch(corpus: str, folder: str) -> None:
    for asset in srsly.yaml_loads(Path("project.yml").read_text("utf-8"))["assets"]:
        destination = Path(asset["dest"])
        if destination.parent.name != corpus:
            continue
        is_there = destination.is_file() and _md5(destination.read_bytes()) == asset["checksum"]
        if is_there and folder == "none":
            continue
        source = asset["url"] if folder == "none" else Path(folder, destination.name)
        try:
            data = source.read_bytes() if isinstance(source, Path) else _download(source)
        except OSError as error:
            sys.exit(
                f"Cannot get {source}: {error}\nIf the files are in a folder, add to the command: "
                f". --vars.{corpus}_dir FOLDER"
            )
        if _md5(data) != asset["checksum"]:
            sys.exit(f"{source}: the checksum is {_md5(data)}, not {asset['checksum']}.")
        with replacing(destination) as draft:
            draft.write_bytes(data)


def _download(url: str) -> bytes:
    with urlopen(url, timeout=60) as response:
        return response.read()


def _md5(data: bytes) -> str:
    return hashlib.md5(data, usedforsecurity=False).hexdigest()


if __name__ == "__main__":
    fetch(*sys.argv[1:])
