"""One rule for every output: a file is replaced only where that loses nothing of the user's."""

import json
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from ..formats.files import check_output
from ..formats.inventories.files import reply_in
from ..formats.inventories.replies import WRITTEN_BY
from ..formats.jsonl import read_rows
from ..formats.labels import keys, tables
from ..formats.records import ANNOTATION_KEYS, SENSES_ARE, Job, Options, Record, is_guess, senses_of
from ..formats.sheets import SHEETS, open_sheets
from ..formats.source import STANDARD_STREAM, extension, read_text
from ..formats.workbook import is_as_written
from ..util.atomic import replacing
from ..util.errors import WsdError
from ..util.ledger import is_as_noted
from .reading import read_file
from .uses import identify_targets

COUNT_COLUMNS = (
    *("group", "word", "sense", "gloss", "count", "share", "low", "high"),
    *("per_10k_characters", "uses", "tagged", "checked"),
)
COMPARISON_COLUMNS = (
    *("word", "sense", "group", "other_group", "share", "other_share", "difference", "low", "high"),
)
SENSE_COLUMNS = ("word", "sense", "pos", "gloss", "examples", "phrases", SENSES_ARE)
PAGE_MARK = '<meta name="generator" content="spacy_wsd">'

_CONFIG_MARK = "# Written by spacy_wsd, which will not replace it once it is edited: "
_SHEET_KEYS = {"senses", "choices", "picked", "guess", "current"}
_FILLED_IN_KEYS = ("targets", "word", "sense", "score", "id", *ANNOTATION_KEYS)  # By readers.
_FOREIGN = "is not an earlier output of this command"
_EDITED = "has been edited since it was written"


def check_replaceable(
    path: str | Path | None,
    kind: str,
    *,
    inputs: Iterable[object] = (),
    force: bool = False,
    options: Options | None = None,
    keeps: Sequence[Record] | None = None,
    table: Sequence[Sequence[Any]] = (),
) -> None:
    """An error unless `path` is free, or is an untouched output of this `kind`.

    For the kind "corpus", `keeps` are the records about to be written. For "inventory", `table`
    has the rows.
    """
    if not path or Path(path) == STANDARD_STREAM:
        return
    path = Path(path)
    if path.is_dir():
        raise WsdError(f"{path} is a folder. Give the name of a file to write.")
    if force or not path.is_file():
        return
    with_contents = {
        "corpus": partial(_corpus, keeps=keeps or []),
        "inventory": partial(_inventory, table=table),
    }
    check = with_contents.get(kind) or _CHECKS[kind]
    # Our outputs are UTF-8, and the other options describe the inputs.
    own = Options(encoding="utf-8", sense_key=(options or Options()).sense_key)
    if any(_is_same_file(path, other) for other in inputs):
        loss: str | None = "is also an input"
    elif not path.stat().st_mode & stat.S_IWUSR or not os.access(path, os.W_OK):
        loss = "is read-only"
    else:
        try:
            if kind in ("tagged", "sheet", "corpus"):
                check_output(path, "spacy")
            loss = check(path, Job(own, streaming=True)) if path.stat().st_size else None
        except WsdError:  # A typo in one row must not put the other rows at risk.
            loss = f"{_FOREIGN}, or {_EDITED}"
        # A corpus is compared row by row, so it may have been edited without loss.
        if (
            not loss
            and kind not in with_contents
            and path.stat().st_size
            and is_as_noted(path) is False
        ):
            loss = _EDITED
    if loss:
        raise WsdError(
            f"The output {path} {loss}, so it is not overwritten. Write to another file, or give "
            "--force."
        )


def write_json(path: str | Path, value: Any) -> None:
    with replacing(path, is_noted=True) as draft:
        draft.write_text(json.dumps(value, ensure_ascii=False, indent=1) + "\n", "utf-8")


def write_config(path: str | Path, text: str) -> None:
    """With a first line by which an edit can be told."""
    with replacing(path) as draft:
        draft.write_text(_config_mark(text) + "\n" + text, "utf-8")


def _config_mark(text: str) -> str:
    return _CONFIG_MARK + sha256(text.encode()).hexdigest()[:16]


def _is_same_file(path: Path, other: object) -> bool:
    if isinstance(other, list | tuple):
        return any(_is_same_file(path, item) for item in other)
    return isinstance(other, str | os.PathLike) and os.path.exists(other) and path.samefile(other)


def _tagged(path: Path, job: Job) -> str | None:
    if extension(path) == "key":
        return "has labels" if keys.read_key(path, job).has_labels else None
    is_conllu, has_guess, labelled = extension(path) == "conllu", False, None
    is_untouched = is_as_noted(path)  # Then any labels in it came from --labels.
    for record in read_file(path, job):
        guesses = [target for target in record.targets if is_guess(target)]
        if any(senses_of(target) and not is_guess(target) for target in record.targets):
            labelled = labelled or _labelled(record)
        elif not is_conllu and ("targets" not in record or len(guesses) < len(record.targets)):
            return _FOREIGN
        has_guess = has_guess or bool(guesses)
        if labelled and not is_untouched:
            return labelled
    if not has_guess and (labelled or is_conllu):
        return labelled or _FOREIGN
    return _layout(path, job, {"probs"})


def _sheet(path: Path, job: Job) -> str | None:
    for record in read_file(path, job):
        if any(senses_of(target) and not is_guess(target) for target in record.targets):
            return _labelled(record)
        is_ours = extension(path) in SHEETS or all(_SHEET_KEYS & t.keys() for t in record.targets)
        if not is_ours or not record.targets or any(map(is_guess, record.targets)):
            return _FOREIGN
    return _layout(path, job, _SHEET_KEYS)


