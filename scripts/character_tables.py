"""Builds the tables of scripts and variant characters in spacy_wsd/text/tables.

    pip install opencc==1.4.2 char-converter==0.51
    python -m scripts.character_tables UNICODE_FOLDER

The folder holds Unicode 15's Unihan_Variants.txt.bz2, Unihan_Readings.txt.bz2 and
EquivalentUnifiedIdeograph.txt.
"""

import bz2
import json
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from typing import Any

import rjieba
import srsly
from opencc import OpenCC

from spacy_wsd.text.fold import BY_PHRASE, TABLES, is_common_traditional

CHARACTERS = [chr(code) for code in range(0x110000)]
# Chinese taggers know this punctuation in its full-width form, and mainland quotes.
PUNCTUATION = dict(zip(",!?:;()「」『』", "，！？：；（）“”‘’", strict=True))
# After 所 comes a verb, never the particle 着. Near 卦 or 坤, 乾 is the trigram.
# A dot is any character.
BY_GRAMMAR = [
    "所著",
    *(f"{cue}{'.' * gap}乾" for cue in "卦坤" for gap in range(4)),
    "乾.卦",
    "乾..坤",
]

_SAME_AS = "(?:same as|(?:a )?variant of|(?:non-classical|ancient|corrupted|abbreviated) form of)"

simplify = OpenCC("tw2s").convert


def main(unicode_folder: Path) -> None:
    invisible = [ord(char) for char in CHARACTERS if _is_invisible(char)]
    visible = [char for char in CHARACTERS if not char.isspace() and not _is_invisible(char)]
    folded = {char: _fold(char) for char in visible if unicodedata.category(char) != "Co"}
    _write(
        "scripts.json",
        spaces=[ord(char) for char in CHARACTERS if char.isspace()],
        invisible=invisible,
        simplified=_by_result(folded),
        phrases=sorted(_opencc_phrases(folded)),
    )
    _write(
        "variants.json",
        standard=_by_result(_variants(unicode_folder)),
        phrases=sorted({*_jieba_phrases(), *BY_GRAMMAR}),
    )


def _is_invisible(char: str) -> bool:
    is_selector = unicodedata.name(char, "").startswith("VARIATION SELECTOR")
    return not char.isspace() and (is_selector or unicodedata.category(char) in ("Cc", "Cf", "Cs"))


def _fold(char: str) -> str:
    compatible = unicodedata.normalize("NFKC", char)
    char = compatible if len(compatible) == 1 else char
    # Twice, since a few results convert again. 么 is simplified already, whatever Taiwan means.
    for _ in range(2):
        if char not in "么著乾" and unicodedata.category(char) != "Cn":
            char = simplify(char)[0]
    return PUNCTUATION.get(char, char)


def _opencc_phrases(folded: Mapping[str, str]) -> set[str]:
    """The phrases in which simplified script keeps 著 or 乾."""
    phrases, tools = set(), Path(str(files("opencc"))) / "clib"
    for name in "TWVariantsRevPhrases", "TSPhrases":
        with tempfile.NamedTemporaryFile() as text:
            command: list[Any] = [
                tools / "bin" / "opencc_dict",
                "-i",
                tools / f"share/opencc/{name}.ocd2",
            ]
            subprocess.run([*command, "-o", text.name, "-f", "ocd2", "-t", "text"], check=True)
            keys = [line.split()[0] for line in Path(text.name).read_text("utf-8").splitlines()]
        for key in keys:
            if set(simplify(key)) & set(BY_PHRASE):
                phrases.add("".join(folded[char] for char in key))
    return phrases


def _jieba_phrases() -> Iterator[str]:
    """Words of two characters that jieba has with 著 or 乾, but not with 着 or 干."""
    for kept, other in BY_PHRASE.items():
        for char in filter(_is_common_simplified, CHARACTERS[0x4E00:0xA000]):
            for word in char + kept, kept + char:
                is_common = rjieba.has_word(word) and rjieba.suggest_freq(word) > 3
                if is_common and not rjieba.has_word(word.replace(kept, other)):
                    yield word


def _variants(unicode_folder: Path) -> dict[str, str]:
    """Each variant's standard form. A character that is common in either script is no variant."""
    table = distribution("char-converter").locate_file("char_converter/data/v2t.msgpack")
    converter = srsly.read_msgpack(str(table))
    japanese, taiwanese = OpenCC("jp2t").convert, OpenCC("t2tw").convert
    unihan: dict[str, list[str]] = defaultdict(list)
    lines = bz2.decompress((unicode_folder / "Unihan_Variants.txt.bz2").read_bytes()).decode()
    for code, others in re.findall(r"^U\+(\w+)\tk(?:Z|Semantic)Variant\t(.*)", lines, re.M):
        unihan[chr(int(code, 16))] += [chr(int(c, 16)) for c in re.findall(r"U\+(\w+)", others)]
    lines = bz2.decompress((unicode_folder / "Unihan_Readings.txt.bz2").read_bytes()).decode()
    for code, other in re.findall(rf"^U\+(\w+)\tkDefinition\t\({_SAME_AS} (\w)\)", lines, re.M):
        unihan[chr(int(code, 16))].append(other)

    def listed(char: str) -> list[list[str]]:
        """What each source says. Unihan also links rare words of their own, which Big5 has."""
        is_word = bool(char.encode("big5", "ignore"))
        others = [] if is_word else unihan.get(char, [])
        return [[taiwanese(japanese(char))[0]], list(converter.get(char, [])), others]

    standard = {}
    for char in filter(_may_be_variant, CHARACTERS):
        near = listed(char)
        further = [[form for own in near for one in own for more in listed(one) for form in more]]
        for forms in near + further * (_fold(char) == char):
            if common := [form for form in forms if is_common_traditional(form)]:
                standard[char] = max(common, key=lambda form: rjieba.suggest_freq(_fold(form)))
                break
    # Where OpenCC already simplifies a character, it has the last word.
    standard = {c: form for c, form in standard.items() if _fold(c) in (c, _fold(form))}
    radicals = (unicode_folder / "EquivalentUnifiedIdeograph.txt").read_text("utf-8")
    for first, last, form in re.findall(r"^(2[EF]\w\w)(?:\.\.(\w+))? *; (\w+)", radicals, re.M):
        for code in range(int(first, 16), int(last or first, 16) + 1):
            standard[chr(code)] = standard.get(chr(int(form, 16)), chr(int(form, 16)))
    return standard


def _may_be_variant(char: str) -> bool:
    is_han = unicodedata.name(char, "").startswith("CJK UNIFIED")
    return is_han and not is_common_traditional(char) and not _is_common_simplified(char)


def _is_common_simplified(char: str) -> bool:
    return bool(char.encode("gb2312", "ignore"))


def _by_result(mapping: Mapping[str, str]) -> dict[str, str]:
    sources: dict[str, str] = defaultdict(str)
    for char, result in mapping.items():
        if char != result:
            sources[result] += char
    return dict(sorted(sources.items()))


def _write(name: str, **parts: Any) -> None:
    text = json.dumps(parts, ensure_ascii=False, separators=(",", ":"))
    (TABLES / name).write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
