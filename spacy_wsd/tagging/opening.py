"""Opens a model to tag with. The last two saved ones stay open, until their files change."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.disambiguator import Disambiguator
from ..model.loading import load_disambiguator
from ..pipeline.folders import Model, is_saved, load_model, model_folder

if TYPE_CHECKING:
    from spacy.language import Language

Opened = tuple[Disambiguator, "Language | None"]
"""With its pipeline, unless it reads nothing of a base."""


def opened(model: Model) -> Opened:
    if not is_saved(model):
        return _of_pipeline(model)
    folder = model_folder(model)
    files = ((path, path.stat()) for path in sorted(folder.resolve().rglob("*")) if path.is_file())
    stamps = ((path, own.st_ino, own.st_size, own.st_mtime_ns) for path, own in files)
    return _of_folder(folder, tuple(stamps))


@lru_cache(maxsize=2)
def _of_folder(folder: Path, _stamps: tuple) -> Opened:
    saved = load_disambiguator(folder)
    return _of_pipeline(folder) if saved.needs else (saved, None)


def _of_pipeline(model: Model) -> Opened:
    from ..pipeline.assembly import disambiguator_of  # It imports spaCy.

    return disambiguator_of(nlp := load_model(model)), nlp
