"""The record of the JSONL form, which every format is read into, and its checks."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from string import digits
from typing import Any, NamedTuple

from ..data.inventory import NOT_THIS_WORD, Inventory, Phrases
from ..data.label import Label, LabelledText, Source, gather_labels
from ..data.target import Target
from ..text.fold import find_word, fold_word, visible_range
from ..util.errors import WsdError

MAX_TEXT = 1_000_000
MAX_WORD = 100
GUESS_KEYS = ("score", "probs", "gloss", "familiarity")
SENSES_ARE = "senses_are"
"""On an answer whose senses are model-written: says so."""
ANNOTATION_KEYS = ("tokens", "tags", "entities")
CITATION_KEYS = ("file", "line", "page", "page_line", "work", "edition", "section", "reference")
SECTION_MARK = "·"
DRAW = "draw"
"""On a row of a random sample: what it was drawn from."""
ABSTAINED = "abstained"
"""Written on a guess with no sense, so that a sense typed there later is known to be a person's."""
LINES = ("auto", "keep", "join")

UNCHECKED = "unchecked_guess"
"""On a label that `--accept-guesses` made: the guess, so that a person's change shows."""
ACCEPTED = "accepted_guess"
"""True on a guess or a bulk label that a person saw and let stand."""
RANDOM = "random"

_OF_A_TARGET = ("line", "page", "page_line")
_HARD_PICKS = ("doubt", "unfamiliar", "disagreement")
_CHUNK_CHARACTERS, _CHUNK_ROWS = 100_000, 4000
_DASHES = ("－", "—", "——", "–", "−")  # As keyboards and editors spell the reserved sense.
_WIDE_CHARACTER = re.compile("[\U00010000-\U0010ffff]")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


class Position(NamedTuple):
    """Where a stretch of a text stands in its file and in the printed edition."""

    offset: int
    line: int
    page: str = ""
    page_line: str = ""
    work: str = ""
    edition: str = ""
    section: str = ""
    reference: str = ""


class Record(dict[str, Any]):
    """A row that knows where it came from."""

    place: str = ""  # For messages.
    source: Any = None  # What a format needs in order to write the row back as it was.
    file: str = ""  # Set only on texts to be tagged, whose rows cite it.
    line: int = 0
    positions: Sequence[Position] = ()  # In place of `line`, for running text.
    runs_on: bool = False  # Whether the rows around it are its surroundings, as in a book.

    @classmethod
    def at(cls, place: str, row: Mapping[str, Any], source: Any = None, line: int = 0) -> "Record":
        record = cls(row)
        record.place, record.source, record.line = place, source, line
        return record

    def with_keys(self, keys: Mapping[str, Any]) -> "Record":
        """Another row from the same place."""
        record = Record(keys)
        record.__dict__.update(self.__dict__)
        return record

    def with_targets(self, targets: list[dict[str, Any]]) -> "Record":
        record = self.with_keys(self)
        record["targets"] = targets
        return record

    def token_targets(self) -> list[tuple[int, int]] | None:
        """The only ranges that can take a sense, if its format has such: CoNLL-U's tokens."""
        rows = getattr(self.source, "token_rows", None)
        return None if rows is None else list(rows)

    def error(self, cause: str) -> WsdError:
        return WsdError(f"{self.place}: {cause}")

    @property
    def targets(self) -> list[dict[str, Any]]:
        return self.get("targets", [])

    def locate(self, target: Mapping[str, Any]) -> Target:
        start, end = target["start"], target["end"]
        return Target(start, end, target.get("word") or self["text"][start:end])


@dataclass(frozen=True)
class Options:
    """How to read and write files, where the defaults do not fit."""

    format: str | None = None
    encoding: str | None = None
    key: str | Path | None = None
    text_column: str | None = None
    sense_column: str | None = None
    word_column: str | None = None
    sheet: str | None = None
    sense_key: str = "Sense"  # In the MISC field of CoNLL-U.
    lines: str = "auto"
    commentary: bool = False

    def __post_init__(self) -> None:
        if self.lines not in LINES:
            raise WsdError(f"--lines cannot be {self.lines!r}. Choose from: {', '.join(LINES)}.")


