from collections.abc import Iterable
from typing import Any

from spacy.training import Example

from ..training.metrics import Outcome, accuracy
from .extensions import read_senses
from .gold import read_gold
from .spans import SPANS_KEY


def score_senses(
    examples: Iterable[Example], *, spans_key: str = SPANS_KEY, **kwargs: Any
) -> dict[str, Any]:
    """Looks only at gold offsets: a lexical sample leaves most occurrences unlabelled."""
    examples, outcomes = list(examples), []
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
    named = {f"{spans_key}_{name}": scores.get(name) for name in ("micro", "macro", "coverage")}
    # `spacy evaluate` prints a fixed list of scores, of which only this one takes a description.
    if scores and spans_key == SPANS_KEY and not any(own.reference.cats for own in examples):
        named |= {"cats_score": scores["micro"], "cats_score_desc": "WSD accuracy"}
    return named
