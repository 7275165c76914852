"""A concordance as the user asked for it: which lines, in what order, and what each shows."""

from collections import Counter
from dataclasses import asdict
from math import isnan
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from ..data.answer import UNFAMILIAR
from ..data.inventory import NOT_THIS_WORD
from ..formats.records import Record, scholars_citation
from ..report.explanation import explain_answers
from ..text.fold import FoldedText, fold_word
from ..util.errors import WsdError
from .bench import Bench
from .known import Known, Status
from .offers import likeness

REACH = 48  # Characters on each side of a line.
SORTS = ("place", "left", "right", "doubt", "familiarity", "likeness")
SHOWS = ("uses", "unlabelled", "labelled", "doubted", "skipped", "dropped")

_SORTED_CHARACTERS, _MOST_REASONS = 6, 8
_GUESSED_AT_ONCE, _NEW_AT_ONCE = 6000, 400  # A view waits for so many guesses, and no more.


class View(NamedTuple):
    word: str
    sort: str = "place"
    show: str = "uses"
    sense: str = ""
    by: str = ""
    group: str = ""
    search: str = ""
    like: str = ""  # The id of the line to compare with.

    @property
    def needs_guesses(self) -> bool:
        is_sorted = self.sort in ("doubt", "familiarity", "likeness")
        return is_sorted or bool(self.sense) or self.show == "dropped"


def rows_in(bench: Bench, view: View) -> np.ndarray:
    if view.sort not in SORTS or view.show not in SHOWS:
        raise WsdError("This address names no view. Choose the word again.")
    known = bench.known(view.word)
    if view.needs_guesses:
        bench.fitted()
        stale = bench.unguessed(known.lines)
        is_new = known.lines.versions[stale] < 0
        bench.guess(known.lines, stale[~is_new][:_GUESSED_AT_ONCE])
        bench.guess(known.lines, stale[is_new][:_NEW_AT_ONCE])
    rows = filtered(bench, view, np.flatnonzero(_shown(bench, known, view.show)))
    return rows[np.argsort(_sort_keys(bench, known, view, rows), kind="stable")]


def filtered(bench: Bench, view: View, rows: np.ndarray) -> np.ndarray:
    known = bench.known(view.word)
    if view.sense:
        rows = rows[known.present_senses[rows] == view.sense]
    if view.group:
        names, numbers = bench.texts.groups(view.by or None)
        wanted = names.index(view.group) if view.group in names else -1
        rows = rows[numbers[known.lines.places["record"][rows]] == wanted]
    if (string := fold_word(view.search)) and len(rows):
        texts = FoldedText(["".join(own) for own in known.lines.contexts(rows, REACH)]).each()
        rows = rows[np.array([string.lower() in text.lower() for text in texts])]
    return rows


def _shown(bench: Bench, known: Known, show: str) -> np.ndarray:
    if show == "doubted":
        return np.isin(np.arange(len(known.lines)), list(doubts(bench, known)))
    if show in ("uses", "dropped"):
        return known.is_use == (show == "uses")
    statuses = {
        "unlabelled": [Status.GUESSED],
        "labelled": [Status.LABELLED, Status.ACCEPTED, Status.CHECKED],
        "skipped": [Status.SKIPPED],
    }
    return known.have(*statuses[show])


def doubts(bench: Bench, known: Known) -> dict[int, tuple[str, float]]:
    """By row: what the model would say instead of the label, and how sure it is.

    A person's own label is held out for this. Any other is doubted if the model, which learnt
    from it, still disagrees.
    """
    lines = known.lines
    with bench.fitting:
        bench.fitted()
        held_out = bench.models.owners[lines.word].doubts(lines.word)
    found = {row: held_out[line][1:] for row, (line, _) in known.labels.items() if line in held_out}
    bench.guess(lines, rows := np.flatnonzero(known.have(Status.ACCEPTED) & ~lines.is_held))
    rows = rows[(lines.guesses[rows] != known.senses[rows]) & ~np.isnan(lines.scores[rows])]
    return {row: (lines.guesses[row], lines.scores[row]) for row in rows.tolist()} | found