@dataclass
class Job:
    """One reading or writing, with the count of all that it left out, by reason."""

    options: Options = Options()
    skipped: Counter[str] = field(default_factory=Counter)
    streaming: bool = False  # The files are texts to tag. Line formats have no size limit then.
    notes: list[str] = field(default_factory=list)  # Things to tell the user.
    is_word: Callable[[str], bool] | None = None  # Whether the model knows a spelling.
    cited_as: Mapping[Path, str] = field(default_factory=dict)  # If not by their paths as given.
    inventory: Inventory = field(default_factory=dict)  # Glosses that a corpus file carried.
    phrases: Phrases = field(default_factory=dict)
    base: str | None = None  # The pipeline that annotated a DocBin.
    columns: Sequence[str] = ()  # The keys of a target that a written table shows.
    missing: dict[str, str | None] = field(default_factory=dict)  # See `look_for`.
    tables: Sequence[str] = ("labels",)  # What to read of a workbench's folder.
    heads: dict[Path, Any] = field(default_factory=dict)  # The start of the file being read.

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def look_for(self, wanted: str, among: Sequence[str], is_there: bool, place: object) -> None:
        """An option holds for the files that have what it names. It is a typo if none has."""
        if is_there:
            self.missing[wanted] = None
        else:
            self.missing.setdefault(wanted, f"{place}: has no {wanted}, only: {', '.join(among)}.")


def citation(record: Record, offset: int = 0) -> dict[str, Any]:
    """Where a character stands. A row that cites its source already keeps that."""
    if "file" in record and "line" in record and not record.positions:
        return {key: record[key] for key in CITATION_KEYS if record.get(key) not in (None, "")}
    if not record.file:
        return {}
    if not record.positions:
        return {"file": record.file, "line": record.line}
    at = bisect_right(record.positions, offset, key=lambda position: position.offset)
    values = record.file, *record.positions[max(at - 1, 0)][1:]
    return {key: value for key, value in zip(CITATION_KEYS, values, strict=True) if value}


def citation_of(record: Record, target: Mapping[str, Any]) -> dict[str, Any]:
    """Also where a row was read back, and its target cites a line of its own."""
    own = {key: target[key] for key in CITATION_KEYS if key in target}
    return citation(record, target["start"]) | own


def scholars_citation(cited: Mapping[str, Any]) -> str:
    """As in 《春秋左傳·隱公》 A1.1.3. A passage with no number is cited by its page."""
    title = SECTION_MARK.join(str(cited[key]) for key in ("work", "section") if cited.get(key))
    number = str(cited.get("reference") or "").partition("[")[0].strip()
    place = number or cited.get("page_line") or str(cited.get("page") or "").rpartition("_")[2]
    return f"《{title}》 {place}".strip() if title else ""


def cite(record: Record) -> Record:
    """Adds the citation to the row and, in running text, each target's own to the target."""
    if not record.file or ("file" in record and "line" in record):
        return record
    own = citation(record)
    if record.keys().isdisjoint(own):
        record.update(own)
    else:  # One of these names is the user's.
        record.update((f"source_{key}", value) for key, value in own.items())
    if len(record.positions) > 1:
        for target in record.targets:
            cited = citation(record, target["start"]).items()
            target.update(
                (k, value) for k, value in cited if k in _OF_A_TARGET or value != own.get(k)
            )
    return record


def senses_of(target: Mapping[str, Any]) -> list[str]:
    sense = target.get("sense")
    return [] if sense is None else [sense] if isinstance(sense, str) else list(sense)


def is_guess(target: Mapping[str, Any]) -> bool:
    return "probs" in target


def has_abstained(target: Mapping[str, Any]) -> bool:
    return "probs" in target and target.get("sense") is None


def as_label(target: Mapping[str, Any]) -> dict[str, Any]:
    """The target without what a model said about it."""
    return {key: value for key, value in target.items() if key not in (*GUESS_KEYS, SENSES_ARE)}


