"""The names that a config can use. spaCy imports this module for every pipeline: keep it light."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model, noop

from ..heads.classifier import Recipe
from ..model.architectures import ARCHITECTURES
from .assembly import on_fresh_base
from .corpus import CorpusReader
from .ensemble import Ensemble
from .extensions import register_extensions
from .scoring import score_senses
from .spans import SPANS_KEY
from .wsd import WordSenseDisambiguator

_SCORER = {"@scorers": "spacy_wsd.scorer.v1"}
_SCORE_WEIGHTS = {"wsd_micro": 1.0, "wsd_macro": 0.0, "wsd_coverage": None}

DEFAULT_SETTINGS: dict[str, dict[str, Any]] = {
    "wsd": {
        "model": {"@architectures": "spacy_wsd.NaiveBayes.v1"},
        "spans_key": SPANS_KEY,
        "threshold": None,
        "tokens": "auto",
        "targets_from": None,
        "unsure_below": None,
        "find": "auto",
        "scorer": _SCORER,
    },
    "wsd_ensemble": {
        "members": [],
        "rule": "average",
        "spans_key": SPANS_KEY,
        "threshold": None,
        "scorer": _SCORER,
    },
}

register_extensions()


@Language.factory(
    "wsd",
    assigns=["doc.spans"],
    default_config=DEFAULT_SETTINGS["wsd"],
    default_score_weights=_SCORE_WEIGHTS,
)
def make_wsd(
    nlp: Language,
    name: str,
    model: Model,
    spans_key: str,
    threshold: float | None,
    tokens: str,
    targets_from: str | None,
    unsure_below: float | None,
    find: str,
    scorer: Callable | None,
) -> WordSenseDisambiguator:
    return WordSenseDisambiguator(
        nlp,
        model,
        name,
        spans_key=spans_key,
        threshold=threshold,
        tokens=tokens,
        targets_from=targets_from,
        unsure_below=unsure_below,
        find=find,
        scorer=scorer,
    )


@Language.factory(
    "wsd_ensemble",
    assigns=["doc.spans"],
    default_config=DEFAULT_SETTINGS["wsd_ensemble"],
    default_score_weights=_SCORE_WEIGHTS,
)
def make_wsd_ensemble(
    nlp: Language,
    name: str,
    members: list[str],
    rule: str,
    spans_key: str,
    threshold: float | None,
    scorer: Callable | None,
) -> Ensemble:
    return Ensemble(
        name, members=members, rule=rule, spans_key=spans_key, threshold=threshold, scorer=scorer
    )


def _register_architecture(name: str, make_recipe: Callable[..., Recipe]) -> None:
    @registry.architectures(f"spacy_wsd.{name}.v1")
    @wraps(make_recipe)
    def make_model(*arguments: Any, **settings: Any) -> Model:
        """Nothing is learnt by gradient, so thinc's Model only carries the recipe."""
        model: Model = noop()
        model.name, model.attrs["recipe"] = name, make_recipe(*arguments, **settings)
        return model


for _architecture in ARCHITECTURES.items():
    _register_architecture(*_architecture)


@registry.scorers("spacy_wsd.scorer.v1")
def make_scorer() -> Callable:
    return score_senses


@registry.readers("spacy_wsd.Corpus.v1")
def make_corpus_reader(path: Path | None, base: str | None = None) -> CorpusReader:
    return CorpusReader(Path(path) if path else None, base)


@registry.callbacks("spacy_wsd.add_base.v1")
def make_add_base(base: str | None = None) -> Callable[[Language], Language]:
    """For `before_to_disk`: what is saved is a fresh base with the trained components."""
    return partial(on_fresh_base, base=base)
