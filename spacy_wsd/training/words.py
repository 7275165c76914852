"""Sorts a dataset by word: each word's senses, the ways it is spelt, and its tasks."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..data.inventory import NOT_THIS_WORD, Entry, Inventory
from ..features.encoded import N_GLOSS_PARTS, N_PARTS, EncoderFeatures
from ..heads.base import Glosses, Task
from ..text.fold import Folding
from ..text.lexicon import Form, Lexicon, by_frequency, merge_spellings
from ..text.style import script_of
from ..util.progress import track
from .dataset import Dataset, Instance
from .folds import N_FOLDS

_GLOSSES_PER_STEP = 512


class Word(NamedTuple):
    entry: Entry
    numbers: list[int]  # Of the instance behind each row of its tasks.
    tasks: list[Task]  # One for each of the dataset's features.
    has_classifier: bool  # Of its own. With only glosses and examples, it needs none.

    @property
    def has_glosses(self) -> bool:
        return self.tasks[-1].glosses is not None


def sort_by_word(
    dataset: Dataset, folding: Folding, reads_glosses: bool
) -> tuple[Lexicon, dict[str, Word]]:
    """The same whatever order the instances came in. A word with nothing to learn has no Word."""
    instances = dataset.instances
    checked = [instance for instance in instances if not instance.label.is_taught]
    names = merge_spellings((instance.word for instance in checked), dataset.inventory)
    inventory: Inventory = {}
    for name, glosses in dataset.inventory.items():
        known = inventory.get(names[name], {})
        inventory[names[name]] = known | {s: gloss or known.get(s) for s, gloss in glosses.items()}
    numbers: dict[str, list[int]] = defaultdict(list)
    for number in sorted(range(len(instances)), key=lambda n: instances[n].id):
        numbers[names.get(instances[number].word, "")].append(number)
    entries = {}
    for word in sorted(set(names.values())):
        glosses = inventory.get(word, {})
        if reads_glosses and any(glosses.values()) and word in numbers:
            numbers[word] = _without_lone_refusals(numbers[word], instances)
        own = [instances[number] for number in numbers.get(word, ())]
        if (entry := _entry(own, glosses, reads_glosses)).senses:
            entries[word] = entry
    glossed = _gloss_features(dataset, entries, folding) if reads_glosses else {}
    words = {
        word: _word(dataset, entry, numbers[word], glossed.get(word), list(inventory.get(word, ())))
        for word, entry in entries.items()
        if word in glossed or numbers.get(word)
    }
    unlearnt = {
        word: rest
        for word, glosses in inventory.items()
        if (rest := {s: g for s, g in glosses.items() if s not in entries.get(word, ((),))[0]})
    }
    forms = _forms(checked, names, entries)
    return Lexicon(entries, forms, unlearnt, folding), words


def _without_lone_refusals(numbers: list[int], instances: Sequence[Instance]) -> list[int]:
    """As a word's only labelled sense, `-` would outweigh its glosses. The finder still learns."""
    labels = {number: instances[number].label for number in numbers}
    refusals = {n for n, label in labels.items() if set(label.shares) == {NOT_THIS_WORD}}
    if any(
        n not in refusals and not (own.is_example or own.is_taught) for n, own in labels.items()
    ):
        return numbers
    return [number for number in numbers if number not in refusals]


def _entry(
    instances: Sequence[Instance], glosses: Mapping[str, str | None], reads_glosses: bool
) -> Entry:
    counts: dict[str, float] = defaultdict(float)
    for label in (instance.label for instance in instances if not instance.label.is_taught):
        for sense, share in label.shares.items():
            counts[sense] += label.weight * share
    senses, total = sorted(counts, key=lambda sense: (-counts[sense], sense)), sum(counts.values())
    if reads_glosses:
        senses += [sense for sense, gloss in glosses.items() if gloss and sense not in counts]
    if not total and len(senses) == 1 < len(glosses):
        senses = []  # With nothing known of its rivals, one gloss would win with certainty.
    priors = [counts[sense] / total if total else 0.0 for sense in senses]
    return Entry(senses, priors, [glosses.get(sense) for sense in senses])


