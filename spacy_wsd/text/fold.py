"""One spelling for text that differs only in script, width or white space."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

import numpy as np
from opencc import OpenCC

from .hashing import RangeHasher, code_points

BREAK = "\n"
"""What a blank line, and the gap between two texts of a batch, fold to."""

_SPACE, _INVISIBLE = 1, 2  # Control characters fold to _INVISIBLE, so these codes are free.
_table = np.zeros(0x110000, np.uint32)  # Code point to folded code point, filled as needed.

# Chinese taggers know this punctuation in its full-width form, and mainland quotes.
_PUNCTUATION = dict(zip(",!?:;()「」『』", "，！？：；（）“”‘’", strict=True))
_BY_PHRASE = re.compile("[著乾]")  # 看著 is 看着 and 乾燥 is 干燥, but 著名 and 乾隆 stay.
_BLANK_LINE = re.compile(r"(?:\r\n?+|\n)[^\S\r\n]*+[\r\n]|\u2029")
_CLAUSE_ENDS = code_points("，；：。！？\n")
_SENTENCE_END = re.compile("[。！？][。！？”’）》]*|\n")


class FoldedText:
    """A batch of texts, folded and joined, with offsets that map both ways.

    White space goes, except that a blank line becomes BREAK and a gap between two Latin
    letters becomes one space. Every other visible character folds to exactly one.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.original = "\n\n".join(texts) + "\n\n"
        self.text_starts = np.cumsum([0, *(len(text) + 2 for text in texts)])
        codes = _fold_characters(code_points(self.original))
        self._restore_gaps(codes)
        kept = codes > _INVISIBLE
        self.codes = codes[kept]
        self.to_original = np.flatnonzero(kept)
        self.to_folded = np.zeros(len(kept) + 1, np.intp)
        np.cumsum(kept, out=self.to_folded[1:])
        by_character = self.codes.tobytes().decode("utf-32-le")
        self.text, changes = _BY_PHRASE.subn(_fold_in_phrase, by_character)
        if changes:
            self.codes = code_points(self.text)

    def _restore_gaps(self, codes: np.ndarray) -> None:
        blank_lines = [match.start() for match in _BLANK_LINE.finditer(self.original)]
        codes[blank_lines] = ord(BREAK)
        codes[self.text_starts[1:] - 1] = ord(BREAK)
        visible = np.flatnonzero(codes > _INVISIBLE)
        lower_case = codes[visible] | 32
        is_letter = (lower_case >= ord("a")) & (lower_case <= ord("z"))
        after_letter = visible[:-1][is_letter[:-1] & is_letter[1:]] + 1
        codes[after_letter[codes[after_letter] == _SPACE]] = ord(" ")

    @cached_property
    def hash(self) -> RangeHasher:
        return RangeHasher(self.codes)

    @cached_property
    def _sentence_bounds(self) -> np.ndarray:
        ends = [match.end() for match in _SENTENCE_END.finditer(self.text)]
        return np.array([0, *ends], np.intp)

    @cached_property
    def clauses(self) -> np.ndarray:
        """The number of the clause at each offset, the end included."""
        return np.append(0, np.isin(self.codes, _CLAUSE_ENDS, kind="table").cumsum())

    def sentences(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The context of each range: it ends at 。！？ or a blank line."""
        bounds = self._sentence_bounds
        firsts = bounds[bounds.searchsorted(starts, "right") - 1]
        lasts = bounds[bounds.searchsorted(ends)]
        return firsts, np.maximum(lasts - (self.codes[lasts - 1] == ord(BREAK)), ends)

    def locate(
        self, texts: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ranges of the numbered original texts, as ranges of the folded text."""
        shifts = self.text_starts[texts]
        return self.to_folded[shifts + starts], self.to_folded[shifts + ends]

    def trace(
        self, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The reverse of `locate`, for ranges that are not empty."""
        starts, ends = self.to_original[starts], self.to_original[ends - 1] + 1
        texts = self.text_starts.searchsorted(starts, "right") - 1
        return texts, starts - self.text_starts[texts], ends - self.text_starts[texts]

    def origins(self, number: int) -> np.ndarray:
        """For each character of `each()[number]`, its offset in the original text."""
        first, last = self.to_folded[self.text_starts[number : number + 2]]
        first += int(np.argmax(self.codes[first:last] != ord(BREAK)))
        return self.to_original[first:last] - self.text_starts[number]

    def each(self) -> list[str]:
        """The folded form of each text."""
        bounds = self.to_folded[self.text_starts].tolist()
        return [self.text[a:b].strip(BREAK) for a, b in zip(bounds, bounds[1:], strict=False)]


@lru_cache(maxsize=16384)
def fold_word(word: str) -> str:
    """A spelling folded character by character, so that it is the same in any context."""
    return unify(FoldedText([word]).each()[0])


def find_word(word: str, text: str) -> list[tuple[int, int]]:
    """Every range of `text` that spells `word`, in either script."""
    folded = FoldedText([text])
    matches = re.finditer(re.escape(fold_word(word)) or "(?!)", unify(folded.text))
    places = folded.to_original.tolist()
    return [(places[match.start()], places[match.end() - 1] + 1) for match in matches]


def visible_range(text: str) -> tuple[int, int]:
    """Start and end of a short text without the white space and invisible marks around it."""
    places = [n for n, char in enumerate(text) if _fold_character(char) > _INVISIBLE]
    return (places[0], places[-1] + 1) if places else (0, 0)


def unify(folded: str) -> str:
    """Folded text without the two distinctions that depend on the phrase."""
    return folded.replace("著", "着").replace("乾", "干")


def _fold_characters(codes: np.ndarray) -> np.ndarray:
    folded = _table.take(codes)
    if folded.all():
        return folded
    for code in np.unique(codes[folded == 0]).tolist():
        _table[code] = _fold_character(chr(code))
    return _table.take(codes)


@lru_cache(maxsize=16384)
def _fold_character(char: str) -> int:
    if char.isspace():
        return _SPACE
    is_selector = unicodedata.name(char, "").startswith("VARIATION SELECTOR")
    if is_selector or unicodedata.category(char) in ("Cc", "Cf", "Cs"):
        return _INVISIBLE
    compatible = unicodedata.normalize("NFKC", char)
    char = compatible if len(compatible) == 1 else char
    # Twice, since a few results convert again. 么 is simplified already, whatever Taiwan means.
    for _ in range(2):
        if char not in "么著乾":
            char = _convert("tw2s", char)[0]
    return ord(_PUNCTUATION.get(char, char))


def _fold_in_phrase(match: re.Match[str]) -> str:
    before = match.string[max(match.start() - 3, 0) : match.start()]
    phrase = before + match.string[match.start() : match.end() + 3]
    # OpenCC lists the phrases in traditional script.
    return _convert("tw2s", _convert("s2t", phrase))[len(before)]


def _convert(direction: str, text: str) -> str:
    return _converter(direction).convert(text)


@cache
def _converter(direction: str) -> OpenCC:
    return OpenCC(direction)
