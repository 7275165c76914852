"""One spelling for text that differs only in script, variant form, width or white space."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .hashing import RangeHasher, code_points, running_sums, slices, spelt

TABLES = Path(__file__).parent / "tables"
BREAK = "\n"
"""What a blank line, and the gap between two texts of a batch, fold to."""
BY_PHRASE = {"著": "着", "乾": "干"}
"""看著 is 看着 and 乾燥 is 干燥, but 著名 and 乾隆 stay."""

_SPACE, _INVISIBLE = 1, 2  # Control characters fold to _INVISIBLE, so these codes are free.
_BLANK_LINE = re.compile(r"(?:\r\n?+|\n)[^\S\r\n]*+[\r\n]|\u2029")
_BREAK, _FIRST_HAN = ord(BREAK), 0x3400
_SENTENCE = re.compile("[^。！？\n]*+(?:\n|.[。！？”’）》]*+)")


class Folding:
    """What each character folds to. A model keeps its own `tables`, so upgrades change nothing."""

    def __init__(self, tables: Mapping[str, Any]) -> None:
        self.tables = dict(tables)
        self.codes = np.arange(0x110000, dtype=np.uint32)
        self.codes[code_points(tables["unfolded"])] = code_points(tables["folded"])
        variants, standard = code_points(tables["variants"]), code_points(tables["standard"])
        self.codes[variants] = self.codes[standard]
        self.codes[tables["spaces"]], self.codes[tables["invisible"]] = _SPACE, _INVISIBLE

    def __reduce__(self) -> tuple:
        return folding_of, (self.tables,)

    def standard_form(self, char: str) -> str:
        """遠 for 逺. The script stays as it is."""
        return self.standard_forms.get(char, char)

    @cached_property
    def standard_forms(self) -> dict[str, str]:
        return dict(zip(self.tables["variants"], self.tables["standard"], strict=True))

    def settle_phrases(self, text: str) -> str:
        for char, simplified in BY_PHRASE.items():
            if char in text:
                text = self._outside_phrases[char].sub(simplified, text)
        return text

    @cached_property
    def _outside_phrases(self) -> dict[str, re.Pattern[str]]:
        patterns = {}
        for char in BY_PHRASE:
            kept = [
                f"(?<={phrase[: at + 1]}){phrase[at + 1 :]}"
                for phrase in self.tables["phrases"]
                for at in range(len(phrase))
                if phrase[at] == char
            ]
            patterns[char] = re.compile(f"{char}(?!{'|'.join(kept)})")
        return patterns

    def words(self, spellings: Sequence[str]) -> list[str]:
        """Folded character by character, so that a word is the same in any context."""
        return [unify(word) for word in FoldedText(spellings, self).each()]


_foldings: list[Folding] = []


def folding_of(tables: Mapping[str, Any]) -> Folding:
    """Equal tables give the same object, so that models can share a folded batch."""
    for folding in _foldings:
        if folding.tables == tables:
            return folding
    _foldings.append(Folding(tables))
    return _foldings[-1]


@cache
def builtin_folding(with_variants: bool = True) -> Folding:
    scripts, variants = (
        json.loads((TABLES / name).read_bytes()) for name in ("scripts.json", "variants.json")
    )
    variants = variants if with_variants else {"standard": {}, "phrases": []}
    tables = {name: scripts[name] for name in ("spaces", "invisible")}
    tables["unfolded"], tables["folded"] = _aligned(scripts["simplified"])
    tables["variants"], tables["standard"] = _aligned(variants["standard"])
    return folding_of(tables | {"phrases": scripts["phrases"] + variants["phrases"]})


def _aligned(sources: Mapping[str, str]) -> tuple[str, str]:
    return "".join(sources.values()), "".join(char * len(sources[char]) for char in sources)


class FoldedText:
    """A batch of texts, folded and joined, with offsets that map both ways.

    White space goes, except that a blank line becomes BREAK and a gap between two Latin
    letters becomes one space. Every other visible character folds to exactly one.
    """

    def __init__(self, texts: Sequence[str], folding: Folding | None = None) -> None:
        self.texts, self.folding = texts, folding or builtin_folding()
        self.original = "\0".join(texts) + "\0"
        self.original_codes = code_points(self.original)
        self.text_starts = np.fromiter([-1, *map(len, texts)], np.intp, len(texts) + 1)
        self.text_starts += 1
        self.text_starts.cumsum(out=self.text_starts)
        codes = self.folding.codes.take(self.original_codes)
        codes[self.text_starts[1:] - 1] = _BREAK
        if codes.min(initial=_BREAK) > _INVISIBLE:
            self.to_folded = np.arange(len(codes) + 1)
            self.to_original = self.to_folded[:-1]
        else:
            self._restore_gaps(codes)
            kept = codes > _INVISIBLE
            self.to_original = kept.nonzero()[0]
            self.to_folded = running_sums(kept)
            codes = codes.take(self.to_original)
        by_character = spelt(codes)
        self.text = self.folding.settle_phrases(by_character)
        self.codes = codes if self.text is by_character else code_points(self.text)

    def _restore_gaps(self, codes: np.ndarray) -> None:
        codes[[match.start() for match in _BLANK_LINE.finditer(self.original)]] = _BREAK
        visible = (codes > _INVISIBLE).nonzero()[0]
        is_letter = (codes.take(visible) | 32) - ord("a") < 26
        after_letter = visible[:-1][is_letter[:-1] & is_letter[1:]] + 1
        codes[after_letter[codes[after_letter] == _SPACE]] = ord(" ")

    @cached_property
    def hash(self) -> RangeHasher:
        return RangeHasher(self.codes)

    @cached_property
    def in_own_script(self) -> str:
        """As `text`, but its Chinese characters are the writer's, in their standard forms."""
        written = np.where(
            self.codes >= _FIRST_HAN, self.original_codes[self.to_original], self.codes
        )
        written = np.where(self.codes >> 8 == 0xFF, self.codes, written)  # Wide punctuation.
        return spelt(written).translate(str.maketrans(self.folding.standard_forms))

    @property
    def whole(self) -> tuple[np.ndarray, np.ndarray]:
        """The start and end of one range that holds it all."""
        return np.array([0]), np.array([len(self.codes)])

    @cached_property
    def sentence_bounds(self) -> np.ndarray:
        return np.array([0, *map(re.Match.end, _SENTENCE.finditer(self.text))], np.intp)

    @cached_property
    def clause_ends(self) -> np.ndarray:
        """The offset of each mark that ends a clause."""
        return self.places_of("，；：。！？\n")

    def places_of(self, marks: str) -> np.ndarray:
        return _is_among(marks).take(self.codes, mode="clip").nonzero()[0]

    def sentences(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The context of each range: it ends at 。！？ or a blank line."""
        bounds = self.sentence_bounds
        firsts = bounds.take(bounds.searchsorted(starts, "right") - 1)
        lasts = bounds.take(bounds.searchsorted(ends))
        return firsts, np.maximum(lasts - (self.codes.take(lasts - 1) == _BREAK), ends)

    def locate(
        self, texts: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ranges of the numbered original texts, as ranges of the folded text."""
        shifts = self.text_starts.take(texts)
        return self.to_folded.take(shifts + starts), self.to_folded.take(shifts + ends)

    def trace(
        self, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The reverse of `locate`, for ranges that are not empty."""
        starts, ends = self.to_original.take(starts), self.to_original.take(ends - 1) + 1
        texts = self.text_starts.searchsorted(starts, "right") - 1
        shifts = self.text_starts.take(texts)
        return texts, starts - shifts, ends - shifts

    def as_written(self, starts: np.ndarray, ends: np.ndarray) -> list[str]:
        """The original characters of ranges that are not empty."""
        firsts, lasts = self.to_original.take(starts), self.to_original.take(ends - 1) + 1
        return slices(self.original, firsts, lasts)

    def origins(self, number: int) -> np.ndarray:
        """For each character of `each()[number]`, its offset in the original text."""
        first, last = self.to_folded[self.text_starts[number : number + 2]]
        first += int(np.argmax(self.codes[first:last] != _BREAK))
        return self.to_original[first:last] - self.text_starts[number]

    def each(self) -> list[str]:
        """The folded form of each text."""
        bounds = self.to_folded[self.text_starts].tolist()
        return [self.text[a:b].strip(BREAK) for a, b in zip(bounds, bounds[1:], strict=False)]


@cache
def _is_among(marks: str) -> np.ndarray:
    table = np.zeros(0x10001, bool)
    table[code_points(marks)] = True
    return table


@lru_cache(maxsize=2**16)
def fold_word(word: str, folding: Folding | None = None) -> str:
    return (folding or builtin_folding()).words([word])[0]


def find_word(word: str, text: str) -> list[tuple[int, int]]:
    """Every range of `text` that spells `word` in either script. Only an acronym has a case."""
    folded, case = FoldedText([text]), 0 if word == word.upper() else re.I | re.A
    matches = re.finditer(re.escape(fold_word(word)) or "(?!)", unify(folded.text), case)
    places = folded.to_original.tolist()
    return [(places[match.start()], places[match.end() - 1] + 1) for match in matches]


def visible_range(text: str) -> tuple[int, int]:
    """Start and end of a short text without the white space and invisible marks around it."""
    hidden = _hidden_characters()
    places = [n for n, char in enumerate(text) if char not in hidden]
    return (places[0], places[-1] + 1) if places else (0, 0)


@cache
def _hidden_characters() -> frozenset[str]:
    tables = builtin_folding().tables
    return frozenset(map(chr, tables["spaces"] + tables["invisible"]))


def unify(folded: str) -> str:
    """Folded text without the two distinctions that depend on the phrase."""
    return folded.replace("著", "着").replace("乾", "干")


def is_common_traditional(char: str) -> bool:
    """Whether it is among the 5,401 characters of Big5's first level."""
    return b"\xa4\x40" <= char.encode("big5", "ignore") <= b"\xc6\x7e"


def traditional(passage: str) -> str:
    converted = _converter().convert(passage)
    return converted if len(converted) == len(passage) else passage


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("s2t")