def _forms(
    instances: Sequence[Instance],
    names: Mapping[str, str],
    entries: Mapping[str, Entry],
) -> list[Form]:
    """Words' names come before their other forms, and of each the commonest first."""
    scripts: dict[str, int] = Counter()
    labelled, others = set(), defaultdict(list)
    for instance in instances:
        word, spelling = names[instance.word], instance.spelling
        # A simplified 后 that is labelled as 後 says nothing of the word 后.
        forms = {instance.word, spelling} if names.get(spelling, word) == word else {instance.word}
        if word in entries:
            scripts[spelling] += instance.script * (spelling in forms)
            others[spelling].append(word)
            labelled |= set() if instance.label.is_example else forms
    listed = script_of("".join(names))
    sizes = Counter(instance.word for instance in instances)
    ranked = sorted(
        (name for name in names if names[name] in entries),
        key=lambda name: (name not in labelled, -sizes[name], -len(entries[names[name]].senses)),
    )
    words = {name: names[name] for name in ranked}
    words |= {form: by_frequency(others[form])[0] for form in sorted(others.keys() - words.keys())}
    return [
        Form(form, word, int(np.sign(scripts[form]) or listed), form in labelled)
        for form, word in words.items()
    ]


def _gloss_features(
    dataset: Dataset, entries: Mapping[str, Entry], folding: Folding
) -> dict[str, np.ndarray]:
    features = dataset.features[-1]
    assert isinstance(features, EncoderFeatures)
    glosses = [
        # A gloss must not hold the examples that it is tested on.
        (word, place, gloss.partition("如：")[0] if entry.priors[place] else gloss)
        for word, entry in entries.items()
        for place, gloss in enumerate(entry.glosses)
        if gloss and len(entry.senses) > 1
    ]
    results: dict[str, np.ndarray] = {}
    for at in track(range(0, len(glosses), _GLOSSES_PER_STEP), "Reading glosses"):
        words, places, texts = zip(*glosses[at : at + _GLOSSES_PER_STEP], strict=True)
        rows = features.of_glosses(words, texts, folding)
        for word, place, row in zip(words, places, rows, strict=True):
            if word not in results:
                results[word] = np.zeros((len(entries[word].senses), len(row)), row.dtype)
            results[word][place] = row
    return results


def _word(
    dataset: Dataset,
    entry: Entry,
    numbers: list[int],
    glosses: np.ndarray | None,
    listed: list[str],
) -> Word:
    instances = [dataset.instances[number] for number in numbers]
    labels, places = [own.label for own in instances], {s: n for n, s in enumerate(entry.senses)}

    def weighted(distributions: Sequence[Mapping[str, float]], weights: list[float]) -> np.ndarray:
        gold = np.zeros((len(weights), len(places)))
        for row, shares in enumerate(distributions):
            for sense in shares.keys() & places.keys():
                gold[row, places[sense]] = weights[row] * shares[sense]
        return gold

    taught = [label for label in labels if label.is_taught]
    by_fold = [
        weighted([label.by_fold[fold] for label in taught], [label.weight for label in taught])
        for fold in range(N_FOLDS if taught else 0)
    ]
    has_classifier = glosses is None or not all(label.is_example for label in labels)
    ranks = np.array([0 if has_classifier else listed.index(sense) for sense in entry.senses])
    width = 0 if glosses is None else glosses.shape[1] // N_GLOSS_PARTS
    task = Task(
        np.zeros((0, N_PARTS * width), np.float16),
        weighted([label.shares for label in labels], [label.weight for label in labels]),
        np.array([instance.sentence for instance in instances], np.uint64),
        np.array([label.is_taught for label in labels], bool),
        np.array(by_fold) if taught else None,
        None if glosses is None else Glosses(glosses, ranks),
    )
    tasks = [
        replace(task, features=dataset.gather(which, numbers)) if numbers else task
        for which in range(len(dataset.features))
    ]
    return Word(entry, numbers, tasks, has_classifier)
