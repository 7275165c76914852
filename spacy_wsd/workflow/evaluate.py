"""`evaluate`: a model on a labelled corpus, beside the most frequent sense."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.inventory import NOT_THIS_WORD
from ..data.target import Target
from ..features.hub_encoder import use_gpu
from ..formats.records import Options, Record, senses_of, token_ranges
from ..model.batch import Batch, Given, by_text
from ..model.member import questions
from ..report.page import write_report
from ..report.results import Case, Results
from ..text.hashing import look_up
from ..training.metrics import Outcome
from ..util.atomic import replacing
from ..util.errors import WsdError
from ..util.progress import track
from .corpus import read_corpus
from .models import Model
from .outputs import check_replaceable
from .reading import Source, chunks, listed
from .sampling import contexts_of
from .tagger import Tagger


def evaluate(
    model: Model,
    corpus: Source,
    *,
    output: str | Path | None = None,
    report: str | Path | None = None,
    inventory: str | Path | Sequence[str | Path] | None = None,
    accept_guesses: bool = False,
    gpu: bool = False,
    force: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    key: str | Path | None = None,
    text_column: str | None = None,
    sense_column: str | None = None,
    word_column: str | None = None,
    sheet: str | None = None,
    sense_key: str = "Sense",
) -> dict[str, Any]:
    """Score a model's answers to the given targets and, apart from that, its finding.

    model: A pipeline, its folder, or the name of its package.
    corpus: A file, several files, or rows of the JSONL form.
    output: Also write the metrics here, as JSON.
    report: Also write them here, as an HTML page.
    inventory: Renames the corpus's senses, by its `replaces` column.
    accept_guesses, gpu, force: As for `train`.
    format, encoding, key, text_column, sense_column, word_column, sheet, sense_key: How to read
        the files, where the defaults do not fit.
    """
    options = Options(
        format, encoding, key, text_column, sense_column, word_column, sheet, sense_key
    )
    corpus = listed(corpus)
    for path, kind in (output, "metrics"), (report, "page"):
        check_replaceable(path, kind, inputs=[*corpus, key, inventory], force=force)
    if output and report and Path(output).resolve() == Path(report).resolve():
        raise WsdError(f"{output}: is given for both the metrics and the report. Choose two files.")
    if gpu:
        use_gpu()
    tagger, read = Tagger(model), read_corpus(corpus, options, inventory)
    if inventory:
        read.records = [own for own in read.records if not any("example" in t for t in own.targets)]
    gold = read.gold(accept_guesses)
    results = _answer(tagger, gold.records)
    results.extras = {
        "finding": _score_finding(tagger, gold.records),
        "seen_in_training": _count_seen(tagger, gold.records),
        "unknown_senses": _count_unknown_senses(tagger, results.outcomes),
        "skipped": dict(gold.skipped),
        "notes": gold.notes,
    }
    metrics = results.metrics()
    if output:
        with replacing(output) as draft:
            draft.write_text(json.dumps(metrics, ensure_ascii=False, indent=1) + "\n", "utf-8")
    if report:
        write_report(report, results, tagger.disambiguator, f"Evaluation on {Path(gold.name).name}")
    return metrics


def _answer(tagger: Tagger, records: Sequence[Record]) -> Results:
    lexicon, steps, cases, baseline = tagger.lexicon, tagger.disambiguator.steps, [], []
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    for chunk in track(list(chunks(records)), "Evaluating"):
        answers = {
            (key, number, answer[:3]): answer
            for key, results in tagger.run(chunk).items()
            for number, answer in zip(results.places[:, 0].tolist(), results.answers, strict=True)
        }
        for number, record in enumerate(chunk):
            for (start, end, spelling), gold in _gold(record).items():
                word = lexicon.resolve(spelling) or spelling
                cases.append(Case(record["text"], start, end, record.place))
                entry = lexicon.entries.get(word)
                baseline.append(Outcome(word, gold, entry.senses[0] if entry else None))
                for step in steps:
                    answer = answers.get((step.key, number, (start, end, word)))
                    guess = (
                        (answer.sense, max(answer.probs)) if answer and answer.probs else (None,)
                    )
                    outcomes[step.name].append(Outcome(word, gold, *guess))
    final = outcomes.pop(steps[-1].name)
    return Results(cases, final, baseline, dict(outcomes))


def _gold(record: Record) -> dict[Target, tuple[str, ...]]:
    gold: dict[Target, tuple[str, ...]] = defaultdict(tuple)
    for target in record.targets:
        gold[record.locate(target)] += tuple(senses_of(target))
    return gold


def _count_seen(tagger: Tagger, records: Sequence[Record]) -> int:
    digests = (contexts_of(own, tagger.model.finder).sentence_digests() for own in chunks(records))
    return sum(int(look_up(tagger.model.digests.sentences, own)[1].sum()) for own in digests)


def _count_unknown_senses(tagger: Tagger, outcomes: Sequence[Outcome]) -> int:
    entries = tagger.lexicon.entries
    return sum(
        o.word in entries and set(o.gold).isdisjoint(entries[o.word].senses) for o in outcomes
    )


def _score_finding(tagger: Tagger, records: Sequence[Record]) -> dict[str, Any]:
    """Recall of the labelled targets. Against gold tokens, where there are any, also precision."""
    labelled: set[tuple[int, int, int]] = set()
    tokens: set[tuple[int, int, int]] = set()
    found = _find(tagger, records)
    tokenised = {n for n, record in enumerate(records) if _has_tokens(record)}
    for n, record in enumerate(records):
        labelled |= {
            (n, t.start, t.end) for t, gold in _gold(record).items() if gold != (NOT_THIS_WORD,)
        }
        if n in tokenised:
            resolve = tagger.lexicon.resolve
            tokens |= {(n, a, b) for a, b in token_ranges(record) if resolve(record["text"][a:b])}
    scores: dict[str, Any] = {"recall": len(found & labelled) / len(labelled) if labelled else None}
    if tokens:
        found = {target for target in found if target[0] in tokenised}
        right = len(found & tokens)
        scores["gold_tokens"] = {
            "precision": right / len(found) if found else 0.0,
            "recall": right / len(tokens),
            "f": 2 * right / (len(found) + len(tokens)),
        }
    return scores


def _has_tokens(record: Record) -> bool:
    try:
        return bool(token_ranges(record))
    except ValueError:  # Tokens matter only under --gold-tokens, so bad ones are no error here.
        return False


def _find(tagger: Tagger, records: Sequence[Record]) -> set[tuple[int, int, int]]:
    """The classifier has a say only if it has learnt to drop false finds."""
    found, finals = [], tagger.disambiguator.finals
    can_drop = any(NOT_THIS_WORD in entry.senses for entry in tagger.lexicon.entries.values())
    for chunk in chunks(records):
        nothing_given = Given.of([None] * len(chunk))
        if can_drop or len(finals) > 1:
            results = tagger.disambiguator(tagger.batch(chunk), nothing_given)[finals[0].key]
        else:
            batch = Batch([record["text"] for record in chunk])
            results = questions(tagger.model.finder, batch, nothing_given)
        found += by_text(results.answers, results.places, len(chunk))
    return {
        (number, answer.start, answer.end)
        for number, answers in enumerate(found)
        for answer in answers
        if answer.sense != NOT_THIS_WORD
    }
