"""From what is known of words to the arrays that heads are fitted to."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..data.inventory import Entry
from ..data.label import Label, Source
from ..features.encoded import N_GLOSS_PARTS, N_PARTS, EncoderFeatures
from ..heads.base import ROW, Glosses, Params, Summary, Task
from ..heads.classifier import Recipe
from ..text.fold import Folding
from ..text.identity import link
from ..util.progress import track
from .guides import guide_for
from .instances import Instance, marks_of
from .words import Word, weight_by_sense

_GLOSSES_PER_STEP, _ENOUGH_EXAMPLES = 512, 3


class WordTasks(NamedTuple):
    """A word as it is fitted. With one sense that is only listed, it has no task."""

    entry: Entry
    instances: list[Instance]  # The one behind each row of its tasks.
    tasks: list[Task]  # For each classifier. Empty if glosses and examples answer alone.
    gloss_task: Task | None
    keeps_examples: bool  # Whether a saved model keeps their vectors.
    is_taught: bool

    @property
    def first_task(self) -> Task | None:
        """For what all of them share: the gold, and the kind of each row."""
        return self.tasks[0] if self.tasks else self.gloss_task


def make_tasks(
    words: Mapping[str, Word], recipe: Recipe, folding: Folding, keeps_examples: bool
) -> dict[str, WordTasks]:
    """For the words that have a sense to give."""
    reads_glosses = recipe.gloss is not None
    lessons = {name: word.lessons(reads_glosses) for name, word in words.items()}
    entries = {name: word.entry(lessons[name], reads_glosses) for name, word in words.items()}
    if reads_glosses and recipe.encoder_features:
        _read_glosses(words, entries, recipe.encoder_features, folding)
    return {
        name: _word_tasks(name, word, entries[name], lessons[name], recipe, keeps_examples)
        for name, word in words.items()
        if entries[name].senses
    }


def _gloss_texts(entry: Entry) -> list[str | None]:
    """A gloss must not hold the examples that it is tested on."""
    return [
        (gloss.partition("如：")[0] if prior else gloss)
        if gloss and len(entry.senses) > 1
        else None
        for gloss, prior in zip(entry.glosses, entry.priors, strict=True)
    ]


def _read_glosses(
    words: Mapping[str, Word],
    entries: Mapping[str, Entry],
    features: EncoderFeatures,
    folding: Folding,
) -> None:
    unread = [
        (name, text)
        for name, entry in entries.items()
        for text in _gloss_texts(entry)
        if text is not None and text not in words[name].gloss_features
    ]
    for at in track(range(0, len(unread), _GLOSSES_PER_STEP), "Reading glosses"):
        names, texts = zip(*unread[at : at + _GLOSSES_PER_STEP], strict=True)
        for name, text, row in zip(
            names, texts, features.of_glosses(names, texts, folding), strict=True
        ):
            words[name].gloss_features[text] = row


def _word_tasks(
    name: str,
    word: Word,
    entry: Entry,
    lessons: list[Instance],
    recipe: Recipe,
    keeps_examples: bool,
) -> WordTasks:
    read = [None if text is None else word.gloss_features.get(text) for text in _gloss_texts(entry)]
    glossed = next((row for row in read if row is not None), None)
    if not lessons and glossed is None:
        return WordTasks(entry, [], [], None, keeps_examples, False)
    keeps_examples = keeps_examples and not word.is_taught
    instances, lost = lessons, []
    if recipe.encoder_features:
        instances = [instance for instance in lessons if instance.features[-1] is not None]
        lost = [instance.label for instance in lessons if instance.features[-1] is None]
    labels, rows = [instance.label for instance in instances], _rows(instances, keeps_examples)
    gold, by_fold = _gold(labels, entry.senses), _by_fold(labels, rows, entry.senses)
    blanks = [classifier.features.blank() for classifier in recipe.classifiers]
    if glossed is not None:
        blanks[-1] = np.zeros(len(glossed) // N_GLOSS_PARTS * N_PARTS, np.float16)
    features = [_gather(instances, which, blank) for which, blank in enumerate(blanks)]
    earlier, tasks, gloss_task = word.earlier, [], None
    # The small encoder reads glosses poorly, so a few examples of each sense do better as labels.
    is_shown = keeps_examples and gold.sum(axis=0).min() >= _ENOUGH_EXAMPLES
    is_shown &= bool(recipe.encoder_features and recipe.encoder_features.is_small)
    has_labels = word.is_taught or not all(own.label.is_example for own in lessons)
    if glossed is None or has_labels or is_shown:
        for which, matrix in enumerate(features):
            params = earlier.params[which] if earlier else None
            summary = _summary(word, params, which, blanks[which], entry.senses, lost)
            guide = (params or {}).get("guide")
            if guide is None and recipe.classifiers[which].settings().get("ready_made"):
                guide = None if word.is_ready_made else guide_for(name, instances)
            tasks.append(Task(matrix, gold, rows, by_fold, summary=summary, guide=guide))
    if glossed is not None:
        vectors = np.array([np.zeros_like(glossed) if row is None else row for row in read])
        listed = list(word.listed)
        ranks = np.array([0 if tasks else listed.index(sense) for sense in entry.senses])
        params = earlier.gloss_params if earlier else None
        summary = _summary(word, params, -1, blanks[-1], entry.senses, lost)
        gloss_task = Task(features[-1], gold, rows, by_fold, Glosses(vectors, ranks), summary)
    return WordTasks(entry, instances, tasks, gloss_task, keeps_examples, word.is_taught)


def _gather(instances: Sequence[Instance], which: int, blank: np.ndarray) -> np.ndarray:
    """The instances' features as one array, in which they are kept from now on."""
    rows = [instance.features[which] for instance in instances]
    if not rows:
        return blank[None][:0]
    stacked = np.array([blank if row is None else row for row in rows])
    for instance, old, new in zip(instances, rows, stacked, strict=True):
        instance.features[which] = None if old is None else new
    return stacked


