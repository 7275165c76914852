"""The pipeline that `train --start` adds to."""

from functools import cached_property
from pathlib import Path

import spacy
from spacy.language import Language

from ..model.disambiguator import Disambiguator
from ..model.loading import load_disambiguator
from .assembly import disambiguator_of, wsd_components
from .folders import NOTICE_FILE, Model, is_saved, load_model, model_folder


class Start:
    def __init__(self, source: Model) -> None:
        self._source = source
        self._folder = model_folder(source) if is_saved(source) else None
        self.name = str(self._folder or "the pipeline to start from")

    @cached_property
    def model(self) -> Disambiguator:
        if self._folder:
            return load_disambiguator(self._folder)
        return disambiguator_of(load_model(self._source))

    @property
    def notice(self) -> Path | None:
        return next(self._folder.glob(NOTICE_FILE), None) if self._folder else None

    def open(self) -> Language:
        """A copy of its own. One that annotates a corpus keeps the words, and must not be saved."""
        nlp = load_model(self._source)
        if self._folder:
            return nlp
        copy = spacy.util.load_model_from_config(nlp.config, meta=dict(nlp.meta))
        return copy.from_bytes(nlp.to_bytes())

    def holding(self, model: Disambiguator) -> Language:
        """The pipeline as it was, but for what its components have learnt."""
        nlp = self.open()
        for component, step in zip(wsd_components(nlp), model.steps, strict=True):
            component.take(step)
        for name in "cross_validation", "held_out_examples":
            nlp.meta.pop(name, None)
        nlp.meta["performance"] = {}
        return nlp
