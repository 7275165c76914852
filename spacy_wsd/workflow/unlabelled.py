"""`train --unlabelled`: a large encoder, fitted to the labels, labels more uses for the model."""

from pathlib import Path

import numpy as np

from ..data.label import LabelledText
from ..features.hub_encoder import require_torch
from ..features.small_encoder import BUILTIN
from ..formats.records import Job, Options
from ..pipeline.assembly import members
from ..text.contexts import Contexts
from ..text.hashing import look_up
from ..text.style import Passages
from ..training.teaching import soft_labels
from ..util.errors import WsdError
from .corpus import Corpus
from .fitting import Fitting, Settings
from .reading import Source, listed, read_texts
from .sampling import contexts_of, sample_uses

_MOST_PER_WORD, _MOST_USES = 300, 30_000
_RARE_STYLE = 0.15


def taught_texts(
    corpus: Corpus, texts: Source, teacher: str | Path | None, options: Options
) -> list[LabelledText]:
    if teacher != BUILTIN:
        require_torch("--unlabelled")
    config = Settings("transformer", base="none", encoder=teacher).config_for(corpus)
    fit = members(Fitting(config, corpus).fit().components)[0].fit()
    assert fit is not None
    finder, job = fit.model.finder, Job(options, streaming=True, is_word=fit.model.lexicon.has)
    words = {
        name
        for name, word in fit.words.items()
        if len(word.entry.senses) > 1 and (word.has_classifier or not fit.dataset.is_dictionary)
    }

    def are_classical(contexts: Contexts) -> np.ndarray:
        passages = Passages(contexts.text, finder.style_weights)
        return passages.are_classical(contexts.starts, contexts.ends)

    styles = (
        are_classical(contexts_of(corpus.records[-2000:], finder)) if corpus.records else [0, 1]
    )
    is_wanted = np.array([1 - np.mean(styles), np.mean(styles)]) > _RARE_STYLE

    def wanted(contexts: Contexts) -> np.ndarray:
        """New sentences, in the style of the labelled ones."""
        is_new = ~look_up(fit.model.digests.sentences, contexts.sentence_digests())[1]
        return is_new & is_wanted[are_classical(contexts).astype(np.intp)]

    size = max(1, min(_MOST_PER_WORD, _MOST_USES // max(len(words), 1)))
    items = [Path(texts)] if isinstance(texts, str) else listed(texts)
    sample = sample_uses(read_texts(items, job), finder, size, wanted=wanted)
    uses = [use for word, of_word in sample.uses.items() if word in words for use in of_word]
    if not uses:
        raise WsdError("The unlabelled texts hold no new use of a word that has several senses.")
    targets = [use.locate(use.targets[0]) for use in uses]
    labels = soft_labels(fit, contexts_of(uses, finder), [target.word for target in targets])
    corpus.notes += [*job.notes, f"The teacher labelled {len(uses):,} more uses."]
    return [
        LabelledText(use["text"], {target: label})
        for use, target, label in zip(uses, targets, labels, strict=True)
    ]
