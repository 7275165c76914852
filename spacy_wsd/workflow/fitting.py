"""From a corpus and a config to fitted components."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.language import Language
from thinc.api import Config

from ..data.label import LabelledText
from ..features.hub_encoder import INSTALL, has_torch
from ..formats.records import Record, senses_of
from ..pipeline.assembly import members, wsd_components
from ..pipeline.base import NO_BASE, load_base
from ..pipeline.ensemble import Ensemble
from ..text.fold import builtin_folding
from ..util.errors import WsdError
from .config import load_config, make_pipeline, set_base, set_encoder
from .corpus import Corpus
from .docs import annotated_docs, base_name, labelled_text

_MOSTLY, _MANY, _FEW_SENSES = 0.5, 0.1, 50


@dataclass(frozen=True)
class Settings:
    """The options that choose a model, which `train`, `select` and `audit` share."""

    preset: str | None = None
    config: str | Path | None = None
    base: str | Path | None = None
    gold_tokens: bool = False
    encoder: str | Path | None = None
    overrides: Mapping[str, Any] | None = None

    def config_for(self, corpus: Corpus) -> Config:
        preset = self.preset
        if not (preset or self.config) and is_mostly_glosses(corpus):
            preset = "transformer"
            if not has_torch() and not self.encoder:
                raise WsdError(
                    f"{corpus.name}: many senses rest only on glosses, which only the preset "
                    f"`transformer` reads well. {INSTALL}. Or, to go by the examples and labels "
                    "alone, give --preset fast."
                )
            corpus.notes.append("Many senses rest only on glosses, so the preset is `transformer`.")
        config = load_config(preset, self.config, self.overrides)
        if self.encoder:
            set_encoder(config, str(self.encoder))
        base = base_name(self.base, self.gold_tokens)
        configured = config["paths"]["base"]
        set_base(config, base or (corpus.base if configured == NO_BASE else None) or configured)
        return config


def is_mostly_glosses(corpus: Corpus) -> bool:
    """A large inventory with few labels counts as such, even if most senses have an example."""
    if not corpus.inventory:
        return False
    targets = [(record, target) for record in corpus.records for target in record.targets]
    words = builtin_folding().words([record.locate(target).word for record, target in targets])
    shown = {
        (word, s) for word, (_, own) in zip(words, targets, strict=True) for s in senses_of(own)
    }
    listed = zip(
        builtin_folding().words(list(corpus.inventory)), corpus.inventory.values(), strict=True
    )
    glossed = {(word, sense) for word, senses in listed for sense, gloss in senses.items() if gloss}
    kinds = Counter(bool(target.get("example")) for _, target in targets)
    share = len(glossed - shown) / max(len(glossed | shown), 1)
    is_large = len(glossed) > _FEW_SENSES and kinds[True] > kinds[False]
    return share > (_MANY if is_large else _MOSTLY)


class Fitting:
    """WSD components that keep their instances, and so can be cross-validated."""

    def __init__(self, config: Config, corpus: Corpus) -> None:
        self.corpus, self.base = corpus, config["paths"]["base"]
        self._annotator = load_base(self.base)
        self.components: Language = make_pipeline(config, self._annotator.vocab)

    def words(self) -> tuple[set[str], list[str]]:
        """Those that the model will learn from labels, and from glosses."""
        corpus, first = self.corpus, members(self.components)[0].learner.recipe
        words = {own.locate(target).word for own in corpus.records for target in own.targets}
        glossed = (word for word, senses in corpus.inventory.items() if any(senses.values()))
        return words, list(glossed if first.gloss else ())

    def read(self, taught: Sequence[LabelledText] = ()) -> None:
        """`taught` has a teacher's labels."""
        learners, docs = [pipe.learner for pipe in members(self.components)], None
        texts = [*map(labelled_text, self.corpus.records), *taught]
        if self.base != NO_BASE:
            more = (Record.at("an unlabelled text", {"text": text}) for text, _ in taught)
            entities = any("entities" in learner.recipe.needs for learner in learners)
            docs = annotated_docs(
                [*self.corpus.records, *more], self._annotator, self.base, entities
            )
        for learner in learners:
            learner.start(texts, docs, self.corpus.inventory)

    def fit(self, taught: Sequence[LabelledText] = ()) -> "Fitting":
        self.read(taught)
        for pipe in wsd_components(self.components):
            if isinstance(pipe, Ensemble):
                pipe.initialize(list, nlp=self.components)
            else:
                pipe.fit()
        return self
