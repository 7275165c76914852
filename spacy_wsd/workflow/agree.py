"""`agree`: several people's labels of the same targets, compared."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice
from pathlib import Path
from typing import Any, NamedTuple

from ..corpus.labelling import blank_for_labelling
from ..corpus.merging import GUESSES, Corpus, read_corpus
from ..corpus.outputs import check_replaceable, write_json
from ..corpus.reading import Inputs, listed
from ..corpus.uses import identify_targets
from ..counting.agreement import agreement
from ..data.inventory import Inventory
from ..formats.files import TABLE_OUTPUTS, check_output, write_file
from ..formats.records import CITATION_KEYS, Job, Options, Record, joined_senses, senses_of
from ..text.lexicon import Lexicon, merge_spellings
from ..util.errors import WsdError

_PICKED = "disagreement"
_GUESSES = "guesses (a model's answers are not labels)"


class _Label(NamedTuple):
    record: Record
    target: dict[str, Any]

    @property
    def spelling(self) -> str:
        return self.record.locate(self.target).word

    @property
    def senses(self) -> str:
        return joined_senses(self.target)


class _Item(NamedTuple):
    """A target that two people or more labelled."""

    identity: int
    word: str
    labels: dict[int, _Label]  # By person.

    @property
    def senses(self) -> list[str]:
        return [label.senses for label in self.labels.values()]


def agree(
    corpora: Iterable[Inputs],
    output: str | Path | None = None,
    *,
    output_metrics: str | Path | None = None,
    inventory: str | Path | Sequence[str | Path] | None = None,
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
    """Agreement and kappa, overall and under "words", and the senses that were confused.

    corpora: One for each person: a file, a folder, or a list of files or rows.
    output: A sheet of the disagreements. Filled in and given last, it is `train`'s last word.
    output_metrics: Also write the result here, as JSON.
    inventory: Renames the senses by its `replaces` column, and gives the sheet its glosses.
    force: Replace an output even if something of the user's would be lost.
    format, encoding, key, text_column, sense_column, word_column, sheet, sense_key: How to read
        the files, where the defaults do not fit.
    """
    options = Options(
        format, encoding, key, text_column, sense_column, word_column, sheet, sense_key
    )
    sources = [listed(source) for source in listed(corpora)]  # type: ignore[arg-type]
    _check_arguments(sources, output, output_metrics, [key, inventory], force)
    people = [_read(source, options, inventory) for source in sources]
    names = [
        own.name if isinstance(source[0], str | os.PathLike) else f"corpus {number}"
        for number, (source, own) in enumerate(zip(sources, people, strict=True), 1)
    ]
    targets = _align(people)
    items = _shared(targets)
    if not items:
        raise WsdError(
            f"{', '.join(names)}: have no labelled target in common. Each person must label the "
            "same uses, as in copies of one sheet."
        )
    disputed = [item for item in items if len(set(item.senses)) > 1]
    metrics = {
        **_scores(items, len(people)),
        "disagreements": len(disputed),
        "confusions": _confusions(disputed),
        "labelled_by_some": sum(len(item.labels) < len(people) for item in items),
        "labelled_by_one": len(targets) - len(items),
        "people": [
            {"name": name, "labels": sum(number in labels for labels in targets.values())}
            for number, name in enumerate(names)
        ],
        "skipped": dict(sum((own.skipped for own in people), Counter[str]())),
        "notes": list(dict.fromkeys(note for own in people for note in own.notes)),
    }
    if output:
        rows = list(_sheet(disputed, names, _sense_lists(items, people)))
        write_file(Path(output), rows, Job(), ["senses", "picked"])
    if output_metrics:
        write_json(output_metrics, metrics)
    return metrics


def _check_arguments(
    sources: Sequence[list],
    output: str | Path | None,
    metrics: str | Path | None,
    other_inputs: list,
    force: bool,
) -> None:
    if len(sources) < 2 or not all(sources):
        raise WsdError("Give two corpora or more, one for each person.")
    if output:
        check_output(Path(output), among=TABLE_OUTPUTS)
    if output and metrics and Path(output).resolve() == Path(metrics).resolve():
        raise WsdError(f"{output}: is given for both the sheet and the metrics. Choose two files.")
    for path, kind in (output, "sheet"), (metrics, "agreement"):
        check_replaceable(path, kind, inputs=[*sources, *other_inputs], force=force)


def _read(source: Inputs, options: Options, inventory: Any) -> Corpus:
    """Without the inventory's examples, on which all would seem to agree."""
    corpus = read_corpus(
        source, options, inventory, with_examples=False, tables=["labels", "checks"]
    ).gold(allow_empty=True)
    corpus = corpus.chosen()
    if GUESSES in corpus.skipped:
        corpus.skipped[_GUESSES] = corpus.skipped.pop(GUESSES)
    if not corpus.records:
        counts = "; ".join(f"{count} {reason}" for reason, count in corpus.skipped.items())
        raise WsdError(
            f"{corpus.name}: has no labels to compare ({counts or 'it is empty'}). Give a file "
            "whose senses a person filled in."
        )
    return corpus


