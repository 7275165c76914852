"""`suggest`: the occurrences most worth labelling."""

import heapq
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..util.atomic import refuse_to_overwrite
from ..text.finder import Finder
from ..text.fold import fold_word
from ..text.lexicon import Inventory, Lexicon
from ..text.templates import Templates
from ..util.errors import WsdError
from ..formats.files import extension, read_file, write_file
from ..formats.inventory import read_inventory
from ..formats.records import Job, Options, Record
from ..formats.source import read_lines
from ..formats.tables import CONTEXT_CHARACTERS
from ..model import SenseModel
from ..util.progress import track
from .contexts import chunks, contexts_of, find_in
from .corpus import Row
from .labelling import blank_for_labelling, check_sheet
from .models import Model
from .tag_files import files_below
from .tagging import Tagger, as_records

MAX_ROWS = 5000

_POOL_PER_WORD = 500  # So memory stays flat, however much text there is.
_LIKENESS = ("C-1", "C+1", "C[-3,3]", "C[-20,20]", "P-1P0", "P0P+1", "P-1", "P+1", "N[-3,3]", "V+1")


class _Candidate(NamedTuple):
    digest: int
    record: Record
    doubt: float
    features: np.ndarray


def suggest(
    model: Model | None,
    texts: str | Path | Iterable[Row | Path],
    output: str | Path | None = None,
    *,
    words: str | Path | Sequence[str] | None = None,
    limit: int = 100,
    **options: Any,
) -> list[dict]:
    """Rows to label, spread over the words. `texts` is a path, or a list of texts, rows and Paths.

    With a model they are typical of what it is unsure about. With `words` instead (a list, or a
    file with a word a line, or an inventory) they are as varied as can be.
    """
    if not 1 <= limit <= MAX_ROWS:
        raise WsdError(f"The limit must be from 1 to {MAX_ROWS:,} rows.")
    if (model is None) == (words is None):
        raise WsdError("Give either a model or a word list.")
    texts = [Path(texts)] if isinstance(texts, str | Path) else list(texts)
    if output:
        check_sheet(Path(output))
        refuse_to_overwrite(output, [words, *(text for text in texts if isinstance(text, Path))])
    job = Job(Options(**options), streaming=True)
    tagger = None if model is None else Tagger(model)
    lexicon = tagger.senses.lexicon if tagger else _word_list(words or [])
    finder = Finder(lexicon.folded)
    pools: dict[str, dict[int, _Candidate]] = defaultdict(dict)
    pool_size = max(_POOL_PER_WORD, limit // len(lexicon.spellings))
    for chunk in chunks(track(_read(texts, job), "Reading texts")):
        chunk = tagger.tag(chunk) if tagger else _find(chunk, finder)
        for word, candidate in _candidates(chunk, lexicon, tagger.senses if tagger else None):
            pools[word].setdefault(candidate.digest, candidate)
            if len(pools[word]) >= 2 * pool_size:
                pools[word] = dict(sorted(pools[word].items())[:pool_size])  # A fair sample.
    sizes = np.array([len(pool) for pool in pools.values()])
    share = bisect_left(range(limit), limit, key=lambda own: np.minimum(sizes, own).sum())
    rankings = [_rank(list(pool.values()), share) for _, pool in sorted(pools.items())]
    rounds = (sorted(filter(None, own), key=lambda c: -c.doubt) for own in zip_longest(*rankings))
    chosen = [candidate.record for candidate in islice(chain.from_iterable(rounds), limit)]
    if not chosen:
        raise WsdError("The texts hold no occurrence of the words that is not labelled already.")
    chosen.sort(key=lambda record: record.targets[0]["word"])
    if output:
        write_file(Path(output), chosen, job, ["senses", *["guess", "confidence"] * bool(tagger)])
    return [dict(record) for record in chosen]


def _read(texts: Iterable[Row | Path], job: Job) -> Iterator[Record]:
    for item in texts:
        if isinstance(item, Path):
            for path in files_below(item) if item.is_dir() else [item]:
                yield from read_file(path, job)
        else:
            yield from as_records([item])


def _word_list(words: str | Path | Sequence[str]) -> Lexicon:
    inventory: Inventory = {}
    if isinstance(words, str | Path) and extension(Path(words)) in ("csv", "tsv", "xlsx", "jsonl"):
        inventory, _ = read_inventory(Path(words), Job())
        words = list(inventory)
    elif isinstance(words, str | Path):
        lines = (line for _, line in read_lines(Path(words), Job()))
        words = [word for line in lines for word in re.split(r"[\s,，、;；]+", line)]
    lexicon = Lexicon({}, {word: word for word in words if fold_word(word)})
    if not lexicon.spellings:
        raise WsdError("The word list is empty.")
    lexicon.inventory = inventory
    return lexicon


def _find(records: Sequence[Record], finder: Finder) -> list[Record]:
    found = find_in(finder, [record["text"] for record in records])
    return [
        record
        if "targets" in record
        else record.with_targets([{"start": a, "end": b} for a, b in own])
        for record, own in zip(records, found, strict=True)
    ]


def _candidates(
    records: Sequence[Record], lexicon: Lexicon, model: SenseModel | None
) -> Iterator[tuple[str, _Candidate]]:
    targets = [(record, target) for record in records for target in record.targets]
    if not targets:
        return
    contexts, templates = contexts_of(records), Templates(_LIKENESS)
    features = templates.without_repeats(templates.features(contexts))
    digests = contexts.place_digests().tolist()
    for n, (record, target) in enumerate(targets):
        start, end, spelling = record.locate(target)
        word = lexicon.resolve(spelling)
        if word and not (model and digests[n] in model.places):
            first = max(start - CONTEXT_CHARACTERS, 0)
            own = {"start": start - first, "end": end - first, "word": word}
            guess, score = (target["sense"], target["score"]) if model else (None, None)
            text = record["text"][first : end + CONTEXT_CHARACTERS]
            row = {"text": text, "targets": [blank_for_labelling(own, lexicon, guess, score)]}
            # Even a sure answer keeps some doubt: the word may have a sense that the model lacks.
            doubt = 1.05 - (score or 0)
            yield (
                word,
                _Candidate(digests[n], Record.at(record.place, row), doubt, features[n].copy()),
            )


def _rank(candidates: list[_Candidate], count: int) -> list[_Candidate]:
    """Each next one best stands for the doubtful occurrences that no earlier one resembles."""
    from scipy.sparse import csr_array

    candidates.sort(key=lambda candidate: candidate.digest)
    features = np.stack([candidate.features for candidate in candidates])
    rows, columns = np.nonzero(features)
    ids = np.unique(features[rows, columns], return_inverse=True)[1]
    rarity = np.log(1 + len(candidates) / np.bincount(ids))[ids]
    rarity /= np.sqrt(np.bincount(rows, rarity**2))[rows]
    vectors = csr_array((rarity.astype(np.float32), (rows, ids)))
    likeness = (vectors @ vectors.T).toarray()
    doubts = np.array([candidate.doubt for candidate in candidates], np.float32)
    covered = np.zeros(len(candidates), np.float32)
    # A gain can only fall, so an old one is a bound, and few need working out again.
    heap = [(-gain, n) for n, gain in enumerate((likeness @ doubts).tolist())]
    heapq.heapify(heap)
    chosen: list[_Candidate] = []
    while heap and len(chosen) < count:
        _, n = heapq.heappop(heap)
        loss = -float(np.maximum(likeness[n] - covered, 0) @ doubts)
        if heap and loss > heap[0][0]:
            heapq.heappush(heap, (loss, n))
        else:
            chosen.append(candidates[n])
            covered = np.maximum(covered, likeness[n])
    return chosen
