"""`select`: a config with the templates chosen."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import spacy
from thinc.api import Config

from ..util.atomic import refuse_to_overwrite, replacing
from ..util.errors import WsdError
from ..formats.records import Options
from ..pipeline.base import classifiers
from .config import load_config, model_sections, set_encoder
from .corpus import Source, listed, read_corpus
from .docs import base_name, converted_with
from .fitting import prepare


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
    refuse_to_overwrite(output, [*corpus, config], only=(".cfg",))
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
    fitted, choices, notes = prepare(settings, gold, name), {}, []
    for pipe in classifiers(fitted.components):
        if "vectors" in pipe.senses.classifier.needs:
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
