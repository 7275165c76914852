"""`train` and `select`: one fitting, which ends as a pipeline or as a config."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Config

from ..atomic import refuse_to_overwrite, replacing
from ..errors import WsdError
from ..formats.records import Options
from ..pipeline.assembly import assemble
from ..pipeline.base import classifiers, load_base, wsd_components
from ..pipeline.ensemble import Ensemble
from .config import load_config, make_pipeline, model_sections, set_base, set_encoder
from .corpus import Corpus, Source, listed, read_corpus
from .docs import base_name, converted_with, gold_docs
from .models import check_destination, save_model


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
    fitted = _prepare(settings, gold, base_name(base, gold_tokens) or settings["paths"]["base"])
    for pipe in wsd_components(fitted.components):
        if isinstance(pipe, Ensemble):
            pipe.initialize(list, nlp=fitted.components)
        else:
            pipe.learn(fitted.docs)
    return fitted


def train(corpus: Source, output: str | Path | None = None, **settings: Any) -> Language:
    """Convert, select and fit. Returns the pipeline, and saves it if `output` is given.

    `settings` are those of `fit`: preset or config, base or gold_tokens, inventory,
    accept_guesses, encoder, overrides, and the options for reading files.
    """
    if output:
        check_destination(output)
    nlp = fit(corpus, **settings).pipeline()
    if output:
        save_model(nlp, output)
    return nlp


def select(
    corpus: Source,
    output: str | Path,
    *,
    preset: str | None = None,
    config: str | Path | None = None,
    method: str | None = None,
    greedy: Mapping[str, Any] | None = None,
    base: str | Path | None = None,
    gold_tokens: bool = False,
    accept_guesses: bool = False,
    encoder: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    **options: Any,
) -> dict[str, dict[str, Any]]:
    """Write a complete config for `spacy train`, with the templates chosen.

    Returns each component's settings and greedy steps. Without `base`, that of a converted
    DocBin is taken. `greedy` may hold n0, seed and delta.
    """
    corpus = listed(corpus)
    refuse_to_overwrite(output, [*corpus, config, options.get("key")])
    settings = load_config(
        "nb_greedy" if method == "greedy" and not (preset or config) else preset, config, overrides
    )
    if encoder:
        set_encoder(settings, str(encoder))
    _set_method(settings, method, greedy or {})
    gold = read_corpus(corpus, Options(**options)).gold(accept_guesses)
    name = (
        base_name(base, gold_tokens) or converted_with(gold.records[0]) or settings["paths"]["base"]
    )
    fitted, choices, notes = _prepare(settings, gold, name), {}, []
    for pipe in classifiers(fitted.components):
        if "vectors" in pipe.needs:
            settings["initialize"] = {"vectors": "${paths.base}"}
        if pipe.senses.selection.method == "none":
            continue
        pipe.learn(fitted.docs)
        choice, section = pipe.senses.choice, model_sections(settings)[pipe.name]
        section.update(choice.settings, selection="none")
        section.pop("greedy", None)
        choices[pipe.name] = {**choice.settings, "steps": choice.steps}
        notes += [
            f"# {pipe.name}: {s['score']:.4f} with {' '.join(s['added'])}\n" for s in choice.steps
        ]
    complete = spacy.util.load_model_from_config(settings, auto_fill=True).config
    with replacing(output) as draft:
        draft.write_text("".join(notes) + complete.to_str(interpolate=False) + "\n", "utf-8")
    return choices


def _set_method(settings: Config, method: str | None, greedy: Mapping[str, Any]) -> None:
    """In an ensemble, only the members that select already are affected."""
    if method not in (None, "weights", "greedy"):
        raise WsdError(f"Unknown method {method!r}. Choose weights or greedy.")
    sections = list(model_sections(settings).values())
    selecting = [s for s in sections if s.get("selection", "none") != "none"] or sections[:1]
    for section in selecting:
        if method:
            section["selection"] = method
        if greedy:
            section["greedy"] = {**section.get("greedy", {}), **greedy}


def _prepare(settings: Config, corpus: Corpus, base: str) -> Fitted:
    set_base(settings, base)
    nlp = load_base(base)
    components = make_pipeline(settings, nlp.vocab)
    needs = {need for pipe in classifiers(components) for need in pipe.senses.classifier.needs}
    return Fitted(components, corpus, gold_docs(corpus, nlp, base, "entities" in needs), base)
