"""The words that a model knows, their senses, and the ways they are spelt."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from ..data.inventory import Entry, Inventory
from .fold import BY_PHRASE, Folding, builtin_folding, fold_word, is_common_traditional
from .style import script_of

TRADITIONAL, EITHER, SIMPLIFIED = 1, 0, -1

_MANY_WORDS, _FUNCTION_WORDS = 1000, "的是不在"


class Form(NamedTuple):
    """A way in which a word was written in training."""

    spelling: str
    word: str
    script: int  # Of the text that it stood in.
    is_labelled: bool = True  # Or only an inventory has it.


class Lexicon:
    def __init__(
        self,
        entries: dict[str, Entry],
        forms: list[Form],
        unlearnt: Inventory | None = None,
        folding: Folding | None = None,
        keeps_apart: bool = True,
    ) -> None:
        """`forms` has the commonest first. `unlearnt` has the senses that are only listed."""
        self.entries, self.forms, self.unlearnt = entries, forms, unlearnt or {}
        self.folding, self.keeps_apart = folding or builtin_folding(), keeps_apart
        self._exact = {form.spelling: form for form in reversed(forms)}

    @cached_property
    def by_folded(self) -> dict[str, list[Form]]:
        groups = defaultdict(list)
        spellings = self.folding.words([form.spelling for form in self.forms])
        for folded, form in zip(spellings, self.forms, strict=True):
            groups[folded].append(form)
        return dict(groups)

    @cached_property
    def covers_language(self) -> bool:
        """Whether it is a general dictionary's, rather than some chosen words."""
        n_listed = sum(not form.is_labelled for form in self.forms)
        return n_listed >= _MANY_WORDS and all(map(self.has, _FUNCTION_WORDS))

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
        forms = self.by_folded.get(folded, [])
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
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], folding: Folding) -> "Lexicon":
        entries = {word: Entry(*entry) for word, entry in data["entries"].items()}
        forms = [Form(*form) for form in data["forms"]]
        return cls(entries, forms, data["unlearnt"], folding, data["keeps_apart"])


def by_frequency(items: Iterable[Any]) -> list[Any]:
    counts = Counter(items)
    return sorted(counts, key=lambda item: (-counts[item], item))


def merge_spellings(spellings: Iterable[str], inventory: Inventory | None = None) -> dict[str, str]:
    """Each spelling's word, the commonest first.

    队伍 and 隊伍 are one word. 后 and 後 are two, since traditional script has both. So are
    variants, such as 照 and 曌, whose entries give one id different glosses.
    """
    listed = inventory or {}
    counts = Counter([*spellings, *listed])
    ranked = by_frequency(counts.elements())
    alike = defaultdict(list)
    for folded, spelling in zip(builtin_folding().words(ranked), ranked, strict=True):
        alike[folded].append(spelling)
    words = {spelling: spelling for spelling in ranked}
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
            )
            if not (group := next(fitting, [])):
                groups.append(group)
            group.append(spelling)
            words[spelling] = group[0]
    return words


def _clash(one: str, other: str, inventory: Inventory) -> bool:
    ours, theirs = inventory.get(one, {}), inventory.get(other, {})
    for simplified, glosses, traditional in (one, ours, other), (other, theirs, one):
        # A dictionary in traditional script lists 宁 for its own senses, not for those of 寧.
        text = "".join(filter(None, glosses.values())).replace(simplified, "")
        is_pair = script_of(simplified) == SIMPLIFIED and _traditional_form(traditional)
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
