"""`select`: a config with the templates chosen."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import spacy
from thinc.api import Config

from ..corpus.learning import read_into
from ..corpus.merging import read_corpus
from ..corpus.outputs import check_replaceable, write_config
from ..corpus.reading import Inputs, listed
from ..corpus.settings import Settings
from ..formats.records import Options
from ..heads.classifier import Recipe
from ..pipeline.config import make_trainer, model_sections
from ..training.learner import Learner
from ..training.trainer import Pupil, Trainer
from ..util.errors import WsdError


def select(
    corpus: Inputs,
    output: str | Path,
    *,
    method: str | None = None,
    greedy: Mapping[str, Any] | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    encoder: str | Path | None = None,
    base: str | Path | None = None,
    gold_tokens: bool = False,
    accept_guesses: bool = False,
    force: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    key: str | Path | None = None,
    text_column: str | None = None,
    sense_column: str | None = None,
    word_column: str | None = None,
    sheet: str | None = None,
    sense_key: str = "Sense",
) -> dict[str, dict[str, Any]]:
    """Write a complete config for `spacy train`, and return each component's choices.

    corpus: A file, several files, or rows of the JSONL form.
    output: The config to write.
    method: "weights" or "greedy", in place of the preset's.
    greedy: Its n0, seed and delta.
    preset, config, overrides, encoder, base, gold_tokens, accept_guesses, force: As for `train`.
    format, encoding, key, text_column, sense_column, word_column, sheet, sense_key: How to read
        the files, where the defaults do not fit.
    """
    options = Options(
        format, encoding, key, text_column, sense_column, word_column, sheet, sense_key
    )
    corpus = listed(corpus)
    check_replaceable(output, "config", inputs=[*corpus, config, key], force=force)
    preset = "nb_greedy" if method == "greedy" and not (preset or config) else preset
    gold = read_corpus(corpus, options).gold(accept_guesses)
    settings = Settings(preset, config, base, gold_tokens, encoder, overrides).config_for(gold)
    _set_method(settings, method, greedy or {})
    pupils, choices, notes = make_trainer(settings).pupils, {}, []
    if any("vectors" in pupil.learner.recipe.needs for pupil in pupils):
        settings["initialize"]["vectors"] = "${paths.base}"
    selecting = [
        Pupil(role, _of_templates(learner))
        for role, learner in pupils
        if learner.recipe.selection.method != "none"
    ]
    if selecting:
        read_into(Trainer(selecting), gold, settings["paths"]["base"])
    for role, learner in selecting:
        choice, section = learner.choose_templates(), model_sections(settings)[role.name]
        section.update(choice.settings, selection="none")
        section.pop("greedy", None)
        choices[role.name] = {**choice.settings, "steps": list(choice.steps)}
        notes += [
            f"# {role.name}: {s['score']:.4f} with {' '.join(s['added'])}\n" for s in choice.steps
        ]
    complete = spacy.util.load_model_from_config(settings, auto_fill=True).config
    write_config(output, "".join(notes) + complete.to_str(interpolate=False) + "\n")
    return choices


def _of_templates(learner: Learner) -> Learner:
    """One that reads nothing else."""
    recipe = Recipe(learner.recipe.classifiers[:1], learner.recipe.selection)
    return Learner(learner.architecture, recipe, learner.tokens)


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
