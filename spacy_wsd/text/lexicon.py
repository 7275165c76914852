"""The words that a model knows, their senses, and the ways they are spelt."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..data.inventory import NO_ENTRY, Entry, Inventory, Phrases
from .fold import (
    BY_PHRASE,
    FoldedText,
    Folding,
    builtin_folding,
    fold_word,
    is_common_traditional,
    traditional,
)
from .hashing import hash_strings
from .phrases import Phrase, PhraseIndex
from .style import script_of

TRADITIONAL, EITHER, SIMPLIFIED = 1, 0, -1

MANY_WORDS, FUNCTION_WORDS = 1000, "的是不在"
_LEAST_PLAIN = 0.1


class Form(NamedTuple):
    """A way in which a word was written in training."""

    spelling: str
    word: str
    script: int  # Of the text that it stood in.
    is_labelled: bool = True  # Or only an inventory has it.
    stands_for: str = ""  # Of a simplified character: the traditional ones that it was labelled as.


class Lexicon:
    def __init__(
        self,
        entries: dict[str, Entry],
        forms: list[Form],
        unlearnt: Inventory | None = None,
        folding: Folding | None = None,
        keeps_apart: bool = True,
        covers_language: bool = False,
    ) -> None:
        """`forms` has the commonest first. `unlearnt` has the senses that are only listed."""
        self.entries, self.forms, self.unlearnt = entries, forms, unlearnt or {}
        self.folding, self.keeps_apart = folding or builtin_folding(), keeps_apart
        self.covers_language = covers_language  # It is a general dictionary's.
        self.renamings: dict[str, dict[str, str]] = {}  # By word: each former id's present one.
        self.phrases: Phrases = {}
        self._exact = {form.spelling: form for form in reversed(forms)}

    @classmethod
    def listing(cls, inventory: Inventory, folding: Folding | None = None) -> "Lexicon":
        """Of words that nothing is learnt of yet. Of two that fold alike, more senses win."""
        script = script_of("".join(inventory))
        words = sorted(inventory, key=lambda word: -len(inventory[word]))
        forms = [Form(word, word, script) for word in words]
        return cls(dict.fromkeys(inventory, NO_ENTRY), forms, inventory, folding)

    def copy(self) -> "Lexicon":
        """One whose entries can change without changing this one's."""
        lexicon = copy(self)
        lexicon.entries, lexicon.unlearnt = dict(self.entries), dict(self.unlearnt)
        return lexicon

    def with_forms(self, forms: Sequence[Form]) -> "Lexicon":
        """A known spelling keeps its word, unless that was only listed and is now labelled."""
        new = {
            form.spelling: form
            for form in forms
            if not (old := self._exact.get(form.spelling)) or form.is_labelled > old.is_labelled
        }
        for form in (form for form in forms if form.stands_for and form.spelling not in new):
            if (old := self._exact[form.spelling]).stands_for:
                both = "".join(sorted({*old.stands_for, *form.stands_for}))
                new[form.spelling] = old._replace(stands_for=both)
        if not new:
            return self
        kept = [new.pop(form.spelling, form) for form in self.forms]
        return self._having([*kept, *new.values()])

    def joined(self, other: "Lexicon") -> "Lexicon":
        """With the other's words that this one lacks."""
        words = {word for word in other.entries if not self.has(word)}
        lexicon = self.copy()
        lexicon.entries |= {word: other.entries[word] for word in other.entries if word in words}
        lexicon.unlearnt |= {word: other.unlearnt[word] for word in words & other.unlearnt.keys()}
        lexicon.renamings = {
            w: own for w, own in other.renamings.items() if w in words
        } | self.renamings
        return lexicon.with_forms([form for form in other.forms if form.word in words])

    def without_forms(self, words: Container[str]) -> "Lexicon":
        return self._having([form for form in self.forms if form.word not in words])

    def _having(self, forms: list[Form]) -> "Lexicon":
        traits = self.folding, self.keeps_apart, self.covers_language
        lexicon = Lexicon(self.entries, forms, self.unlearnt, *traits)
        lexicon.renamings, lexicon.phrases = self.renamings, self.phrases
        return lexicon

    @cached_property
    def by_folded(self) -> dict[str, list[Form]]:
        groups = defaultdict(list)
        spellings = self.folding.words([form.spelling for form in self.forms])
        for folded, form in zip(spellings, self.forms, strict=True):
            groups[folded].append(form)
        return dict(groups)

    @cached_property
    def index(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The words' hashes, their lengths from the longest, and which a character can start."""
        words = [word for word in self.by_folded if word]
        lengths, kinds = np.unique([-len(word) for word in words], return_inverse=True)
        initials = np.zeros((0x10000, len(lengths)), bool)  # Only a filter, so 16 bits will do.
        initials[[ord(word[0]) & 0xFFFF for word in words], kinds] = True
        return np.sort(hash_strings(words)), -lengths.astype(np.intp), initials

    def note_renamings(self, renamings: Mapping[str, Mapping[str, str]]) -> None:
        """So that sheets from before can follow. An id that is in use again is no former one."""
        merged = dict(self.renamings)
        for spelling, names in renamings.items():
            if word := self.resolve(spelling):
                earlier = {old: names.get(new, new) for old, new in merged.get(word, {}).items()}
                merged[word] = earlier | dict(names)
        self.renamings = {
            word: {old: new for old, new in names.items() if old not in self.glosses(word)}
            for word, names in merged.items()
        }

    def set_phrases(self, phrases: Phrases) -> None:
        """Of those whose senses it can give."""
        self.phrases = {
            word: kept
            for word, own in phrases.items()
            if (senses := self.entries.get(word, NO_ENTRY).senses)
            if (kept := {marked: sense for marked, sense in own.items() if sense in senses})
        }
        self.__dict__.pop("_phrase_index", None)

    def phrases_at(
        self, text: FoldedText, starts: np.ndarray, ends: np.ndarray
    ) -> dict[int, Phrase]:
        return self._phrase_index.around(text, starts, ends) if self.phrases else {}

    @cached_property
    def _phrase_index(self) -> PhraseIndex:
        return PhraseIndex(self.phrases, self.folding)

    def forms_of(self, folded: str) -> list[Form]:
        return self.by_folded.get(folded) or self._by_caseless.get(folded.lower(), [])

    @cached_property
    def _by_caseless(self) -> dict[str, list[Form]]:
        """The words that have Latin letters, apart from acronyms."""
        return {
            folded.lower(): forms
            for folded, forms in reversed(self.by_folded.items())
            if folded != folded.upper() and len(folded.lower()) == len(folded)
        }

    @cached_property
    def latin_pattern(self) -> re.Pattern[str] | None:
        """Finds those words in any case."""
        words = sorted(self._by_caseless, key=len, reverse=True)
        return re.compile("|".join(map(re.escape, words)), re.I | re.A) if words else None

    def resolve(self, spelling: str) -> str | None:
        """The word that a given target names. An exact spelling wins, so 后 and 後 can be two."""
        return spelling if spelling in self.entries else self.read(spelling, EITHER)

    def has(self, spelling: str) -> bool:
        return self.resolve(spelling) is not None

    def read(self, spelling: str, script: int) -> str | None:
        """The word that these characters are, in a passage of this script."""
        exact = self._exact.get(spelling)
        # A traditional dictionary's 后 is "queen", but simplified text mostly means its 後.
        if exact and (exact.is_labelled or (exact.script, script) != (TRADITIONAL, SIMPLIFIED)):
            return exact.word
        if (folded := fold_word(spelling, self.folding)) != spelling and exact:
            return exact.word
        forms = self.forms_of(folded)
        if self.keeps_apart and len(spelling) == 1:
            forms = [form for form in forms if not self._differs(form, spelling, script)]
        return forms[0].word if forms else None

    def _differs(self, form: Form, char: str, script: int) -> bool:
        """Whether two characters that fold alike were kept apart by one of their writers.

        Longer words need no such care: 台灣 is 臺灣, and nobody writes 發 for 髮 in 頭髮.
        """
        labelled, char = map(self.folding.standard_form, (form.spelling, char))
        simplified = fold_word(char, self.folding)
        if labelled == char or len(labelled) > 1:
            return False
        if (char in BY_PHRASE and script == SIMPLIFIED) or (
            labelled in BY_PHRASE and form.script == SIMPLIFIED
        ):
            return True  # Simplified script writes these only for zhù and qián.
        if form.stands_for and char not in form.stands_for + simplified + labelled:
            return is_common_traditional(char)
        if not (is_common_traditional(labelled) and is_common_traditional(char)):
            return False
        if labelled == simplified:
            return form.script == TRADITIONAL
        return char != simplified or script == TRADITIONAL

    def glosses(self, word: str) -> dict[str, str | None]:
        """All senses of a word, those that are only listed too."""
        entry = self.entries.get(word)
        learnt = dict(zip(entry.senses, entry.glosses, strict=True)) if entry else {}
        return learnt | self.unlearnt.get(word, {})

    def to_dict(self) -> dict[str, Any]:
        return {
            "entries": self.entries,
            "forms": self.forms,
            "unlearnt": self.unlearnt,
            "keeps_apart": self.keeps_apart,
            "covers_language": self.covers_language,
            "renamings": self.renamings,
            "phrases": self.phrases,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], folding: Folding) -> "Lexicon":
        entries = {word: Entry(*entry) for word, entry in data["entries"].items()}
        forms = [Form(*form) for form in data["forms"]]
        traits = folding, data["keeps_apart"], data["covers_language"]
        lexicon = cls(entries, forms, data["unlearnt"], *traits)
        lexicon.renamings, lexicon.phrases = data["renamings"], data["phrases"]
        return lexicon


