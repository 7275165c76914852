from spacy.language import Language

from ..pipeline.assembly import add_components
from ..pipeline.folders import Model, load_model
from ..util.errors import WsdError


def add_to(host: Language, model: Model) -> Language:
    """Add all of a model's WSD components to the end of `host`, if it gives what they read.

    host: The pipeline to change, which is returned. It may hold another WSD model already.
    model: A pipeline, or anything that `load` takes.
    """
    if not isinstance(host, Language):
        raise WsdError("Give your loaded pipeline first: add_to(spacy.load(NAME), model).")
    add_components(host, load_model(model))
    return host
