"""The labelled instances that a model was given, kept in memory until it is saved."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .classifiers.base import Task
from .context.contexts import Contexts
from .context.finder import Mark
from .context.fold import fold_word
from .context.hashing import hash_strings, scramble
from .context.lexicon import NOT_THIS_WORD, Entry, by_frequency, merge_spellings


class Label(NamedTuple):
    word: str
    surface: str  # The text at the target, which may be another form of the word.
    senses: tuple[str, ...]


class Instance(NamedTuple):
    label: Label
    key: int
    sentence: int
    mark: Mark
    features: np.ndarray


class WordData(NamedTuple):
    entry: Entry
    task: Task
    owners: np.ndarray  # The instance behind each row; one with two right senses has two rows.


def instance_keys(contexts: Contexts, labels: Sequence[Label]) -> np.ndarray:
    """Digests of sentence, place and label, by which `update` knows what it has seen."""
    names = ["\0".join([fold_word(label.word), *sorted(label.senses)]) for label in labels]
    return scramble(contexts.place_digests() + hash_strings(names))


def make_instances(
    contexts: Contexts, labels: Sequence[Label], features: np.ndarray
) -> list[Instance]:
    keys, sentences = instance_keys(contexts, labels).tolist(), contexts.digests().tolist()
    bounds = np.stack([contexts.firsts, contexts.starts, contexts.ends, contexts.lasts], 1).tolist()
    texts: dict[int, str] = {}  # A long sentence with many targets is copied once.
    instances = []
    for n, (label, (first, start, end, last)) in enumerate(zip(labels, bounds, strict=True)):
        if sentences[n] not in texts:
            texts[sentences[n]] = contexts.text.text[first:last]
        mark = texts[sentences[n]], start - first, end - first, label.senses != (NOT_THIS_WORD,)
        instances.append(Instance(label, keys[n], sentences[n], mark, features[n]))
    return instances


def group_by_word(instances: Sequence[Instance]) -> tuple[dict[str, WordData], dict[str, str]]:
    """Each word's task and each spelling's word, whatever order the instances came in."""
    spellings = merge_spellings(instance.label.word for instance in instances)
    rows: dict[str, list[tuple[int, str, int]]] = defaultdict(list)
    forms = defaultdict(list)
    for n, instance in enumerate(instances):
        word = spellings[instance.label.word]
        rows[word].extend((instance.key, sense, n) for sense in instance.label.senses)
        forms[instance.label.surface].append(word)
    for form in sorted(forms.keys() - spellings.keys()):
        spellings[form] = by_frequency(forms[form])[0]

    words = {}
    for word in sorted(rows):
        _, senses, owners = zip(*sorted(rows[word]), strict=True)
        entry = Entry.from_labels(senses)
        numbers = {sense: number for number, sense in enumerate(entry.senses)}
        task = Task(
            np.stack([instances[n].features for n in owners]),
            np.array([numbers[sense] for sense in senses]),
            np.array([instances[n].sentence for n in owners], np.uint64),
            len(numbers),
        )
        words[word] = WordData(entry, task, np.array(owners))
    return words, spellings
