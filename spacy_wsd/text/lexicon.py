"""The words that a model knows, their senses, and the ways they are spelt."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .fold import fold_word

NOT_THIS_WORD = "-"
"""The sense of an occurrence that only looks like the word."""

Inventory = dict[str, dict[str, str | None]]
"""Glosses by word and sense."""


class Entry(NamedTuple):
    """A word's senses, most frequent first, with their share of the training data."""

    senses: tuple[str, ...]
    priors: tuple[float, ...]
    glosses: tuple[str | None, ...]

    @classmethod
    def from_labels(cls, senses: Iterable[str]) -> "Entry":
        counts = Counter(senses)
        ranked = sorted(counts, key=lambda sense: (-counts[sense], sense))
        priors = tuple(counts[sense] / counts.total() for sense in ranked)
        return cls(tuple(ranked), priors, (None,) * len(ranked))


class Lexicon:
    def __init__(self, entries: dict[str, Entry], spellings: dict[str, str]) -> None:
        """`spellings` maps each form seen in training to its word, the commonest form first."""
        self.entries = entries
        self.spellings = spellings
        self.inventory: Inventory = {}
        self.folded: dict[str, str] = {}
        for spelling, word in spellings.items():
            self.folded.setdefault(fold_word(spelling), word)

    def resolve(self, spelling: str) -> str | None:
        """The exact spelling wins, so that 后 and 後 can be two words."""
        return self.spellings.get(spelling) or self.folded.get(fold_word(spelling))

    def glosses(self, word: str) -> dict[str, str | None]:
        """All senses of a word, those that only the inventory has included."""
        entry = self.entries.get(word, Entry((), (), ()))
        listed = (own for name, own in self.inventory.items() if self.resolve(name) == word)
        return dict.fromkeys(entry.senses) | (self.inventory.get(word) or next(listed, {}))

    def add_inventory(self, inventory: Inventory) -> None:
        """The inventory's words may be in either script. It may have senses with no instances."""
        self.inventory = {**self.inventory, **inventory}
        for word in sorted(self.inventory, key=self.entries.__contains__):
            if own := self.resolve(word):
                glosses = (self.inventory[word].get(sense) for sense in self.entries[own].senses)
                self.entries[own] = self.entries[own]._replace(glosses=tuple(glosses))

    def to_dict(self) -> dict[str, Any]:
        return {"entries": self.entries, "spellings": self.spellings, "inventory": self.inventory}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Lexicon":
        entries = {word: Entry(*map(tuple, entry)) for word, entry in data["entries"].items()}
        lexicon = cls(entries, data["spellings"])
        lexicon.inventory = data["inventory"]
        return lexicon


def by_frequency(items: Iterable[str]) -> list[str]:
    counts = Counter(items)
    return sorted(counts, key=lambda item: (-counts[item], item))


def merge_spellings(spellings: Iterable[str]) -> dict[str, str]:
    """Each spelling's word, the commonest first.

    队伍 and 隊伍 are one word. 后 and 後 are two, since traditional script has both.
    """
    ranked = by_frequency(spellings)
    alike = defaultdict(list)
    for spelling in ranked:
        alike[fold_word(spelling)].append(spelling)
    words = {}
    for spelling in ranked:
        rivals = alike[fold_word(spelling)]
        forms = {form for form in map(_traditional_form, rivals) if form}
        own = _traditional_form(spelling)
        same = (rival for rival in rivals if len(forms) < 2 or _traditional_form(rival) == own)
        words[spelling] = next(same)
    return words


def _traditional_form(spelling: str) -> str:
    """The spelling's Chinese characters, if all are among Big5's common ones."""
    characters = [char for char in spelling if "\u3400" <= char <= "\u9fff" or char > "\uffff"]
    common = all(
        b"\xa4\x40" <= char.encode("big5", "replace") <= b"\xc6\x7e" for char in characters
    )
    return "".join(characters) if common else ""
