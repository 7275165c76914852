"""Tables of texts or labels: a row per target, as a marked sentence or as a concordance line."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...util.errors import WsdError
from ..columns import Columns, above_header, is_sense_name, plain_header
from ..marks import ends_in_placeholder, find_targets, has_head, has_placeholder, marks_in
from ..records import (
    ABSTAINED,
    ACCEPTED,
    ANNOTATION_KEYS,
    CITATION_KEYS,
    DRAW,
    SENSES_ARE,
    UNCHECKED,
    Job,
    Position,
    Record,
    checked,
    cite,
    has_abstained,
    scholars_citation,
    senses_of,
)
from ..sheets import Row, Sheet, open_sheets, write_sheet
from ..texts.hits import hit_in, without_structure
from ..workbook import TEXT_FORMAT, Choices, cell_name
from .doubts import check_marks, split_joined_senses

CONTEXT_CHARACTERS = 1000

_ROWS_FOR_COLUMNS = 1000
_ROWS_TO_JUDGE = 200
_SENSE_SEPARATOR = "|"
_CONCORDANCE = ("left", "target", "right")
_FIRST_COLUMNS = (*_CONCORDANCE, "word", "sense")
_TARGET_COLUMNS = (
    *("current", "guess", "confidence", "senses", "gloss", SENSES_ARE, "score", "probs", ABSTAINED),
    *("familiarity", "picked", "held_by", "weights", "example", UNCHECKED, ACCEPTED, "id", DRAW),
)
_KEPT_TEXT_COLUMNS = ("picked", "held_by", "guess", "current", UNCHECKED, DRAW)
_KEPT_JSON_COLUMNS = ("weights", "example", ACCEPTED)
_OWN_COLUMNS = {*_FIRST_COLUMNS, *_TARGET_COLUMNS, "row"}
_CITATION = "citation"
_CITED_LAST = (_CITATION, *CITATION_KEYS[4:], *CITATION_KEYS[:4], "commentary")
_TAKEN_NAMES = {"", *(name.replace("_", "") for name in _OWN_COLUMNS)}
_RECORD_KEYS = {"text", "targets", *ANNOTATION_KEYS}


def fits(path: Path, lines: list[str], job: Job) -> bool:
    """Plain text has no labels, so as a corpus it can only be a table: Excel's "Unicode Text"."""
    return not job.streaming or ("\t" in lines[0] and _is_header(lines[0].split("\t")[:100], job))


def _is_header(cells: list[str], job: Job) -> bool:
    columns = Columns(cells, job.options)
    has_label = columns.has("sense") or columns.has("word") or job.streaming
    return columns.has(*_CONCORDANCE) or (columns.has("text") and has_label)


def read_table(path: Path, job: Job) -> Iterator[Record]:
    wanted = f"a sentence column ({job.options.text_column or 'sentence, 句子'})"
    if not job.streaming:
        wanted += f" and a sense column ({job.options.sense_column or 'sense, 义项'})"
    wanted += ". Name yours with --text-column" + " and --sense-column" * (not job.streaming)
    sheets = open_sheets(path, job, lambda cells: _is_header(cells, job), wanted)
    has_several = sum(bool(sheet.header) for sheet in sheets) > 1
    for sheet in sheets:
        if not sheet.header:
            _leave_out(sheet, wanted, job)
            continue
        for record in _Table(sheet, job).records():
            if has_several and not ("file" in record and "line" in record):
                record.positions = [Position(0, record.line, sheet.name)]
            yield record


def _leave_out(sheet: Sheet, wanted: str, job: Job) -> None:
    """A sheet of notes is counted. One that seems to hold labels must not be passed over."""
    marked = sum(any(marks_in(str(cell)) for cell in row.cells) for row in sheet.above)
    columns = Columns([str(cell) for row in sheet.above[:1] for cell in row.cells], job.options)
    has_labels = columns.has("sense") and not columns.has("word") and len(sheet.above) > 1
    if not job.streaming and (has_labels or (marked > 1 and 2 * marked >= len(sheet.above))):
        raise WsdError(
            f"{sheet.place}: seems to hold labels, but has no header row with {wanted}, or give "
            "every sheet the same header, or choose one with --sheet."
        )
    if sheet.above:
        job.skipped[f"rows of the sheet {sheet.name}, which has no header"] += len(sheet.above)


