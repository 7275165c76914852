"""An inventory that is being written: the user's rows as they are, and then a model's."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..data.inventory import NOT_THIS_WORD, Inventory
from ..formats.inventories.files import parts_of, senses_in
from ..formats.inventories.replies import WRITTEN_BY
from ..formats.records import Record, clean_name
from ..text.fold import fold_word
from .prompt import N_EXAMPLES, prompt_for

ENOUGH_EXAMPLES = N_EXAMPLES - 2
UNASKED = "rows of a reply for a word or sense that was not asked for"

_COLUMNS = ("word", "sense", "gloss", "examples", WRITTEN_BY)
_SAYS_SOMETHING = re.compile(r"(?:[^\W\d]{2}|[^\x00-\x7f])(?!.*\d$)")  # As `lead` does, and not s1.


@dataclass
class Draft:
    rows: dict[str, list[Record]] = field(default_factory=dict)  # By word.
    skipped: Counter[str] = field(default_factory=Counter)
    _spellings: dict[str, str] = field(default_factory=dict)  # Each word, by its folded form.
    _more_columns: dict[str, dict[str, Any]] = field(default_factory=dict)  # Of a bare word's row.

    def add_word(self, word: str) -> None:
        self.rows.setdefault(word, [])
        self._spellings.setdefault(fold_word(word), word)

    def keep(self, rows: Iterable[Record]) -> None:
        """Rows of an inventory. One that is there already is not repeated."""
        for given in rows:
            senses_in([given])  # What is wrong with it is said now, before anything is paid for.
            row = given.with_keys({k: v for k, v in given.items() if v not in (None, "", [])})
            row["word"] = word = clean_name(row, row["word"], "word")
            row["examples"] = parts_of(row, "examples", "example")
            row.pop("example", None)
            self.add_word(word)
            if sense := clean_name(row, row.get("sense") or row.get("gloss"), "sense"):
                row["sense"] = sense
                if _cells(row) not in map(_cells, self.rows[word]):
                    self.rows[word].append(row)
            else:
                self._more_columns[word] = {k: v for k, v in row.items() if k not in _COLUMNS}

    def resume(self, earlier: Iterable[Record]) -> None:
        """Takes up an earlier draft, which must not be of other senses than the user has now."""
        given = {word: self.glosses(word) for word in self.rows}
        rows = list(earlier)
        for row in rows:
            word, sense = (clean_name(row, row.get(key), key) for key in ("word", "sense"))
            glosses, gloss = given.get(word), row.get("gloss")
            if not glosses or sense == NOT_THIS_WORD:
                continue
            if sense not in glosses or (gloss and glosses[sense] not in (None, gloss)):
                raise row.error(
                    f"this earlier draft's sense {sense} of {word} is not as it is given now. "
                    "Delete its rows there, or write to another file."
                )
        self.keep(rows)

    def take(self, reply: Iterable[Record], writer: str | None = None) -> None:
        """What a reply adds. A word that has senses gets no others."""
        by_word: dict[str, list[Record]] = defaultdict(list)
        for row in reply:
            by_word[self.word_of(row)].append(row)
        self.skipped.update([UNASKED] * len(by_word.pop("", [])))
        for word, rows in by_word.items():
            is_bare = not self.rows[word]
            for row in rows:
                glosses = self.glosses(word)
                ids = {own.casefold(): own for own in glosses} | {own: own for own in glosses}
                sense = ids.get(row["sense"]) or ids.get(row["sense"].casefold())
                if row["sense"] == NOT_THIS_WORD or not (sense or is_bare):
                    self.skipped[UNASKED] += 1
                elif row["examples"] or not sense:  # With none, a new sense is asked for again.
                    self._add(word, sense or row["sense"], row, writer or row[WRITTEN_BY])

    def word_of(self, row: Record) -> str:
        """That of a reply's row, in either script. Empty if it is none of these."""
        spelling = row["word"]
        return spelling if spelling in self.rows else self._spellings.get(fold_word(spelling), "")

    def _add(self, word: str, sense: str, row: Record, writer: str | None) -> None:
        seen = {example for own in self.rows[word] for example in own["examples"]}
        examples = [example for example in row["examples"] if example not in seen]
        if examples or (row["gloss"] and sense not in self.glosses(word)):
            gloss = None if self.glosses(word).get(sense) else row["gloss"]
            values = word, sense, gloss, examples, writer or "a language model"
            fields = dict(zip(_COLUMNS, values, strict=True)) | self._more_columns.get(word, {})
            self.rows[word].append(row.with_keys(fields))

    def glosses(self, word: str) -> dict[str, str | None]:
        glosses: dict[str, str | None] = {}
        for row in self.rows[word]:
            glosses[row["sense"]] = glosses.get(row["sense"]) or row.get("gloss")
        return {sense: gloss for sense, gloss in glosses.items() if sense != NOT_THIS_WORD}

    def lacking(self, word: str) -> list[str]:
        """Its senses that have too few examples."""
        counts: Counter[str] = Counter()
        for row in self.rows[word]:
            counts[row["sense"]] += len(row["examples"])
        return [sense for sense in self.glosses(word) if counts[sense] < ENOUGH_EXAMPLES]

    def is_open(self, word: str) -> bool:
        return not self.glosses(word) or bool(self.lacking(word))

    @property
    def open_words(self) -> list[str]:
        return list(filter(self.is_open, self.rows))

    def check_meanings(self) -> None:
        """A model that is shown only the id 2 would make a sense up."""
        for word in self.open_words:
            glosses = self.glosses(word)
            for sense in self.lacking(word):
                if not (glosses[sense] or _SAYS_SOMETHING.search(sense)):
                    row = next(own for own in self.rows[word] if own["sense"] == sense)
                    raise row.error(f"the sense {sense} of {word} has no gloss. Say what it means.")

    def prompt(self, words: Iterable[str], is_classical: bool) -> str:
        listed: Inventory = {word: self.glosses(word) for word in words}
        return prompt_for(listed, is_classical, {word: self.lacking(word) for word in listed})

    def table(self) -> tuple[list[str], list[list[Any]]]:
        rows = [_cells(row) for of_word in self.rows.values() for row in of_word]
        header = list(dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)]))
        return header, [list(map(row.get, header)) for row in rows]


def _cells(row: Record) -> dict[str, Any]:
    cells = {k: "|".join(map(str, v)) if isinstance(v, list) else v for k, v in row.items()}
    return {name: cell for name, cell in cells.items() if cell not in (None, "")}
