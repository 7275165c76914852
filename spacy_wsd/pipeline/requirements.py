"""The check that a Doc has what a model was trained to read."""

from dataclasses import replace
from zlib import crc32

import numpy as np
from spacy.language import Language
from spacy.vocab import Vocab
from thinc.api import to_numpy

from ..model.sense_model import Requirements
from ..util.errors import WsdError
from .doc_table import DocTable

# Fewer tokens than this can all have one tag, or only tags unseen in a small corpus, by chance.
_ENOUGH_TOKENS = 4


def with_tagger(requirements: Requirements, nlp: Language) -> Requirements:
    """With all the tagger's labels, if the corpus's tags are evidently its own."""
    labels, seen = tagger_labels(nlp), requirements.tags
    if requirements.source == "doc" and 2 * len(labels.intersection(seen)) > len(seen):
        return replace(requirements, tags=sorted(labels.union(seen)), tags_complete=True)
    return requirements


def check_annotation(
    requirements: Requirements, needs: frozenset[str], table: DocTable, used: np.ndarray
) -> None:
    """`used` numbers the Docs that have targets."""
    if "tags" in needs or (requirements.source == "gold" and "tokens" in needs):
        _check_tags(requirements, table, used)
    if "entities" in needs and not table.count_per_doc(table.entity_marks > 0)[used].all():
        raise _error(requirements, "entities, but NER has not run on this Doc")


def check_vectors(requirements: Requirements, vocab: Vocab) -> None:
    if not vocab.vectors.size:
        raise WsdError(
            "The WSD model needs word vectors, and the pipeline has none. "
            "Use a base with vectors, such as zh_core_web_md."
        )
    if describe_vectors(vocab) != requirements.vectors:
        theirs, ours = describe_vectors(vocab), requirements.vectors
        raise _error(requirements, f"other word vectors ({ours}) than this pipeline's ({theirs})")


def _check_tags(requirements: Requirements, table: DocTable, used: np.ndarray) -> None:
    ids, names = table.tags.ids, table.tags.tag_set.names
    is_tag = np.array([name not in ("", "_SP") for name in names])
    is_known = is_tag & [name in requirements.tags for name in names]
    if not is_known.all():
        n_tagged, n_known = (table.count_per_doc(own.take(ids))[used] for own in (is_tag, is_known))
        if not n_tagged.all():
            raise _error(requirements, "part-of-speech tags, but this Doc has none")
        if requirements.tags_complete:
            is_foreign = 2 * n_known < n_tagged
        else:
            is_foreign = (n_known == 0) & (n_tagged >= _ENOUGH_TOKENS)
        if is_foreign.any():
            found = sorted({token.tag_ for token in table.docs[used[is_foreign.argmax()]]})
            ours, theirs = ", ".join(requirements.tags[:8]), ", ".join(found[:8])
            raise _error(requirements, f"another tag set ({ours}) than this Doc's ({theirs})")
    if requirements.tags_complete and len(names) == 1:
        for doc in table.docs:
            if len(doc) >= _ENOUGH_TOKENS and len({token.is_punct for token in doc}) == 2:
                raise WsdError(
                    f"Every token of this Doc, punctuation too, is tagged {doc[0].tag_}. That "
                    "happens when a tagger runs without its `tok2vec` component: enable it."
                )


def _error(requirements: Requirements, cause: str) -> WsdError:
    fix = "Run it after the base pipeline that it was trained with, or train it on this one."
    if requirements.source == "gold":
        fix = (
            "A model trained with --gold-tokens cannot read raw text: give rows with `tokens` "
            "and `tags`, or train again without --gold-tokens."
        )
    return WsdError(f"The WSD model was trained with {cause}. {fix}")


def describe_vectors(vocab: Vocab) -> str:
    vectors = vocab.vectors
    return f"{vectors.shape[0]} by {vectors.shape[1]}, {vectors.n_keys} keys"


def vectors_checksum(vocab: Vocab) -> int:
    return crc32(np.ascontiguousarray(to_numpy(vocab.vectors.data)).data)


def tagger_labels(nlp: Language) -> set[str]:
    return {
        label
        for name, component in nlp.components
        if "token.tag" in nlp.get_pipe_meta(name).assigns
        for label in getattr(component, "labels", ())
    }
