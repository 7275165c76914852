from collections.abc import Sequence
from typing import NamedTuple

NOT_THIS_WORD = "-"
"""The sense of a match that only looks like the word."""

A_NAME = "a name"
MODEL_WRITTEN = "model-written"
NO_AUTHORITY = "The ready-made senses are model-written, and are no authority."

Inventory = dict[str, dict[str, str | None]]
"""Glosses by word and sense."""
Phrases = dict[str, dict[str, str]]
"""By word and phrase, as in 银[行]: the sense that it settles."""


class Entry(NamedTuple):
    """The senses that a model can give a word, the most frequent first."""

    senses: Sequence[str]
    priors: Sequence[float]  # Shares of the labels. A sense that rests on its gloss has 0.
    glosses: Sequence[str | None]
    reserve: float = 0.0  # The probability that is kept back for senses which the model lacks.
    is_ready_made: bool = False  # Whether a language model wrote these senses.

    def gloss(self, sense: str | None) -> str | None:
        return self.glosses[self.senses.index(sense)] if sense in self.senses else None


NO_ENTRY = Entry((), (), ())
