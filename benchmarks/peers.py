"""What a user would build instead. Each peer trains on Docs, and writes spans to Docs."""

import pickle
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spacy
from sklearn.feature_extraction import DictVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

from spacy_wsd.text.templates import parse_template
from spacy_wsd.pipeline.spans import SPANS_KEY, TARGETS_KEY, read_target

SPANCAT_EPOCHS = 20


class Wsd:
    def __init__(self, templates: Sequence[str]) -> None:
        self.nlp = spacy.blank("zh")
        self.pipe: Any = self.nlp.add_pipe("wsd")

    def train(self, docs: Sequence[Doc]) -> None:
        self.pipe.initialize(lambda: [Example(doc, doc) for doc in docs])

    def annotate(self, docs: Sequence[Doc]) -> None:
        for _ in self.pipe.pipe(docs, batch_size=len(docs)):
            pass

    def save(self, folder: Path) -> None:
        self.pipe.to_disk(folder)

    def load(self, folder: Path) -> None:
        self.pipe.from_disk(folder)


class ScikitLearn:
    """DictVectorizer and MultinomialNB for each word, over the same templates, batched by word."""

    def __init__(self, templates: Sequence[str]) -> None:
        self.templates = [parse_template(name) for name in templates]
        self.models: dict[str, Any] = {}

    def features(self, span: Span) -> dict[str, int]:
        start, end, word = read_target(span)
        tokens = [(token.text, token.tag_) for token in span.doc]
        text = "".join(token for token, _ in tokens)
        host = text[span.start_char : span.end_char]
        rests = text[span.start_char : start], text[end : span.end_char]
        before, after = ([(rest, span[0].tag_)] if rest else [] for rest in rests)
        left, right = before + tokens[: span.start][::-1], after + tokens[span.end :]
        sides: dict[str, Any] = {
            "W": [[w for w, _ in side] for side in (left, right)],
            "P": [[tag for _, tag in side] for side in (left, right)],
            "C": [text[:start][::-1], text[end:]],
            **{kind: [_in_clause(side, kind) for side in (left, right)] for kind in "NV"},
        }
        entity = span[0].ent_type_
        own = {"P": span[0].tag_, "Host": host, "EType": entity, "InEntity": str(bool(entity))}
        features = {}
        for template in self.templates:
            if template.is_bag:
                behind, ahead = sides[template.parts[0][0]]
                items = behind[: max(-template.places[0], 0)] + ahead[: max(template.places[-1], 0)]
                features.update({f"{template.name}={item}": 1 for item in items})
                continue
            values = [
                "".join(sides[kind][at > 0][abs(at) - 1 : abs(at)]) if at else own.get(kind, word)
                for kind, at in template.parts
            ]
            features[f"{template.name}={'/'.join(values)}"] = 1
        return features

    def train(self, docs: Sequence[Doc]) -> None:
        for word, spans in _by_word(docs, SPANS_KEY).items():
            model = make_pipeline(DictVectorizer(), MultinomialNB(alpha=0.1))
            self.models[word] = model.fit(map(self.features, spans), [s.label_ for s in spans])

    def annotate(self, docs: Sequence[Doc]) -> None:
        for word, spans in _by_word(docs, TARGETS_KEY).items():
            model = self.models[word]
            senses = model.classes_.tolist()
            for span, probs in zip(
                spans, model.predict_proba([self.features(s) for s in spans]).tolist(), strict=True
            ):
                sense = senses[probs.index(max(probs))]
                span.doc.spans[SPANS_KEY] = [Span(span.doc, span.start, span.end, sense)]
                span.doc.spans[SPANS_KEY].attrs["probs"] = probs

    def save(self, folder: Path) -> None:
        (folder / "models").write_bytes(pickle.dumps(self.models))

    def load(self, folder: Path) -> None:
        self.models = pickle.loads((folder / "models").read_bytes())


def _in_clause(side: list[tuple[str, str]], letter: str) -> list[str]:
    words = []
    for word, tag in side:
        if word in "，；：。！？":
            break
        if tag[:1].upper() == letter:
            words.append(word)
    return words


def _by_word(docs: Sequence[Doc], key: str) -> dict[str, list[Span]]:
    spans = defaultdict(list)
    for doc in docs:
        span = doc.spans[key][0]
        spans[span.kb_id_].append(span)
    return spans


class Spancat:
    """spaCy's `spancat_singlelabel` with its default model, on the given spans."""

    def __init__(self, templates: Sequence[str]) -> None:
        fix_random_seed(0)
        self.nlp = spacy.blank("zh")
        suggester = {"@misc": "spacy.preset_spans_suggester.v1", "spans_key": TARGETS_KEY}
        config = {"spans_key": SPANS_KEY, "suggester": suggester, "negative_weight": 0.0}
        self.pipe: Any = self.nlp.add_pipe("spancat_singlelabel", config=config)

    def train(self, docs: Sequence[Doc]) -> None:
        examples = [Example(doc, doc) for doc in docs]
        optimizer = self.nlp.initialize(lambda: examples)
        for _ in range(SPANCAT_EPOCHS):
            random.shuffle(examples)
            for batch in minibatch(examples, 16):
                self.pipe.update(batch, drop=0.1, sgd=optimizer)

    def annotate(self, docs: Sequence[Doc]) -> None:
        for _ in self.pipe.pipe(docs, batch_size=64):
            pass

    def save(self, folder: Path) -> None:
        self.pipe.to_disk(folder, exclude=["vocab"])

    def load(self, folder: Path) -> None:
        self.pipe.from_disk(folder, exclude=["vocab"])
