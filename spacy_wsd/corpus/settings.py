"""From options and a corpus to the config of a new model."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thinc.api import Config

from ..data.inventory import NOT_THIS_WORD
from ..features.hub_encoder import INSTALL, has_torch
from ..formats.records import senses_of
from ..pipeline.annotating import base_name
from ..pipeline.base import NO_BASE
from ..pipeline.config import load_config, model_sections, set_base, set_encoder
from ..text.finder import check_find_mode
from ..text.hosts import with_hosts
from ..text.lexicon import merge_spellings
from ..text.style import Passages, builtin_style_weights
from ..util.errors import WsdError
from .merging import Corpus
from .uses import contexts_of

_MOSTLY, _MANY, _FEW_SENSES = 0.5, 0.1, 50
_ENOUGH_TEXTS, _FEW_LABELS = 1000, 10


@dataclass(frozen=True)
class Settings:
    """The options that choose a model, which `train`, `select` and `audit` share."""

    preset: str | None = None
    config: str | Path | None = None
    base: str | Path | None = None
    gold_tokens: bool = False
    encoder: str | Path | None = None
    overrides: Mapping[str, Any] | None = None
    find: str | None = None

    def config_for(self, corpus: Corpus) -> Config:
        preset = self.preset
        if not (preset or self.config) and is_mostly_glosses(corpus):
            preset = "transformer"
            if not has_torch() and not self.encoder:
                raise WsdError(
                    f"{corpus.name}: many senses rest only on glosses, which only the preset "
                    f"`transformer` reads well. {INSTALL}. Or have `draft` write examples for "
                    "them. Or, to go by the examples and labels alone, give --preset fast."
                )
            corpus.notes.append("Many senses rest only on glosses, so the preset is `transformer`.")
        config = load_config(preset, self.config, self.overrides)
        if self.encoder:
            set_encoder(config, str(self.encoder))
        base = base_name(self.base, self.gold_tokens)
        configured = config["paths"]["base"]
        set_base(config, base or (corpus.base if configured == NO_BASE else None) or configured)
        self._set_find(config, corpus)
        return config

    def _set_find(self, config: Config, corpus: Corpus) -> None:
        check_find_mode(find := self.find)
        sections = [config["components"][name] for name in model_sections(config)]
        if not (find or any("find" in own for own in sections)) and is_inside_words(corpus):
            find = "all"
            corpus.notes.append(
                "Most labels lie inside longer words, as readings do, so the model takes every "
                "match (--find all)."
            )
        for section in sections if find else ():
            section["find"] = find


def is_inside_words(corpus: Corpus) -> bool:
    """Classical labels say nothing of it, since the segmenter is a modern one."""
    labelled = [
        record.with_targets(targets)
        for record in corpus.records[:: len(corpus.records) // _ENOUGH_TEXTS + 1]
        if (targets := [own for own in record.targets if _is_use(own)])
    ]
    if not labelled:
        return False
    contexts = contexts_of(labelled)
    text, ranges = contexts.text, (contexts.starts, contexts.ends)
    is_modern = ~Passages(text, builtin_style_weights()).are_classical(*ranges)
    is_inside = with_hosts(text, *ranges).is_bound & is_modern
    return bool(is_inside.mean() > _MOSTLY and is_inside.sum() >= _FEW_LABELS)


def _is_use(target: Mapping[str, Any]) -> bool:
    return not target.get("example") and senses_of(target) not in ([], [NOT_THIS_WORD])


def is_mostly_glosses(corpus: Corpus) -> bool:
    """A large inventory with few labels counts as such, even if most senses have an example."""
    if not corpus.inventory:
        return False
    targets = [
        (record.locate(own).word, own) for record in corpus.records for own in record.targets
    ]
    words = merge_spellings((spelling for spelling, _ in targets), corpus.inventory)
    shown = {(words[spelling], sense) for spelling, own in targets for sense in senses_of(own)}
    glossed = {
        (words[spelling], sense)
        for spelling, senses in corpus.inventory.items()
        for sense, gloss in senses.items()
        if gloss
    }
    kinds = Counter(bool(target.get("example")) for _, target in targets)
    share = len(glossed - shown) / max(len(glossed | shown), 1)
    is_large = len(glossed) > _FEW_SENSES and kinds[True] > kinds[False]
    return share > (_MANY if is_large else _MOSTLY)
