"""The evaluation report, a self-contained page."""

from pathlib import Path
from typing import Any

from ..data.inventory import NO_AUTHORITY, NO_ENTRY
from ..model.disambiguator import Disambiguator
from ..training.metrics import Outcome, by_word, confusions
from ..training.results import Results
from .templates import write_page
from .terminal import cautions

ERRORS_PER_WORD = 50
_CONTEXT_CHARACTERS = 18
_LARGEST_MATRIX = 25


def write_report(
    path: str | Path, results: Results, disambiguator: Disambiguator, title: str
) -> None:
    lexicon = disambiguator.lexicon
    errors: dict[str, list[dict[str, Any]]] = {}
    for case, outcome in zip(results.cases, results.outcomes, strict=True):
        if not outcome.is_right:
            left = case.text[max(case.start - _CONTEXT_CHARACTERS, 0) : case.start]
            right = case.text[case.end : case.end + _CONTEXT_CHARACTERS]
            line = {"left": left, "target": case.text[case.start : case.end], "right": right}
            errors.setdefault(outcome.word, []).append({**line, "outcome": outcome})
    words = [
        {
            "word": word,
            "glosses": lexicon.glosses(word),
            "errors": sorted(errors.get(word, []), key=lambda line: -(line["outcome"].score or 0)),
            **_matrix(outcomes),
        }
        for word, outcomes in by_word(results.outcomes).items()
    ]
    is_ready_made = any(
        lexicon.entries.get(own.word, NO_ENTRY).is_ready_made for own in results.outcomes
    )
    write_page(
        path,
        "report",
        title=title,
        m=(metrics := results.metrics()),
        cautions=[*cautions(metrics), *[NO_AUTHORITY] * is_ready_made],
        words=words,
        selections=_selections(disambiguator),
        limit=ERRORS_PER_WORD,
    )


def _matrix(outcomes: list[Outcome]) -> dict[str, Any]:
    counts = confusions(outcomes)
    senses = list(dict.fromkeys(s for pair, _ in counts.most_common() for s in pair if s))
    senses = senses[:_LARGEST_MATRIX]
    guesses = [*senses, *[None] * any(guess is None for _, guess in counts)]
    return {"senses": senses, "guesses": guesses, "counts": counts}


def _selections(disambiguator: Disambiguator) -> list[dict[str, Any]]:
    selections = []
    for member in disambiguator.members:
        classifier = member.model.first_voter.classifier
        if templates := classifier.templates:
            pairs = zip(templates, classifier.settings().get("weights") or (), strict=False)
            weights = sorted(pairs, key=lambda pair: -pair[1])
            selection = {"weights": weights, "steps": member.model.steps, "templates": templates}
            selections.append({"name": member.name, **selection})
    return selections
