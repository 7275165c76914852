"""`train --unlabelled`: a large encoder, fitted to the labels, labels more uses for the model."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..corpus.merging import Corpus
from ..corpus.reading import Inputs, listed, read_texts
from ..corpus.settings import Settings
from ..corpus.uses import contexts_of
from ..data.label import LabelledText
from ..data.target import Target
from ..features.encoded import EncoderFeatures
from ..features.hub_encoder import require_torch
from ..features.small_encoder import BUILTIN
from ..formats.records import Job, Options, Record, chunks
from ..model.disambiguator import Disambiguator
from ..model.member import Role
from ..pipeline.config import make_trainer
from ..text.hashing import hash_strings, scramble
from ..text.style import Passages
from ..training.fitting import Fit
from ..training.teaching import Known, taught
from ..training.unpunctuated import partly_unpunctuated
from ..util.errors import WsdError
from ..util.progress import track
from ..util.reservoir import Reservoir
from .sampling import Search

WANTED_USES, MOST_USES = 300, 1000  # Of a word. Past the first, only those that come at no cost.
CHARACTERS_PER_WORD, LEAST_CHARACTERS = 500, 600_000

_READER = EncoderFeatures().for_dense_targets()  # For the bounds of its passages.
_RARE_STYLE = 0.15
_FIRST_USES = 10  # A word's worth grows as the logarithm of this many more uses than it has.
_OVERHEAD = 12  # In characters, or scraps with no context would seem the cheapest.

Passage = tuple[str, tuple[Target, ...]]


class Teacher(NamedTuple):
    """An encoder, with a language model's labels of uses that were drawn at random from the text.

    They correct its answers for words with glosses and examples, and then count as its own.
    """

    name: str | Path | None
    labelled: Sequence[Record] = ()


def taught_texts(
    corpus: Corpus, texts: Inputs, teacher: Teacher, options: Options, marks_names: bool
) -> list[LabelledText]:
    fit = fit_teacher(corpus, teacher.name)
    job = Job(options, streaming=True, is_word=fit.model.lexicon.has)
    items = [Path(texts)] if isinstance(texts, str) else listed(texts)
    passages = choose_passages(fit, read_texts(items, job))
    if not passages:
        raise WsdError("The unlabelled texts hold no new use of a word that has several senses.")
    known = _known_uses(teacher.labelled)
    for passage, target in known:
        if target not in passages.setdefault(passage, []):
            passages[passage].append(target)
    n_uses = sum(map(len, passages.values()))
    corpus.notes += [*job.notes, f"The teacher labelled {n_uses:,} more uses."]
    return partly_unpunctuated(taught(fit, passages, marks_names, known))


def _known_uses(records: Sequence[Record]) -> Known:
    known = {}
    for chunk in chunks(records):
        targets = (target for record in chunk for target in record.targets)
        for use, own in zip(_READER.uses(contexts_of(chunk)), targets, strict=True):
            known[use.passage, Target(use.start, use.end, own["word"])] = own["sense"]
    return known


def fit_teacher(corpus: Corpus, teacher: str | Path | None) -> Fit:
    if teacher != BUILTIN:
        require_torch("--unlabelled")
    config = Settings("transformer", base="none", encoder=teacher).config_for(corpus)
    [learner] = make_trainer(config).learners
    learner.start(corpus.labelled_texts(), corpus.inventory)
    return learner.fit()


def choose_passages(teacher: Fit, records: Iterable[Record]) -> dict[str, list[Target]]:
    """The teacher reads a passage once for all its targets, so those with the most to teach win."""
    is_general = teacher.model.lexicon.covers_language
    words = {
        name
        for name, word in teacher.words.items()
        if len(word.entry.senses) > 1 and (word.tasks or not is_general)
    }
    pools: dict[str, Reservoir[Passage]] = defaultdict(lambda: Reservoir(WANTED_USES))
    for lot, passage in _passages(teacher, words, records):
        for target in passage[1]:
            if pools[target.word].wants(lot):
                pools[target.word].add(lot, passage)
    candidates = dict(sorted(passage for pool in pools.values() for passage in pool.items()))
    return _most_useful(candidates, max(CHARACTERS_PER_WORD * len(words), LEAST_CHARACTERS))


def _passages(
    teacher: Fit, words: Collection[str], records: Iterable[Record]
) -> Iterator[tuple[int, Passage]]:
    """Those that are new, and in the style of the labelled ones. Each comes with its lot."""
    model = teacher.model
    origins = [own.origin for word in teacher.words.values() for own in word.instances]
    classical = np.mean([float(origin.is_classical) for origin in origins if origin] or [0.5])
    wants_style = np.array([1 - classical, classical]) > _RARE_STYLE
    search = Search(model.lexicon, Disambiguator([Role("teacher").played_by(model)]))
    for chunk in chunks(track(records, "Reading texts")):
        batch, found = search(chunk)
        contexts = batch.plain_contexts(found.places)
        styles = Passages(contexts.text, model.finder.style_weights)
        is_wanted = wants_style[styles.are_classical(contexts.starts, contexts.ends).astype(int)]
        rows = np.flatnonzero(is_wanted & ~model.has_seen(contexts))
        targets: dict[str, dict[Target, None]] = defaultdict(dict)
        for row, use in zip(rows.tolist(), _READER.uses(contexts.subset(rows)), strict=True):
            if (word := found.answers[row].word) in words:
                targets[use.passage][Target(use.start, use.end, word)] = None
        lots = scramble(hash_strings(list(targets))).tolist()
        yield from zip(lots, ((text, tuple(own)) for text, own in targets.items()), strict=True)


def _most_useful(
    candidates: Mapping[str, Sequence[Target]], characters: int
) -> dict[str, list[Target]]:
    counts: Counter[str] = Counter()

    def loss(text: str) -> float:
        sizes = (counts[word] for word in sorted({target.word for target in candidates[text]}))
        gain = sum(1 / (size + _FIRST_USES) for size in sizes if size < WANTED_USES)
        return -round(gain / (len(text) + _OVERHEAD), 12)

    # A gain can only fall, so an old one is a bound, and few need working out again.
    heap, chosen = sorted((loss(text), text) for text in candidates), {}
    while heap and characters > 0:
        text = heapq.heappop(heap)[1]
        if (present := loss(text)) and heap and present > heap[0][0]:
            heapq.heappush(heap, (present, text))
        elif present:
            chosen[text] = [
                target for target in candidates[text] if counts[target.word] < MOST_USES
            ]
            counts.update(target.word for target in chosen[text])
            characters -= len(text)
    return chosen
