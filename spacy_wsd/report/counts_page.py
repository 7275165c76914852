"""The page of `count`: each word's shares across the groups, and examples of its senses."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..counting.counts import Counts
from . import terminal
from .counts import account, cautions
from .templates import write_page

MOST_WORDS, MOST_SENSES = 200, 12
MOST_BARS = 24  # More groups than this stand side by side, without their names.

_MOST_GROUPS = 500
_MOST_BYTES, _BAR_BYTES, _MARK_BYTES = 3_000_000, 400, 40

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
        each = _MARK_BYTES if len(section["groups"]) > MOST_BARS else _BAR_BYTES
        size += each * len(section["groups"]) * len(section["senses"])
        if size > _MOST_BYTES:
            break
    write_page(
        path,
        "counts",
        counts=counts,
        words=words,
        more_words=len(ranked) - len(words),
        most_bars=MOST_BARS,
        account=[*account(counts), *terminal.left_out(counts.tally.skipped)],
        cautions=list(cautions(counts)),
        notes=counts.tally.notes[-10:],
    )


def _section(word: str, rows: Rows, checks: int, counts: Counts) -> dict[str, Any]:
    sizes, totals, by_sense = Counter[str](), Counter[str](), defaultdict(list)
    for row in rows:
        sizes[row["group"]] += row["count"]
        totals[row["sense"]] += row["count"]
    shown = dict(sizes.most_common(_MOST_GROUPS))
    for row in rows:
        if row["group"] in shown:
            by_sense[row["sense"]].append(row)
    charted = [sense for sense, total in totals.most_common(MOST_SENSES) if total]
    senses = [
        {
            "sense": sense,
            "gloss": by_sense[sense][0]["gloss"],
            "total": totals[sense],
            "rows": by_sense[sense],
            "examples": counts.examples.get((word, sense), ()),
        }
        for sense in charted
    ]
    return {
        "word": word,
        "checks": checks,
        "total": sizes.total(),
        "groups": {group: size for group, size in sizes.items() if group in shown},
        "more_groups": len(sizes) - len(shown),
        "senses": senses,
        "others": [pair for pair in totals.most_common() if pair[0] not in charted],
    }
