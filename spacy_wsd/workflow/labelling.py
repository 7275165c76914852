"""Targets as `suggest` and `audit` hand them to the person who labels."""

from pathlib import Path
from typing import Any

from ..text.lexicon import NOT_THIS_WORD, Lexicon
from ..util.errors import WsdError
from ..formats.files import check_output
from ..formats.records import senses_of
from .corpus import read_corpus


def check_sheet(path: Path) -> None:
    """A sheet that the user has filled in may be the only copy of those labels."""
    check_output(path)
    try:
        records = read_corpus(path).records if path.is_file() and path.stat().st_size else []
    except WsdError as error:  # A typo in one row must not put the other rows at risk.
        raise WsdError(
            f"{error} It is not overwritten: write the sheet under another name."
        ) from None
    if any(senses_of(target) for record in records for target in record.targets):
        raise WsdError(f"{path}: has senses filled in. Write the new sheet under another name.")


def blank_for_labelling(
    target: dict[str, Any], lexicon: Lexicon, guess: str | None, confidence: float | None
) -> dict[str, Any]:
    """The guess stands beside an empty sense, so an untouched row never counts as gold."""
    glosses = lexicon.glosses(target["word"])
    return {
        **target,
        "sense": None,
        "guess": guess,
        "confidence": confidence and round(confidence, 2),
        "senses": "; ".join(
            f"{sense}: {gloss}" if gloss else sense for sense, gloss in glosses.items()
        ),
        "choices": list(dict.fromkeys([*glosses, NOT_THIS_WORD])) if glosses else [],
    }
