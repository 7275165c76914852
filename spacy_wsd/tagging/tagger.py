"""Records in, answers out, with as little of a pipeline as its WSD components need."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..corpus.reading import known_words
from ..data.answer import Answer
from ..data.inventory import MODEL_WRITTEN, NOT_THIS_WORD, Entry
from ..data.target import Target
from ..formats.records import ACCEPTED, SENSES_ARE, UNCHECKED, Job, Options, Record, as_label
from ..model.batch import Batch, Given, by_text
from ..model.loading import load_disambiguator
from ..model.member import Answers
from ..pipeline.folders import Model, is_saved, load_model, model_folder
from ..text.finder import check_find_mode
from ..util.memory import no_collection

_OF_A_LABEL = ("weights", UNCHECKED, ACCEPTED)


class Tagger:
    """spaCy is imported only for a model that reads a base's annotation."""

    def __init__(
        self,
        model: Model,
        threshold: float | None = None,
        find: str = "auto",
        words: Iterable[str] | None = None,
    ) -> None:
        check_find_mode(find)
        self.find, self._nlp = find, None
        disambiguator = load_disambiguator(model_folder(model)) if is_saved(model) else None
        if disambiguator is None or disambiguator.needs:
            from ..pipeline.assembly import disambiguator_of

            self._nlp = load_model(model)
            disambiguator = disambiguator_of(self._nlp)
        self.disambiguator = disambiguator.with_threshold(threshold)
        self.lexicon = self.disambiguator.lexicon
        self.words = None if words is None else frozenset(known_words(words, self.lexicon))

    def job(self, options: Options) -> Job:
        """For reading texts to tag."""
        return Job(options, streaming=True, is_word=self.lexicon.has)

    @no_collection()
    def tag(self, records: Sequence[Record]) -> Answers:
        """Puts the answers into the records too."""
        results = self.answer(records)
        answers = by_text(results.answers, results.places, len(records))
        for record, of_text in zip(records, answers, strict=True):
            if "targets" in record:
                record["targets"] = self._answered(record, of_text, results.entries)
            else:
                record["targets"] = [
                    _fields(answer, results.entries)
                    for answer in of_text
                    if answer.sense != NOT_THIS_WORD
                ]
        return results

    def answer(self, records: Sequence[Record], batch: Batch | None = None) -> Answers:
        return self.run(records, batch)[self.disambiguator.key]

    def run(self, records: Sequence[Record], batch: Batch | None = None) -> dict[str, Answers]:
        """Each step's answers under its key."""
        given = Given.of([given_targets(record, self.lexicon.has) for record in records])
        given = given._replace(words=self.words)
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

    def _answered(
        self, record: Record, answers: Sequence[Answer], entries: Mapping[str, Entry]
    ) -> list[dict[str, Any]]:
        by_target, targets = {answer[:3]: answer for answer in answers}, []
        by_range = {answer[:2]: answer for answer in answers}  # For a later model's words.
        for target in record.targets:
            start, end, word = record.locate(target)
            if (word := self.lexicon.resolve(word) or word) not in (self.words or [word]):
                continue
            answer = by_target.get((start, end, word), by_range[start, end])
            kept = {key: value for key, value in as_label(target).items() if key not in _OF_A_LABEL}
            targets.append(kept | _fields(answer, entries))
        return targets


def given_targets(record: Record, is_word: Callable[[str], bool]) -> list[Target] | None:
    """None if they are to be found. CoNLL-U can hold a sense only on a token."""
    if "targets" in record:
        return list(map(record.locate, record.targets))
    if record.source is None or (ranges := record.token_targets()) is None:
        return None
    text = record["text"]
    return [Target(a, b, text[a:b]) for a, b in ranges if is_word(text[a:b])]


def runs_on(records: Sequence[Record]) -> bool:
    """Whether they are lines of a file of plain text, and so each other's surroundings."""
    return bool(records and records[0].file) and records[0].keys() <= {"text", "commentary"}


def _fields(answer: Answer, entries: Mapping[str, Entry]) -> dict[str, Any]:
    start, end, word, sense, probs, familiarity = answer
    fields = {
        "start": start,
        "end": end,
        "word": word,
        "sense": sense,
        "score": max(probs) if probs else None,
        "probs": dict(zip(entries[word].senses, probs, strict=True)) if probs else {},
        "familiarity": familiarity,
    }
    if sense and (gloss := entries[word].gloss(sense)):
        fields["gloss"] = gloss
    if probs and entries[word].is_ready_made:
        fields[SENSES_ARE] = MODEL_WRITTEN
    return fields
