from pathlib import Path

from spacy.language import Language

from ..pipeline import registry  # noqa: F401  It registers the factories.
from ..pipeline.folders import load_model


def load(model: str | Path) -> Language:
    """The pipeline of a model.

    model: Its folder, the name of its package, "builtin:modern" or "builtin:classical".
    """
    return load_model(model)