def source_of(target: Mapping[str, Any]) -> Source:
    if is_guess(target) or target.get(UNCHECKED):
        return Source.GUESS
    if target.get("example"):
        return Source.EXAMPLE
    if target.get(ACCEPTED):
        return Source.ACCEPTED
    picked = picked_for(target) or ("doubt" if target.get("guess") else "")
    return (
        Source.RANDOM
        if picked == RANDOM
        else Source.DOUBT
        if picked in _HARD_PICKS
        else Source.CHOSEN
    )


def picked_for(target: Mapping[str, Any]) -> str:
    return str(target.get("picked") or "").strip().lower()


def label_of(target: Mapping[str, Any]) -> Label:
    return Label.of(senses_of(target), target.get("weights"), source_of(target))


def labelled_text(record: Record) -> LabelledText:
    labels = [(record.locate(own), label_of(own)) for own in record.targets if senses_of(own)]
    return LabelledText(record["text"], gather_labels(labels), record.place)


def joined_senses(target: Mapping[str, Any]) -> str:
    """Several senses as one answer, which equals only the same several."""
    return "|".join(sorted(senses_of(target)))


def as_sense(senses: list[str]) -> str | list[str] | None:
    return senses if len(senses) > 1 else senses[0] if senses else None


def checked(record: Record) -> Record:
    """The record with tidy targets, or an error with its place."""
    text = record.get("text")
    if not isinstance(text, str):
        keys = ", ".join(map(str, record)) or "none"
        raise record.error(f'a row needs a string under "text". Its keys are: {keys}.')
    if len(text) > MAX_TEXT:
        raise record.error(f"the text is longer than the limit of {MAX_TEXT:,} characters.")
    if _HALF_CHARACTER.search(text):
        raise record.error("the text holds half of a character (a lone UTF-16 surrogate).")
    targets = record.get("targets")
    if targets is None:
        record.pop("targets", None)
        return record
    if not isinstance(targets, list | tuple) or not all(isinstance(t, Mapping) for t in targets):
        raise record.error('"targets" must be a list like [{"start": 3, "end": 5, "sense": "a"}].')
    return record.with_targets([_checked_target(record, dict(target)) for target in targets])


def _checked_target(record: Record, target: dict[str, Any]) -> dict[str, Any]:
    text = record["text"]
    start, end = (whole_number(record, target.get(key), key) for key in ("start", "end"))
    if not 0 <= start < end <= len(text):
        cause = "is past the end of" if end > len(text) else "is not a range in"
        raise record.error(
            f"the target from {start} to {end} {cause} the text, which has {len(text)} characters. "
            "Offsets count code points from 0, and `end` is exclusive."
        )
    if end - start > MAX_WORD:
        raise record.error(f"the target from {start} to {end} is over {MAX_WORD} characters long.")
    left, right = visible_range(text[start:end])
    if left == right:
        raise record.error(f"the target from {start} to {end} is only white space.")
    target["start"], target["end"] = start + left, start + right
    if word := clean_name(record, target.get("word"), "word"):
        target["word"] = word
    else:
        target.pop("word", None)
    _check_offsets(record, target)
    if "sense" in target:
        given = target["sense"] if isinstance(target["sense"], list | tuple) else [target["sense"]]
        names = (clean_name(record, sense, "sense") for sense in given)
        senses = (NOT_THIS_WORD if name in _DASHES else name for name in names)
        target["sense"] = as_sense(list(dict.fromkeys(filter(None, senses))))
    _check_weights(record, target)
    if UNCHECKED in target and str(target[UNCHECKED]) != joined_senses(target):
        del target[UNCHECKED]
    was_empty = target.pop(ABSTAINED, False)
    is_typed = is_guess(target) and senses_of(target) and (was_empty or _is_changed(record, target))
    return as_label(target) if is_typed else target


def _is_changed(record: Record, target: Mapping[str, Any]) -> bool:
    """Whether a guess now has a sense that is not the model's answer."""
    try:
        probs = {sense: prob or 0.0 for sense, prob in (target["probs"] or {}).items()}
        best = max(probs.values(), default=None)
        return any(probs.get(sense) != best for sense in senses_of(target))
    except (AttributeError, TypeError):
        raise record.error("`probs` is not as `tag` wrote it. Remove it.") from None


