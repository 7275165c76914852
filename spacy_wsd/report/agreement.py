"""What `agree` prints."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..util.wording import counted, shortened
from . import terminal
from .printing import table

_MOST_CONFUSIONS = 15


def agreeing(metrics: Mapping[str, Any]) -> Iterator[str]:
    words = sorted(metrics["words"].items(), key=lambda pair: pair[1]["agreement"])
    rows = [(word, own["items"], own["agreement"], _kappa(own["kappa"])) for word, own in words]
    yield from shortened(table([("word", "targets", "agreement", "kappa"), *rows]))
    pairs = [(c["word"], " / ".join(c["senses"]), c["items"]) for c in metrics["confusions"]]
    if pairs:
        lines = table([("word", "confused senses", "targets"), *pairs], "<<")
        yield from ["", *shortened(lines, _MOST_CONFUSIONS + 1), ""]
    yield from (f"{own['name']}: {counted(own['labels'], 'label')}" for own in metrics["people"])
    if some := metrics["labelled_by_some"]:
        yield f"Compared, though only some of the people labelled them: {some}"
    if alone := metrics["labelled_by_one"]:
        yield f"Left out, targets that only one person labelled: {alone}"
    yield from terminal.left_out(metrics["skipped"])
    yield from metrics["notes"]
    yield (
        f"Agreement on {counted(metrics['items'], 'target')}: {100 * metrics['agreement']:.2f}%. "
        f"{metrics['method']}'s kappa: {_kappa(metrics['kappa'])}."
    )
    if len(words) > 1:
        yield (
            f"The mean of the words' own kappas is {_kappa(metrics['mean_word_kappa'])}. "
            "It gives no credit for telling the words apart."
        )


def _kappa(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"
