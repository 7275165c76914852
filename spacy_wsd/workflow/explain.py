from ..formats.records import Record
from ..report.explanation import Explanation, explain_doc
from .corpus import Row, as_record
from .models import Model
from .tagging import Tagger


def explain(model: Model, text: Row) -> list[Explanation]:
    """For each target of a text or row: the distribution, and the evidence for the winner."""
    tagger = Tagger(model)
    [doc] = tagger.run([as_record(text, 1)])

    def prepare(rows: list[dict]) -> list:
        return tagger.prepare([Record.at("explain", row) for row in rows])

    return explain_doc(tagger.components, doc, prepare)
