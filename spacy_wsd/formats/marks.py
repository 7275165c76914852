"""Finds the target of a typed sentence: marked as [中医], 【中医】 or <head>, or only named."""

import re

from ..text.fold import find_word, fold_word
from .records import MAX_WORD, Record

_HEAD = re.compile(rf"<head>(.{{1,{MAX_WORD}}}?)</head>", re.IGNORECASE)
_BRACKETS = re.compile(rf"[\[［【]([^\[\]［］【】]{{1,{MAX_WORD}}})[\]］】]")


def find_targets(row: Record, sentence: str, word: str) -> tuple[str, list[tuple[int, int]]]:
    """The sentence without its marks, and the targets' ranges. `word` may be empty."""
    marks = list(_HEAD.finditer(sentence))
    if not marks:
        marks = list(_BRACKETS.finditer(sentence))
        # Brackets around anything else are part of the text, if the word is there.
        if word and find_word(word, sentence):
            marks = [mark for mark in marks if fold_word(mark[1]) == fold_word(word)]
    if len({fold_word(mark[1]) for mark in marks}) > 1:
        raise row.error(
            f"several words are marked ({', '.join(mark[0] for mark in marks[:5])}). Give each "
            "a row, name the target in a word column, or mark it as <head>中医</head>."
        )
    if marks:
        return _unmark(sentence, marks)
    if not word:
        return sentence, []
    ranges = find_word(word, sentence)
    ranges = [(start, end) for start, end in ranges if sentence[start:end] == word] or ranges
    if not ranges:
        raise row.error(f"the word {word} is not in the sentence.")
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