def is_general_dictionary(inventory: Inventory) -> bool:
    """It lists the whole language, words of one sense too, rather than some chosen words."""
    n_plain = sum(len(senses) == 1 for senses in inventory.values())
    is_large = len(inventory) >= MANY_WORDS and n_plain >= _LEAST_PLAIN * len(inventory)
    return is_large and all(word in inventory for word in FUNCTION_WORDS)


def by_frequency(items: Iterable[Any]) -> list[Any]:
    counts = Counter(items)
    return sorted(counts, key=lambda item: (-counts[item], item))


def merge_spellings(
    spellings: Iterable[str], inventory: Inventory | None = None, known: Lexicon | None = None
) -> dict[str, str]:
    """Each spelling's word, the commonest first.

    队伍 and 隊伍 are one word. 后 and 後 are two, since traditional script has both. So are
    variants, such as 照 and 曌, whose entries give one id different glosses. A word that is
    `known` already keeps its name.
    """
    listed = inventory or {}
    counts = Counter([*spellings, *listed])
    ranked = by_frequency(counts.elements())
    named = {own: word for own in ranked if known and (word := known.resolve(own))}
    words, alike = {own: named.get(own, own) for own in ranked}, defaultdict(list)
    for folded, spelling in zip(builtin_folding().words(ranked), ranked, strict=True):
        if spelling not in named:
            alike[folded if folded == folded.upper() else folded.lower()].append(spelling)
    for rivals in (group for group in alike.values() if len(group) > 1):
        forms = {rival: _traditional_form(rival) for rival in rivals}
        are_apart = len(set(forms.values()) - {""}) > 1
        # Of a dictionary's forms of a word, a common one names it.
        rare = {own for own in rivals if own in listed and not all(map(is_common_traditional, own))}
        rivals.sort(key=lambda rival: (-counts[rival], rival in rare))
        groups: list[list[str]] = []
        for spelling in rivals:
            fitting = (
                group
                for group in groups
                if not are_apart or forms[group[0]] == forms[spelling]
                if not any(_clash(spelling, own, listed) for own in group)
                if listed or not _is_other_character(spelling, group[0])
            )
            if not (group := next(fitting, [])):
                groups.append(group)
            group.append(spelling)
            words[spelling] = group[0]
    return words


