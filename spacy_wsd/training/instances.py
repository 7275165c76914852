"""Labelled texts, read into the instances that a learner keeps."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..data.inventory import Inventory
from ..data.label import Label, LabelledText
from ..data.target import Target
from ..features.base import Features
from ..model.batch import Annotator, Batch, to_places
from ..model.evidence import MARKS
from ..model.sense_model import Requirements
from ..text.contexts import Contexts
from ..text.finder import Finder
from ..text.fold import Folding
from ..text.identity import Identity
from ..text.lexicon import Lexicon
from ..text.style import Passages
from ..util.errors import WsdError
from ..util.progress import track

_TEXTS_PER_BATCH, _TARGETS_PER_STEP = 2048, 512
_MANY_EXAMPLES, _MOST_EXAMPLES, _EXAMPLES_PER_SENSE = 20_000, 100_000, (6, 12)


class Annotated(NamedTuple):
    """What a base pipeline says of some labelled texts."""

    layers: frozenset[str]  # Those of "tags" and "entities" that it gives.
    tags: list[str]
    vectors: str
    annotator: Callable[[Sequence[int], frozenset[str]], Annotator]  # For these texts and needs.


class Origin(NamedTuple):
    """Where a label was read. It is never saved."""

    text: LabelledText
    target: Target
    spelling: str  # The text at the target, which may be another form of the word.
    script: int
    is_classical: bool


class Instance(NamedTuple):
    label: Label
    marks: bytes  # A row of the type MARKS.
    features: list[np.ndarray | None]  # For each classifier, unless a saved model lacks them.
    origin: Origin | None = None  # None: it comes from a saved model.


def marks_of(instances: Sequence[Instance]) -> np.ndarray:
    return np.frombuffer(b"".join([instance.marks for instance in instances]), MARKS)


class Labelled(NamedTuple):
    """A batch of labels. The lists run beside the contexts."""

    contexts: Contexts
    texts: list[LabelledText]
    targets: list[Target]
    labels: list[Label]

    def take(self, rows: np.ndarray) -> "Labelled":
        columns = ([column[row] for row in rows.tolist()] for column in self[1:])
        return Labelled(self.contexts.subset(rows), *columns)  # type: ignore[arg-type]


def batches(
    texts: Sequence[LabelledText],
    folding: Folding,
    annotated: Annotated | None = None,
    requirements: Requirements | None = None,
    needs: frozenset[str] = frozenset(),
) -> Iterator[Labelled]:
    if needs and not annotated:
        raise WsdError("This model needs word vectors. Give a --base such as zh_core_web_md.")
    numbers = [number for number, text in enumerate(texts) if text.labels]
    for at in track(range(0, len(numbers), _TEXTS_PER_BATCH), "Reading the corpus"):
        some = numbers[at : at + _TEXTS_PER_BATCH]
        chosen = [texts[number] for number in some]
        annotator = annotated.annotator(some, needs) if annotated and needs else None
        batch = Batch([text.text for text in chosen], annotator)
        places = to_places(text.labels for text in chosen)
        yield Labelled(
            batch.contexts(places, folding, requirements or Requirements(), needs),
            [text for text in chosen for _ in text.labels],
            [target for text in chosen for target in text.labels],
            [label for text in chosen for label in text.labels.values()],
        )


def read_instances(batch: Labelled, features: Sequence[Features], finder: Finder) -> list[Instance]:
    contexts, rows = batch.contexts, [[] for _ in features]  # type: ignore[var-annotated]
    for at in track(range(0, len(contexts), _TARGETS_PER_STEP), "Reading contexts"):
        some = contexts.subset(slice(at, at + _TARGETS_PER_STEP))
        for column, reader in zip(rows, features, strict=True):
            column.extend(reader.for_training(some))
    spellings = contexts.text.as_written(contexts.starts, contexts.ends)
    passages = Passages(contexts.text, finder.style_weights)
    scripts = passages.scripts(contexts.starts).tolist()
    styles = passages.are_classical(contexts.starts, contexts.ends).tolist()
    origins = map(Origin, batch.texts, batch.targets, spellings, scripts, styles)
    marks = map(np.void.tobytes, _marks(batch, spellings, finder))
    return list(map(Instance, batch.labels, marks, map(list, zip(*rows, strict=True)), origins))


def _marks(batch: Labelled, spellings: Sequence[str], finder: Finder) -> np.ndarray:
    marks, identity = np.zeros(len(spellings), MARKS), Identity(batch.contexts)
    marks["use"], marks["sentence"] = identity.uses, identity.sentences
    marks["likenesses"] = identity.likenesses
    # A general dictionary's examples are often longer words, which have entries of their own.
    skips_examples = finder.lexicon.covers_language
    rows = np.flatnonzero(
        [not (label.is_taught or (label.is_example and skips_examples)) for label in batch.labels]
    )
    if len(rows):
        some = batch.take(rows)
        words = Lexicon.listing(
            {spellings[row]: {} for row in rows.tolist()}, finder.lexicon.folding
        )
        is_word = np.array([not label.is_refusal for label in some.labels])
        marks["hosts"][rows] = replace(finder, lexicon=words).judge_labelled(some.contexts, is_word)
    return marks


def has_many_examples(texts: Sequence[LabelledText]) -> bool:
    n_examples = sum(label.is_example for text in texts for label in text.labels.values())
    return n_examples > _MANY_EXAMPLES


def thinned(texts: Sequence[LabelledText], inventory: Inventory) -> list[LabelledText]:
    """A few of a dictionary's examples stand for all of a sense's. A lone sense needs none."""
    keys = [
        {
            target: (target.word, *label.shares)
            for target, label in text.labels.items()
            if label.is_example
        }
        for text in texts
    ]
    totals, results = Counter(key for examples in keys for key in examples.values()), []
    taken: Counter[tuple[str, ...]] = Counter()
    most = np.clip(_MOST_EXAMPLES // max(len(totals), 1), *_EXAMPLES_PER_SENSE).item()
    for text, examples in zip(texts, keys, strict=True):
        labels = dict(text.labels)
        for target, key in examples.items():
            taken[key] += 1
            is_lone = len(glosses := inventory.get(target.word, {})) == 1 and any(glosses.values())
            if is_lone or taken[key] > most:
                del labels[target]
            else:
                weight = totals[key] / min(totals[key], most)
                labels[target] = labels[target]._replace(weight=weight)
        results.append(text._replace(labels=labels))
    return results