def _merged(lines: Iterable[tuple[Record, str]]) -> Iterator[Record]:
    """Concordance lines that came from one text go back into one record."""
    pending, pending_number = None, ""
    for record, number in lines:
        if pending and number and (number, record["text"]) == (pending_number, pending["text"]):
            own = {k: record[k] for k in CITATION_KEYS if record.get(k) != pending.get(k)}
            pending["targets"] = pending.targets + [target | own for target in record.targets]
            continue
        if pending:
            yield pending
        pending, pending_number = record, number
    if pending:
        yield pending


class _Table:
    def __init__(self, sheet: Sheet, job: Job) -> None:
        self.sheet, self.job = sheet, job
        self.columns = columns = Columns(sheet.header, job.options)
        self._has_heads = self._has_placeholders = False
        self.is_concordance = columns.has(*_CONCORDANCE)
        self.names_senses = "sense" in columns.chosen or (
            columns.has("sense") and is_sense_name(sheet.header[columns.places["sense"]])
        )
        for row in sheet.above:
            cells = columns.texts(row)
            if (cells["sense"].strip() or cells["word"].strip()) and self._words_in(row):
                raise above_header(row)
        columns.check(sheet, job, ("text", "word", "sense", "target"))

    def records(self) -> Iterable[Record]:
        records = _merged(self.lines())
        if self.job.streaming or self.is_concordance:
            return records
        corpus = list(map(checked, records))
        if not (self.columns.has("word") or self.columns.has("start") or self._has_heads):
            check_marks(corpus)
        if "label" in self.columns.plain:
            split_joined_senses(corpus)
        return corpus

    def lines(self) -> Iterator[tuple[Record, str]]:
        """Each row's record, and the number of the text that it is a line of."""
        first = list(islice(self.sheet.rows, _ROWS_TO_JUDGE))
        given = [(cells["text"], cells["word"].strip()) for cells in map(self.columns.texts, first)]
        self._has_heads = all(has_head(text) or hit_in(text) for text, _ in given)
        self._has_placeholders = 2 * sum(has_placeholder(*own) for own in given) > len(given)
        has_targets = not self.job.streaming or self._is_corpus(first)
        for row in chain(first, self.sheet.rows):
            cells = self.columns.texts(row)
            if has_targets and (self._must_be_right() or self._words_in(row)):
                yield self._labelled(row), cells["row"]
            else:
                yield self._record(row, cells["text"], ["text"]), ""

    def _must_be_right(self) -> bool:
        return not self.job.streaming or self.is_concordance or self.names_senses

    def _is_corpus(self, rows: list[Row]) -> bool:
        """Among texts, brackets and numbers are the user's, unless they surely give targets."""
        columns, is_word = self.columns, self.job.is_word
        texts = (columns.texts(row)["text"] for row in rows)
        if self.is_concordance or any(has_head(text) or hit_in(text) for text in texts):
            return True
        found = [words for words in map(self._words_in, rows) if words]
        if not (self.names_senses or "word" in columns.chosen):
            found = [words for words in found if is_word and all(map(is_word, words))]
        return 2 * len(found) > len(rows)

    def _words_in(self, row: Row) -> list[str]:
        """The words of the targets that the row would give, if it gives any without a fault."""
        record = Record.at(row.place, {})
        try:
            cells = self.columns.texts(row)
            record["text"], ranges = self._locate(record, cells)
            record["targets"] = [{"start": a, "end": b, "word": cells["word"]} for a, b in ranges]
            return [record.locate(target).word for target in checked(record).targets]
        except WsdError:
            return []

    def _labelled(self, row: Row) -> Record:
        record, cells = Record.at(row.place, {}), self.columns.read(row, self.sheet)
        if cells["sense"].startswith('[{"'):
            raise record.error("looks like Label Studio's CSV export. Export JSON instead.")
        text, ranges = self._locate(record, cells)
        if not ranges:
            if cells["sense"].strip() and not self.job.streaming:
                raise record.error(
                    "has a sense but no target (a footnote such as [1] is none). Mark it as "
                    "[中医], or name it in a word column."
                )
            return self._record(row, text, ["text", "word"])
        fields = self._target_fields(record, row, cells)
        used = [*fields] if self.is_concordance else ["text", *fields]
        if self._has_offsets(cells):
            used += ["start", "end"]
        record = self._record(row, text, used)
        if hit := hit_in(cells["text"]):
            record.update({key: own for key, own in hit.cited.items() if own and key not in record})
        record["targets"] = [{"start": start, "end": end, **fields} for start, end in ranges]
        return record

    def _record(self, row: Row, text: str, used: list[str]) -> Record:
        own = _RECORD_KEYS | _OWN_COLUMNS if self.is_concordance else _RECORD_KEYS
        record = Record.at(row.place, {"text": text}, line=row.number)
        for name, cell in self.columns.others(row, used).items():
            if name not in own:
                record[name] = cell
            elif not self.is_concordance:
                record[f"text {name}"] = cell
        return record

    def _has_offsets(self, cells: Mapping[str, str]) -> bool:
        return not self.is_concordance and bool(cells["start"].strip() or cells["end"].strip())

    def _locate(self, record: Record, cells: Mapping[str, str]) -> tuple[str, list[Any]]:
        """The text, and the start and end of each target."""
        word, sentence = cells["word"].strip(), cells["text"].strip()
        if self.is_concordance:
            left, target, right = (cells[role] for role in _CONCORDANCE)
            if not self.columns.has("row"):  # It is another program's.
                left, target, right = map(without_structure, (left, target, right))
            return left + target + right, [(len(left), len(left + target))] * bool(target)
        if self._has_offsets(cells):
            return cells["text"], [(cells["start"], cells["end"])]
        sentence = hit.sentence if (hit := hit_in(sentence)) else sentence
        if not self._has_placeholders and ends_in_placeholder(sentence, word):
            raise record.error(
                f"the word {word} is not in the sentence, and its ～ may only end a clause. Write "
                "the word out."
            )
        if not (self.columns.has("sense") or word or has_head(sentence)):
            return sentence, []  # Only text, so brackets mark nothing.
        text, ranges = find_targets(record, sentence, word)
        between = text[ranges[0][0] : ranges[-1][0]] if ranges else ""
        if "\n" in text and ("\t" in text or "\n" in between):
            raise record.error(
                "the sentence seems to run on into the next row. If it starts with a double quote, "
                "use “ instead."
            )
        return text, ranges

    def _target_fields(self, record: Record, row: Row, cells: Mapping[str, str]) -> dict[str, Any]:
        senses = cells["sense"].split(_SENSE_SEPARATOR)
        if cells["sense"].startswith('{"choices"'):  # Label Studio writes several so.
            senses = _parsed(record, "sense", cells["sense"])["choices"]
        fields: dict[str, Any] = {"word": cells["word"], "sense": senses}
        if cells["id"].strip():
            fields["id"] = cells["id"].strip()
        if self.is_concordance:
            own = dict(zip(self.sheet.header, map(str, row.cells), strict=True))
            fields |= {name: own[name] for name in _KEPT_TEXT_COLUMNS if own.get(name)}
            fields |= {
                name: _parsed(record, name, own[name].lower())
                for name in _KEPT_JSON_COLUMNS
                if own.get(name)
            }
        if cells["probs"].strip():
            fields["probs"] = _parsed(record, "probs", cells["probs"])
            if not isinstance(fields["probs"], dict):
                raise record.error("`probs` is not as `tag` wrote it. Empty that cell.")
            with suppress(ValueError):
                fields["score"] = float(cells["score"].replace(",", "."))
            fields[ABSTAINED] = bool(cells[ABSTAINED].strip()) or self._was_left_empty(row)
        return fields

    def _was_left_empty(self, row: Row) -> bool:
        """In a workbook with no column to say so, the cells that `tag` filled have its format."""
        formats, columns = self.sheet.number_format, self.columns
        if not formats or columns.has(ABSTAINED) or not columns.has("sense"):
            return False
        sense, probs = (
            formats(cell_name(row.number, columns.places[r])) for r in ("sense", "probs")
        )
        return probs == TEXT_FORMAT != sense


