"""Opens a saved pipeline's WSD components without spaCy, which takes seconds to import."""

from collections.abc import Mapping
from configparser import Error as ConfigError
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..util.errors import WsdError
from ..util.memory import no_collection
from .combination import Combination
from .disambiguator import Disambiguator, Step
from .member import Member, Role
from .saving import Saved, read_folder
from .sense_model import SenseModel

FACTORIES = ("wsd", "wsd_ensemble")
NO_COMPONENT = "This pipeline has no `wsd` component. Make one with `spacy-wsd train`."


def read_config(folder: Path) -> dict[str, Any]:
    """Empty if the folder has no readable config."""
    from confection import Config

    try:
        config = Config().from_disk(folder / "config.cfg")
    except (OSError, ValueError, ConfigError):
        return {}
    return config if "nlp" in config and "components" in config else {}


def wsd_sections(folder: Path) -> dict[str, dict[str, Any]]:
    """The config of each WSD component that is enabled, in the order of the pipeline."""
    config = read_config(folder)
    if not config:
        return {}
    names = [n for n in config["nlp"]["pipeline"] if n not in config["nlp"].get("disabled", ())]
    sections = {name: config["components"].get(name, {}) for name in names}
    return {name: own for name, own in sections.items() if own.get("factory") in FACTORIES}


def load_disambiguator(folder: Path) -> Disambiguator:
    steps: list[Step] = []
    for name, section in wsd_sections(folder).items():
        saved = read_folder(folder / name)
        if section["factory"] == "wsd_ensemble":
            steps.append(replace(combination_of(name, section), weights=saved.data["weights"]))
        elif model := saved_model(saved):
            steps.append(role_of(name, section).played_by(model))
        else:
            raise untrained(name)
    if not any(isinstance(step, Member) for step in steps):
        raise WsdError(f"{folder}: {NO_COMPONENT}")
    return Disambiguator(steps)


def role_of(name: str, section: Mapping[str, Any]) -> Role:
    """From the config of a `wsd`."""
    gate = section["targets_from"], section["unsure_below"]
    return Role(
        name, section["spans_key"], section["threshold"], *gate, section.get("find", "auto")
    )


def combination_of(name: str, section: Mapping[str, Any]) -> Combination:
    """From the config of a `wsd_ensemble`."""
    options = section["rule"], section["spans_key"], section["threshold"]
    return Combination(name, section["members"], *options)


def saved_model(saved: Saved) -> SenseModel | None:
    if "model" not in saved.data:
        return None
    try:
        with no_collection():
            return SenseModel.from_dict(saved.data["model"], saved.files)
    except KeyError as error:
        raise WsdError(f"The saved model lacks {error}. Copy or install it again.") from None


def untrained(name: str) -> WsdError:
    return WsdError(
        f"`{name}` is not trained. Call its `initialize` with labelled examples, "
        "use `spacy_wsd.train`, or run `spacy-wsd train CORPUS -o MODEL`."
    )
