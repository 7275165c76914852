"""The texts that are labelled, in memory, and what a folder remembers of where they are."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..builtin import STYLES
from ..corpus.reading import files_at, read_texts
from ..counting.groups import NO_VALUE, group_of, name_groups
from ..formats.records import Job, Options, Record, chunks
from ..formats.source import STANDARD_STREAM
from ..formats.workbench import is_workbench
from ..report.terminal import left_out
from ..tagging.labels import known_targets
from ..tagging.sampling import cut_down
from ..tagging.tagger import given_targets
from ..text.fold import FoldedText
from ..text.hashing import running_sums
from ..text.style import builtin_style_weights, style_shares
from ..util.errors import WsdError
from ..util.ledger import checksum
from ..util.memory import no_collection
from ..util.progress import track
from ..util.wording import shortened

MAX_CHARACTERS = 100_000_000

_MOST_GROUPS, _FEW_GROUPS = 60, 12
_STYLE_SAMPLE, _PLACES = 400, ("work", "section", "file", "folder")


def remembered(given: str | Path, folder: Path) -> dict[str, str]:
    """A path, in a form that holds if the folder moves, with the file or without it."""
    place = {"given": Path(given).as_posix(), "absolute": str(Path(given).resolve())}
    with suppress(ValueError):  # On another drive.
        place["from_folder"] = Path(os.path.relpath(place["absolute"], folder.resolve())).as_posix()
    return place


def found_again(place: Mapping[str, str], folder: Path) -> Path | None:
    paths = folder.resolve() / place.get("from_folder", place["absolute"]), Path(place["absolute"])
    return next((path for path in paths if path.exists()), None)


class Texts:
    @no_collection()
    def __init__(self, places: Sequence[Mapping[str, str]], folder: Path, options: Options) -> None:
        self.job = Job(options, streaming=True)
        self.job.cited_as = files = _files(places, folder, self.job)
        self.checksums = {name: checksum(path) for path, name in files.items()}
        self.records: list[Record] = []
        self.labels: list[Record] = []  # Those that the files have themselves.
        size = 0
        for record in track(read_texts(list(files), self.job), "Reading texts"):
            if (size := size + len(record["text"])) > MAX_CHARACTERS:
                raise WsdError(
                    f"The workbench takes up to {MAX_CHARACTERS:,} characters. Label a part of "
                    "the texts, and give them all to `tag` and `count`."
                )
            self.records.append(self._without_labels(record) if record.targets else record)
        if not size:
            raise WsdError("There are no texts to label. Give a file or folder that has some.")
        self.offsets = running_sums(np.array([len(record["text"]) for record in self.records]))
        self._groups: dict[str | None, tuple[list[str], np.ndarray]] = {}

    def _without_labels(self, record: Record) -> Record:
        for target in known_targets(record):
            use = cut_down(record, *record.locate(target))
            use.file = record.file
            self.labels.append(use.with_targets([target | use.targets[0]]))
        return record.with_targets([own._asdict() for own in given_targets(record, bool) or ()])

    @property
    def account(self) -> list[str]:
        """How they were read."""
        return [*self.job.notes, *left_out(self.job.skipped)]

    @cached_property
    def chunks(self) -> list[list[Record]]:
        """Those of `tag`, so that a passage's style is judged as it is there."""
        return list(chunks(self.records))

    @cached_property
    def style(self) -> str:
        some = self.records[:: len(self.records) // _STYLE_SAMPLE + 1]
        text = FoldedText([record["text"][:300] for record in some])
        return STYLES[int(np.argmax(style_shares(text, builtin_style_weights())))]

    def groups(self, by: str | None) -> tuple[list[str], np.ndarray]:
        """Their names as `count` gives them, and each record's number among those."""
        if by not in self._groups:
            keys = self._keys(by)
            names = name_groups(list(dict.fromkeys(keys)), by)
            numbers = {key: number for number, key in enumerate(names)}
            self._groups[by] = list(names.values()), np.array([numbers[key] for key in keys])
        return self._groups[by]

    def _keys(self, by: str | None) -> list[str]:
        """Neighbours are mostly of one group, and `group_of` is slow."""
        keys, known = [], dict[tuple, str]()
        for record in self.records:
            at = record.positions[0][4:7] if record.positions else ()
            own = *(str(record.get(key)) for key in (by or "", "file", "work", "section")), *at
            if (key := (record.file, *own)) not in known:
                known[key] = group_of(record, by)
            keys.append(known[key])
        return keys

    @cached_property
    def groupings(self) -> list[str]:
        """The ways to divide the texts, of which no two give the same groups."""
        some = self.records[:: len(self.records) // _STYLE_SAMPLE + 1]
        some += [chunk[0] for chunk in self.chunks[:_STYLE_SAMPLE]]
        columns = Counter(
            key for own in some for key in own if key not in ("text", "targets", "line")
        )
        ways: dict[tuple[int, ...], str] = {}
        for by in dict.fromkeys([*_PLACES, *map(str, columns)]):
            keys, numbers = [group_of(record, by) for record in some], dict[str, int]()
            pattern = tuple(numbers.setdefault(key, len(numbers)) for key in keys)
            is_fit = 1 < len(numbers) <= _MOST_GROUPS or (by == "work" and len(numbers) > 1)
            if is_fit and set(keys) != {NO_VALUE}:
                ways.setdefault(pattern, by)
        return list(ways.values())

    @cached_property
    def usual_grouping(self) -> str | None:
        first = next(iter(self.groupings), None)
        return first if first and len(self.groups(first)[0]) <= _FEW_GROUPS else None

    def changes_since(self, checksums: Mapping[str, Any]) -> list[str]:
        """For the user. A file that was only moved or renamed is the same."""
        now, before = set(self.checksums.values()), set(checksums.values())
        changed = [name for name, own in checksums.items() if own not in now]
        new = [n for n, own in self.checksums.items() if own not in before and n not in checksums]
        notes = []
        if changed:
            notes.append(
                f"Changed or gone since the last time: {', '.join(shortened(changed, 5))}. Every "
                "label is kept, and shows wherever its sentence still stands."
            )
        if (changed or new) and checksums:
            notes.append(
                "The texts are not as they were, so earlier checks may cover less of them."
            )
        return notes


def _files(places: Sequence[Mapping[str, str]], folder: Path, job: Job) -> dict[Path, str]:
    """Each with the name that it is cited by, which is the same from any working directory."""
    files = {}
    for place in places:
        if Path(place["given"]) == STANDARD_STREAM:
            raise WsdError("The workbench reads its texts again each time, so give it files.")
        if not (top := found_again(place, folder)):
            raise WsdError(
                f"{place['absolute']}: the texts are no longer there. Your labels are intact. Say "
                f"where the texts are now: spacy-wsd label TEXTS -o {folder}"
            )
        if is_workbench(top):
            raise WsdError(
                f"{place['given']}: is a folder of labels. To go on there, give it as -o."
            )
        for path in files_at(top, job):
            files[path] = (place["given"] / path.relative_to(top)).as_posix()
    return files
