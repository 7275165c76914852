"""Running text, put together from its pieces into records that know each piece's place."""

import re

from ..records import SECTION_MARK, Job, Position, Record

ENDS_SENTENCE = re.compile(r"[。！？!?…][”’」』）》)\"']*$")
UNKNOWN_CHARACTER = "〓"
NOTES_LEFT_OUT = "notes of the commentary (--commentary tags them)"

# A passage past the first length ends where it can. One past the second must.
_LONG, _TOO_LONG = 1000, 20_000


class Passage:
    """Collects text until it is told to `end`, and then starts anew."""

    def __init__(self, name: str, **keys: bool) -> None:
        self._name, self._keys = name, keys
        self._pieces: list[str] = []
        self._positions: list[Position] = []
        self.length = 0

    def add(self, text: str, position: Position) -> None:
        if not text or (not self.length and text.isspace()):
            return
        if not self._positions or self._positions[-1][1:] != position[1:]:
            # Chinese runs on over a line break, but there it parts two English words.
            if self.length and _is_letter(text[0]) and _is_letter(self._pieces[-1][-1]):
                self._pieces.append(" ")
                self.length += 1
            self._positions.append(Position(self.length, *position[1:]))
        self._pieces.append(text)
        self.length += len(text)

    @property
    def ends_with_letter(self) -> bool:
        return bool(self.length) and self._pieces[-1][-1].isalnum()

    def is_full(self, at_pause: bool = False) -> bool:
        """Whether to end it here, so that text with no paragraphs streams too."""
        if self.length < _LONG:
            return False
        return at_pause or self.length >= _TOO_LONG or bool(ENDS_SENTENCE.search(self._pieces[-1]))

    def end(self) -> list[Record]:
        """Its record, if it has any text."""
        if not self.length:
            return []
        row = {"text": "".join(self._pieces).rstrip(), **self._keys}
        line = self._positions[0].line
        record = Record.at(f"{self._name}, line {line}", row, line=line)
        record.positions, record.runs_on = self._positions, True
        self._pieces, self._positions, self.length = [], [], 0
        return [record]


class Edition:
    """A book's own text and its commentary. Each note follows the passage that it stood in."""

    def __init__(self, name: str, job: Job) -> None:
        self.text, self.note = Passage(name), Passage(name, commentary=True)
        self._job = job
        self._notes: list[Record] = []

    def end_note(self) -> None:
        notes = self.note.end()
        if self._job.options.commentary:
            self._notes += notes
        elif notes:
            self._job.skipped[NOTES_LEFT_OUT] += 1

    def end_passage(self) -> list[Record]:
        records, self._notes = self.text.end() + self._notes, []
        return records


class Headings:
    """Those that a place in a book stands under."""

    def __init__(self) -> None:
        self._by_level: dict[int, str] = {}

    def enter(self, level: int, heading: str) -> str:
        """Returns the section that starts here."""
        self._by_level = {own: name for own, name in self._by_level.items() if own < level}
        self._by_level[level] = " ".join(heading.split()).strip("《》〈〉")
        return SECTION_MARK.join(filter(None, self._by_level.values()))


def _is_letter(char: str) -> bool:
    return char.isascii() and char.isalpha()
