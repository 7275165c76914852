"""Puts WSD components and a base pipeline together."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language

from ..model.disambiguator import Disambiguator
from ..model.loading import NO_COMPONENT
from ..model.sense_model import SenseModel
from ..util.errors import WsdError
from .base import annotate, load_base, needed_components
from .doc_table import DocTable
from .ensemble import Ensemble
from .requirements import check_annotation, check_vectors
from .wsd import WordSenseDisambiguator

_PROBE = "北京的中医院里，这位老医生带着学生看了一天病。"


def wsd_components(nlp: Language) -> list[WordSenseDisambiguator | Ensemble]:
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, WordSenseDisambiguator | Ensemble)]


def members(nlp: Language) -> list[WordSenseDisambiguator]:
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, WordSenseDisambiguator)]


def disambiguator_of(nlp: Language) -> Disambiguator:
    if not members(nlp):
        raise WsdError(NO_COMPONENT)
    return Disambiguator([pipe.step() for pipe in wsd_components(nlp)])


def on_fresh_base(trained: Language, base: str | Path | None) -> Language:
    nlp = assemble(base, trained.config["components"], disambiguator_of(trained))
    nlp.meta["performance"] = trained.meta.get("performance", {})
    return nlp


def assemble(
    base: str | Path | None, sections: Mapping[str, Mapping[str, Any]], model: Disambiguator
) -> Language:
    """A fresh base with a component for each step, and so no vocabulary from the corpus."""
    nlp = load_base(base)
    for step in model.steps:
        config = dict(sections[step.name])
        component: Any = nlp.add_pipe(config.pop("factory"), step.name, config=config)
        component.take(step)
    for pipe in members(nlp):
        pipe.note_tagger(nlp)
    requirements = list(nlp.meta.get("requirements", []))
    if _segmenter(nlp) == "pkuseg" and not any("pkuseg" in name for name in requirements):
        requirements.append("spacy-pkuseg")  # `spacy package` does not find these by itself.
    if any(pipe.step().model.has_large_encoder for pipe in members(nlp)):
        requirements += ["torch", "transformers"]
    nlp.meta.update(
        name="wsd",
        version="0.0.0",
        description="Word sense disambiguation, trained with spacy_wsd.",
        author="",
        email="",
        url="",
        license="",
        performance={},
        requirements=requirements,
    )
    return nlp


def _settings(nlp: Language, name: str) -> dict[str, Any]:
    return {key: value for key, value in nlp.get_pipe_config(name).items() if key != "factory"}


def add_components(host: Language, model: Language) -> None:
    """Names that the host has already get a number, as in `wsd_2`."""
    for member in disambiguator_of(model).members:
        _check_host(host, model, member.model)
    components = wsd_components(model)
    names, number = [pipe.name for pipe in components], 1
    while not set(names).isdisjoint(host.component_names):
        number += 1
        names = [f"{pipe.name}_{number}" for pipe in components]
    keys = {pipe.spans_key for pipe in components} - {components[-1].spans_key}
    renamed = {key: f"{key}_{number}" for key in keys}
    renamed = renamed if number > 1 else {}
    for pipe, name in zip(components, names, strict=True):
        config = _settings(model, pipe.name)
        config |= {"spans_key": renamed.get(pipe.spans_key, pipe.spans_key)}
        config |= {"threshold": pipe.threshold}
        if isinstance(pipe, Ensemble):
            config["members"] = [renamed.get(key, key) for key in pipe.members]
            added: Any = host.add_pipe("wsd_ensemble", name, config=config)
            added.weights = {renamed.get(key, key): own for key, own in pipe.weights.items()}
        else:
            config["find"] = pipe.find
            config["targets_from"] = renamed.get(pipe.targets_from or "", pipe.targets_from)
            added = host.add_pipe("wsd", name, config=config)
            added.take(pipe.step())


def _check_host(host: Language, model: Language, learnt: SenseModel) -> None:
    if "tokens" in learnt.needs and learnt.requirements.source == "doc":
        theirs, ours = ([token.text for token in nlp.make_doc(_PROBE)] for nlp in (host, model))
        if theirs != ours or _segmenter(host) != _segmenter(model):
            raise WsdError(
                f"The model was trained with another tokenizer ({_segmenter(model)}) than the "
                f"host's ({_segmenter(host)}). Train it with the host as its base."
            )
    if "vectors" in learnt.needs:
        check_vectors(learnt.requirements, host.vocab)
    table = DocTable(annotate(host, [_PROBE], needed_components(host, learnt.needs)))
    check_annotation(learnt.requirements, learnt.needs, table, np.zeros(1, np.intp))


def _segmenter(nlp: Language) -> str:
    segmenter = getattr(nlp.tokenizer, "segmenter", type(nlp.tokenizer).__name__)
    return getattr(segmenter, "value", segmenter)
