"""A ready-made model's scores for a word, which help to learn a user's own senses of that word."""

from collections.abc import Sequence
from functools import cache

from ..builtin import MODELS, STYLES
from ..heads.base import Params
from ..model.disambiguator import Disambiguator
from ..model.loading import load_disambiguator
from .instances import Instance


def guide_for(word: str, instances: Sequence[Instance]) -> Params | None:
    """From the model of the style that most of the labels have."""
    styles = [instance.origin.is_classical for instance in instances if instance.origin]
    if not styles:
        return None
    model = ready_made_model(STYLES[2 * sum(styles) > len(styles)]).leads[0]
    return model.encoder_voter.params.get(model.lexicon.resolve(word) or "")


@cache
def ready_made_model(style: str) -> Disambiguator:
    return load_disambiguator(MODELS / style)
