"""Targets as `suggest` and `audit` hand them to the person who labels."""

from typing import Any

from ..data.inventory import MODEL_WRITTEN, NO_ENTRY, NOT_THIS_WORD
from ..text.lexicon import Lexicon


def blank_for_labelling(
    target: dict[str, Any], lexicon: Lexicon, guess: str | None, confidence: float | None
) -> dict[str, Any]:
    """The guess stands beside an empty sense, so an untouched row never counts as gold."""
    glosses = lexicon.glosses(target["word"])
    listed = [f"{sense}: {gloss}" if gloss else sense for sense, gloss in glosses.items()]
    if lexicon.entries.get(target["word"], NO_ENTRY).is_ready_made:
        listed.append(f"({MODEL_WRITTEN})")
    return {
        **target,
        "sense": None,
        "guess": guess,
        "confidence": confidence and round(confidence, 2),
        "senses": "; ".join(listed),
        "choices": list(dict.fromkeys([*glosses, NOT_THIS_WORD])) if glosses else [],
    }
