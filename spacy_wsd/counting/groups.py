"""The groups that `--by` makes of texts: their keys, their names and their order."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

import numpy as np

from ..formats.records import SECTION_MARK, Record, citation
from ..text.fold import fold_word
from ..util.errors import WsdError
from ..util.wording import shortened

WHOLE, NO_VALUE = "all", "(none)"

_OF_A_PLACE = ("work", "section", "file", "folder")
_EDITION = "\x1f"  # In a key, the edition follows this.


def group_of(record: Record, by: str | None) -> str:
    """A column of that name comes before the place that a row was read from."""
    if by is None:
        return WHOLE
    value = record.get(by, record.get(f"text {by}"))  # Sheets rename a column that they have too.
    if by in _OF_A_PLACE and (cited := citation(record)):
        file = PurePosixPath(str(cited["file"]))
        if by in ("work", "section") and ("work" in cited or value is None):
            section = [str(cited.get("section", ""))] * (by == "section")
            title = SECTION_MARK.join(filter(None, [str(cited.get("work", file.stem)), *section]))
            return f"{title}{_EDITION}{cited.get('edition', file.parent.name)}"
        value = (file if by == "file" else file.parent) if value is None else value
    return NO_VALUE if value is None else str(value).strip() or NO_VALUE


def file_of(record: Record) -> str:
    """The one that it cites, so that a line of a concordance is of its book."""
    return str(record.get("file") or record.file) if "line" in record else record.file


def with_column(parts: Iterable[list[Record]], by: str | None) -> Iterator[list[Record]]:
    """A mistyped column is an error at once, rather than after hours."""
    for number, part in enumerate(parts):
        if not number and all(by not in row and group_of(row, by) == NO_VALUE for row in part):
            names = dict.fromkeys(key for row in part for key in row)
            choices = list(_OF_A_PLACE) * bool(part[0].file)
            choices += [str(name) for name in names if name not in ("text", "targets")]
            hint = f"Choose from: {', '.join(choices)}." if choices else "Give rows that have it."
            raise part[0].error(f"has no column {by!r} to count by. {hint}")
        yield part


def name_groups(groups: Sequence[str], by: str | None, order: Sequence[str] = ()) -> dict[str, str]:
    """Each group's name, in the order of the table. Those in `order` come first."""
    titles = {own: own.partition(_EDITION)[0] for own in groups}
    if by in ("file", "folder"):  # They are named from the folder that holds them all.
        paths = {own: PurePosixPath(own) for own in groups if own != NO_VALUE}
        if shared := len(os.path.commonprefix([path.parent.parts for path in paths.values()])):
            titles |= {own: "/".join(path.parts[shared:]) for own, path in paths.items()}
    works = Counter(work for work, _ in set(map(_book, groups)))
    names = {
        own: f"{titles[own]} ({_book(own)[1]})"
        if _book(own)[1] and works[_book(own)[0]] > 1
        else titles[own]
        for own in _by_number(groups)
    }
    first = [own for name in order for own in _named(name, names, titles)]
    return {own: names[own] for own in [*first, *names]}


def _book(group: str) -> tuple[str, str]:
    title, _, edition = group.partition(_EDITION)
    return title.partition(SECTION_MARK)[0], edition


def _by_number(groups: Sequence[str]) -> list[str]:
    """Numbers, such as years, are sorted. Other names stay as the texts have them."""
    try:
        return sorted(groups, key=lambda group: np.inf if group == NO_VALUE else float(group))
    except ValueError:
        return list(groups)


def _named(name: str, names: dict[str, str], titles: dict[str, str]) -> list[str]:
    """In either script. A work's title stands for all its editions and sections."""
    for spellings in names, titles, {own: _book(own)[0] for own in names}:
        if found := [own for own in names if fold_word(spellings[own]) == fold_word(name)]:
            return found
    known = ", ".join(shortened(names.values(), 20))
    raise WsdError(f"--order names {name!r}, but the groups are: {known}.")
