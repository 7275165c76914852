"""`audit`: the labels that cross-validation most doubts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..features.hub_encoder import use_gpu
from ..formats.files import check_output, write_file
from ..formats.records import Job, Options, Record
from ..pipeline.assembly import disambiguator_of
from .corpus import read_corpus
from .fitting import Fitting, Settings
from .labelling import blank_for_labelling
from .outputs import check_replaceable
from .reading import Source, listed
from .validation import held_out_by_key, held_out_uses


def audit(
    corpus: Source,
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
    fitting = Fitting(settings.config_for(gold), gold).fit()
    disambiguator, doubts = disambiguator_of(fitting.components), []
    held_out = held_out_by_key(fitting, disambiguator)[disambiguator.steps[-1].key]
    for case, word, senses, probs in held_out_uses(fitting, held_out):
        guess = max(probs, key=probs.__getitem__, default=senses[0])
        if guess not in senses:
            target = {
                "start": case.start,
                "end": case.end,
                "word": word,
                "current": "|".join(senses),
            }
            target = blank_for_labelling(target, disambiguator.lexicon, guess, probs[guess])
            row = {"text": case.text, "targets": [target], "place": case.place}
            doubt = probs[guess] - max(probs[sense] for sense in senses)
            doubts.append((doubt, Record.at(case.place, row)))
    rows = [row for _, row in sorted(doubts, key=lambda doubt: -doubt[0])[:limit]]
    if output:
        write_file(Path(output), rows, Job(), ["current", "guess", "confidence", "senses"])
    return [dict(row) for row in rows]
