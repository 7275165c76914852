"""Presets and users' configs, and the trainer that they describe."""

import configparser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import spacy
from thinc.api import Config, ConfigValidationError

from ..features.encoded import EncoderFeatures
from ..formats.records import Job
from ..formats.source import read_text
from ..model.combination import Combination
from ..model.loading import FACTORIES, combination_of, role_of
from ..training.learner import Learner
from ..training.trainer import Pupil, Trainer
from ..util.errors import WsdError
from .base import GOLD_BASE, NO_BASE
from .presets import DEFAULT_PRESET, presets
from .registry import DEFAULT_SETTINGS


def load_config(
    preset: str | None = None,
    path: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Config:
    """A complete config whose pipeline is the WSD components of the preset or file."""
    if preset and path:
        raise WsdError("Give --preset or --config, not both.")
    if preset and preset not in presets():
        raise WsdError(f"There is no preset {preset!r}. Choose from: {', '.join(presets())}.")
    text = presets()[preset or DEFAULT_PRESET].read_text(encoding="utf-8")
    try:
        config = Config().from_str(text, interpolate=False)
        own = Config().from_str(read_text(Path(path), Job()) if path else text)
    except (configparser.Error, ConfigValidationError) as error:
        raise WsdError(f"{path}: is not a valid config. {str(error).strip()}") from None
    components = own.get("components", {})
    names = own.get("nlp", {}).get("pipeline") or components
    names = [name for name in names if components.get(name, {}).get("factory") in FACTORIES]
    if not names:
        raise WsdError(f'{path}: has no component with factory = "wsd" in its pipeline.')
    config["nlp"]["pipeline"] = names
    config["components"] = {name: components[name] for name in names}
    config["paths"]["base"] = str(own.get("paths", {}).get("base") or NO_BASE)
    for dotted, value in (overrides or {}).items():
        _override(config, dotted, value)
    return config


def _override(config: Config, dotted: str, value: Any) -> None:
    *sections, key = dotted.split(".")
    if sections[:1] != ["components"] or sections[1:2] not in ([n] for n in config["components"]):
        names = ", ".join(f"components.{name}." for name in config["components"])
        raise WsdError(f"Cannot set {dotted!r}. A setting starts with one of: {names}")
    section: Any = config
    for name in sections:
        section = section.setdefault(name, {})
        if not isinstance(section, dict):
            raise WsdError(f"Cannot set {dotted!r}: {name} is a value, not a section.")
    section[key] = value


def model_sections(config: Config) -> dict[str, dict[str, Any]]:
    """The `model` section of each `wsd` component."""
    default = {"@architectures": "spacy_wsd.NaiveBayes.v1"}
    return {
        name: section.setdefault("model", dict(default))
        for name, section in config["components"].items()
        if section["factory"] == "wsd"
    }


def sections_of(config: Config, architecture: str) -> list[dict[str, Any]]:
    name = f"spacy_wsd.{architecture}.v1"
    return [own for own in model_sections(config).values() if own["@architectures"] == name]


def set_encoder(config: Config, encoder: str) -> None:
    """Where there are two encoders, as in `cascade`, it replaces the one of its own size."""
    small, large = sections_of(config, "Standard"), sections_of(config, "Transformer")
    sections = (small or large) if EncoderFeatures(encoder).is_small else (large or small)
    if not sections:
        raise WsdError("--encoder is for the presets `standard`, `transformer` and `cascade`.")
    for section in sections:
        section["name"] = encoder


def set_base(config: Config, base: str) -> None:
    config["paths"]["base"] = base
    for name in model_sections(config):
        if base in (NO_BASE, GOLD_BASE):
            config["components"][name]["tokens"] = "text" if base == NO_BASE else "gold"
        elif config["components"][name].get("tokens") in ("text", "gold"):
            del config["components"][name]["tokens"]


def make_trainer(config: Config) -> Trainer:
    """For the config's components, none of which is made."""
    steps: list[Pupil | Combination] = []
    for name in config["nlp"]["pipeline"]:
        try:
            steps.append(_step(name, dict(config["components"][name])))
        except WsdError as error:
            raise WsdError(f"[components.{name}]: {error}") from None
        except (ValueError, TypeError) as error:
            # The message ends with the whole config, as a dict.
            cause = str(error).partition("{'")[0].strip()
            raise WsdError(f"[components.{name}] is not valid. {cause}") from None
    return Trainer(steps)


def _step(name: str, section: dict[str, Any]) -> Pupil | Combination:
    defaults = DEFAULT_SETTINGS[factory := section.pop("factory")]
    if unknown := sorted(section.keys() - defaults.keys()):
        raise ValueError(f"It has no setting {unknown[0]}, only: {', '.join(defaults)}.")
    section = defaults | section
    if factory == "wsd_ensemble":
        return combination_of(name, section)
    model = (
        section["model"]
        if "@architectures" in section["model"]
        else defaults["model"] | section["model"]
    )
    resolved = spacy.registry.resolve({"model": model})["model"]
    learner = Learner(resolved.name, resolved.attrs["recipe"], section["tokens"], section["find"])
    return Pupil(role_of(name, section), learner)
