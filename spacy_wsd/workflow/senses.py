"""`senses`: a model's words, senses and glosses."""

from pathlib import Path
from typing import Any

from ..corpus.outputs import SENSE_COLUMNS, check_replaceable
from ..corpus.reading import Words, known_words, read_words
from ..data.inventory import MODEL_WRITTEN, NOT_THIS_WORD
from ..formats.files import TABLE_OUTPUTS, check_output, write_table
from ..formats.inventories.ready_made import ready_made_rows
from ..formats.records import SENSES_ARE
from ..pipeline.folders import Model
from ..tagging.tagger import Tagger


def senses(
    model: Model,
    words: Words | None = None,
    output: str | Path | None = None,
    *,
    force: bool = False,
) -> list[dict[str, Any]]:
    """A row for each sense, in the form of an inventory.

    model: A pipeline, or anything that `load` takes.
    words: Only these: a list, a string with commas, or a file of words.
    output: Also write the rows here, to be edited and given to `train` as its inventory.
    force: Replace the output even if it has been edited.
    """
    if output:
        check_output(Path(output), among=TABLE_OUTPUTS)
    disambiguator, rows = Tagger(model).disambiguator, []
    lexicon = disambiguator.lexicon
    wanted = [*lexicon.entries, *(word for word in lexicon.unlearnt if word not in lexicon.entries)]
    for word in wanted if words is None else known_words(read_words(words), lexicon):
        lead = next(
            (own for own in reversed(disambiguator.leads) if word in own.lexicon.entries), None
        )
        style = lead.style if lead and lead.lexicon.entries[word].is_ready_made else None
        written = ready_made_rows(style).get(word, {}) if style else {}
        glosses = lexicon.glosses(word)
        for sense in dict.fromkeys([*(own for own in written if own in glosses), *glosses]):
            phrases = lead.lexicon.phrases.get(word, {}) if lead else {}
            settling = "|".join(marked for marked, own in phrases.items() if own == sense) or None
            row = {"word": word, "sense": sense, "gloss": glosses[sense], "phrases": settling}
            row |= {**written[sense], **row, SENSES_ARE: MODEL_WRITTEN} if sense in written else {}
            rows += [{name: row.get(name) for name in SENSE_COLUMNS}] * (sense != NOT_THIS_WORD)
    if output:
        table = [list(row.values()) for row in rows]
        check_replaceable(output, "inventory", inputs=[words], force=force, table=table)
        write_table(Path(output), SENSE_COLUMNS, table)
    return rows
