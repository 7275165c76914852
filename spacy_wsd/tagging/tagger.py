"""Records in, answers out, with as little of a pipeline as its WSD components need."""

from bisect import insort
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from ..corpus.reading import known_words
from ..data.answer import Answer
from ..data.inventory import A_NAME, MODEL_WRITTEN, NO_ENTRY, NOT_THIS_WORD, Entry
from ..data.label import Label, Source
from ..data.target import Target
from ..formats.records import (
    ACCEPTED,
    SENSES_ARE,
    UNCHECKED,
    Job,
    Options,
    Record,
    as_label,
    as_sense,
    is_guess,
)
from ..model.batch import Batch, Given, by_text
from ..model.disambiguator import Disambiguator
from ..model.member import Answers
from ..pipeline.folders import Model
from ..text.finder import check_find_mode
from ..training.instances import Annotated
from ..util.memory import no_collection
from .labels import Labels
from .opening import opened

_OF_A_LABEL = ("weights", UNCHECKED, ACCEPTED)
_NO_USE: dict[str, Any] = {"sense": NOT_THIS_WORD, "probs": {NOT_THIS_WORD: 1.0}}


class Tagger:
    """spaCy is imported only for a model that reads a base's annotation."""

    def __init__(
        self,
        model: Model | Disambiguator,
        threshold: float | None = None,
        find: str | None = None,
        words: Iterable[str] | None = None,
    ) -> None:
        check_find_mode(find)
        self.find = find
        disambiguator, self._nlp = (
            (model, None) if isinstance(model, Disambiguator) else opened(model)
        )
        self.disambiguator = disambiguator.with_threshold(threshold)
        self.lexicon = self.disambiguator.lexicon
        self.words = None if words is None else frozenset(known_words(words, self.lexicon))

    def with_model(self, model: Disambiguator, words: Iterable[str] | None = None) -> "Tagger":
        """Another on the same base."""
        tagger = Tagger(model, find=self.find, words=words)
        tagger._nlp = self._nlp
        return tagger

    @property
    def annotated(self) -> Annotated | None:
        """How its base reads more labels."""
        if self._nlp is None:
            return None
        from ..pipeline.annotators import BaseAnnotator

        nlp = self._nlp
        return Annotated(frozenset(), [], "", lambda _, needs: BaseAnnotator(nlp, needs))

    def job(self, options: Options) -> Job:
        """For reading texts to tag."""
        return Job(options, streaming=True, is_word=self.lexicon.has)

    @no_collection()
    def tag(
        self, records: Sequence[Record], labels: Labels | None = None, lists_dropped: bool = False
    ) -> Answers:
        """Puts the answers into the records too. A person's label takes the place of one."""
        batch = self.batch(records)
        results = self.answer(records, batch)
        entries, known = (
            results.entries,
            labels.at(records, batch, results.places) if labels else {},
        )
        targets = [answer_fields(answer, entries) for answer in results.answers]
        for row, label in known.items():
            answer = results.answers[row]
            targets[row] = _labelled(answer, label, entries)
            results.answers[row] = Answer(
                *answer[:3], max(label.shares, key=label.shares.__getitem__)
            )
        for record, of_text in zip(
            records, by_text(targets, results.places, len(records)), strict=True
        ):
            if "targets" in record:
                record["targets"] = self._answered(record, of_text)
            elif lists_dropped:
                record["targets"] = list(map(_as_dropped, of_text))
            else:
                record["targets"] = [own for own in of_text if own["sense"] != NOT_THIS_WORD]
        if labels or lists_dropped:
            return _with_passed_over(records, batch, results, labels or Labels(), lists_dropped)
        return results

    def answer(
        self, records: Sequence[Record], batch: Batch | None = None, drops_names: bool = False
    ) -> Answers:
        """`drops_names` treats given targets as if they had been found."""
        return self.run(records, batch, drops_names)[self.disambiguator.key]

    def run(
        self, records: Sequence[Record], batch: Batch | None = None, drops_names: bool = False
    ) -> dict[str, Answers]:
        """Each step's answers under its key."""
        given = Given.of([given_targets(record, self.lexicon.has) for record in records])
        given = given._replace(words=self.words, drops_names=drops_names)
        return self.disambiguator(batch or self.batch(records), given, self.find, runs_on(records))

    def batch(self, records: Sequence[Record]) -> Batch:
        texts = [record["text"] for record in records]
        if self._nlp is None or not (needs := self.disambiguator.needs):
            return Batch(texts)
        from ..pipeline.annotators import BaseAnnotator, DocAnnotator
        from ..pipeline.doc_table import DocTable
        from ..pipeline.docbin import gold_token_doc

        if self.disambiguator.reads_gold:
            docs = [gold_token_doc(self._nlp.vocab, record) for record in records]
            return Batch(texts, DocAnnotator(DocTable(docs)))
        return Batch(texts, BaseAnnotator(self._nlp, needs))

    def _answered(self, record: Record, answers: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        by_target, targets = {(own["start"], own["end"], own["word"]): own for own in answers}, []
        by_range = {key[:2]: own for key, own in by_target.items()}  # For a later model's words.
        for target in record.targets:
            start, end, word = record.locate(target)
            if (word := self.lexicon.resolve(word) or word) not in (self.words or [word]):
                continue
            if _is_only_listed(target):
                targets.append(target)
                continue
            kept = {key: value for key, value in as_label(target).items() if key not in _OF_A_LABEL}
            targets.append(kept | by_target.get((start, end, word), by_range[start, end]))
        return targets


def _with_passed_over(
    records: Sequence[Record], batch: Batch, results: Answers, labels: Labels, lists_all: bool
) -> Answers:
    """Adds to the records the matches that a label makes uses, or else lists them all."""
    matches = results.passed_over()
    labelled = labels.of_matches(records, batch, matches)
    added = {match: Answer(*match[1:4], max(own.shares)) for match, own in labelled.items()}
    for match in matches if lists_all else labelled:
        if match in labelled:
            target = _labelled(added[match], labelled[match], results.entries)
        else:
            target = answer_fields(Answer(*match[1:4]), {}) | _NO_USE | {"held_by": match.host}
        insort(records[match.text]["targets"], target, key=itemgetter("start"))
    places = np.array([match[:3] for match in added], np.intp).reshape(-1, 3)
    return results._replace(
        places=np.concatenate([results.places, places]),
        answers=[*results.answers, *added.values()],
        passed_over=lambda: [match for match in matches if match not in labelled],
    )


def _as_dropped(target: dict[str, Any]) -> dict[str, Any]:
    """The filter for names drops a target whatever its senses' scores."""
    probs = target.get("probs")
    if probs and target["sense"] == NOT_THIS_WORD and probs.get(NOT_THIS_WORD) != target["score"]:
        return target | _NO_USE | {"score": None, "held_by": A_NAME}
    return target


def _is_only_listed(target: Mapping[str, Any]) -> bool:
    """Whether it is a match that `--dropped` listed, and that nobody has made a use since."""
    return "held_by" in target and is_guess(target) and target.get("sense") == NOT_THIS_WORD


def _labelled(answer: Answer, label: Label, entries: Mapping[str, Entry]) -> dict[str, Any]:
    sense = as_sense(list(label.shares))
    fields = {"start": answer.start, "end": answer.end, "word": answer.word, "sense": sense}
    if isinstance(sense, str) and (gloss := entries.get(answer.word, NO_ENTRY).gloss(sense)):
        fields["gloss"] = gloss
    return fields | {ACCEPTED: True} if label.source == Source.ACCEPTED else fields


def given_targets(record: Record, is_word: Callable[[str], bool]) -> list[Target] | None:
    """None if they are to be found. CoNLL-U can hold a sense only on a token."""
    if "targets" in record:
        return [record.locate(own) for own in record.targets if not _is_only_listed(own)]
    if record.source is None or (ranges := record.token_targets()) is None:
        return None
    text = record["text"]
    return [Target(a, b, text[a:b]) for a, b in ranges if is_word(text[a:b])]


def runs_on(records: Sequence[Record]) -> bool:
    """Whether they are lines of a file of plain text, and so each other's surroundings."""
    return bool(records) and records[0].runs_on


def answer_fields(answer: Answer, entries: Mapping[str, Entry]) -> dict[str, Any]:
    start, end, word, sense, probs, familiarity = answer
    entry = entries[word] if probs or sense else NO_ENTRY
    fields = {
        "start": start,
        "end": end,
        "word": word,
        "sense": sense,
        "score": max(probs) if probs else None,
        "probs": dict(zip(entry.senses, probs or (), strict=False)),
        "familiarity": familiarity,
    }
    if sense and any(entry.glosses) and (gloss := entry.gloss(sense)):
        fields["gloss"] = gloss
    if probs and entry.is_ready_made:
        fields[SENSES_ARE] = MODEL_WRITTEN
    return fields
