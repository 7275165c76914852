import warnings

from ..corpus.reading import Row, as_record
from ..features.hub_encoder import use_gpu
from ..formats.records import Record
from ..pipeline.folders import Model
from ..report.explanation import Explanation, explain_answers
from ..tagging.tagger import Tagger


def explain(
    model: Model, text: Row, *, dropped: bool = False, find: str | None = None, gpu: bool = False
) -> list[Explanation]:
    """For each target: the distribution, and the evidence for the winner.

    model: A pipeline, or anything that `load` takes.
    text: A text, or a row of the JSONL form with targets of your choice.
    dropped, find, gpu: As for `tag`.
    """
    if gpu:
        use_gpu()
    tagger, record = Tagger(model, find=find), as_record(text, 1)
    results = tagger.run([record])
    for note in results[tagger.disambiguator.key].notes:
        warnings.warn(note, stacklevel=2)
    return explain_answers(
        tagger.disambiguator,
        tagger.batch([record]),
        results,
        lambda texts: tagger.batch([Record.at("explain", {"text": own}) for own in texts]),
        dropped,
    )
