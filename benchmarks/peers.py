"""What a user would build instead. Each peer trains on Docs, and writes spans to Docs."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import spacy
from sklearn.feature_extraction import DictVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

from spacy_wsd.model.member import TARGETS_KEY
from spacy_wsd.pipeline.config import load_config
from spacy_wsd.pipeline.spans import SPANS_KEY

SPANCAT_EPOCHS = 10


class Wsd:
    def __init__(self, preset: str) -> None:
        self.name = f"wsd ({preset})"
        config = dict(load_config(preset)["components"]["wsd"])
        self.pipe: Any = spacy.blank("zh").add_pipe(config.pop("factory"), config=config)

    def train(self, docs: Sequence[Doc]) -> None:
        self.pipe.initialize(lambda: [Example(doc, doc) for doc in docs])

    def annotate(self, docs: Sequence[Doc]) -> None:
        for _ in self.pipe.pipe(docs, batch_size=len(docs)):
            pass


class ScikitLearn:
    """A DictVectorizer and a MultinomialNB for each word, over He and Wang's hand-picked
    templates. It is batched by word, and finds whole tokens."""

    name = "scikit-learn"

    def __init__(self) -> None:
        self.models: dict[str, Any] = {}

    def train(self, docs: Sequence[Doc]) -> None:
        features, senses = defaultdict(list), defaultdict(list)
        for doc in docs:
            span = doc.spans[SPANS_KEY][0]
            features[span.kb_id_].append(_features(doc, [token.text for token in doc], span.start))
            senses[span.kb_id_].append(span.label_)
        for word, rows in features.items():
            model = make_pipeline(DictVectorizer(), MultinomialNB(alpha=0.1))
            self.models[word] = model.fit(rows, senses[word])

    def annotate(self, docs: Sequence[Doc]) -> None:
        features, places = defaultdict(list), defaultdict(list)
        for doc in docs:
            words = [token.text for token in doc]
            if TARGETS_KEY in doc.spans:
                targets = [(span.start, span.kb_id_) for span in doc.spans[TARGETS_KEY]]
            else:
                targets = [(at, word) for at, word in enumerate(words) if word in self.models]
            doc.spans[SPANS_KEY] = []
            for at, word in targets:
                features[word].append(_features(doc, words, at))
                places[word].append((doc, at))
        for word, rows in features.items():
            senses = self.models[word].classes_.tolist()
            probs = self.models[word].predict_proba(rows).tolist()
            for (doc, at), shares in zip(places[word], probs, strict=True):
                group = doc.spans[SPANS_KEY]
                group.append(Span(doc, at, at + 1, senses[shares.index(max(shares))]))
                group.attrs[str(at)] = shares


def _features(doc: Doc, words: list[str], at: int) -> dict[str, int]:
    before, after = (words[n] if 0 <= n < len(words) else "" for n in (at - 1, at + 1))
    tags = [doc[n].tag_ if 0 <= n < len(words) else "" for n in range(at - 2, at + 3)]
    entity = doc[at].ent_type_
    names = [
        *(f"W-1={before}", f"W0={words[at]}", f"W+1={after}"),
        *(f"P{n}={tag}" for n, tag in enumerate(tags)),
        *(f"WP-1={before}/{tags[1]}", f"WP+1={after}/{tags[3]}"),
        *(f"P-1P0={tags[1]}/{tags[2]}", f"P0P+1={tags[2]}/{tags[3]}"),
        *(f"InEntity={bool(entity)}", f"EType={entity}"),
        *(f"bag={word}" for word in words[max(at - 10, 0) : at] + words[at + 1 : at + 11]),
    ]
    return dict.fromkeys(names, 1)


class Spancat:
    """`spancat_singlelabel` with its default model, choosing among the word's own senses."""

    name = "spancat"

    def __init__(self) -> None:
        fix_random_seed(0)
        self.nlp = spacy.blank("zh")
        suggester = {"@misc": "spacy.preset_spans_suggester.v1", "spans_key": TARGETS_KEY}
        config = {"spans_key": SPANS_KEY, "suggester": suggester, "negative_weight": 0.0}
        self.pipe: Any = self.nlp.add_pipe("spancat_singlelabel", config=config)
        self.columns: dict[str, list[int]] = defaultdict(list)

    def train(self, docs: Sequence[Doc]) -> None:
        examples = [Example(doc, doc) for doc in docs]
        optimizer = self.nlp.initialize(lambda: examples)
        for span in (doc.spans[SPANS_KEY][0] for doc in docs):
            if (column := self.pipe.labels.index(span.label_)) not in self.columns[span.kb_id_]:
                self.columns[span.kb_id_].append(column)
        for _ in range(SPANCAT_EPOCHS):
            random.shuffle(examples)
            for batch in minibatch(examples, 16):
                self.pipe.update(batch, drop=0.1, sgd=optimizer)

    def annotate(self, docs: Sequence[Doc]) -> None:
        for batch in minibatch(docs, 64):
            for doc, scores in zip(batch, self.pipe.predict(batch)[1], strict=True):
                span = doc.spans[TARGETS_KEY][0]
                best = max(self.columns[span.kb_id_], key=scores.__getitem__)
                doc.spans[SPANS_KEY] = [Span(doc, span.start, span.end, self.pipe.labels[best])]
