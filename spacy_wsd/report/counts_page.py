"""The page of `count`: each word's shares across the groups, examples, and the method."""

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from ..counting.counts import Counts
from ..counting.examples import EXAMPLES_PER_SENSE
from . import terminal
from .counts import account, cautions
from .templates import template, write_page

MOST_WORDS, MOST_SENSES, MOST_GROUPS = 200, 12, 60

_MOST_CELLS = 3000  # Of groups and senses, over all words.
_MOST_DIFFERENCES, _PANELS_PER_ROW = 12, 4

Rows = Sequence[Mapping[str, Any]]


def write_counts_page(path: str | Path, counts: Counts) -> None:
    by_word, totals, checked = defaultdict(list), Counter[str](), counts.checks_by_word()
    for row in counts:
        if row["share"] is not None:
            by_word[row["word"]].append(row)
            totals[row["word"]] += row["count"]
    has_choice = {word: len({row["sense"] for row in rows}) > 1 for word, rows in by_word.items()}
    ranked = sorted(by_word, key=lambda w: (w not in checked, not has_choice[w], -totals[w]))
    words, size = [], 0
    for word in ranked[:MOST_WORDS]:
        words.append(section := _section(word, by_word[word], checked[word], counts))
        if (size := size + len(section["groups"]) * len(section["senses"])) > _MOST_CELLS:
            break
    write_page(
        path,
        "counts",
        counts=counts,
        words=words,
        more_words=len(ranked) - len(words),
        account=[*account(counts), *terminal.left_out(counts.tally.skipped)],
        cautions=list(cautions(counts)),
        notes=counts.tally.notes[-10:],
    )


def shares_figure(word: str, rows: Rows) -> str:
    """An SVG in black and white, with a panel for each sense and a line for each group."""
    senses, groups = _by_sense(rows), list(dict.fromkeys(row["group"] for row in rows))
    return template("figure").render(
        title=f"{word}: the share of each sense",
        groups=groups,
        panels=[
            {"sense": sense, "gloss": own[0]["gloss"], "rows": own} for sense, own in senses.items()
        ],
        label_width=min(
            max(sum(1 if ord(c) > 0x2000 else 0.58 for c in own[:24]) for own in groups), 24
        )
        // 1
        + 1,
        per_row=_PANELS_PER_ROW,
    )


def _by_sense(rows: Rows) -> dict[str, list[Mapping[str, Any]]]:
    senses = defaultdict(list)
    for row in rows:
        senses[row["sense"]].append(row)
    ranked = sorted(senses, key=lambda sense: -sum(row["count"] for row in senses[sense]))
    return {sense: senses[sense] for sense in ranked}


def charted_rows(rows: Rows) -> Rows:
    """Of one word: those of its largest groups and its commonest senses."""
    sizes, totals = {row["group"]: row["uses"] for row in rows}, _totals(rows)
    shown = set(sorted(sizes, key=lambda group: -sizes[group])[:MOST_GROUPS])
    charted = [sense for sense in islice(totals, MOST_SENSES) if totals[sense]]
    return [row for row in rows if row["group"] in shown and row["sense"] in charted]


def _totals(rows: Rows) -> dict[str, int]:
    return {sense: sum(row["count"] for row in own) for sense, own in _by_sense(rows).items()}


def _section(word: str, rows: Rows, checks: int, counts: Counts) -> dict[str, Any]:
    firsts, totals, rows = {row["group"]: row for row in rows}, _totals(rows), charted_rows(rows)
    shown, charted = ({row[key] for row in rows} for key in ("group", "sense"))
    figure, groups = (
        shares_figure(word, rows),
        [own for name, own in firsts.items() if name in shown],
    )
    differences = [
        row for row in counts.comparisons if row["word"] == word and row["low"] is not None
    ]
    clear = [row for row in differences if row["low"] > 0 or row["high"] < 0]
    return {
        "word": word,
        "checks": checks,
        "total": sum(totals.values()),
        "groups": groups,
        "more_groups": len(firsts) - len(shown),
        "figure": figure,
        "download": b64encode(figure.encode(errors="replace")).decode(),
        "senses": [
            {
                "sense": sense,
                "gloss": own[0]["gloss"],
                "total": totals[sense],
                "rows": own,
                "examples": _examples(own, counts),
            }
            for sense, own in _by_sense(rows).items()
        ],
        "others": [pair for pair in totals.items() if pair[0] not in charted],
        "n_differences": len(differences),
        "n_clear": len(clear),
        "differences": sorted(clear, key=lambda row: -abs(row["difference"]))[:_MOST_DIFFERENCES],
    }


def _examples(rows: Rows, counts: Counts) -> list[tuple[str, Any]]:
    """One from each group that has the sense, and then more if there are few groups."""
    groups = [
        [
            (row["group"], own)
            for own in counts.examples.get((row["group"], row["word"], row["sense"]), ())
        ]
        for row in rows
    ]
    n_wanted = max(sum(map(bool, groups)), EXAMPLES_PER_SENSE)
    return list(islice(filter(None, chain.from_iterable(zip_longest(*groups))), n_wanted))
