"""Dictionaries of readings: pypinyin's phrases_dict.json, and lines like `银行: yín háng`."""

import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ...util.errors import WsdError
from ..records import Job
from ..source import first_lines, read_lines, read_text
from .senses import SenseList

_JSON_START = re.compile(r'\s*\{\s*"[^"]+"\s*:\s*\[\s*\[')
_LINE = re.compile(r"([^\s:#\0-\x7f]+): ((?:[a-z\xe0-\u036f\u1e3f]+\d? ?)+)\s*(?:#.*)?")
_TONES = "\u0304\u0301\u030c\u0300"


def fits(path: Path, job: Job) -> bool:
    if path.suffix.lower() not in (".json", ".txt"):
        return False
    lines = [line for line in first_lines(path, job) if line.strip() and line[0] != "#"][:20]
    return bool(lines and (_JSON_START.match("".join(lines)) or _LINE.fullmatch(lines[0])))


def read_phrases(senses: SenseList, path: Path, job: Job) -> None:
    """It lists no sense. A character that a phrase reads in several ways is not settled by it."""
    readings: dict[tuple[str, str], set[str]] = {}
    for place, phrase, syllables in _entries(path, job):
        if len(phrase) != len(syllables):
            raise WsdError(f"{place}: {phrase} has {len(syllables)} syllables.")
        for at, (char, own) in enumerate(zip(phrase, syllables, strict=True)):
            marked = f"{phrase[:at]}[{char}]{phrase[at + 1 :]}"
            readings.setdefault((char, marked), set()).update(map(numbered, own))
    for (char, marked), ids in readings.items():
        if len(ids) == 1:
            senses.dictionary.setdefault(char, {})[marked] = min(ids)


def _entries(path: Path, job: Job) -> Iterator[tuple[str, str, list[list[str]]]]:
    if path.suffix.lower() == ".json":
        try:
            entries = json.loads(read_text(path, job)).items()
            yield from (
                (str(path), key, [[*map(str, own)] for own in value]) for key, value in entries
            )
        except (ValueError, TypeError) as error:
            raise WsdError(f"{path}: is not a dictionary of phrases ({error}).") from None
        return
    for place, line in read_lines(path, job):
        if found := _LINE.fullmatch(line):
            yield place, found[1], [[syllable] for syllable in found[2].split()]
        elif line.strip() and line[0] != "#":
            raise WsdError(f"{place}: is not a phrase with its reading, as in 银行: yín háng.")


def numbered(syllable: str) -> str:
    """hang2 for háng, lu:4 for lǜ, and de5 for de."""
    letters = unicodedata.normalize("NFD", syllable).replace("\u0308", ":")
    tone = next((number for number, mark in enumerate(_TONES, 1) if mark in letters), 5)
    return re.sub(f"[{_TONES}]", "", letters) + str(tone) * (not syllable[-1:].isdigit())
