"""Changes to labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..data.inventory import NOT_THIS_WORD
from ..formats.records import ACCEPTED, Record, joined_senses
from ..util.errors import WsdError
from .bench import Bench
from .folder import Change
from .senses import senses_by_id, set_sense

MAX_AT_ONCE = 2000
HOW = ("chosen", "doubt", "accepted", "skipped", "cleared")
"""How a label came about. "doubt": a person chose it, for a line that was offered as a hard one."""

_MARKS: dict[str, dict[str, Any]] = {"accepted": {ACCEPTED: True}, "doubt": {"picked": "doubt"}}


def label_lines(bench: Bench, word: str, senses: Mapping[int, str | None], how: str) -> Change:
    """`senses` has a sense for the id of each line."""
    listed = {*senses_by_id(bench, word), NOT_THIS_WORD}
    if how not in HOW:
        raise WsdError(f"A label is one of: {', '.join(HOW)}.")
    for sense in () if how in ("skipped", "cleared") else set(senses.values()) - listed:
        raise WsdError(f"{word} has no sense {sense}.")
    return _labelled(bench, word, senses, how)


def _labelled(bench: Bench, word: str, senses: Mapping[int, str | None], how: str) -> Change:
    if len(senses) > MAX_AT_ONCE:
        raise WsdError(f"Label at most {MAX_AT_ONCE:,} lines at once.")
    how = "accepted" if len(senses) > 1 and how in ("chosen", "doubt") else how
    known = bench.known(word)
    lines, rows = known.lines, [known.lines.row_of(line) for line in senses]
    if rows and all(row in known.checks for row in rows):
        raise WsdError("This line was drawn for a check, so the model may not learn from it.")
    removed: dict[bytes, Record] = {}
    added: dict[int, Record] = {}
    for row, use, sense in zip(rows, lines.uses(np.array(rows, int)), senses.values(), strict=True):
        line, old = known.labels.get(row, (b"", None))
        had = joined_senses(old.targets[0]) if old else ""
        is_no_news = had and (how == "skipped" or (how == "accepted" and had == sense))
        if row in known.checks or is_no_news:
            continue
        if old:
            removed[line] = old
        target = use.targets[0] | {"sense": None if how == "skipped" else sense}
        target |= {"held_by": lines.hosts[row]} if lines.hosts[row] else {}
        target |= _MARKS.get(how, {})
        if how != "cleared":
            added[int(lines.places["use"][row, 0])] = use.with_targets([target])
    return Change(
        "skip" if how == "skipped" else "label",
        word,
        {"labels": list(removed.values())},
        {"labels": list(added.values())},
        list(senses)[:1],
    )


def name_cluster(bench: Bench, word: str, sense: str, gloss: str, seen: Sequence[int]) -> Change:
    """Makes the sense, unless it is there, and gives it to the lines that the user saw."""
    made = Change("", word)
    if sense.strip() not in (*senses_by_id(bench, word), NOT_THIS_WORD):
        made = set_sense(bench, word, sense, gloss)
    sense = made.added["senses"][-1]["sense"] if made.tables else sense.strip()
    labelled = _labelled(bench, word, dict.fromkeys(seen, sense), "accepted")
    removed, added = {**made.removed, **labelled.removed}, {**made.added, **labelled.added}
    return Change("name cluster", word, removed, added)
