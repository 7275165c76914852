"""Rows in, rows out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..util.errors import WsdError
from ..formats.conll import Sentence
from ..formats.docbin import gold_token_doc
from ..formats.records import GUESS_KEYS, Record
from ..pipeline.answers import Sense, read_senses
from ..pipeline.base import annotate, classifiers, needed_components, plain_doc, wsd_components
from ..pipeline.spans import give_targets
from ..pipeline.wsd import check_threshold
from .contexts import chunks, find_in
from .corpus import Row, as_record
from .models import Model, load_model


class Tagger:
    """Runs as little of a pipeline as its WSD components need."""

    def __init__(self, model: Model, threshold: float | None = None) -> None:
        check_threshold(threshold)
        self.nlp: Language = load_model(model)
        self.threshold = threshold
        self.components = wsd_components(self.nlp)
        self.spans_key = self.components[-1].spans_key
        members = classifiers(self.nlp)
        members[0].require_trained()
        self.senses = members[0].senses  # The first member finds the targets.
        self._needs = {need for member in members for need in member.needs}
        self._reads_gold = any(
            member.requirements.source == "gold" and member.needs for member in members
        )

    def tag(self, records: Sequence[Record]) -> list[Record]:
        records = [self._with_token_targets(record) for record in records]
        wanted = self._may_have_targets(records)
        results = [record.with_targets([]) for record in records]
        # Without the zone, the vocabulary would keep every word of the corpus.
        with self.nlp.memory_zone():
            for n, doc in zip(wanted, self.run([records[n] for n in wanted]), strict=True):
                results[n] = self._answered(records[n], read_senses(doc, self.spans_key))
        return results

    def run(self, records: Sequence[Record]) -> list[Doc]:
        docs = self.prepare(records)
        for component in self.components:
            docs = list(component.pipe(docs, batch_size=max(len(docs), 1)))
        return docs

    def prepare(self, records: Sequence[Record]) -> list[Doc]:
        """Docs with the base's annotation and any given targets."""
        if self._reads_gold:
            docs = [gold_token_doc(self.nlp.vocab, record) for record in records]
        elif "tokens" in self._needs:
            texts = [record["text"] for record in records]
            docs = annotate(self.nlp, texts, needed_components(self.nlp, self._needs))
        else:
            docs = [plain_doc(self.nlp.vocab, record["text"]) for record in records]
        for doc, record in zip(docs, records, strict=True):
            if "targets" in record:
                give_targets(doc, dict.fromkeys(map(record.locate, record.targets)))
        return docs

    def _with_token_targets(self, record: Record) -> Record:
        """CoNLL-U can hold a sense only on a token, so there is nothing to find."""
        if "targets" in record or not isinstance(record.source, Sentence):
            return record
        text, resolve = record["text"], self.senses.lexicon.resolve
        ranges = (own for own in record.source.rows if resolve(text[slice(*own)]))
        return record.with_targets([{"start": start, "end": end} for start, end in ranges])

    def _may_have_targets(self, records: Sequence[Record]) -> list[int]:
        texts = ["" if "targets" in record else record["text"] for record in records]
        pairs = enumerate(zip(records, find_in(self.senses.finder, texts), strict=True))
        return [
            n for n, (record, found) in pairs if found or record.targets or self._is_raw(record)
        ]

    def _is_raw(self, record: Record) -> bool:
        """Raw text for a gold-token model goes on, to be refused."""
        return self._reads_gold and "tokens" not in record

    def _answered(self, record: Record, senses: Sequence[Sense]) -> Record:
        if "targets" not in record:
            return record.with_targets([self._fields(sense) for sense in senses])
        by_target = {(sense.start, sense.end, sense.word): sense for sense in senses}
        targets = []
        for target in record.targets:
            start, end, word = record.locate(target)
            sense = by_target[start, end, self.senses.lexicon.resolve(word) or word]
            kept = {key: value for key, value in target.items() if key not in GUESS_KEYS}
            targets.append(kept | self._fields(sense))
        return record.with_targets(targets)

    def _fields(self, sense: Sense) -> dict[str, Any]:
        is_sure = (sense.score or 0) >= (self.threshold or 0)
        return {
            "start": sense.start,
            "end": sense.end,
            "word": sense.word,
            "sense": sense.sense if is_sure else None,
            "score": sense.score,
            "probs": dict(sense.probs),
            **({"gloss": sense.gloss} if sense.gloss and is_sure else {}),
        }


def as_records(rows: Row | Iterable[Row]) -> Iterator[Record]:
    if isinstance(rows, Path):
        raise WsdError(f"`tag` takes texts and rows. For the file {rows}, use `tag_files`.")
    rows = [rows] if isinstance(rows, str | Mapping) else rows
    return (as_record(row, number) for number, row in enumerate(rows, 1))


def tag(model: Model, rows: Row | Iterable[Row], *, threshold: float | None = None) -> list[dict]:
    """A row of the JSONL form for each text or row. Without targets, they are found."""
    tagger = Tagger(model, threshold)
    return [dict(row) for chunk in chunks(as_records(rows)) for row in tagger.tag(chunk)]
