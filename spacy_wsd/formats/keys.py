"""Key files: `word id sense…` for a lexical sample, `id sense…` for all-words."""

import re
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from ..util.errors import WsdError
from .records import GUESS_KEYS, Job, Record, as_sense, senses_of

_PADDING = re.compile(r"(?<=\.)0+(?=[0-9]+$)")  # A key may say 中医.01 where the XML says 中医.1.


class KeyStyle(NamedTuple):
    """As a record's source: how an official scorer expects its targets in a key file."""

    has_word: bool
    ids: dict[str, str]


class Key:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        lines = (line.partition("!!")[0].split() for line in text.splitlines())
        self._lines = {number: fields for number, fields in enumerate(lines, 1) if fields}
        if not self._lines:
            raise WsdError(f"{name}: the key file is empty.")
        self._unused = set(self._lines)
        self._index: dict[tuple[str, ...], list[int]] = {}
        for number, fields in self._lines.items():
            if len(fields) < 2:
                raise WsdError(f"{name}, line {number}: expected an instance id and a sense.")
            self._index.setdefault((_unpadded(fields[0]),), []).append(number)
            self._index.setdefault((fields[0], _unpadded(fields[1])), []).append(number)

    def label(self, records: Iterable[Record]) -> Iterator[Record]:
        """The key's senses replace the records' own. Every line must meet its instance."""
        for record in records:
            for target in record.targets:
                if "id" in target:
                    self._label(record, target)
            yield record
        if self._unused:
            number = min(self._unused)
            raise WsdError(
                f"{self.name}, line {number}: the corpus has no instance for "
                f"{' '.join(self._lines[number])!r} ({len(self._unused)} such lines)."
            )

    def _label(self, record: Record, target: dict) -> None:
        own = str(target["id"])
        for name in (record.locate(target).word, _unpadded(own)), (_unpadded(own),):
            if numbers := self._index.get(name):
                exact = [n for n in numbers if self._lines[n][len(name) - 1] == own]
                lines = [self._lines[number] for number in exact or numbers]
                senses = [sense for fields in lines for sense in fields[len(name) :]]
                if not senses:
                    raise WsdError(f"{self.name}, line {numbers[0]}: there is no sense for {own}.")
                for key in GUESS_KEYS:
                    target.pop(key, None)
                target["sense"] = as_sense(list(dict.fromkeys(senses)))
                self._unused.difference_update(exact or numbers)
                if isinstance(record.source, KeyStyle):
                    record.source.ids[own] = lines[0][len(name) - 1]
                return


def _unpadded(instance: str) -> str:
    return _PADDING.sub("", instance)


def write_key(file: IO[bytes], records: Iterable[Record], job: Job) -> None:
    for record in records:
        style = record.source if isinstance(record.source, KeyStyle) else KeyStyle(True, {})
        for target in record.targets:
            if not senses_of(target):
                job.skipped["targets with no sense, which a key file cannot hold"] += 1
                continue
            if "id" not in target:
                raise record.error("a key file needs an id for each target, and this one has none.")
            own = str(target["id"])
            word = [record.locate(target).word] * style.has_word
            fields = [*word, style.ids.get(own, own), *senses_of(target)]
            if any(len(field.split()) != 1 or "!!" in field for field in fields):
                raise record.error(f"a key file cannot hold the white space or !! in {fields}.")
            file.write((" ".join(fields) + "\n").encode())
