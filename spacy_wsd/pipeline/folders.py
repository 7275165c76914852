"""Finding, loading and saving whole pipelines."""

import os
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Union

from ..builtin import MODELS, PREFIX, STYLES
from ..model.loading import FACTORIES, NO_COMPONENT, read_config
from ..model.saving import SAVED_FILES
from ..util.atomic import replacing
from ..util.errors import WsdError

if TYPE_CHECKING:
    from spacy.language import Language

Model = Union["Language", str, Path]
"""A loaded pipeline, its folder, the name of its package, or that of a ready-made model."""

NOTICE_FILE = "NOTICE.pdf"

_PIPELINE_FILES = {"config.cfg", "meta.json", "tokenizer", NOTICE_FILE}
_VOCAB_FILES = {"key2row", "lookups.bin", "strings.json", "vectors", "vectors.cfg"}
_BASE_SUFFIXES = {"", ".bin", ".msgpack", ".npz"}


def is_saved(model: Model) -> bool:
    return isinstance(model, str | os.PathLike)


def is_model(name: str) -> bool:
    """Rather than a text."""
    with suppress(WsdError):
        return bool(model_folder(name))
    return name.startswith(PREFIX)


def load_model(model: Model) -> "Language":
    if not isinstance(model, str | os.PathLike):
        return model
    import spacy

    try:
        return spacy.load(model_folder(model))
    except WsdError:
        raise
    except (OSError, ValueError, ImportError) as error:
        raise WsdError(f"{model}: cannot be loaded. {str(error).strip()}") from None


def model_folder(model: Model) -> Path:
    if not isinstance(model, str | os.PathLike):
        raise WsdError("Give the model's folder or package name. `nlp.to_disk` saves a folder.")
    if str(model).startswith(PREFIX):
        if (style := str(model).removeprefix(PREFIX)) not in STYLES:
            names = " and ".join(PREFIX + style for style in STYLES)
            raise WsdError(f"{model}: there is no such ready-made model, only {names}.")
        return MODELS / style
    path, name = Path(model), str(model).replace("-", "_")
    if not path.exists() and name.isidentifier() and (spec := find_spec(name)) and spec.origin:
        package = Path(spec.origin).parent
        path = next(package.glob("*/config.cfg"), package / "config.cfg").parent
    if not (path / "config.cfg").is_file():
        hints = {
            path / "model-best": (path / "model-best").is_dir(),
            path / "model": (path / "model" / "config.cfg").is_file(),
            PREFIX + name: name in STYLES,
            f"zh_{name}": name.isidentifier() and find_spec(f"zh_{name}"),
        }
        hint = next((f" Try {other}." for other, is_there in hints.items() if is_there), "")
        raise WsdError(f"{model}: is neither a model folder nor an installed model package.{hint}")
    if "wsd" not in _factories(path).values():
        raise WsdError(f"{model}: {NO_COMPONENT}")
    return path


def _factories(path: Path) -> dict[str, str]:
    components = read_config(path).get("components", {})
    return {name: section.get("factory") for name, section in components.items()}


def check_destination(path: str | Path, force: bool = False) -> None:
    """Saving replaces the whole folder, so it must hold nothing but an earlier model."""
    if str(path).startswith(PREFIX):
        raise WsdError(f"{path}: a ready-made model is not replaced. Give the name of a folder.")
    path = Path(path)
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if "wsd" not in _factories(path).values():
        raise WsdError(
            f"{path}: exists and is not a WSD model, so it is left alone. Choose another folder."
        )
    if not force and (strays := sorted(_strays(path))):
        raise WsdError(
            f"{path}: holds {', '.join(strays[:5])} beside the model, and saving replaces the "
            "whole folder. Move that out, choose another folder, or give --force."
        )


def _strays(path: Path) -> Iterator[str]:
    factories = _factories(path)
    for file in path.rglob("*"):
        top, *rest = file.relative_to(path).parts
        if file.name == ".DS_Store" or (file.is_dir() and not file.is_symlink()):
            continue
        if factories.get(top) in FACTORIES or top == "vocab":
            is_ours = "/".join(rest) in (_VOCAB_FILES if top == "vocab" else SAVED_FILES)
        elif rest:
            is_part = file.suffix in _BASE_SUFFIXES or file.name == "patterns.jsonl"
            is_ours = is_part and top in (*factories, "tokenizer")
        else:
            is_ours = top in _PIPELINE_FILES or top in factories
        if not is_ours:
            yield file.relative_to(path).as_posix()


def save_model(nlp: "Language", path: str | Path, notice: Path | None = None) -> None:
    with replacing(path) as draft:
        nlp.to_disk(draft)
        if notice:
            (draft / NOTICE_FILE).write_bytes(notice.read_bytes())
