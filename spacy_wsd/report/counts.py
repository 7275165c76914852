"""What `count` found, and how it is told in a terminal."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..data.inventory import NOT_THIS_WORD
from ..util.wording import counted, shortened
from . import terminal
from .printing import table

if TYPE_CHECKING:
    from ..counting.counts import Counts

_MOST_ROWS = 40
_WIDE = 0.5


def counting(counts: "Counts") -> Iterator[str]:
    tally, lines = counts.tally, [row for row in counts if row["count"]]
    if lines:
        header = ["group", "word", "sense", "count", "share %", "95% interval"]
        rows = [header, *map(_cells, lines[:_MOST_ROWS])]
        first, last = 0 if counts.by else 1, 6 if counts.checks else 5
        yield from table((row[first:last] for row in rows), "<" * (3 - first))
    if len(lines) > _MOST_ROWS:
        yield f"... and {len(lines) - _MOST_ROWS} more"
    yield from terminal.passed_over(tally.passed_over)
    yield from terminal.left_out(tally.skipped)
    yield from shortened(tally.notes, 10)
    yield from account(counts)
    yield from cautions(counts)


def _cells(row: Mapping[str, Any]) -> list[Any]:
    interval = "" if row["low"] is None else f"{100 * row['low']:.1f}-{100 * row['high']:.1f}"
    share = f"{100 * row['share']:.1f}"
    return [row["group"], row["word"], row["sense"], row["count"], share, interval]


def account(counts: "Counts") -> Iterator[str]:
    tally, by_sense = counts.tally, Counter[str | None]()
    for (_, sense), count in tally.senses.items():
        by_sense[sense] += count
    groups = f", in {counted(len(counts.characters), 'group')}" if counts.by else ""
    yield (
        f"{counted(by_sense.total() - by_sense[NOT_THIS_WORD], 'target')} in "
        f"{counted(tally.texts, 'text')} of {sum(counts.characters.values()):,} characters{groups}."
    )
    passed_over = tally.passed_over.total()
    yield f"Matches passed over: {passed_over}. Targets unanswered: {by_sense[None]}."
    if dropped := tally.dropped.total() + by_sense[NOT_THIS_WORD]:
        yield f"Matches that the model took for another word: {dropped}."
    if counts.n_labelled:
        yield f"Uses that count as a person labelled them: {counts.n_labelled}."
    if tally.unfamiliar:
        yield f"Unfamiliar uses, perhaps of a new sense: {tally.unfamiliar.total()}."


def cautions(counts: "Counts") -> Iterator[str]:
    """What a reader must know before quoting the shares."""
    if not counts.checks:
        yield (
            "These are the model's answers, errors and all, so they have no intervals. To get "
            "some, draw a sample with `suggest --random`, fill it in, and give it as --checked."
        )
        return
    checked = counts.checks_by_word()
    yield (
        f"{counted(checked.total(), 'checked use')} corrected the counts of "
        f"{counted(len(checked), 'word')}."
    )
    if words := list(dict.fromkeys(row["word"] for row in counts if row["word"] not in checked)):
        yield f"Not corrected, and with no interval: {', '.join(shortened(words, 20))}."
    if counts.undrawn:
        places = ", ".join(
            shortened(
                (f"{word} in {place} ({n})" for (word, place), n in counts.undrawn.items()), 8
            )
        )
        yield (
            f"The sample could not have drawn {counted(sum(counts.undrawn.values()), 'use')}, so "
            "the "
            f"intervals allow them any sense: {places}. They were added, or came to be found, "
            "after "
            "the draw. Run `suggest --random` on those texts, with this model and these options, "
            "and give that sheet as another --checked."
        )
    if unchecked := {
        row["group"]: None
        for row in counts
        if row["word"] in checked and not row["checked"] and row["low"] != row["high"]
    }:
        yield (
            f"Groups in which a word has no check: {', '.join(shortened(unchecked, 8))}. `suggest "
            f"--random --by {counts.by}` draws from each."
        )
    if counts.n_skipped:
        yield (
            f"{counted(counts.n_skipped, 'row')} of the sample were left empty or deleted. They "
            "may "
            "be the hard ones, so the intervals allow them any sense."
        )
    rows = [row for row in counts if row["low"] is not None]
    if wide := sum(row["high"] - row["low"] > _WIDE for row in rows):
        yield (
            f"Intervals over {100 * _WIDE:.0f} points wide: {wide} of {len(rows)}. Check more uses"
            + (", or count by larger groups." if counts.by else ".")
        )
