"""All that one `wsd` component has learnt."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..features.encoded import EncoderFeatures
from ..heads.base import Params
from ..heads.classifier import Recipe
from ..heads.familiarity import familiarity, log_odds_of_new_sense
from ..text.contexts import Contexts
from ..text.finder import Finder
from ..text.fold import folding_of
from ..text.lexicon import Lexicon
from .architectures import ARCHITECTURES
from .voter import Voter, blend, softmax

_TARGETS_PER_STEP = 4096  # Bounds the feature matrix of a very long text.


@dataclass
class Requirements:
    """What a model was trained to read beside the text."""

    source: str = "text"  # "text": only the text; "doc": a pipeline's tokens; "gold": a corpus's.
    tags: list[str] = field(default_factory=list)
    tags_complete: bool = False  # Whether `tags` is all of a tagger's labels.
    vectors: str = ""

    def among(self, needs: frozenset[str]) -> frozenset[str]:
        """Those that a base must meet. Tokens and tags can also come from the text."""
        return needs & {"vectors"} if self.source == "text" else needs


class Digests(NamedTuple):
    """Sorted hashes of what the model was trained on."""

    instances: np.ndarray
    sentences: np.ndarray
    uses: np.ndarray


class Prediction(NamedTuple):
    """For some targets of one word, which are `rows` of their batch."""

    word: str
    rows: list[int]
    probs: np.ndarray
    declined: np.ndarray | None = None
    familiarity: np.ndarray | None = None


@dataclass
class SenseModel:
    architecture: str
    finder: Finder
    voters: list[Voter]
    digests: Digests
    gloss: Voter | None = None  # It reads the last voter's features.
    label_shares: dict[str, float] = field(default_factory=dict)  # For words that have both.
    familiar: dict[str, Params] = field(default_factory=dict)
    requirements: Requirements = field(default_factory=Requirements)
    steps: list[dict[str, Any]] = field(default_factory=list)  # Of greedy selection.

    @property
    def lexicon(self) -> Lexicon:
        return self.finder.lexicon

    @property
    def recipe(self) -> Recipe:
        """With the settings that were chosen."""
        gloss = self.gloss.classifier if self.gloss else None
        return Recipe([voter.classifier for voter in self.voters], gloss=gloss)

    @cached_property
    def needs(self) -> frozenset[str]:
        """What it reads from a base pipeline."""
        return self.requirements.among(self.recipe.needs)

    @property
    def has_large_encoder(self) -> bool:
        features = self.voters[-1].classifier.features
        return isinstance(features, EncoderFeatures) and not features.is_small

    def predict(self, contexts: Contexts, words: Sequence[str]) -> Iterator[Prediction]:
        """A word with one sense needs no features, unless it has uses to be compared with."""
        entries = self.lexicon.entries
        settled = {w for w in set(words) if len(entries[w].senses) == 1 and w not in self.familiar}
        open_rows: Sequence[int] = range(len(words))
        if settled:
            for word, rows in _by_word(words).items():
                if word in settled:
                    yield Prediction(word, rows, np.ones((len(rows), 1)))
            open_rows = [row for row, word in enumerate(words) if word not in settled]
        for at in range(0, len(open_rows), _TARGETS_PER_STEP):
            step = open_rows[at : at + _TARGETS_PER_STEP]
            is_all = len(step) == len(words)
            some = contexts if is_all else contexts.subset(np.array(step))
            features = [voter.classifier.features(some) for voter in self.voters]
            for word, places in _by_word(words if is_all else [words[n] for n in step]).items():
                of_word = [matrix.take(places, axis=0) for matrix in features]
                rows = places if is_all else [step[n] for n in places]
                yield self._predict_word(word, rows, of_word)

    def _predict_word(self, word: str, rows: list[int], features: list[np.ndarray]) -> Prediction:
        first, declined = self.voters[0], None
        if word in first.params:
            declined = first.classifier.head.declines(first.params[word], features[0])
        known = familiarity(self.familiar[word], features[-1]) if word in self.familiar else None
        return Prediction(word, rows, self.probs(word, features), declined, known)

    def probs(self, word: str, features: Sequence[np.ndarray]) -> np.ndarray:
        """From each voter's features of the word's targets."""
        n_senses, from_labels = len(self.lexicon.entries[word].senses), None
        for voter, rows in zip(self.voters, features, strict=True):
            if word in voter.params:
                scores = voter.scores(word, rows, n_senses)
                from_labels = scores if from_labels is None else from_labels + scores
        if self.gloss and word in self.gloss.params:
            from_glosses = self.gloss.scores(word, features[-1], n_senses)
            if from_labels is None:
                return softmax(from_glosses)
            if word in self.familiar and not (is_labelled := np.isfinite(from_labels)).all():
                odds = log_odds_of_new_sense(familiarity(self.familiar[word], features[-1]))
                from_glosses += odds[:, None] * ~is_labelled
            return blend(from_labels, from_glosses, self.label_shares[word])
        return np.ones((len(features[0]), 1)) if from_labels is None else softmax(from_labels)

    def to_dict(self) -> dict[str, Any]:
        return {
            "architecture": self.architecture,
            "folding": self.lexicon.folding.tables,
            "lexicon": self.lexicon.to_dict(),
            "finder": self.finder.to_dict(),
            "voters": [voter.to_dict() for voter in self.voters],
            "digests": self.digests,
            "gloss": self.gloss.to_dict() if self.gloss else None,
            "label_shares": self.label_shares,
            "familiar": self.familiar,
            "requirements": asdict(self.requirements),
            "steps": self.steps,
        }

    def to_files(self) -> dict[str, bytes]:
        return self.voters[-1].classifier.features.to_files()

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], files: Mapping[str, bytes]) -> "SenseModel":
        *others, last = (recipe := ARCHITECTURES[data["architecture"]]()).classifiers
        last = last.with_features(last.features.with_files(files))
        pairs = zip(data["voters"], [*others, last], strict=True)
        voters = [Voter.from_dict(saved, classifier) for saved, classifier in pairs]
        gloss = None
        if recipe.gloss and data["gloss"]:
            features = voters[-1].classifier.features
            gloss = Voter.from_dict(data["gloss"], recipe.gloss)
            gloss.classifier = gloss.classifier.with_features(features)
        lexicon = Lexicon.from_dict(data["lexicon"], folding_of(data["folding"]))
        return cls(
            data["architecture"],
            Finder(lexicon, **data["finder"]),
            voters,
            Digests(*data["digests"]),
            gloss,
            data["label_shares"],
            data["familiar"],
            Requirements(**data["requirements"]),
            data["steps"],
        )


def _by_word(words: Sequence[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, word in enumerate(words):
        places[word].append(place)
    return places