def _check_weights(record: Record, target: dict[str, Any]) -> None:
    weights = target.get("weights")
    if weights is None or len(senses_of(target)) == 0:
        target.pop("weights", None)
    elif not (
        isinstance(weights, list)
        and len(weights) == len(senses_of(target))
        and all(type(weight) in (int, float) and 0 < weight < 1e9 for weight in weights)
    ):
        raise record.error('"weights" must be a list with a number above 0 for each sense.')


def _check_offsets(record: Record, target: Mapping[str, Any]) -> None:
    """A word may differ from its text, as a lemma does, but not by standing just beside it."""
    text, (start, end, word) = record["text"], record.locate(target)
    surface, quoted = text[start:end], target.get("text")
    if isinstance(quoted, str) and quoted.strip() not in ("", surface):
        word, is_wrong = quoted, True
    elif word == surface or fold_word(surface) in (fold_word(word), fold_word(word).rstrip(digits)):
        return  # Dictionaries number homographs: 行2 names 行, even in 行2公里.
    elif word in surface:  # 孩子们 may be a form of 孩子, but 孩子。 is not.
        is_wrong = not surface.isascii() and not surface.isalnum()
    else:
        nearby = text[max(start - len(word), 0) : end + len(word)]
        is_beside = not word.isascii() and bool(find_word(word, nearby))
        is_wrong = is_beside or text[slice(*from_utf16(text, start, end))] == word
    if is_wrong:
        hint = (
            ", not UTF-16 units, in which an emoji or 𠀀 counts twice" if _wide_ends(text) else ""
        )
        raise record.error(
            f"the offsets {start} to {end} give {surface!r}, not {word!r}. `end` is exclusive, "
            f"and offsets count code points from 0{hint}."
        )


def from_utf16(text: str, start: int, end: int) -> tuple[int, int]:
    wide = _wide_ends(text)
    return start - bisect_left(wide, start), end - bisect_left(wide, end)


@lru_cache(maxsize=1)
def _wide_ends(text: str) -> list[int]:
    """The UTF-16 offset of the second unit of each character that has two."""
    return [match.end() + n for n, match in enumerate(_WIDE_CHARACTER.finditer(text))]


def whole_number(record: Record, value: Any, name: str) -> int:
    is_digits = isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,9}\s*", value)
    is_whole = isinstance(value, float) and value.is_integer()
    if is_digits or is_whole or (hasattr(value, "__index__") and not isinstance(value, bool)):
        return int(value)
    raise record.error(f'a target\'s "{name}" must be a whole number, not {value!r:.40}.')


def clean_name(record: Record, value: Any, name: str) -> str:
    """A word or sense id without the white space around it. The number 1 is the id "1"."""
    if value is None:
        return ""
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    if not isinstance(value, str) or _HALF_CHARACTER.search(value):
        raise record.error(f"the {name} {value!r:.40} must be text. Put it in quotes.")
    return value[slice(*visible_range(value))]


def token_ranges(record: Record) -> list[tuple[int, int]]:
    """Where the record's own tokens are in its text. Only white space may lie between them."""
    tokens, text = record.get("tokens"), record["text"]
    if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
        raise record.error(
            'gold tokens are needed, and this row has no list of "tokens". '
            "A model trained with --gold-tokens cannot read raw text."
        )
    ranges, position = [], 0
    for token in tokens:
        start = text.find(token, position)
        if not token or start < 0 or text[position:start].strip():
            raise record.error(f"the token {token!r} is not next in the text, at {position}.")
        position = start + len(token)
        ranges.append((start, position))
    if text[position:].strip():
        raise record.error(f"the tokens end before the text does, at {position}.")
    return ranges


def chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Large enough to be worked on as arrays, and small enough for flat memory.

    Each is of one file, so that no file has a say in the style of the next.
    """
    chunk, size = list[Record](), 0
    for record in records:
        if chunk and record.file != chunk[0].file:
            yield chunk
            chunk, size = [], 0
        chunk.append(record)
        size += len(record["text"])
        if size >= _CHUNK_CHARACTERS or len(chunk) >= _CHUNK_ROWS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
