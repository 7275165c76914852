"""`evaluate`: a model on a labelled corpus, beside the most frequent sense."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..corpus.merging import read_corpus
from ..corpus.outputs import check_replaceable, write_json
from ..corpus.reading import Inputs, listed
from ..corpus.uses import places_of
from ..data.answer import Answer
from ..data.inventory import NOT_THIS_WORD
from ..data.label import Source
from ..features.hub_encoder import use_gpu
from ..formats.records import Options, Record, chunks, labelled_text, source_of, token_ranges
from ..model.batch import Batch, Given, by_text
from ..pipeline.folders import Model
from ..report.page import write_report
from ..tagging.tagger import Tagger
from ..text.fold import builtin_folding
from ..text.identity import Identity
from ..training.instances import batches
from ..training.metrics import Outcome, near_copies
from ..training.results import Case, Results
from ..util.errors import WsdError
from ..util.progress import track


def evaluate(
    model: Model,
    corpus: Inputs,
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

    model: A pipeline, or anything that `load` takes.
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
    tagger = Tagger(model)
    gold = read_corpus(
        corpus, options, inventory, with_examples=False, known=tagger.lexicon, tables=["checks"]
    ).gold(accept_guesses)
    results = _answer(tagger, gold.records)
    results.extras = {
        "finding": _score_finding(tagger, gold.records),
        "seen_in_training": _count_seen(tagger, gold.records),
        "unknown_senses": _count_unknown_senses(tagger, results.outcomes),
        "not_chosen": sum(
            not source_of(own).is_chosen for row in gold.records for own in row.targets
        ),
        "skipped": dict(gold.skipped),
        "notes": gold.notes,
    }
    metrics = results.metrics()
    if output:
        write_json(output, metrics)
    if report:
        write_report(report, results, tagger.disambiguator, f"Evaluation on {Path(gold.name).name}")
    return metrics


def _answer(tagger: Tagger, records: Sequence[Record]) -> Results:
    lexicon, model, results = tagger.lexicon, tagger.disambiguator, Results([], [], [])
    names = {step.key: step.name for step in model.steps}
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    copies = iter(_near_copies(records))
    for chunk in track(list(chunks(records)), "Evaluating"):
        answers = {
            (key, number, answer[:3]): answer
            for key, said in tagger.run(chunk).items()
            for number, answer in zip(said.places[:, 0].tolist(), said.answers, strict=True)
        }
        for number, record in enumerate(chunk):
            for (start, end, spelling), label in labelled_text(record).labels.items():
                word, gold, copy = (
                    lexicon.resolve(spelling) or spelling,
                    tuple(label.shares),
                    next(copies),
                )
                results.cases.append(Case(record["text"], start, end, record.place))
                results.is_hard.append(label.source == Source.DOUBT)
                entry = lexicon.entries.get(word)
                results.baseline.append(
                    Outcome(word, gold, entry.senses[0] if entry else None, None, copy)
                )
                for key in names:
                    answer = answers.get((key, number, (start, end, word))) or Answer(
                        start, end, word
                    )
                    score = max(answer.probs) if answer.probs else None
                    outcomes[key].append(Outcome(word, gold, answer.sense, score, copy))
    results.outcomes = outcomes.pop(model.key)
    results.members = {names[key]: of_member for key, of_member in outcomes.items()}
    return results


def _near_copies(records: Sequence[Record]) -> list[int]:
    texts = list(map(labelled_text, records))
    identities = [Identity(batch.contexts) for batch in batches(texts, builtin_folding())]
    uses = np.concatenate([identity.uses for identity in identities])
    return near_copies(uses, np.concatenate([identity.likenesses for identity in identities]))


def _count_seen(tagger: Tagger, records: Sequence[Record]) -> int:
    return sum(int(tagger.disambiguator.has_seen(*places_of(own)).sum()) for own in chunks(records))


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
        labels = labelled_text(record).labels.items()
        labelled |= {(n, own.start, own.end) for own, label in labels if not label.is_refusal}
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
    found, model = [], tagger.disambiguator
    can_drop = any(NOT_THIS_WORD in entry.senses for entry in tagger.lexicon.entries.values())
    for chunk in chunks(records):
        nothing_given = Given.of([None] * len(chunk))
        if can_drop:
            results = model(tagger.batch(chunk), nothing_given)[model.key]
        else:
            results = model.ask(Batch([record["text"] for record in chunk]), nothing_given)
        found += by_text(results.answers, results.places, len(chunk))
    return {
        (number, answer.start, answer.end)
        for number, answers in enumerate(found)
        for answer in answers
        if answer.sense != NOT_THIS_WORD
    }