def _parsed(record: Record, name: str, cell: str) -> Any:
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        raise record.error(f"`{name}` is not as it was written. Empty that cell.") from None


def is_own_header(header: list[str]) -> bool:
    """The citation and `row` come last, so that a column added among ours or after them shows."""
    own = [name for name in header[:-1] if name in _OWN_COLUMNS]
    is_framed = tuple(own[: len(_FIRST_COLUMNS)]) == _FIRST_COLUMNS and header[-1] == "row"
    after = header[header.index("line") : -1] if "line" in header else []
    is_framed &= all(name in _CITED_LAST or name.startswith("source_") for name in after)
    return is_framed and header[: len(own)] == own and all(header)


def write_concordance(path: Path, records: Iterable[Record], job: Job) -> None:
    """A line per target. The other keys of the first rows become columns too."""
    ahead = len(records) if isinstance(records, list) else _ROWS_FOR_COLUMNS
    records = map(cite, records)
    first = list(islice(records, ahead))
    target_keys = {key for record in first for target in record.targets for key in target}
    filled = {
        key for record in first for own in record.targets for key in own if own[key] is not None
    }
    shown = {
        *job.columns,
        *filled.intersection(_KEPT_TEXT_COLUMNS + _KEPT_JSON_COLUMNS + (SENSES_ARE,)),
    }
    if "probs" in shown | target_keys:  # Or a guess would come back as a label.
        shown |= {"probs", ABSTAINED}
    own = [name for name in _TARGET_COLUMNS if name in shown]
    keys = [key for record in first for key in record if key not in _RECORD_KEYS]
    keys += [key for key in CITATION_KEYS if key in target_keys or key in job.columns]
    keys += [_CITATION] * ("file" in keys and not {"work", "section"}.isdisjoint(keys))
    keys += ["commentary"] * job.options.commentary
    others = [
        *dict.fromkeys(key for key in keys if key not in _CITED_LAST),
        *(key for key in _CITED_LAST if key in keys),
    ]
    names = [f"text {key}" if plain_header(key) in _TAKEN_NAMES else str(key) for key in others]
    header = [*_FIRST_COLUMNS, *own, *names, "row"]
    write_sheet(path, "targets", header, _lines(chain(first, records), own, others, job))


