"""The labels behind an earlier model may no longer exist anywhere else, so `train` guards them."""

from pathlib import Path

import numpy as np

from ..data.label import Source
from ..formats.records import chunks
from ..model.disambiguator import Disambiguator
from ..model.loading import load_disambiguator, wsd_sections
from ..model.old_digests import old_use_digests
from ..model.sense_model import SenseModel
from ..text.identity import Identity, are_among, link
from ..text.lexicon import merge_spellings
from ..util.errors import WsdError
from ..util.wording import shortened
from .merging import Corpus
from .uses import contexts_of

_MOST_LOST = 0.1


def check_keeps_labels(
    path: Path, corpus: Corpus, reads_glosses: bool, start: Disambiguator | None
) -> None:
    """An error if the model at `path` has much that the corpus and `start` lack."""
    try:
        old = load_disambiguator(path) if wsd_sections(path) else None
    except WsdError:  # Damaged or untrained, so nothing is lost.
        return
    if not old:
        return
    if words := _lost_words(old, corpus, reads_glosses, start):
        raise _refusal(
            path,
            f"knows words or labels which the new one would not: {', '.join(shortened(words, 5))}",
        )
    for model in old.leads:
        for is_kept in _kept_uses(model, corpus, start.leads if start else []):
            if (n_lost := int((~is_kept).sum())) > _MOST_LOST * len(is_kept):
                raise _refusal(
                    path,
                    f"has {len(is_kept)} labelled uses, of which the new one would lack {n_lost}",
                )


def _refusal(path: Path, loss: str) -> WsdError:
    return WsdError(
        f"{path}: holds a model that {loss}. To add to it, give --start {path}. To replace it, "
        "give --force. Or give the old corpus too, or choose another folder."
    )


def _lost_words(
    old: Disambiguator, corpus: Corpus, reads_glosses: bool, start: Disambiguator | None
) -> list[str]:
    labelled = {
        record.locate(target).word for record in corpus.records for target in record.targets
    }
    glossed = {
        word for word, own in corpus.inventory.items() if reads_glosses and any(own.values())
    }
    for word, entry in start.lexicon.entries.items() if start else ():
        (labelled if any(entry.priors) else glossed).add(word)
    entries = old.lexicon.entries
    words = merge_spellings([*entries, *labelled, *glossed])
    with_labels = set(map(words.get, labelled))
    known = with_labels.union(map(words.get, glossed))
    return [
        w for w in entries if words[w] not in (with_labels if any(entries[w].priors) else known)
    ]


def _kept_uses(model: SenseModel, corpus: Corpus, starts: list[SenseModel]) -> list[np.ndarray]:
    """Whether each distinct use is kept: of a person's labels, and of those with the examples."""
    new = [start.trained_uses.marks["use"] for start in starts]
    new_as_old = [start.old_digests.uses for start in starts if start.old_digests]
    for chunk in chunks(corpus.records):
        contexts = contexts_of(chunk, model.lexicon.folding)
        new.append(Identity(contexts).uses)
        new_as_old.append(old_use_digests(contexts))
    uses = model.trained_uses.marks["use"]
    sources = np.array([label.source for label in model.trained_uses.labels], int)
    is_kept, numbers = are_among(uses, np.concatenate([uses[:0], *new])), link(uses)
    of_old_format = np.zeros(0, bool)
    if old := model.old_digests:
        of_old_format = np.isin(old.uses, np.concatenate([old.uses[:0], *new_as_old]))
    return [
        np.append(of_old_format, is_kept[rows][np.unique(numbers[rows], return_index=True)[1]])
        for rows in (sources <= Source.ACCEPTED, sources <= Source.EXAMPLE)
    ]
