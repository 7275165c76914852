"""Summaries and tables as plain text."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from ..data.inventory import NOT_THIS_WORD
from .explanation import Evidence, Explanation

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MOST_LINES = 60


def show(lines: Iterable[str], to_stderr: bool = False) -> None:
    """Characters that the locale lacks are escaped, rather than an error."""
    stream = sys.stderr if to_stderr else sys.stdout
    encoding = stream.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def printable(text: str) -> str:
    """A corpus must not be able to send commands to the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def table(rows: Iterable[Sequence[Any]], align: str = "<") -> Iterator[str]:
    """`align` has < or > for the first columns. The others, numbers, are set to the right."""
    cells = [[printable(" ".join(_cell(value).split())) for value in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = []
        for cell, width, side in zip(row, widths, align.ljust(len(row), ">"), strict=True):
            gap = " " * (width - cell_len(cell))
            padded.append(cell + gap if side == "<" else gap + cell)
        yield "  ".join(padded).rstrip()


def _cell(value: Any) -> str:
    return f"{100 * value:.2f}" if isinstance(value, float) else "" if value is None else str(value)


def _shortened(lines: Iterable[str], most: int = _MOST_LINES) -> list[str]:
    lines = list(lines)
    return lines if len(lines) <= most + 1 else [*lines[:most], f"... and {len(lines) - most} more"]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def left_out(skipped: Mapping[str, int]) -> list[str]:
    return [f"Left out, {reason}: {count}" for reason, count in skipped.items()]


def corpus_summary(summary: Mapping[str, Any], per_word: bool = True) -> Iterator[str]:
    words = summary["words"]
    if per_word:
        rows = [(w, sum(own.values()), _counts(own)) for w, own in words.items()]
        yield from _shortened(table([("word", "labels", "senses"), *rows], "<><"))
    unlabelled = f" ({summary['unlabelled']} with no sense)" if summary["unlabelled"] else ""
    senses = sum(len(own.keys() - {NOT_THIS_WORD}) for own in words.values())
    yield (
        f"{counted(summary['texts'], 'text')}, {counted(summary['targets'], 'target')}"
        f"{unlabelled}, {counted(len(words), 'word')}, {counted(senses, 'sense')}."
    )
    if rare := [f"{word} {sense} ({count})" for word, sense, count in summary["rare"]]:
        yield f"Senses with few examples, perhaps typos: {', '.join(_shortened(rare, 20))}."
    if forms := [f"{form} for {word}" for word, form in summary["forms"]]:
        yield f"Targets spelt unlike their word: {', '.join(_shortened(forms, 20))}."
    yield from _shortened((f"Conflicting labels: {line}." for line in summary["conflicts"]), 20)
    yield from left_out(summary["skipped"])


def _counts(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{sense or '(no answer)'} {count}" for sense, count in counts.items())


def scores(metrics: Mapping[str, Any]) -> Iterator[str]:
    systems = {**metrics["members"], "model": metrics, "most frequent sense": metrics["baseline"]}
    columns = ["micro", "macro", "coverage"]
    if any(system["coverage"] < 1 for system in systems.values()):
        columns += ["precision", "recall", "f"]
    rows = [
        (
            name,
            *map(system.get, columns),
            "-".join(f"{100 * end:.1f}" for end in system["interval"]),
        )
        for name, system in systems.items()
    ]
    yield from table([("", *(name.replace("f", "F") for name in columns), "95% interval"), *rows])


def evaluation(metrics: Mapping[str, Any]) -> Iterator[str]:
    systems = {"baseline": metrics["baseline"], **metrics["members"], "model": metrics}
    rows = [
        (
            word,
            own["instances"],
            *(system["per_word"][word]["accuracy"] for system in systems.values()),
        )
        for word, own in metrics["per_word"].items()
    ]
    yield from table([("word", "targets", *systems), *rows])
    yield f"\n{counted(metrics['instances'], 'target')} of {counted(len(rows), 'word')}, given:"
    yield from scores(metrics)
    if metrics["ece"] is not None:
        yield f"Expected calibration error: {metrics['ece']:.3f}"
    if (finding := metrics["finding"])["recall"] is not None:
        yield f"Finding in raw text: recall {_cell(finding['recall'])} of the labelled targets"
    if tokens := finding.get("gold_tokens"):
        precision, recall, f = map(_cell, tokens.values())
        yield f"Finding against gold tokens: precision {precision}, recall {recall}, F {f}"
    if seen := metrics["seen_in_training"]:
        yield f"{seen} of these targets are in sentences of the training corpus."
    if unknown := metrics["unknown_senses"]:
        yield f"{unknown} of these targets have a sense that the model does not know."
    yield from left_out(metrics["skipped"])


def selection(choices: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    if not choices:
        yield "This config has nothing to select, so it is written as it is."
    for name, choice in choices.items():
        if steps := [(" ".join(step["added"]), step["score"]) for step in choice["steps"]]:
            yield from table([("added", "held-out score"), *steps])
        templates, weights = choice.get("templates", []), choice.get("weights")
        if weights:
            pairs = sorted(zip(templates, weights, strict=True), key=lambda pair: -pair[1])
            yield from table([("template", "weight"), *((t, f"{w:.3f}") for t, w in pairs)])
        yield f"{name}: {' '.join(templates) or 'too few instances, so all templates stay'}"


def sense_counts(senses: Counter[tuple[str, str | None]]) -> list[str]:
    words: dict[str, dict[str | None, int]] = {}
    for (word, sense), count in sorted(senses.items(), key=lambda item: (-item[1], str(item[0]))):
        words.setdefault(word, {})[sense] = count
    rows = [(word, sum(own.values()), _counts(own)) for word, own in words.items()]
    return list(table([("word", "targets", "senses"), *rows], "<><")) if rows else []


def concordance(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> Iterator[str]:
    lines = [
        (
            row["text"][max(t["start"] - 14, 0) : t["start"]],
            f"[{row['text'][t['start'] : t['end']]}]{row['text'][t['end'] : t['end'] + 14]}",
            *(t.get(name, row.get(name)) for name in columns),
        )
        for row in rows
        for t in row["targets"]
    ]
    return table([("", "", *columns), *lines], "><" + "<" * len(columns))


def explanation(own: Explanation, most: int) -> Iterator[str]:
    yield f"{own.word} [{own.start}:{own.end}]: {own.sense or 'no answer'}"
    rows = [(sense, f"{p:.3f}", own.glosses.get(sense)) for sense, p in own.probs.items()]
    yield from (f"  {line}" for line in table(rows, "<><"))
    if own.runner_up:
        yield f"  Evidence for {own.winner} against {own.runner_up}, in log-odds:"
    yield from _evidence(own.evidence, most, "    ")
    for vote in own.members:
        score = f" {max(vote.probs.values()):.3f}" if vote.probs else ""
        yield f"    {vote.name}: {vote.sense or ('abstains' if vote.probs else 'not asked')}{score}"
        yield from _evidence(vote.evidence, most, "      ")


def _evidence(evidence: Evidence, most: int, indent: str) -> Iterator[str]:
    yield from (f"{indent}{name} {value:+.2f}" for name, value in evidence[:most])
    if rest := evidence[most:]:
        yield f"{indent}{len(rest)} more {sum(value for _, value in rest):+.2f}"