def _corpus(path: Path, job: Job, keeps: Sequence[Record]) -> str | None:
    if extension(path) == "key":
        is_kept = keys.read_key(path, job).is_within(keeps)
        return None if is_kept else "has labels that the new file would lack"
    if extension(path) == "spacy":
        from ..pipeline.docbin import is_unedited  # It imports spaCy.

        if is_unedited(path):
            return None
    old = list(read_file(path, replace(job, streaming=False)))
    uses = [
        (use, _gold(target), record) for use, record, target in identify_targets([*old, *keeps])
    ]
    n_old = sum(len(record.targets) for record in old)
    kept = {(use, senses) for use, senses, _ in uses[n_old:]}
    places = {place for place, _ in kept}
    for place, senses, record in uses[:n_old]:
        if place not in places or (senses and (place, senses) not in kept):
            return f"has a target or label that the new file would lack ({record.place})"
    texts = {_unspaced(record) for record in keeps}
    names = {*_FILLED_IN_KEYS, *(key for record in keeps for key in _keys(record))}
    names |= {f"text {name}" for name in names}
    for record in old:
        if _keys(record) - names or not (record.targets or _unspaced(record) in texts):
            return f"has a text or a column that the new file would lack ({record.place})"
    return _layout(path, job, {"sense"})


def _gold(target: dict[str, Any]) -> frozenset[str]:
    return frozenset(() if is_guess(target) else senses_of(target))


def _keys(record: Record) -> set[str]:
    return set(record).union(*record.targets)


def _unspaced(record: Record) -> str:
    return "".join(record["text"].split())


def _labelled(record: Record) -> str:
    return f"has senses filled in ({record.place})"


def _layout(path: Path, job: Job, one_of: set[str]) -> str | None:
    """A table must have our columns, with one of these among them, and nothing added."""
    if extension(path) not in SHEETS:
        return None
    header = _header(path, job)
    if not tables.is_own_header(header) or one_of.isdisjoint(header):
        return f"{_FOREIGN}, or has had columns added"
    return _resaved(path)


def _header(path: Path, job: Job) -> list[str]:
    return open_sheets(path, job, lambda cells: len(cells) > 1, "our columns")[0].header


def _resaved(path: Path) -> str | None:
    return _EDITED if extension(path) == "xlsx" and not is_as_written(path) else None


def _figures(columns: Sequence[str], path: Path, job: Job) -> str | None:
    is_table = extension(path) in SHEETS
    headers: Iterable[Any] = [_header(path, job)] if is_table else read_rows(path, job)
    is_ours = all(len(own) > 3 and tuple(own) == columns[: len(own)] for own in headers)
    return _resaved(path) if is_ours else _FOREIGN


def _inventory(path: Path, job: Job, table: Sequence[Sequence[Any]]) -> str | None:
    """It is there to be edited, so each of its rows must be among the new ones."""
    if extension(path) in SHEETS:
        [sheet, *others] = open_sheets(path, job, lambda cells: len(cells) > 1, "our columns")
        is_ours = tuple(sheet.header) == SENSE_COLUMNS and not (others or sheet.above)
        old: list[Iterable[Any]] = [row.cells for row in sheet.rows]
    else:
        rows = list(read_rows(path, job))
        is_ours, old = (
            all(tuple(row) == SENSE_COLUMNS for row in rows),
            [own.values() for own in rows],
        )
    before, after = (
        {tuple(str(cell or "") for cell in row) for row in own} for own in (old, table)
    )
    if is_ours and not before <= after:
        return "has rows that the new file would lack"
    return _resaved(path) if is_ours else _FOREIGN


def is_unspoilt_draft(path: Path) -> bool:
    """Whether it is a table of `draft`'s, of which writing its rows again would lose nothing."""
    job = Job()
    if not (path.is_file() and path.stat().st_size) or reply_in(path, job):
        return False
    with suppress(WsdError):
        if extension(path) not in SHEETS:
            return all(WRITTEN_BY in row for row in read_rows(path, job))
        [sheet, *others] = open_sheets(path, job, lambda cells: WRITTEN_BY in cells, WRITTEN_BY)
        return all(sheet.header) and not (others or sheet.above or _resaved(path))
    return False


def _json_with(names: set[str], path: Path, job: Job) -> str | None:
    try:
        value = json.loads(read_text(path, job))
    except (ValueError, RecursionError):
        return _FOREIGN
    return None if isinstance(value, dict) and names <= value.keys() else _FOREIGN


def _page(path: Path, job: Job) -> str | None:
    return None if PAGE_MARK in read_text(path, job) else _FOREIGN


def _config(path: Path, job: Job) -> str | None:
    first, _, text = read_text(path, job).replace("\r\n", "\n").partition("\n")
    if not first.startswith(_CONFIG_MARK):
        return _FOREIGN
    return None if first == _config_mark(text) else _EDITED


# Each gives what would be lost, or None.
_CHECKS: dict[str, Callable[[Path, Job], str | None]] = {
    "tagged": _tagged,
    "sheet": _sheet,
    "counts": partial(_figures, COUNT_COLUMNS),
    "comparisons": partial(_figures, COMPARISON_COLUMNS),
    "metrics": partial(_json_with, {"micro", "macro"}),
    "agreement": partial(_json_with, {"items", "agreement", "kappa"}),
    "draft": lambda *_: f"{_FOREIGN}, or {_EDITED}",
    "page": _page,
    "config": _config,
}
