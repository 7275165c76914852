"""From a corpus and a config to fitted components."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Config

from ..formats.records import Options
from ..pipeline.assembly import assemble
from ..pipeline.base import classifiers, load_base, wsd_components
from ..pipeline.ensemble import Ensemble
from .config import load_config, make_pipeline, set_base, set_encoder
from .corpus import Corpus, Source, read_corpus
from .docs import base_name, gold_docs


@dataclass
class Fitted:
    """WSD components that still have their instances, and so can be cross-validated."""

    components: Language
    corpus: Corpus
    docs: list[Doc]
    base: str

    def pipeline(self) -> Language:
        return assemble(self.components, self.base)


def fit(
    corpus: Source,
    *,
    preset: str | None = None,
    config: str | Path | None = None,
    base: str | Path | None = None,
    gold_tokens: bool = False,
    inventory: str | Path | None = None,
    accept_guesses: bool = False,
    encoder: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    **options: Any,
) -> Fitted:
    settings = load_config(preset, config, overrides)
    if encoder:
        set_encoder(settings, str(encoder))
    gold = read_corpus(corpus, Options(**options), inventory).gold(accept_guesses)
    fitted = prepare(settings, gold, base_name(base, gold_tokens) or settings["paths"]["base"])
    for pipe in wsd_components(fitted.components):
        if isinstance(pipe, Ensemble):
            pipe.initialize(list, nlp=fitted.components)
        else:
            pipe.learn(fitted.docs)
    return fitted


def prepare(settings: Config, corpus: Corpus, base: str) -> Fitted:
    set_base(settings, base)
    nlp = load_base(base)
    components = make_pipeline(settings, nlp.vocab)
    needs = {need for pipe in classifiers(components) for need in pipe.senses.classifier.needs}
    return Fitted(components, corpus, gold_docs(corpus, nlp, base, "entities" in needs), base)
