"""Pan et al.'s sense-tagged Zuo Zhuan: lines of `character sentence sense`."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...text.fold import find_word
from ...util.errors import WsdError
from ..records import Job, Record
from ..source import read_lines


def fits(path: Path, lines: list[str], job: Job) -> bool:
    return bool(re.fullmatch(r"(train|test)_list_[jf]\.txt", path.name.lower()))


def read_zuozhuan(path: Path, job: Job) -> Iterator[Record]:
    for number, (place, line) in enumerate(read_lines(path, job), 1):
        fields = line.split()
        if not fields:
            continue
        if len(fields) < 3:
            raise WsdError(f"{place}: expected a character, a sentence and a sense.")
        word, text, sense = fields[0], "".join(fields[1:-1]), fields[-1]
        # The corpus has no offsets, so the first occurrence has to stand for the target.
        if occurrences := find_word(word, text):
            start, end = occurrences[0]
            target = {"start": start, "end": end, "word": word, "sense": sense}
            yield Record.at(place, {"text": text, "targets": [target]}, line=number)
        else:
            job.skipped["rows whose sentence lacks the character"] += 1
