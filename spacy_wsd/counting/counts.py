"""What `count` returns."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..tagging.tally import Tally
from ..text.lexicon import Lexicon
from ..util.wording import shortened
from .accuracy import Accuracy, accuracy_of
from .census import Census, Key, Plan
from .checks import Check
from .examples import Example, best_examples, example_of
from .frames import Cell, Placing
from .groups import name_groups
from .shares import comparison_rows, figures_of, table_rows


@dataclass(eq=False, repr=False)
class Counts(list[dict[str, Any]]):
    """The rows of the table, with an account of how they were counted."""

    tally: Tally  # As `tag_files` gives it. Its `senses` are the model's own answers.
    by: str | None = None
    characters: Mapping[str, int] = field(default_factory=dict)  # By group.
    checks: Mapping[tuple[str, str], int] = field(default_factory=dict)  # By group and word.
    examples: Mapping[tuple[str, str, str], Sequence[Example]] = field(default_factory=dict)
    # By word and place: how many uses no sample could have drawn.
    undrawn: Mapping[tuple[str, str], int] = field(default_factory=dict)
    n_skipped: int = 0  # Rows of the sample that were left empty or deleted.
    n_labelled: int = 0  # Uses that count as a person labelled them, apart from the checks.
    comparisons: Sequence[dict[str, Any]] = ()  # If `compare` was given.
    accuracy: Mapping[str, Accuracy] = field(default_factory=dict)  # The model's, by checked word.
    accuracy_by_group: Mapping[tuple[str, str], Accuracy] = field(default_factory=dict)
    method: str = ""  # A paragraph for a paper, if `report` was given.

    def checks_by_word(self) -> Counter[str]:
        words: Counter[str] = Counter()
        for (_, word), count in self.checks.items():
            words[word] += count
        return words


def make_counts(
    census: Census,
    checks: Sequence[Check],
    plan: Plan,
    lexicon: Lexicon,
    order: Sequence[str] = (),
    compares: bool = False,
) -> Counts:
    names, n_labelled = name_groups(list(census.characters), plan.by, order), census.known.total()
    placing = (
        Placing([own for own in checks if own.word in plan.checked_words], census, plan)
        if checks
        else None
    )
    placed = placing.labelled if placing else []
    cells = {key: list(own.values()) for key, own in placing.cells.items()} if placing else {}
    n_checks = Counter((group, check.word) for group, check in placed)
    figures = figures_of(census, cells, n_checks, lexicon)
    counts = Counts(census.tally, plan.by, n_labelled=round(n_labelled))
    counts += table_rows(figures, names, census.characters, lexicon)
    counts.characters = {name: census.characters[group] for group, name in names.items()}
    counts.checks = Counter({(names[group], word): n for (group, word), n in n_checks.items()})
    counts.comparisons = list(comparison_rows(figures, names)) if compares else ()
    by_word: dict[str, list[Cell]] = defaultdict(list)
    for (_, word), of_group in cells.items():
        by_word[word] += of_group
    counts.accuracy = {word: own for word in by_word if (own := accuracy_of(by_word[word]))}
    counts.accuracy_by_group = {
        (name, word): own
        for group, name in names.items()
        for word in by_word
        if (own := accuracy_of(cells.get((group, word), ())))
    }
    counts.undrawn = _undrawn(census, cells, names)
    counts.n_skipped = sum(cell.n_skipped for of_group in cells.values() for cell in of_group)
    counts.examples = {
        (names[key[0]], *key[1:]): own for key, own in _examples(census, placed).items()
    }
    new = Counter[str]()
    for row in counts:
        if row["word"] in lexicon.entries and row["sense"] not in lexicon.glosses(row["word"]):
            new[f"{row['word']} {row['sense']}"] += row["count"]
    if new:
        listed = shortened((f"{name} ({number})" for name, number in sorted(new.items())), 20)
        census.tally.notes.append(f"Senses that the model lacks, or typos: {', '.join(listed)}.")
    return counts


def _undrawn(
    census: Census, cells: Mapping[tuple[str, str], Sequence[Cell]], names: Mapping[str, str]
) -> Counter[tuple[str, str]]:
    undrawn: Counter[tuple[str, str]] = Counter()
    for (group, word), of_group in cells.items():
        for cell in of_group:
            undrawn[word, names[group]] += cell.n_unreached
            for part in () if cell.is_drawn_from else cell.parts:
                undrawn[word, part.file or names[group]] += census.parts[part].size
    return +undrawn


def _examples(census: Census, placed: Sequence[tuple[str, Check]]) -> dict[Key, list[Example]]:
    """A line that a person checked stands under that sense alone."""
    checked, seen = defaultdict(list), set()
    for group, check in placed:
        example = example_of(check.record, *check.record.locate(check.record.targets[0])[:2])
        seen.add(example[:3])
        if len(check.label) == 1:
            checked[group, check.word, min(check.label)].append(example)
    return {
        key: best_examples(
            [*checked[key], *(own for own in census.examples.get(key, ()) if own[:3] not in seen)]
        )
        for key in [*census.examples, *checked]
    }
