"""Finds the target of a typed sentence: marked as [中医], #中医#, ～ or the like, or named."""

import re

from ..text.fold import find_word, fold_word
from .records import MAX_WORD, Record

_HEAD = re.compile(rf"<head>(.{{1,{MAX_WORD}}}?)</head>", re.IGNORECASE)
_BRACKETS = re.compile(rf"[\[［【]([^\[\]［］【】]{{1,{MAX_WORD}}})[\]］】]")
_HASHES = re.compile(rf"[#＃]([^#＃\s，。！？]{{1,{MAX_WORD}}})[#＃]")
_BARS = re.compile(rf"▁([^▁]{{1,{MAX_WORD}}})▁")  # As in corpora of readings.
_PLACEHOLDER = re.compile("[～~〜]")  # Dictionaries write this for the headword.
_TRAILING = re.compile(r"[～~〜](?:\s|$|[～~〜])")
_FOOTNOTE = re.compile(r"[注註^]?\s*[\d①-⑳]+(?:\s*[,，、–-]\s*\d+)*\s*")


def has_head(sentence: str) -> bool:
    """The one mark that no ordinary text has."""
    return bool(_HEAD.search(sentence))


def has_placeholder(sentence: str, word: str) -> bool:
    return bool(word and _PLACEHOLDER.search(sentence)) and not find_word(word, sentence)


def ends_in_placeholder(sentence: str, word: str) -> bool:
    """Chat ends its clauses so too."""
    return bool(_TRAILING.search(sentence)) and has_placeholder(sentence, word)


def marks_in(sentence: str, word: str = "") -> list[re.Match[str]]:
    """Those of the first kind that the sentence has. The marked word is group 1."""
    if marks := list(_HEAD.finditer(sentence)):
        return marks
    for pattern in _BARS, _BRACKETS, _HASHES:
        marks = list(pattern.finditer(sentence))
        if word and (named := [mark for mark in marks if fold_word(mark[1]) == fold_word(word)]):
            return named
        marks = [mark for mark in marks if not _FOOTNOTE.fullmatch(mark[1])]
        # Marks around anything else are part of the text, if the word is there.
        if marks and not (word and find_word(word, sentence)):
            return marks
    return []


def find_targets(row: Record, sentence: str, word: str) -> tuple[str, list[tuple[int, int]]]:
    """The sentence without its marks, and the targets' ranges. `word` may be empty."""
    if has_placeholder(sentence, word):
        sentence = _PLACEHOLDER.sub(lambda _: f"<head>{word}</head>", sentence)
    marks = marks_in(sentence, word)
    if len({fold_word(mark[1]) for mark in marks}) > 1:
        raise row.error(
            f"several words are marked ({', '.join(mark[0] for mark in marks[:5])}). Give each "
            "a row, name the target in a word column, or mark it as <head>中医</head>."
        )
    if marks:
        return _unmark(sentence, marks)
    if not word:
        return sentence, []
    if sentence.count(word) == 1:
        return sentence, [(sentence.index(word), sentence.index(word) + len(word))]
    ranges = find_word(word, sentence)
    ranges = [(start, end) for start, end in ranges if sentence[start:end] == word] or ranges
    if not ranges:
        raise row.error(f"the word {word} is not in the sentence. Correct one of them.")
    if len(ranges) > 1:
        raise row.error(
            f"{word} is {len(ranges)} times in the sentence. Mark the one you mean as [{word}]."
        )
    return sentence, ranges


def _unmark(sentence: str, marks: list[re.Match[str]]) -> tuple[str, list[tuple[int, int]]]:
    pieces, ranges, position, length = [], [], 0, 0
    for mark in marks:
        pieces += [sentence[position : mark.start()], mark[1]]
        start = length + mark.start() - position
        position, length = mark.end(), start + len(mark[1])
        ranges.append((start, length))
    return "".join(pieces) + sentence[position:], ranges


def with_marks(text: str, ranges: list[tuple[int, int]]) -> str:
    """The reverse of `find_targets`."""
    opening, closing = ("<head>", "</head>") if re.search(r"[\[\]［］【】▁]", text) else ("[", "]")
    for start, end in sorted(ranges, reverse=True):
        text = f"{text[:start]}{opening}{text[start:end]}{closing}{text[end:]}"
    return text
