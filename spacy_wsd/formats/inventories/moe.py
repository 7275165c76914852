"""The Ministry of Education's 重編國語辭典修訂本 as an inventory, in g0v's two forms of it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from ...text.fold import fold_word
from ...util.errors import WsdError
from ..records import Job
from ..source import extension, first_lines, read_archive, read_bytes, read_text
from .senses import SenseList


class _Keys(NamedTuple):
    title: str
    readings: str
    senses: str
    gloss: str
    examples: str
    quotations: str


_PACK = _Keys("t", "h", "d", "f", "e", "q")
_REVISED = _Keys("title", "heteronyms", "definitions", "def", "example", "quote")
_NUMBERED_FILE = re.compile(r"\d+\.txt")
_LINK_MARKS = b"`~"
_QUOTED = re.compile("「([^「」]+)」")
_QUOTATION = re.compile("[：:]「(.+)」")  # What stands before it is its source.
_OTHER_FORM = re.compile("「(.+)」的異體字。")
_READING_NOTE = re.compile(r"(?:\([一二三四五六]\)[0-9.、]*)*(?:[之的][又讀語]音。)?")


def is_pack(path: Path) -> bool:
    return path.is_dir() or extension(path) in ("tar", "tgz", "zip")


def is_revised(path: Path, job: Job) -> bool:
    return any(f'"{_REVISED.readings}"' in line for line in first_lines(path, job))


def read_pack(senses: SenseList, path: Path, job: Job) -> None:
    """moedict-app's folder `pack`, a folder that holds it, or an archive of it."""
    packed = next(path.glob("pack.tar*"), None) if path.is_dir() else path
    folder = path / "pack" if (path / "pack").is_dir() else path
    files = {own.name: own for own in folder.glob("*.txt") if _NUMBERED_FILE.fullmatch(own.name)}
    contents = {name: read_bytes(own, job) for name, own in files.items()}
    if packed and not contents:
        contents = {Path(name).name: data for name, data in read_archive(packed).items()}
    names = sorted(filter(_NUMBERED_FILE.fullmatch, contents))
    if not names:
        raise WsdError(
            f"{path}: is not the MOE dictionary's `pack`, which has files such as 12.txt. Give "
            "that, or an inventory file."
        )
    for name in names:
        with _as_dictionary(f"{path}, {name}"):
            entries = orjson.loads(contents.pop(name).translate(None, _LINK_MARKS))
            _add_entries(senses, entries.values(), _PACK, path, job)


def read_revised(senses: SenseList, path: Path, job: Job) -> None:
    """moedict-data's dict-revised.json."""
    text = read_text(path, job)
    with _as_dictionary(path):
        _add_entries(senses, orjson.loads(text), _REVISED, path, job)


def _add_entries(
    senses: SenseList, entries: Iterable[Any], keys: _Keys, path: Path, job: Job
) -> None:
    name = str(path)
    for entry in entries:
        word = entry[keys.title].strip()
        if "{[" in word or not word:
            job.skipped["dictionary entries for a character that Unicode lacks"] += 1
            continue
        listed = [own for reading in entry[keys.readings] for own in reading.get(keys.senses, ())]
        if len(listed) == 1 and _is_other_form(word, listed[0].get(keys.gloss) or ""):
            job.skipped["dictionary entries for another form of a character"] += 1
            continue
        last = max(map(int, senses.glosses.get(word, ())), default=0)  # A word may come twice.
        for number, own in enumerate(listed, last + 1):
            sense, gloss = str(number), own.get(keys.gloss) or ""
            if len(listed) > 1 and gloss and _READING_NOTE.fullmatch(gloss):
                job.skipped["dictionary senses that only give another reading"] += 1
                continue
            senses.glosses.setdefault(word, {})[sense] = gloss or None
            for text in dict.fromkeys(_examples(own, gloss, keys)):
                # An entry does not say which use it means, so the first stands for it.
                if (start := text.find(word)) >= 0:
                    ranges = [(start, start + len(word))]
                    senses.add_example(f"{name}, {word} {sense}", text, ranges, word, sense)
                else:
                    job.skipped["dictionary examples that lack their word"] += 1


def _is_other_form(word: str, gloss: str) -> bool:
    """Folding leads from such a form to the entry that has its senses."""
    main = _OTHER_FORM.fullmatch(gloss)
    return main is not None and fold_word(main[1]) == fold_word(word)


def _examples(sense: dict[str, Any], gloss: str, keys: _Keys) -> list[str]:
    texts = _QUOTED.findall(gloss.partition("如：")[2]) if "如：" in gloss else []
    for example in sense.get(keys.examples, ()):
        texts += _QUOTED.findall(example)
    for quotation in sense.get(keys.quotations, ()):
        if found := _QUOTATION.search(quotation):
            texts += _QUOTED.findall(f"「{found[1]}」")
    return texts


@contextmanager
def _as_dictionary(place: object) -> Iterator[None]:
    try:
        yield
    except (orjson.JSONDecodeError, AttributeError, KeyError, TypeError) as error:
        raise WsdError(
            f"{place}: is not as g0v publishes the MOE dictionary ({error!r:.80}). Fetch it again."
        ) from None