def _align(people: Sequence[Corpus]) -> dict[tuple[int, int], dict[int, _Label]]:
    """Each target's labels by person. Copies of a sentence are paired in their order."""
    targets: dict[tuple[int, int], dict[int, _Label]] = defaultdict(dict)
    uses = iter(identify_targets(record for corpus in people for record in corpus.records))
    for person, corpus in enumerate(people):
        copies: Counter[int] = Counter()
        for identity, record, target in islice(
            uses, sum(len(own.targets) for own in corpus.records)
        ):
            targets[identity, copies[identity]][person] = _Label(record, target)
            copies[identity] += 1
    return targets


def _shared(targets: Mapping[tuple[int, int], dict[int, _Label]]) -> list[_Item]:
    shared = {key: labels for key, labels in targets.items() if len(labels) > 1}
    spellings = {key: labels[min(labels)].spelling for key, labels in shared.items()}
    words = merge_spellings(spellings.values())
    return [_Item(key[0], words[spellings[key]], labels) for key, labels in shared.items()]


def _scores(items: Sequence[_Item], n_people: int) -> dict[str, Any]:
    by_word = defaultdict(list)
    for _, word, labels in items:
        by_word[word].append({person: (word, own.senses) for person, own in labels.items()})
    words = {word: agreement(ratings, n_people) for word, ratings in by_word.items()}
    kappas = [own["kappa"] for own in words.values() if own["kappa"] is not None]
    return {
        **agreement([own for ratings in by_word.values() for own in ratings], n_people),
        "method": "Cohen" if n_people == 2 else "Fleiss",
        "mean_word_kappa": sum(kappas) / len(kappas) if kappas else None,
        "words": words,
    }


def _confusions(disputed: Iterable[_Item]) -> list[dict[str, Any]]:
    counts = Counter(
        (item.word, pair) for item in disputed for pair in combinations(sorted(set(item.senses)), 2)
    )
    return [
        {"word": word, "senses": list(pair), "items": count}
        for (word, pair), count in counts.most_common()
    ]


def _sense_lists(items: Iterable[_Item], people: Sequence[Corpus]) -> Lexicon:
    """The senses to choose from: those that are listed, and those that anyone gave."""
    listed_senses: Inventory = {w: own for corpus in people for w, own in corpus.inventory.items()}
    senses: Inventory = {}
    for _, word, labels in items:
        glosses = senses.setdefault(word, dict(listed_senses.get(word, {})))
        for label in labels.values():
            glosses |= {sense: glosses.get(sense) for sense in senses_of(label.target)}
    return Lexicon({}, [], senses)


def _sheet(disputed: Iterable[_Item], names: Sequence[str], senses: Lexicon) -> Iterator[Record]:
    """A row for each target. One label settles its copies too."""
    columns = [f"label {number}: {Path(name).name}" for number, name in enumerate(names, 1)]
    distinct = {item.identity: item for item in disputed}
    for _, word, labels in sorted(distinct.values(), key=lambda item: item.word):
        record, target = labels[min(labels)]
        given = {
            column: labels[person].senses if person in labels else ""
            for person, column in enumerate(columns)
        }
        kept = {key: target[key] for key in ("start", "end", *CITATION_KEYS) if key in target}
        blank = blank_for_labelling(kept | {"word": word, "picked": _PICKED}, senses, None, None)
        yield Record.at(record.place, {**record, **given, "targets": [blank]})