def _is_other_character(*pair: str) -> bool:
    """Whether, as 朮 beside 术, one is not the usual traditional form of the other."""
    simplified, other = sorted(pair, key=script_of)
    if len(other) > 1 or script_of(simplified) != SIMPLIFIED or not _traditional_form(other):
        return False
    return _traditional_form(traditional(simplified)) not in ("", _traditional_form(other))


def _clash(one: str, other: str, inventory: Inventory) -> bool:
    ours, theirs = inventory.get(one, {}), inventory.get(other, {})
    for simplified, glosses, rival in (one, ours, other), (other, theirs, one):
        # A dictionary in traditional script lists 宁 for its own senses, not for those of 寧.
        text = "".join(filter(None, glosses.values())).replace(simplified, "")
        is_pair = script_of(simplified) == SIMPLIFIED and _traditional_form(rival)
        if is_pair and (text.isascii() or script_of(text) == SIMPLIFIED):
            return False
    return any(glosses_differ(ours[sense], theirs[sense]) for sense in ours.keys() & theirs.keys())


def glosses_differ(one: str | None, other: str | None) -> bool:
    """In more than script and punctuation."""
    if not (one and other):
        return False
    return len({tuple(filter(str.isalnum, fold_word(own))) for own in (one, other)}) > 1


def _traditional_form(spelling: str) -> str:
    """The spelling's Chinese characters, if traditional script commonly has them all."""
    characters = [char for char in spelling if "\u3400" <= char <= "\u9fff" or char > "\uffff"]
    characters = list(map(builtin_folding().standard_form, characters))
    return "".join(characters) if all(map(is_common_traditional, characters)) else ""
