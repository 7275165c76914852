"""What each command prints."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..data.inventory import MODEL_WRITTEN, NO_AUTHORITY, NOT_THIS_WORD
from ..util.wording import counted, shortened
from .printing import cell_text, table

if TYPE_CHECKING:
    from .explanation import Evidence, Explanation

_HOSTS_PER_WORD = 4


def left_out(skipped: Mapping[str, int]) -> list[str]:
    return [f"Left out, {reason}: {count}" for reason, count in skipped.items()]


def corpus_summary(summary: Mapping[str, Any], per_word: bool = True) -> Iterator[str]:
    words = summary["words"]
    if per_word:
        rows = [(w, sum(own.values()), _counts(own)) for w, own in words.items()]
        yield from shortened(table([("word", "labels", "senses"), *rows], "<><"))
    unlabelled = f" ({summary['unlabelled']} with no sense)" if summary["unlabelled"] else ""
    senses = sum(len(own.keys() - {NOT_THIS_WORD}) for own in words.values())
    yield (
        f"{counted(summary['texts'], 'text')}, {counted(summary['targets'], 'target')}"
        f"{unlabelled}, {counted(len(words), 'word')}, {counted(senses, 'sense')}."
    )
    if rare := [f"{word} {sense} ({count})" for word, sense, count in summary["rare"]]:
        yield f"Senses with few examples, perhaps typos: {', '.join(shortened(rare, 20))}."
    if forms := [f"{form} for {word}" for word, form in summary["forms"]]:
        yield f"Targets spelt unlike their word: {', '.join(shortened(forms, 20))}."
    yield from shortened((f"Conflicting labels: {line}." for line in summary["conflicts"]), 20)
    renamed = (f"Renamed {word} {old} to {new}: {n}" for word, old, new, n in summary["renamed"])
    yield from shortened(renamed, 20)
    if unlisted := summary["unlisted"]:
        yield f"Words that the inventory lacks: {', '.join(shortened(unlisted, 20))}."
    yield from left_out(summary["skipped"])
    yield from summary["notes"]


def training(summary: Mapping[str, Any], output: Path) -> Iterator[str]:
    metrics, gloss_only = summary["metrics"], summary["gloss_only"]
    if summary["targets"]:
        # With glosses, few examples are no sign of a typo.
        yield from corpus_summary(
            {**summary, "rare": []} if gloss_only else summary, per_word=False
        )
    else:
        yield from left_out(summary["skipped"])
        yield from summary["notes"]
    senses = counted(summary["known_senses"], "sense")
    yield f"The model knows {counted(summary['known_words'], 'word')} and {senses}."
    if gloss_only:
        yield f"Senses that rest on a gloss only: {gloss_only}."
    if gloss_only and not summary["reads_glosses_well"]:
        yield "A small encoder reads glosses poorly. Label those senses, or use `transformer`."
    if unlearnt := summary["unlearnt"]:
        names = ", ".join(shortened(unlearnt, 20))
        yield f"Listed senses that it cannot give, for lack of evidence: {len(unlearnt)} ({names})."
    if added := [f"{word} {sense}" for word, sense in summary["new_senses"]]:
        yield f"New senses of words that it knew: {', '.join(shortened(added, 20))}."
    if lone := summary["one_sense"]:
        yield f"Words with only one labelled sense: {', '.join(shortened(lone, 20))}."
    yield f"Saved the model to {output}"
    if not summary["chosen"]:
        only = ", only examples or guesses" * bool(summary["targets"])
        yield f"There are no labels to test it on{only}. Label some uses, for `evaluate`."
    elif not metrics or not metrics["coverage"]:
        yield f"There are too few {'new ' * summary['is_continued']}sentences to cross-validate."
    else:
        uses = counted(metrics["instances"], f"distinct{' new' * summary['is_continued']} use")
        tested = ", of the senses that have labels" * bool(gloss_only)
        yield f"Cross-validated accuracy (5 folds, on {uses} that a person labelled{tested}):"
        yield from scores(metrics)
        yield from cautions(metrics)


def cautions(metrics: Mapping[str, Any]) -> Iterator[str]:
    """What a reader must know before quoting an accuracy."""
    if hard := metrics["picked_by_doubt"]:
        others = metrics["micro_of_others"]
        yield (
            f"{hard} of these uses were picked by doubt. Those are the hard ones, so accuracy on "
            "ordinary text is likely higher."
            + ("" if others is None else f" On the other uses it is {cell_text(others)}.")
        )
    if seen := metrics.get("seen_in_training"):
        yield f"{seen} of these targets are in sentences of the training corpus, or in near copies."
    if n_labels := metrics.get("not_chosen"):
        yield (
            f"{n_labels} of these labels are examples or a model's guesses, not a person's choice. "
            "The figures show agreement with those, and are no measure of accuracy."
        )


def tagging(tally: Any, is_folder: bool) -> Iterator[str]:
    yield from shortened(sense_counts(tally.senses))
    yield from passed_over(tally.passed_over)
    if tally.dropped:
        words = ", ".join(shortened((f"{w} {n}" for w, n in tally.dropped.most_common()), 20))
        yield f"Matches that the model took for another word: {tally.dropped.total()} ({words})."
    if tally.unfamiliar:
        words = ", ".join(shortened((f"{w} {n}" for w, n in tally.unfamiliar.most_common()), 20))
        yield f"Unfamiliar uses, perhaps of a new sense: {tally.unfamiliar.total()} ({words})."
    yield from left_out(tally.skipped)
    yield from shortened(tally.notes, 10)
    if tally.files:
        earlier = f" ({tally.already_done} done earlier)" if tally.already_done else ""
        files = f" in {counted(tally.files, 'file')}{earlier}" if is_folder else ""
        yield f"{counted(tally.senses.total(), 'target')} in {counted(tally.texts, 'text')}{files}."


def passed_over(matches: Counter[tuple[str, str]]) -> Iterator[str]:
    """From counts by word and by the longer word that held the match."""
    words: dict[str, Counter[str]] = {}
    for (word, host), count in matches.items():
        words.setdefault(word, Counter())[host] = count
    rows = [
        (word, hosts.total(), _counts(dict(hosts.most_common(_HOSTS_PER_WORD))))
        for word, hosts in sorted(words.items(), key=lambda item: (-item[1].total(), item[0]))
    ]
    if rows:
        yield from shortened(table([("word", "passed over", "mostly in"), *rows], "<><"))
        yield "To correct such matches, list them with `tag --dropped`."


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
        yield f"Finding in raw text: recall {cell_text(finding['recall'])} of the labelled targets"
    if tokens := finding.get("gold_tokens"):
        precision, recall, f = map(cell_text, tokens.values())
        yield f"Finding against gold tokens: precision {precision}, recall {recall}, F {f}"
    yield from cautions(metrics)
    if unknown := metrics["unknown_senses"]:
        yield f"{unknown} of these targets have a sense that the model does not know."
    yield from left_out(metrics["skipped"])
    yield from metrics["notes"]


def inventory(rows: Sequence[Mapping[str, Any]], output: Path | None) -> Iterator[str]:
    if not output:
        columns = ["word", "sense", *["pos"] * any(row["pos"] for row in rows), "gloss"]
        yield from table([columns, *([row[name] for name in columns] for row in rows)], "<<<<")
    words = counted(len({row["word"] for row in rows}), "word")
    yield f"{counted(len(rows), 'sense')} of {words}" + (
        f", written to {output}." if output else "."
    )
    if any(MODEL_WRITTEN in row.values() for row in rows):
        yield NO_AUTHORITY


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


def explanation(own: "Explanation", most: int) -> Iterator[str]:
    place = f"{own.word} [{own.start}:{own.end}]"
    if own.held_by:
        yield (
            f"{place}: passed over, as part of {own.held_by}. To have it answered, mark it with "
            "<head>."
        )
        return
    dropped = ", since it is like the matches labelled as not this word" * (
        own.sense == NOT_THIS_WORD
    )
    yield f"{place}: {own.sense or 'no answer'}{dropped}"
    rows = [(sense, f"{p:.3f}", own.glosses.get(sense)) for sense, p in own.probs.items()]
    yield from (f"  {line}" for line in table(rows, "<><"))
    if own.phrase:
        yield f"  The phrase {own.phrase} settles it."
        return
    if own.is_unfamiliar:
        yield f"  This use is unfamiliar ({own.familiarity:.2f}): its sense may have no label yet."
    if own.nearest:
        yield f"  Nearest: {', '.join(f'{name} ({value:.2f})' for name, value in own.nearest)}"
    if own.runner_up:
        yield f"  Evidence for {own.winner} against {own.runner_up}, in log-odds:"
    yield from _evidence(own.evidence, most, "    ")
    if own.removals and most:
        words = ", ".join(f"{word} {value:+.2f}" for word, value in own.removals[:most])
        yield f"  What each nearby word adds, found by removing it: {words}"
    for vote in own.members:
        score = f" {max(vote.probs.values()):.3f}" if vote.probs else ""
        yield f"    {vote.name}: {vote.sense or ('abstains' if vote.probs else 'not asked')}{score}"
        yield from _evidence(vote.evidence, most, "      ")


def _evidence(evidence: "Evidence", most: int, indent: str) -> Iterator[str]:
    yield from (f"{indent}{name} {value:+.2f}" for name, value in evidence[:most])
    if rest := evidence[most:]:
        yield f"{indent}{len(rest)} more {sum(value for _, value in rest):+.2f}"
