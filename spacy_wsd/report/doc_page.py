"""A Doc's senses as HTML."""

from spacy.tokens import Doc

from ..data.inventory import NO_AUTHORITY
from ..pipeline.answers import NOTHING, read_written
from ..pipeline.extensions import Sense, read_senses
from ..pipeline.spans import SPANS_KEY
from .templates import template


class Html(str):
    """A string that a notebook shows as a page."""

    def _repr_html_(self) -> str:
        return str(self)


def render(doc: Doc, *, page: bool = False, spans_key: str = SPANS_KEY) -> Html:
    """The text with each target's sense below it, as HTML.

    doc: A Doc that a model has tagged.
    page: Give a whole page, rather than a fragment.
    spans_key: The span group to show.
    """
    text, position = doc.text, 0
    pieces: list[tuple[str, list[Sense]]] = []  # Targets that overlap share a piece.
    for sense in sorted(read_senses(doc, spans_key), key=lambda sense: (sense.start, -sense.end)):
        if sense.start >= position:
            pieces += [(text[position : sense.start], []), ("", [])]
        own, senses = pieces[-1]
        pieces[-1] = own + text[max(position, sense.start) : sense.end], [*senses, sense]
        position = max(position, sense.end)
    pieces.append((text[position:], []))
    entries = (read_written(doc, spans_key) or NOTHING).entries.values()
    note = NO_AUTHORITY if any(entry.is_ready_made for entry in entries) else ""
    return Html(template("doc").render(pieces=pieces, page=page, note=note))
