"""A sense inventory: a table or JSONL of word, sense, gloss and example sentences."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from ..text.fold import fold_word
from ..data.inventory import NOT_THIS_WORD, Inventory
from ..util.errors import WsdError
from .columns import Columns
from .jsonl import read_rows
from .marks import find_targets
from .records import Job, Options, Record, checked, clean_name, senses_of
from .sheets import open_sheet

_EXAMPLE_HEADER = re.compile(
    r"(examples?|examplesentences?|sentences?|例句|例子|句子|用例|示例)\d*"
)
_EXAMPLE_SEPARATOR = re.compile(r"[|｜\r\n]+")
_PLACEHOLDER = re.compile("[～~〜]")  # Dictionaries write this for the headword.


def read_inventory(path: Path, job: Job) -> tuple[Inventory, list[Record]]:
    """The glosses, and the examples as labelled records."""
    # The options for columns, sheet and format describe the corpus.
    job = replace(job, options=Options(), streaming=False)
    is_json = path.suffix.lower() in (".jsonl", ".json")
    inventory: Inventory = {}
    examples = []
    for row in read_rows(path, job) if is_json else _table_rows(path, job):
        word, sense, gloss = (
            clean_name(row, row.get(key), key) for key in ("word", "sense", "gloss")
        )
        if not word or not sense:
            raise row.error("an inventory row needs a word and a sense.")
        glosses = inventory.setdefault(word, {})
        if gloss and glosses.get(sense) not in (None, gloss):
            raise row.error(f"the sense {sense} of {word} already has another gloss.")
        glosses[sense] = gloss or glosses.get(sense)
        examples += [_example(row, sentence, word, sense) for sentence in _sentences(row)]
    if not inventory:
        raise WsdError(f"{path}: the inventory is empty.")
    return inventory, examples


def _table_rows(path: Path, job: Job) -> Iterator[Record]:
    header, rows = open_sheet(
        path,
        job,
        lambda cells: Columns(cells, job.options).has("word", "sense"),
        "a word column (word, 词) and a sense column (sense, 义项)",
    )
    columns = Columns(header, job.options)
    places = [n for n, name in enumerate(columns.plain) if _EXAMPLE_HEADER.fullmatch(name)]
    for row in rows:
        examples = [str(row.cells[place]) for place in places]
        yield Record.at(row.place, {**columns.read(row), "examples": examples})


def _sentences(row: Record) -> list[str]:
    cells = row.get("examples") or row.get("example") or []
    cells = cells if isinstance(cells, list) else [cells]
    if not all(isinstance(cell, str) for cell in cells):
        raise row.error('"examples" must be a list of sentences.')
    return [
        part.strip() for cell in cells for part in _EXAMPLE_SEPARATOR.split(cell) if part.strip()
    ]


def _example(row: Record, sentence: str, word: str, sense: str) -> Record:
    if word not in sentence:
        sentence = _PLACEHOLDER.sub(lambda _: f"<head>{word}</head>", sentence)
    text, ranges = find_targets(row, sentence, word)
    targets = [{"start": start, "end": end, "word": word, "sense": sense} for start, end in ranges]
    return checked(Record.at(row.place, {"text": text, "targets": targets}))


def check_labels(records: Iterable[Record], inventory: Inventory) -> None:
    folded = {fold_word(word): senses for word, senses in inventory.items()}
    for record in records:
        for target in record.targets:
            word = record.locate(target).word
            senses = inventory.get(word) or folded.get(fold_word(word))
            for sense in senses_of(target):
                if senses is None:
                    raise record.error(
                        f"the word {word} is not in the inventory. Add it, or correct the target."
                    )
                if sense not in senses and sense != NOT_THIS_WORD:
                    raise record.error(
                        f"the sense {sense!r} of {word} is not in the inventory. "
                        f"The nearest is {get_close_matches(sense, list(senses), 1, 0)[0]!r}."
                    )
