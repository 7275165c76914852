"""What a model was trained to read from a Doc, and the check that a Doc has it."""

from dataclasses import dataclass, field

import numpy as np
from spacy.language import Language
from spacy.vocab import Vocab

from ..util.errors import WsdError
from .batch import Batch

TOKEN_SOURCES = ("auto", "text", "doc", "gold")

# Fewer tokens than this can all have one tag, or only tags unseen in a small corpus, by chance.
_ENOUGH_TOKENS = 4


@dataclass
class Requirements:
    source: str = "text"  # "text": only doc.text; "doc": a pipeline's tokens; "gold": a corpus's.
    tags: list[str] = field(default_factory=list)
    tags_complete: bool = False  # Whether `tags` is all of a tagger's labels.
    vectors: str = ""

    def note_tags(self, batch: Batch) -> None:
        self.tags = sorted({*self.tags, *batch.tags.names} - {""})

    def note_tagger(self, nlp: Language) -> None:
        labels = tagger_labels(nlp)
        if self.source == "doc" and 2 * len(labels.intersection(self.tags)) > len(self.tags):
            self.tags, self.tags_complete = sorted(labels.union(self.tags)), True

    def check(self, name: str, needs: set[str], batch: Batch, used: np.ndarray) -> None:
        """`used` numbers the Docs that have targets."""
        if "vectors" in needs:
            self.check_vectors(name, batch.docs[0].vocab)
        if self.source == "text":
            return
        if "tags" in needs or (self.source == "gold" and "tokens" in needs):
            self._check_tags(name, batch, used)
        if "entities" in needs and not batch.count_per_doc(batch.entity_marks > 0)[used].all():
            raise WsdError(
                f"`{name}` was trained with entities, but NER has not run on this Doc. {self._fix}"
            )

    def check_vectors(self, name: str, vocab: Vocab) -> None:
        if not vocab.vectors.size:
            raise WsdError(
                f"`{name}` needs word vectors, and the pipeline has none. "
                "Use a base with vectors, such as zh_core_web_md."
            )
        if describe_vectors(vocab) != self.vectors:
            raise WsdError(
                f"`{name}` was trained with other word vectors ({self.vectors}) than this "
                f"pipeline's ({describe_vectors(vocab)}). {self._fix}"
            )

    def _check_tags(self, name: str, batch: Batch, used: np.ndarray) -> None:
        tags = batch.tags
        is_tag = np.array([tag not in ("", "_SP") for tag in tags.names])[tags.ids]
        n_tagged = batch.count_per_doc(is_tag)[used]
        if not n_tagged.all():
            raise WsdError(
                f"`{name}` was trained with part-of-speech tags, but this Doc has none. {self._fix}"
            )
        is_known = is_tag & np.array([tag in self.tags for tag in tags.names])[tags.ids]
        n_known = batch.count_per_doc(is_known)[used]
        if self.tags_complete:
            is_foreign = 2 * n_known < n_tagged
        else:
            is_foreign = (n_known == 0) & (n_tagged >= _ENOUGH_TOKENS)
        if is_foreign.any():
            theirs = sorted({token.tag_ for token in batch.docs[used[is_foreign.argmax()]]})
            raise WsdError(
                f"`{name}` was trained with another tag set ({', '.join(self.tags[:8])}) than this "
                f"Doc's ({', '.join(theirs[:8])}). {self._fix}"
            )
        if self.tags_complete and len(tags.names) == 1:
            self._check_tagger_saw_the_text(batch)

    def _check_tagger_saw_the_text(self, batch: Batch) -> None:
        for doc in batch.docs:
            if len(doc) >= _ENOUGH_TOKENS and len({token.is_punct for token in doc}) == 2:
                raise WsdError(
                    f"Every token of this Doc, punctuation too, is tagged {doc[0].tag_}. That "
                    "happens when a tagger runs without its `tok2vec` component: enable it."
                )

    @property
    def _fix(self) -> str:
        if self.source == "gold":
            return (
                "A model trained with --gold-tokens cannot read raw text: give rows with `tokens` "
                "and `tags`, or train again without --gold-tokens."
            )
        return "Run it after the base pipeline that it was trained with, or train it on this one."


def describe_vectors(vocab: Vocab) -> str:
    vectors = vocab.vectors
    return f"{vectors.shape[0]} by {vectors.shape[1]}, {vectors.n_keys} keys"


def tagger_labels(nlp: Language) -> set[str]:
    return {
        label
        for name, component in nlp.components
        if "token.tag" in nlp.get_pipe_meta(name).assigns
        for label in getattr(component, "labels", ())
    }