def _sort_keys(bench: Bench, known: Known, view: View, rows: np.ndarray) -> np.ndarray:
    lines = known.lines
    if view.sort in ("left", "right") and len(rows):
        contexts = lines.contexts(rows, _SORTED_CHARACTERS)
        sides = [left[::-1] if view.sort == "left" else right for left, _, right in contexts]
        return np.array(FoldedText(sides).each())
    if view.sort == "likeness":
        line = int(view.like) if view.like.isascii() and view.like.isdigit() else -1
        return -likeness(bench, lines, lines.row_of(line), rows)
    if view.sort in ("doubt", "familiarity"):
        values = lines.scores if view.sort == "doubt" else lines.familiarities
        return np.where(known.have(Status.GUESSED, Status.DROPPED), values, np.nan)[rows]
    return rows


def described(bench: Bench, word: str, ids: list[int], with_doubts: bool = False) -> list[dict]:
    known = bench.known(word)
    lines, rows = known.lines, known.lines.rows_of(ids)
    bench.guess(lines, rows)
    doubted, statuses = doubts(bench, known) if with_doubts else {}, known.statuses
    results = []
    for row, context, cited in zip(
        rows.tolist(), lines.contexts(rows, REACH), lines.citations(rows), strict=True
    ):
        guess, score = doubted.get(row) or (lines.guesses[row], lines.scores[row])
        is_shown = guess is not None and row not in known.checks
        results.append(
            line_of(context, cited)
            | {
                "id": int(lines.ids[row]),
                "status": statuses[row],
                "sense": known.senses[row],
                "guess": guess if is_shown else None,
                "score": float(score) if is_shown and not isnan(score) else None,
                "unfamiliar": bool(is_shown and lines.familiarities[row] < UNFAMILIAR),
                "host": lines.hosts[row],
            }
        )
    return results


def line_of(context: tuple[str, str, str], cited: dict[str, Any]) -> dict[str, Any]:
    place = f"{PurePosixPath(str(cited.get('file', ''))).name}:{cited.get('line', '')}"
    fields = dict(zip(("left", "match", "right"), context, strict=True))
    return fields | {"citation": scholars_citation(cited) or place, "place": place}


def tallies(bench: Bench, word: str) -> dict[str, Any]:
    """How many lines have each status and sense, by the latest guesses."""
    known = bench.known(word)
    given = known.senses[known.have(Status.LABELLED, Status.ACCEPTED)]
    return {
        "statuses": Counter(known.statuses.tolist()),
        "uses": int(known.is_use.sum()),
        "labels": Counter(given.tolist()),
        "senses": Counter(filter(None, known.present_senses[known.is_use].tolist())),
    }


def opened(bench: Bench, word: str, line: int) -> dict[str, Any]:
    """A line's paragraph and its neighbours, and the model's reasons."""
    known = bench.known(word)
    lines, row = known.lines, known.lines.row_of(line)
    [use], number = lines.uses(np.array([row])), int(lines.places["record"][row])
    records, (start, end, _) = bench.texts.records, use.locate(use.targets[0])

    def beside(other: int) -> str:
        is_there = 0 <= other < len(records) and records[other].file == records[number].file
        return records[other]["text"] if is_there and records[number].runs_on else ""

    text, tagger = use["text"], bench.fitted().taggers.get(word)
    result = line_of(
        (text[:start], text[start:end], text[end:]), lines.citations(np.array([row]))[0]
    )
    result |= {"before": beside(number - 1)[-REACH * 3 :], "after": beside(number + 1)[: REACH * 3]}
    if tagger and row not in known.checks and not lines.hosts[row]:
        [explanation] = explain_answers(
            tagger.disambiguator,
            tagger.batch([use]),
            tagger.run([use], drops_names=True),
            lambda texts: tagger.batch([Record.at(use.place, {"text": own}) for own in texts]),
        )
        reasons = asdict(explanation)
        reasons["is_name"] = explanation.sense == NOT_THIS_WORD != explanation.winner
        reasons["probs"] = list(explanation.probs.items())
        for name in "evidence", "removals":
            reasons[name] = reasons[name][:_MOST_REASONS]
        result["reasons"] = reasons
    return result
