"""Puts WSD components and a base pipeline together."""

from pathlib import Path

from spacy.language import Language

from ..classifiers.transformer import Transformer
from ..util.errors import WsdError
from .base import annotate, classifiers, load_base, needed_components, wsd_components
from .batch import Batch

_PROBE = "北京的中医院里，这位老医生带着学生看了一天病。"


def assemble(trained: Language, base: str | Path | None) -> Language:
    """A fresh base with the trained components, and so no vocabulary from the corpus."""
    nlp = load_base(base)
    for pipe in wsd_components(trained):
        factory, config = (
            trained.get_pipe_meta(pipe.name).factory,
            trained.get_pipe_config(pipe.name),
        )
        nlp.add_pipe(factory, pipe.name, config={k: v for k, v in config.items() if k != "factory"})
        nlp.get_pipe(pipe.name).copy_from(pipe)  # type: ignore[attr-defined]
    for pipe in classifiers(nlp):
        pipe.requirements.note_tagger(nlp)
    requirements = list(nlp.meta.get("requirements", []))
    if _segmenter(nlp) == "pkuseg" and not any("pkuseg" in name for name in requirements):
        requirements.append("spacy-pkuseg")  # `spacy package` does not find these by itself.
    if any(isinstance(pipe.senses.classifier, Transformer) for pipe in classifiers(nlp)):
        requirements += ["torch", "transformers"]
    nlp.meta.update(
        name="wsd",
        version="0.0.0",
        description="Word sense disambiguation, trained with spacy_wsd.",
        author="",
        email="",
        url="",
        license="",
        performance=trained.meta.get("performance", {}),
        requirements=requirements,
    )
    return nlp


def add_to(host: Language, model: Language) -> Language:
    """Add all of a model's WSD components to the end of `host`, if it gives what they read."""
    components = wsd_components(model)
    if not components:
        raise WsdError("The model has no `wsd` component to add.")
    for pipe in components:
        if pipe.name in host.component_names:
            raise WsdError(
                f"The host already has a component named `{pipe.name}`. Remove it first."
            )
    for pipe in classifiers(model):
        if "tokens" in pipe.needs and pipe.requirements.source == "doc":
            theirs, ours = ([token.text for token in nlp.make_doc(_PROBE)] for nlp in (host, model))
            if theirs != ours or _segmenter(host) != _segmenter(model):
                raise WsdError(
                    f"`{pipe.name}` was trained with another tokenizer ({_segmenter(model)}) than "
                    f"the host's ({_segmenter(host)}). Train it with the host as its base."
                )
        batch = Batch(annotate(host, [_PROBE], needed_components(host, pipe.needs)))
        pipe.requirements.check(pipe.name, pipe.needs, batch, batch.first_tokens[:1])
    for pipe in components:
        host.add_pipe(pipe.name, source=model)
    return host


def _segmenter(nlp: Language) -> str:
    segmenter = getattr(nlp.tokenizer, "segmenter", type(nlp.tokenizer).__name__)
    return getattr(segmenter, "value", segmenter)
