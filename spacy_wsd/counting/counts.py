"""What `count` returns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..tagging.tally import Tally

EXAMPLES_PER_SENSE = 3


class Example(NamedTuple):
    left: str
    target: str
    right: str
    source: str
    score: float | None  # None: a person checked it.


@dataclass(eq=False, repr=False)
class Counts(list[dict[str, Any]]):
    """The rows of the table, with an account of how they were counted."""

    tally: Tally  # As `tag_files` gives it. Its `senses` are the model's own answers.
    by: str | None = None
    characters: Mapping[str, int] = field(default_factory=dict)  # By group.
    checks: Mapping[tuple[str, str], int] = field(default_factory=dict)  # By group and word.
    examples: Mapping[tuple[str, str], Sequence[Example]] = field(default_factory=dict)

    def checks_by_word(self) -> Counter[str]:
        words: Counter[str] = Counter()
        for (_, word), count in self.checks.items():
            words[word] += count
        return words