def _gold(labels: Sequence[Label], senses: Sequence[str], fold: int | None = None) -> np.ndarray:
    gold, columns = np.zeros((len(labels), len(senses))), {s: n for n, s in enumerate(senses)}
    for row, label in enumerate(labels):
        for sense, share in (label.shares if fold is None else label.by_fold[fold]).items():
            if sense in columns:
                gold[row, columns[sense]] = label.weight * share
    return gold


def _by_fold(labels: Sequence[Label], rows: np.ndarray, senses: Sequence[str]) -> np.ndarray | None:
    taught = [label for label in labels if label.is_taught]
    if not (taught and taught[0].by_fold) or rows["is_test"][rows["is_taught"]].any():
        return None
    return np.array([_gold(taught, senses, fold) for fold in range(len(taught[0].by_fold))])


def _rows(instances: Sequence[Instance], keeps_examples: bool) -> np.ndarray:
    rows, marks = np.zeros(len(instances), ROW), marks_of(instances)
    sources = np.array([instance.label.source for instance in instances], int)
    is_example, is_taught = sources == Source.EXAMPLE, sources == Source.TEACHER
    is_chosen = sources <= Source.DOUBT
    # The likest to a person's labels of real text that the word has.
    if is_taught.any() and is_chosen.sum() < max(is_example.sum(), 1):
        is_test = is_taught | is_chosen
    else:
        is_test = is_chosen | is_example if (is_chosen | is_example).any() else ~is_taught
    rows["sentence"], rows["is_taught"] = marks["sentence"], is_taught
    rows["is_kept"] = ~is_taught & (keeps_examples | ~is_example)
    is_saved = np.array([not instance.origin for instance in instances], bool)
    linked = np.flatnonzero(is_test | ~is_taught)
    rows["group"][linked] = _groups(marks[linked], is_test[linked], is_saved[linked])
    rows["is_test"] = is_test & (rows["group"] > 0)
    return rows


def _groups(marks: np.ndarray, is_test: np.ndarray, is_saved: np.ndarray) -> np.ndarray:
    """A digest that copies, near copies and uses in one sentence share. It is 0 where nothing is
    to be tested, or where a saved label, whose counts cannot be taken out, would give it away."""
    if not len(marks):
        return np.zeros(0, np.uint64)
    numbers = link(np.column_stack([marks["use"], marks["sentence"], marks["likenesses"]]))
    digests = np.full(numbers.max() + 1, 2**64 - 1, np.uint64)
    np.minimum.at(digests, numbers, marks["use"][:, 0])
    is_open = (np.bincount(numbers, is_test) > 0) & (np.bincount(numbers, is_saved) == 0)
    return (digests * is_open)[numbers]


def _summary(
    word: Word,
    params: Params | None,
    which: int,
    blank: np.ndarray,
    senses: Sequence[str],
    lost: Sequence[Label],
) -> Summary | None:
    """`lost` are the labels that have no vector, and so no row."""
    if not (word.earlier and params and params.keys() - {"candidates"}):
        return None
    earlier = word.earlier
    saved = [earlier.senses[n] for n in params.get("candidates", range(len(earlier.senses)))]
    counts = Counter(earlier.taught)
    counts.update(weight_by_sense(lost))
    return Summary(
        params,
        np.array([[old == new for new in senses] for old in saved], float),
        np.array([counts[sense] for sense in senses], float),
        _gather(earlier.removed, which, blank),
        _gold([instance.label for instance in earlier.removed], senses),
    )
