import contextlib
import io
import json
import re
import shutil
import stat
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from .. import __version__
from ..builtin import MODELS
from ..pipeline.folders import load_model, model_folder
from ..util.atomic import replacing
from ..util.errors import WsdError


def package(
    model: str | Path,
    output: str | Path,
    *,
    name: str | None = None,
    version: str | None = None,
    force: bool = False,
) -> Path:
    """Build a wheel, and return its path.

    model: Anything that `load` takes.
    output: The folder for the wheel.
    name: Once installed, the model loads as `zh_` plus this.
    version: The package's version, such as "1.0.0".
    force: Replace a file of the wheel's name even if it is not such a wheel, or is read-only.
    """
    from spacy.cli.package import package as write_package

    folder = model_folder(model)
    nlp = load_model(folder)
    meta = dict(nlp.meta)
    meta["name"] = (name or meta["name"]).replace("-", "_").removeprefix(f"{meta['lang']}_")
    meta["version"] = version or meta["version"]
    if not re.fullmatch(r"[a-z0-9]+(_[a-z0-9]+)*", meta["name"]):
        raise WsdError(f"The name {meta['name']!r} must be lower-case letters, digits and _.")
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)*", meta["version"]):
        raise WsdError(f"The version {meta['version']!r} must be numbers and dots, such as 1.0.0.")
    # spaCy would pin this minor version, but every later release opens the model.
    others = [item for item in meta.get("requirements", []) if not re.match("spacy[-_]wsd", item)]
    meta["requirements"] = [*others, f"spacy-wsd>={__version__}"]
    stem = f"{meta['lang']}_{meta['name']}-{meta['version']}"
    destination = Path(output, f"{stem}-py3-none-any.whl")
    if destination.exists() and not force and not _is_replaceable(destination):
        raise WsdError(
            f"{destination}: is read-only or not a model's wheel, so it is not overwritten. "
            "Write to another folder, or give --force."
        )

    with tempfile.TemporaryDirectory() as scratch:
        if folder.is_relative_to(MODELS):  # There it shares the library's encoder.
            nlp.to_disk(folder := Path(scratch, "whole"))
        Path(scratch, "meta.json").write_text(json.dumps(meta), "utf-8")
        with contextlib.redirect_stdout(io.StringIO()):
            write_package(folder, Path(scratch), Path(scratch, "meta.json"), create_sdist=False)
        source = Path(scratch, stem)
        # Without isolation, the build needs no network.
        command = [sys.executable, "-X", "utf8", "-m", "build", "--wheel", "--no-isolation"]
        result = subprocess.run(command, cwd=source, capture_output=True)
        if result.returncode:
            log = (result.stdout + result.stderr).decode(errors="replace")
            raise WsdError(f"The wheel could not be built:\n{log[-1000:]}")
        wheel = next(source.glob("dist/*.whl"))
        with replacing(Path(output, wheel.name)) as draft:
            shutil.copyfile(wheel, draft)
    return Path(output, wheel.name)


def _is_replaceable(wheel: Path) -> bool:
    if not (wheel.stat().st_mode & stat.S_IWUSR and zipfile.is_zipfile(wheel)):
        return False
    with zipfile.ZipFile(wheel) as archive:
        return any(name.endswith("/state.msgpack") for name in archive.namelist())
