"""`evaluate`: a model on a labelled corpus, beside the most frequent sense."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..util.atomic import refuse_to_overwrite, replacing
from ..data.inventory import NOT_THIS_WORD
from ..formats.records import Options, Record, senses_of, token_ranges
from ..metrics import Outcome
from ..pipeline.answers import read_senses
from ..util.progress import track
from ..report.page import HTML_SUFFIXES, write_report
from ..report.results import Case, Results
from .contexts import chunks, contexts_of, find_in
from .corpus import Source, listed, read_corpus
from .models import Model
from .tagging import Tagger


def evaluate(
    model: Model,
    corpus: Source,
    *,
    output: str | Path | None = None,
    report: str | Path | None = None,
    accept_guesses: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """The metrics, which are also written to `output` as JSON and to `report` as a page."""
    corpus = listed(corpus)
    refuse_to_overwrite(output, corpus, only=(".json",))
    refuse_to_overwrite(report, corpus, only=HTML_SUFFIXES)
    tagger = Tagger(model)
    gold = read_corpus(corpus, Options(**options)).gold(accept_guesses)
    results = _answer(tagger, gold.records)
    results.extras = {
        "finding": _score_finding(tagger, gold.records),
        "seen_in_training": _count_seen(tagger, gold.records),
        "unknown_senses": _count_unknown_senses(tagger, results.outcomes),
        "skipped": dict(gold.skipped),
    }
    metrics = results.metrics()
    if output:
        with replacing(output) as draft:
            draft.write_text(json.dumps(metrics, ensure_ascii=False, indent=1) + "\n", "utf-8")
    if report:
        write_report(report, results, tagger.nlp, f"Evaluation on {Path(gold.name).name}")
    return metrics


def _answer(tagger: Tagger, records: Sequence[Record]) -> Results:
    lexicon, cases, baseline = tagger.senses.lexicon, [], []
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    for chunk in track(list(chunks(records)), "Evaluating"):
        for record, doc in zip(chunk, tagger.run(chunk), strict=True):
            answers = {
                pipe.name: {(s.start, s.end, s.word): s for s in read_senses(doc, pipe.spans_key)}
                for pipe in tagger.components
            }
            for (start, end, spelling), gold in _gold(record).items():
                word = lexicon.resolve(spelling) or spelling
                cases.append(Case(record["text"], start, end, record.place))
                entry = lexicon.entries.get(word)
                baseline.append(Outcome(word, gold, entry.senses[0] if entry else None))
                for name, own in answers.items():
                    answer = own.get((start, end, word))
                    guess = (answer.sense, answer.score) if answer else (None, None)
                    outcomes[name].append(Outcome(word, gold, *guess))
    final = outcomes.pop(tagger.components[-1].name)
    return Results(cases, final, baseline, dict(outcomes))


def _gold(record: Record) -> dict[Any, tuple[str, ...]]:
    gold: dict[Any, tuple[str, ...]] = defaultdict(tuple)
    for target in record.targets:
        gold[record.locate(target)] += tuple(senses_of(target))
    return gold


def _count_seen(tagger: Tagger, records: Sequence[Record]) -> int:
    digests = (own for chunk in chunks(records) for own in contexts_of(chunk).digests().tolist())
    return sum(digest in tagger.senses.sentences for digest in digests)


def _count_unknown_senses(tagger: Tagger, outcomes: Sequence[Outcome]) -> int:
    entries = tagger.senses.lexicon.entries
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
            resolve = tagger.senses.lexicon.resolve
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
    found = []
    can_drop = any(NOT_THIS_WORD in own.senses for own in tagger.senses.lexicon.entries.values())
    for chunk in chunks(records):
        if can_drop:
            raw = [Record.at(r.place, {k: r[k] for k in r.keys() - {"targets"}}) for r in chunk]
            found += [[(t["start"], t["end"]) for t in row.targets] for row in tagger.tag(raw)]
        else:
            found += find_in(tagger.senses.finder, [record["text"] for record in chunk])
    return {(n, start, end) for n, own in enumerate(found) for start, end in own}
