"""Loading and saving whole pipelines."""

from pathlib import Path

import spacy
from spacy.language import Language

from ..util.atomic import replacing
from ..util.errors import WsdError
from ..pipeline.base import classifiers

Model = Language | str | Path
"""A loaded pipeline, its folder, or the name of its package."""

_NO_COMPONENT = "This pipeline has no `wsd` component. Make one with `spacy-wsd train`."
_PIPELINE_FILES = {"config.cfg", "meta.json", "tokenizer", "vocab", ".DS_Store"}


def load_model(model: Model) -> Language:
    if isinstance(model, Language):
        nlp = model
    else:
        try:
            nlp = spacy.load(model_folder(model))
        except WsdError:
            raise
        except (OSError, ValueError, ImportError) as error:
            raise WsdError(f"{model}: cannot be loaded. {str(error).strip()}") from None
    if not classifiers(nlp):
        raise WsdError(_NO_COMPONENT)
    return nlp


def model_folder(model: str | Path) -> Path:
    if isinstance(model, Language):
        raise WsdError("Give the model's folder or package name. `nlp.to_disk` saves a folder.")
    path = Path(model)
    if not path.exists() and path.name == str(model) and spacy.util.is_package(str(model)):
        package = spacy.util.get_package_path(str(model).replace("-", "_"))
        path = next(package.glob("*/config.cfg"), package / "config.cfg").parent
    if not (path / "config.cfg").is_file():
        hint = f" Try {path / 'model-best'}." if (path / "model-best").is_dir() else ""
        raise WsdError(f"{model}: is neither a model folder nor an installed model package.{hint}")
    if not _is_wsd_model(path):
        raise WsdError(f"{model}: {_NO_COMPONENT}")
    return path


def _components(path: Path) -> dict[str, dict]:
    try:
        return spacy.util.load_config(path / "config.cfg")["components"]
    except (OSError, ValueError, KeyError):
        return {}


def _is_wsd_model(path: Path) -> bool:
    return any(section.get("factory") == "wsd" for section in _components(path).values())


def check_destination(path: str | Path) -> None:
    """Saving replaces the whole folder, so it must hold nothing but an earlier model."""
    path = Path(path)
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if not _is_wsd_model(path):
        raise WsdError(
            f"{path}: exists and is not a WSD model, so it is left alone. Choose another."
        )
    if strays := {file.name for file in path.iterdir()} - _PIPELINE_FILES - set(_components(path)):
        raise WsdError(
            f"{path}: holds {', '.join(sorted(strays))} beside the model. Move that out, or choose "
            "another folder: saving replaces this one."
        )


def save_model(nlp: Language, path: str | Path) -> None:
    check_destination(path)
    with replacing(path) as draft:
        nlp.to_disk(draft)
