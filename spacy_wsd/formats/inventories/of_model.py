"""A model's senses, as the rows of an inventory."""

from typing import Any

from ...data.inventory import MODEL_WRITTEN, NOT_THIS_WORD
from ...model.disambiguator import Disambiguator
from ..records import SENSES_ARE
from .ready_made import ready_made_rows


def sense_rows(model: Disambiguator, word: str) -> list[dict[str, Any]]:
    """Ready-made senses come with their word class and examples."""
    lead = next((own for own in reversed(model.leads) if word in own.lexicon.entries), None)
    style = lead.style if lead and lead.lexicon.entries[word].is_ready_made else None
    written = ready_made_rows(style).get(word, {}) if style else {}
    glosses, rows = model.lexicon.glosses(word), []
    phrases = lead.lexicon.phrases.get(word, {}) if lead else {}
    for sense in dict.fromkeys([*(own for own in written if own in glosses), *glosses]):
        settling = "|".join(marked for marked, own in phrases.items() if own == sense) or None
        row = {"word": word, "sense": sense, "gloss": glosses[sense], "phrases": settling}
        row |= {**written[sense], **row, SENSES_ARE: MODEL_WRITTEN} if sense in written else {}
        rows += [row] * (sense != NOT_THIS_WORD)
    return rows
