"""`audit`: the labels that cross-validation most doubts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..corpus.labelling import blank_for_labelling
from ..corpus.learning import learn_anew
from ..corpus.merging import read_corpus
from ..corpus.outputs import check_replaceable
from ..corpus.reading import Inputs, listed
from ..corpus.settings import Settings
from ..features.hub_encoder import use_gpu
from ..formats.files import check_output, write_file
from ..formats.records import Job, Options, Record
from ..training.validation import doubted_labels


def audit(
    corpus: Inputs,
    output: str | Path | None = None,
    *,
    limit: int = 50,
    inventory: str | Path | Sequence[str | Path] | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    encoder: str | Path | None = None,
    base: str | Path | None = None,
    gold_tokens: bool = False,
    accept_guesses: bool = False,
    gpu: bool = False,
    force: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    key: str | Path | None = None,
    text_column: str | None = None,
    sense_column: str | None = None,
    word_column: str | None = None,
    sheet: str | None = None,
    sense_key: str = "Sense",
) -> list[dict]:
    """Rows for the labels that cross-validation most doubts, the most doubtful first.

    corpus: A file, several files, or rows of the JSONL form.
    output: A sheet to write. Its senses are empty, so it can go back to `train` after the corpus
        with only the corrections filled in.
    limit: How many rows.
    inventory, preset, config, overrides, encoder, base, gold_tokens, accept_guesses, gpu, force:
        As for `train`.
    format, encoding, key, text_column, sense_column, word_column, sheet, sense_key: How to read
        the files, where the defaults do not fit.
    """
    options = Options(
        format, encoding, key, text_column, sense_column, word_column, sheet, sense_key
    )
    corpus = listed(corpus)
    if output:
        check_output(Path(output))
        check_replaceable(output, "sheet", inputs=[*corpus, inventory, key], force=force)
    if gpu:
        use_gpu()
    gold = read_corpus(corpus, options, inventory).gold(accept_guesses)
    settings = Settings(preset, config, base, gold_tokens, encoder, overrides)
    [(trainer, model, texts)] = learn_anew(settings.config_for(gold), gold).parts
    rows = []
    for tested, guess, score in doubted_labels(model, trainer.fits, texts)[:limit]:
        case, current = tested.case, "|".join(tested.label.shares)
        target = {"start": case.start, "end": case.end, "word": tested.word, "current": current}
        blank = blank_for_labelling(target, model.lexicon, guess, score)
        row = {"text": case.text, "targets": [blank], "place": case.place}
        rows.append(Record.at(case.place, row))
    if output:
        write_file(Path(output), rows, Job(), ["current", "guess", "confidence", "senses"])
    return [dict(row) for row in rows]
