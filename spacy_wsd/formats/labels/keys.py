"""Key files: `word id sense…` for a lexical sample, `id sense…` for all-words."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...data.label import Source
from ...util.errors import WsdError
from ..records import GUESS_KEYS, Job, Record, as_sense, is_guess, senses_of, source_of
from ..sink import writing
from ..source import read_text

GUESSES_SUFFIX = ".guesses"
"""Scorers allow no mark in a key, so the lines that are guesses are listed in a file beside it."""
UNASSIGNABLE = "U"

_REPEATS = "later lines of a key for one instance, which its scorer ignores too"
_PADDING = re.compile(r"(?<=\.)0+(?=[0-9]+$)")  # A key may say 中医.01 where the XML says 中医.1.
_WEIGHTED = re.compile(r"(.+)/(\d+\.?\d*|\.\d+)")


class KeyStyle(NamedTuple):
    """As a record's source: how an official scorer expects its targets in a key file."""

    has_word: bool
    ids: dict[str, str]
    document: str = ""  # In some all-words tasks, it stands before the id.


def read_key(path: Path, job: Job) -> "Key":
    beside = _guesses_of(path)
    guesses = read_text(beside, job).splitlines() if beside.is_file() else []
    return Key(str(path), read_text(path, job), job, set(guesses))


class Key:
    def __init__(self, name: str, text: str, job: Job, guesses: Collection[str] = ()) -> None:
        self.name, self._job = name, job
        lines = (line.partition("!!")[0].split() for line in text.splitlines())
        self._lines = {number: fields for number, fields in enumerate(lines, 1) if fields}
        if not self._lines:
            raise WsdError(f"{name}: the key file is empty.")
        self._guesses = {n for n, fields in self._lines.items() if " ".join(fields) in guesses}
        self._unused = set(self._lines)
        self._index: dict[tuple[str, ...], list[int]] = {}
        for number, fields in self._lines.items():
            if len(fields) < 2:
                raise WsdError(f"{name}, line {number}: expected an instance id and a sense.")
            self._index.setdefault((_unpadded(fields[0]),), []).append(number)
            self._index.setdefault((fields[0], _unpadded(fields[1])), []).append(number)

    @property
    def has_labels(self) -> bool:
        return len(self._guesses) < len(self._lines)

    def is_within(self, records: Iterable[Record]) -> bool:
        """Whether a key of these records would have all the lines of this one."""
        lines = {line for line, _ in _key_lines(records, Job())}
        return all(" ".join(fields) in lines for fields in self._lines.values())

    def label(self, records: Iterable[Record]) -> Iterator[Record]:
        """The key's senses replace the records' own. Every line must meet its instance."""
        for record in records:
            for target in record.targets:
                if "id" in target:
                    self._label(record, target)
            if drop_unassignable(record, self._job):
                yield record
        if self._unused:
            number = min(self._unused)
            raise WsdError(
                f"{self.name}, line {number}: the corpus has no instance for "
                f"{' '.join(self._lines[number])!r} ({len(self._unused)} such lines). "
                "Give the corpus that this key is for."
            )

    def _label(self, record: Record, target: dict) -> None:
        own, style = str(target["id"]), _style_of(record)
        prefixes = (record.locate(target).word,), (style.document,), ()
        for name in ((*prefix, _unpadded(own)) for prefix in prefixes):
            if numbers := self._index.get(name):
                numbers = [n for n in numbers if self._lines[n][len(name) - 1] == own] or numbers
                answers = self._lines[numbers[0]][len(name) :]
                self._job.skipped.update([_REPEATS] * (len(numbers) - 1))
                if not answers:
                    raise WsdError(f"{self.name}, line {numbers[0]}: there is no sense for {own}.")
                for key in GUESS_KEYS:
                    target.pop(key, None)
                weighted = list(map(_split_weight, answers))
                is_whole = all(weight is not None for _, weight in weighted)
                set_answers(
                    target, ((own, weight if is_whole else None) for own, weight in weighted)
                )
                if numbers[0] in self._guesses:
                    target["probs"] = dict.fromkeys(senses_of(target))
                self._unused.difference_update(numbers)
                style.ids[own] = self._lines[numbers[0]][len(name) - 1]
                if len(name) == 1 and style.document:
                    record.source = style._replace(document="")
                return


def set_answers(target: dict[str, Any], answers: Iterable[tuple[str, float | None]]) -> None:
    """Senses with their weights, if any has one. A missing weight is then 1."""
    weights = dict(answers)
    weights = {sense: weight for sense, weight in weights.items() if weight != 0}
    if len(weights) > 1:
        weights.pop(UNASSIGNABLE, None)
    target["sense"] = as_sense(list(weights))
    target.pop("weights", None)
    if any(weights.values()):
        target["weights"] = [weight or 1.0 for weight in weights.values()]


def drop_unassignable(record: Record, job: Job) -> bool:
    """Takes the targets whose answer is U out of a corpus. False if that leaves none."""
    kept = [target for target in record.targets if target.get("sense") != UNASSIGNABLE]
    if job.streaming or len(kept) == len(record.targets):
        return True
    job.skipped["targets whose answer is U, unassignable"] += len(record.targets) - len(kept)
    record["targets"] = kept
    return bool(kept)


def _split_weight(answer: str) -> tuple[str, float | None]:
    weighted = _WEIGHTED.fullmatch(answer)
    return (weighted[1], float(weighted[2])) if weighted else (answer, None)


def _unpadded(instance: str) -> str:
    return _PADDING.sub("", instance)


def _style_of(record: Record) -> KeyStyle:
    return record.source if isinstance(record.source, KeyStyle) else KeyStyle(True, {})


def _guesses_of(path: Path) -> Path:
    return path.with_name(path.name + GUESSES_SUFFIX)


def write_key(path: Path, records: Iterable[Record], job: Job) -> None:
    guesses = []
    with writing(path) as file:
        for line, is_guessed in sorted(_key_lines(records, job)):  # The scorer needs them so.
            file.write(f"{line}\n".encode())
            guesses += [f"{line}\n"] * is_guessed
        file.flush()
        if guesses:  # It is in place before the key is, so that no guess is ever taken for gold.
            with writing(_guesses_of(path)) as beside:
                beside.write("".join(guesses).encode())
    if not guesses:
        _guesses_of(path).unlink(missing_ok=True)


def _key_lines(records: Iterable[Record], job: Job) -> Iterator[tuple[str, bool]]:
    for record in records:
        style = _style_of(record)
        for target in record.targets:
            if not senses_of(target):
                job.skipped["targets with no sense, which a key file cannot hold"] += 1
                continue
            if "id" not in target:
                raise record.error(
                    "a key file needs an id for each target, and this one has none. Write another "
                    "format."
                )
            own = str(target["id"])
            first = record.locate(target).word if style.has_word else style.document
            fields = [*filter(None, [first]), style.ids.get(own, own), *_answers(target)]
            if any(len(field.split()) != 1 or "!!" in field for field in fields):
                raise record.error(f"a key file cannot hold the white space or !! in {fields}.")
            yield " ".join(fields), source_of(target) == Source.GUESS


def _answers(target: dict[str, Any]) -> list[str]:
    senses = senses_of(target)
    weights = None if is_guess(target) else target.get("weights")
    if not weights and any(map(_WEIGHTED.fullmatch, senses)):
        weights = [1] * len(senses)  # Or the id 1/2 would be read as 1 with the weight 2.
    if not weights:
        return senses
    numbers = (f"{weight:.9f}".rstrip("0").rstrip(".") for weight in weights)
    return [f"{sense}/{number}" for sense, number in zip(senses, numbers, strict=True)]
