"""`senses`: a model's words, senses and glosses."""

from pathlib import Path
from typing import Any

from ..corpus.outputs import SENSE_COLUMNS, check_replaceable
from ..corpus.reading import Words, known_words, read_words
from ..formats.files import TABLE_OUTPUTS, check_output, write_table
from ..formats.inventories.of_model import sense_rows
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
        of_word = sense_rows(disambiguator, word)
        rows += [{name: row.get(name) for name in SENSE_COLUMNS} for row in of_word]
    if output:
        table = [list(row.values()) for row in rows]
        check_replaceable(output, "inventory", inputs=[words], force=force, table=table)
        write_table(Path(output), SENSE_COLUMNS, table)
    return rows
