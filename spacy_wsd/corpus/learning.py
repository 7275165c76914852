"""Gives a corpus to trainers: those of a new model, or those of a saved one."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from thinc.api import Config

from ..data.label import LabelledText
from ..formats.records import Record
from ..model.disambiguator import Disambiguator
from ..pipeline.annotating import annotated
from ..pipeline.base import GOLD_BASE, NO_BASE, load_base
from ..pipeline.config import make_trainer
from ..pipeline.start import Start
from ..training.results import Results
from ..training.trainer import Trainer
from ..training.validation import cross_validated
from ..util.wording import shortened
from .merging import Corpus


class Training(NamedTuple):
    """A trainer for each model of a pipeline, with the texts that it was given."""

    parts: list[tuple[Trainer, Disambiguator, list[LabelledText]]]

    @property
    def model(self) -> Disambiguator:
        return Disambiguator([step for _, model, _ in self.parts for step in model.steps])

    def cross_validated(self, on_examples: bool = False) -> Results | None:
        parts = (
            cross_validated(model, own.fits, texts, on_examples) for own, model, texts in self.parts
        )
        tested = list(filter(None, parts))
        return reduce(Results.joined, tested) if tested else None


def read_into(
    trainer: Trainer, corpus: Corpus, base: str, taught: Sequence[LabelledText] = ()
) -> list[LabelledText]:
    """Returns the corpus's texts, as the trainer has them. `taught` has a teacher's labels."""
    texts, annotation = corpus.labelled_texts(), None
    if base != NO_BASE:
        more = (Record.at("an unlabelled text", {"text": own.text}) for own in taught)
        annotation = annotated([*corpus.records, *more], load_base(base), base, trainer.needs)
    trainer.start([*texts, *taught], corpus.inventory, annotation)
    return texts


def learn_anew(config: Config, corpus: Corpus, taught: Sequence[LabelledText] = ()) -> Training:
    trainer = make_trainer(config)
    texts = read_into(trainer, corpus, config["paths"]["base"], taught)
    return Training([(trainer, _fitted(trainer, corpus), texts)])


def _fitted(trainer: Trainer, corpus: Corpus) -> Disambiguator:
    for learner in trainer.learners:
        learner.add_phrases(corpus.phrases)
    model = trainer.fit()
    for member in model.members:
        member.model.lexicon.note_renamings(corpus.renamings)
    return model


def learn_more(start: Start, corpus: Corpus) -> Training:
    """A word goes to the last of the pipeline's models that knows it, and a new one to the last."""
    saved, annotation, parts = start.model, None, []
    if saved.needs:
        base = GOLD_BASE if saved.reads_gold else start.name
        annotation = annotated(corpus.records, start.open(), base, saved.needs)

    def owner(spelling: str) -> int:
        knowing = (n for n, model in enumerate(saved.leads) if model.lexicon.has(spelling))
        return max(knowing, default=len(saved.leads) - 1)

    all_texts = corpus.labelled_texts()
    for number, part in enumerate(saved.parts):
        texts = [
            text._replace(
                labels={t: own for t, own in text.labels.items() if owner(t.word) == number}
            )
            for text in all_texts
        ]
        inventory = {word: own for word, own in corpus.inventory.items() if owner(word) == number}
        renamings = {word: own for word, own in corpus.renamings.items() if owner(word) == number}
        trainer = Trainer.of(part)
        if replaced := trainer.add(texts, inventory, renamings, annotation, corpus.drafted):
            words = ", ".join(shortened(replaced, 20))
            corpus.notes.append(f"Your senses take the place of the ready-made ones for: {words}.")
        parts.append((trainer, _fitted(trainer, corpus), texts))
    return Training(parts)
