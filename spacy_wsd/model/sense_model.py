"""All that one `wsd` component has learnt."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..data.label import Label
from ..features.encoded import EncoderFeatures
from ..features.remembering import Remembering
from ..heads.base import Params
from ..heads.classifier import Recipe, Selection
from ..heads.familiarity import familiarity, log_odds_of_new_sense
from ..heads.names import NameFilter
from ..text.contexts import Contexts
from ..text.finder import Finder
from ..text.fold import folding_of
from ..text.identity import Identity, are_among
from ..text.lexicon import Lexicon
from ..text.phrases import Phrase
from .architectures import ARCHITECTURES
from .evidence import Evidence, TrainedUses
from .old_digests import OldDigests
from .tuning import Tuning
from .voter import Voter, blend, softmax

_TARGETS_PER_STEP = 16_384  # Bounds the feature matrix of a very long text.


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


class Prediction(NamedTuple):
    """For some targets of one word, which are `rows` of their batch."""

    word: str
    rows: list[int]
    probs: np.ndarray
    declined: np.ndarray | None = None
    familiarity: np.ndarray | None = None
    in_name: np.ndarray | None = None  # Whether each is part of a name.


@dataclass
class SenseModel:
    architecture: str
    finder: Finder
    voters: list[Voter]
    gloss: Voter | None = None  # It reads the last voter's features.
    label_shares: dict[str, float] = field(default_factory=dict)  # For words that have both.
    familiar: dict[str, Params] = field(default_factory=dict)
    common_centre: np.ndarray | None = None  # For the familiarity of words that come later.
    requirements: Requirements = field(default_factory=Requirements)
    steps: list[dict[str, Any]] = field(default_factory=list)  # Of greedy selection.
    evidence: dict[str, bytes] = field(default_factory=dict)  # Each word's, packed.
    old_digests: OldDigests | None = None
    tuning: Tuning | None = None
    names: NameFilter | None = None
    style: str | None = None  # That of the ready-made model which it is, or started from.

    def copy(self) -> "SenseModel":
        """One whose words can be refitted without changing this one. It shares the arrays."""
        return replace(
            self,
            finder=replace(self.finder, lexicon=self.lexicon.copy()),
            voters=[voter.copy() for voter in self.voters],
            gloss=self.gloss and self.gloss.copy(),
            label_shares=dict(self.label_shares),
            familiar=dict(self.familiar),
            evidence=dict(self.evidence),
        )

    def only(self, words: Collection[str]) -> "SenseModel":
        """A copy that knows no other words."""
        model = self.copy()
        voters, lexicon = [*model.voters, *filter(None, [model.gloss])], model.lexicon
        tables: list[dict[str, Any]] = [model.label_shares, model.familiar, model.evidence]
        tables += [table for own in voters for table in (own.params, own.word_weights)]
        others = lexicon.entries.keys() - words
        for table in [*tables, lexicon.entries, lexicon.unlearnt]:
            for word in others & table.keys():
                del table[word]
        lexicon = lexicon.without_forms(others)
        lexicon.set_phrases(lexicon.phrases)
        model.finder = replace(model.finder, lexicon=lexicon)
        return model

    def remembering(self) -> "SenseModel":
        """A copy whose encoder reads no use twice."""
        model = self.copy()
        if features := self.encoder_features:
            features = Remembering.like(features)
            for voter in filter(None, [model.encoder_voter, model.gloss]):
                voter.classifier = voter.classifier.with_features(features)
        return model

    @property
    def lexicon(self) -> Lexicon:
        return self.finder.lexicon

    @property
    def recipe(self) -> Recipe:
        """With the settings that were chosen."""
        gloss = self.gloss.classifier if self.gloss else None
        return Recipe([voter.classifier for voter in self.voters], gloss=gloss)

    @property
    def open_recipe(self) -> Recipe:
        """The one to go on from: with every template that is counted, and its choices open."""
        if not self.tuning:
            return self.recipe
        pairs = zip(self.recipe.classifiers, self.tuning.settings, strict=True)
        classifiers = [classifier.with_settings(settings) for classifier, settings in pairs]
        selection = Selection("weights" if self.tuning.template_fit else "none")
        return Recipe(classifiers, selection, self.recipe.gloss)

    @cached_property
    def needs(self) -> frozenset[str]:
        """What it reads from a base pipeline."""
        return self.requirements.among(self.recipe.needs)

    @property
    def first_voter(self) -> Voter:
        """The one that reads templates, if any does."""
        return self.voters[0]

    @property
    def encoder_voter(self) -> Voter:
        """The one that reads an encoder or word vectors, if any does."""
        return self.voters[-1]

    @property
    def encoder_features(self) -> EncoderFeatures | None:
        return self.recipe.encoder_features

    @property
    def has_large_encoder(self) -> bool:
        return bool(self.encoder_features and not self.encoder_features.is_small)

    @cached_property
    def trained_uses(self) -> TrainedUses:
        return TrainedUses(self.evidence)

    def set_evidence(self, word: str, evidence: Evidence | None) -> None:
        self.__dict__.pop("trained_uses", None)
        if evidence:
            self.evidence[word] = evidence.pack()
        else:
            self.evidence.pop(word, None)

    def known_labels(self, contexts: Contexts, words: Sequence[str]) -> dict[int, Label]:
        """By row: the label that a person gave the use in training, or saw and accepted."""
        old = self.old_digests
        labels = old.labels_of(contexts, words, self.lexicon) if old else {}
        for row, given in enumerate(self.trained_uses.labels_of(Identity(contexts).uses)):
            if known := [label for label in given if label.source.is_known]:
                senses = list(dict.fromkeys(sense for label in known for sense in label.shares))
                labels[row] = known[0] if len(known) == 1 else Label.of(senses)
        return labels

    def is_labelled(self, contexts: Contexts) -> np.ndarray:
        """Whether training had each use with a label that was no bare guess."""
        trained = self.trained_uses
        is_labelled = are_among(Identity(contexts).uses, trained.marks["use"][~trained.is_guess])
        return (
            is_labelled | self.old_digests.has_uses(contexts) if self.old_digests else is_labelled
        )

    def has_seen(self, contexts: Contexts) -> np.ndarray:
        """Whether training had each use, its sentence, or a near copy of it."""
        identity, marks = Identity(contexts), self.trained_uses.marks
        is_seen = are_among(identity.uses, marks["use"])
        is_seen |= are_among(identity.sentences[:, None], marks["sentence"])
        is_seen |= are_among(identity.likenesses, marks["likenesses"])
        return is_seen | self.old_digests.has_sentences(contexts) if self.old_digests else is_seen

    def phrases_of(self, contexts: Contexts, words: Sequence[str]) -> dict[int, Phrase]:
        phrases = self.lexicon.phrases_at(contexts.text, contexts.starts, contexts.ends)
        return {row: phrase for row, phrase in phrases.items() if phrase.word == words[row]}

    def predict(self, contexts: Contexts, words: Sequence[str]) -> Iterator[Prediction]:
        """A word with one sense needs no features, unless it has uses to be compared with.
        Nor does a use that a phrase settles."""
        entries, pinned = self.lexicon.entries, self.phrases_of(contexts, words)
        rows_by_sense = defaultdict(list)
        for row, phrase in pinned.items():
            rows_by_sense[phrase.word, phrase.sense].append(row)
        for (word, sense), rows in rows_by_sense.items():
            probs = np.zeros((len(rows), len(entries[word].senses)))
            probs[:, list(entries[word].senses).index(sense)] = 1
            yield Prediction(word, rows, probs)
        settled = {w for w in set(words) if len(entries[w].senses) == 1 and w not in self.familiar}
        open_rows: Sequence[int] = range(len(words))
        if settled or pinned:
            for word, rows in _by_word(words).items():
                if word in settled and (rows := [row for row in rows if row not in pinned]):
                    yield Prediction(word, rows, np.full((len(rows), 1), 1 - entries[word].reserve))
            open_rows = [n for n, word in enumerate(words) if not (word in settled or n in pinned)]
        for at in range(0, len(open_rows), _TARGETS_PER_STEP):
            step = open_rows[at : at + _TARGETS_PER_STEP]
            is_all = len(step) == len(words)
            some = contexts if is_all else contexts.subset(np.array(step))
            features = [voter.classifier.features(some) for voter in self.voters]
            for word, places in _by_word(words if is_all else [words[n] for n in step]).items():
                of_word = [matrix.take(places, axis=0) for matrix in features]
                rows = places if is_all else [step[n] for n in places]
                yield self.predict_word(word, rows, of_word)

    def predict_word(self, word: str, rows: list[int], features: list[np.ndarray]) -> Prediction:
        """From each voter's features of the targets, which are these `rows` of their batch."""
        first, declined = self.first_voter, None
        if word in first.params:
            declined = first.classifier.head.declines(first.params[word], features[0])
        known = familiarity(self.familiar[word], features[-1]) if word in self.familiar else None
        in_name = self.names.in_name(word, features[-1]) if self.names else None
        return Prediction(word, rows, self.probs(word, features), declined, known, in_name)

    def probs(self, word: str, features: Sequence[np.ndarray]) -> np.ndarray:
        probs, reserve = self._shares(word, features), self.lexicon.entries[word].reserve
        return probs * (1 - reserve) if reserve else probs

    def _shares(self, word: str, features: Sequence[np.ndarray]) -> np.ndarray:
        """Among the senses that the model has."""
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
            "gloss": self.gloss.to_dict() if self.gloss else None,
            "label_shares": self.label_shares,
            "familiar": self.familiar,
            "requirements": asdict(self.requirements),
            "steps": self.steps,
            "common_centre": self.common_centre,
            "evidence": self.evidence,
            "old_digests": self.old_digests,
            "tuning": self.tuning,
            "names": self.names,
            "style": self.style,
        }

    def to_files(self) -> dict[str, bytes]:
        return self.encoder_features.to_files() if self.encoder_features else {}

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
            gloss,
            data["label_shares"],
            data["familiar"],
            data["common_centre"],
            Requirements(**data["requirements"]),
            data["steps"],
            data["evidence"],
            data["old_digests"] and OldDigests(*data["old_digests"]),
            data["tuning"] and Tuning.from_data(data["tuning"]),
            data["names"] and NameFilter(*data["names"]),
            data["style"],
        )


def _by_word(words: Sequence[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, word in enumerate(words):
        places[word].append(place)
    return places