def _lines(
    records: Iterable[Record], own: list[str], others: list[str], job: Job
) -> Iterator[list[Any]]:
    known = _RECORD_KEYS.union(others)
    for number, record in enumerate(records, 1):
        if not record.targets:
            job.skipped["texts with no target, which a concordance cannot hold"] += 1
        elif extra := len(record.keys() - known):
            job.skipped["values of keys that the first rows lack, and so have no column"] += extra
        for target in record.targets:
            text, (start, end, word) = record["text"], record.locate(target)
            if any(_SENSE_SEPARATOR in sense for sense in senses_of(target)):
                raise record.error(f"a table cannot hold a sense id with {_SENSE_SEPARATOR} in it.")
            sense = Choices(_SENSE_SEPARATOR.join(senses_of(target)))
            sense.options = tuple(target.get("choices", ()))
            left = text[max(start - CONTEXT_CHARACTERS, 0) : start]
            right = text[end : end + CONTEXT_CHARACTERS]
            cells = target | {ABSTAINED: "yes"} if has_abstained(target) else target
            rest = record | {key: target[key] for key in CITATION_KEYS if key in target}
            if _CITATION in known:
                rest.setdefault(_CITATION, scholars_citation(rest))
            line = [left, text[start:end], right, word, sense]
            yield [*line, *map(cells.get, own), *map(rest.get, others), number]
