"""Self-contained HTML: the evaluation report, and a Doc's senses."""

from functools import cache
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..util.atomic import replacing
from ..classifiers.table import TableClassifier
from ..metrics import Outcome, by_word, confusions
from ..pipeline.answers import Sense, read_senses
from ..pipeline.base import classifiers
from ..pipeline.spans import SPANS_KEY
from .results import Results

HTML_SUFFIXES = (".html", ".htm")
ERRORS_PER_WORD = 50
_CONTEXT_CHARACTERS = 18
_LARGEST_MATRIX = 25


class Html(str):
    """A string that a notebook shows as a page."""

    def _repr_html_(self) -> str:
        return str(self)


def render(doc: Doc, *, page: bool = False, spans_key: str = SPANS_KEY) -> Html:
    """The text with each target's sense below it, as a fragment or a whole page."""
    text, position = doc.text, 0
    pieces: list[tuple[str, list[Sense]]] = []  # Targets that overlap share a piece.
    for sense in sorted(read_senses(doc, spans_key), key=lambda sense: (sense.start, -sense.end)):
        if sense.start >= position:
            pieces += [(text[position : sense.start], []), ("", [])]
        own, senses = pieces[-1]
        pieces[-1] = own + text[max(position, sense.start) : sense.end], [*senses, sense]
        position = max(position, sense.end)
    pieces.append((text[position:], []))
    return Html(_template("doc").render(pieces=pieces, page=page))


def write_report(path: str | Path, results: Results, nlp: Language, title: str) -> None:
    lexicon = classifiers(nlp)[0].senses.lexicon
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
    html = _template("report").render(
        title=title,
        m=results.metrics(),
        words=words,
        selections=_selections(nlp),
        limit=ERRORS_PER_WORD,
    )
    with replacing(path) as draft:
        draft.write_text(html, "utf-8", errors="replace")


def _matrix(outcomes: list[Outcome]) -> dict[str, Any]:
    counts = confusions(outcomes)
    senses = list(dict.fromkeys(s for pair, _ in counts.most_common() for s in pair if s))
    senses = senses[:_LARGEST_MATRIX]
    guesses = [*senses, *[None] * any(guess is None for _, guess in counts)]
    return {"senses": senses, "guesses": guesses, "counts": counts}


def _selections(nlp: Language) -> list[dict[str, Any]]:
    selections = []
    for pipe in classifiers(nlp):
        classifier, weights = pipe.senses.classifier, []
        if isinstance(classifier, TableClassifier) and classifier.weights:
            pairs = zip(classifier.templates, classifier.weights, strict=True)
            weights = sorted(pairs, key=lambda pair: -pair[1])
        templates = getattr(classifier, "templates", [])
        if templates:
            steps = pipe.senses.choice.steps
            selections.append(
                {"name": pipe.name, "weights": weights, "steps": steps, "templates": templates}
            )
    return selections


@cache
def _template(name: str) -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("spacy_wsd.report", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters["percent"] = lambda share: "–" if share is None else f"{100 * share:.1f}"
    return environment.get_template(f"{name}.jinja")
