from collections.abc import Iterable
from typing import Any

from spacy.training import Example

from ..metrics import Outcome, accuracy
from .answers import read_senses
from .spans import SPANS_KEY, read_gold


def score_senses(
    examples: Iterable[Example], *, spans_key: str = SPANS_KEY, **kwargs: Any
) -> dict[str, float | None]:
    """Looks only at gold offsets: a lexical sample leaves most occurrences unlabelled."""
    outcomes = []
    for example in examples:
        guesses = {(s.start, s.end): s for s in read_senses(example.predicted, spans_key)}
        for target, gold in read_gold(example.reference, spans_key).items():
            guess = guesses.get(target[:2])
            outcomes.append(
                Outcome(guess.word, gold, guess.sense)
                if guess
                else Outcome(target.word, gold, None)
            )
    scores = accuracy(outcomes) if outcomes else {}
    return {f"{spans_key}_{name}": scores.get(name) for name in ("micro", "macro", "coverage")}
