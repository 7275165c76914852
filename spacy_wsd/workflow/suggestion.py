"""`suggest`: the occurrences most worth labelling."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..atomic import refuse_to_overwrite
from ..context.contexts import Contexts
from ..context.finder import Finder
from ..context.fold import FoldedText, fold_word
from ..context.lexicon import Inventory, Lexicon
from ..context.templates import Templates
from ..errors import WsdError
from ..formats.files import check_output, extension, read_file, write_file
from ..formats.inventory import read_inventory
from ..formats.records import Job, Options, Record
from ..formats.source import read_lines
from ..formats.tables import CONTEXT_CHARACTERS
from ..pipeline.batch import to_places
from ..progress import track
from .corpus import Row
from .docs import chunks
from .labelling import blank_for_labelling
from .models import Model
from .tag_files import files_below
from .tagging import Tagger, as_records

_POOL_PER_WORD = 500  # So memory stays flat, however much text there is.
_LIKENESS = ("C-1", "C+1", "C[-3,3]", "C[-20,20]", "P-1P0", "P0P+1", "P-1", "P+1", "N[-3,3]", "V+1")


class _Candidate(NamedTuple):
    digest: int
    record: Record
    doubt: float
    features: np.ndarray


def suggest(
    model: Model | None,
    texts: Path | Iterable[Row | Path],
    output: str | Path | None = None,
    *,
    words: str | Path | Sequence[str] | None = None,
    limit: int = 100,
    **options: Any,
) -> list[dict]:
    """Rows to label, spread over the words. `texts` are texts, rows, or Paths of files and folders.

    With a model they are typical of what it is unsure about. With `words` instead (a list, or a
    file with a word a line, or an inventory) they are as varied as can be.
    """
    if (model is None) == (words is None):
        raise WsdError("Give either a model or a word list.")
    texts = [texts] if isinstance(texts, str | Path) else list(texts)
    if output:
        check_output(Path(output))
        refuse_to_overwrite(output, [words, *(text for text in texts if isinstance(text, Path))])
    job = Job(Options(**options), streaming=True)
    tagger = None if model is None else Tagger(model)
    lexicon = tagger.senses.lexicon if tagger else _word_list(words or [])
    finder = Finder(lexicon.folded)
    pools: dict[str, dict[int, _Candidate]] = defaultdict(dict)
    for chunk in chunks(track(_read(texts, job), "Reading texts")):
        chunk = tagger.tag(chunk) if tagger else _find(chunk, finder, lexicon)
        for word, candidate in _candidates(
            chunk, lexicon, tagger.senses.sentences if tagger else set()
        ):
            pool = pools[word]
            pool.setdefault(candidate.digest, candidate)
            if len(pool) >= 2 * max(_POOL_PER_WORD, limit // len(lexicon.spellings)):
                pools[word] = dict(sorted(pool.items())[: len(pool) // 2])  # A fair sample.
    rankings = [_rank(list(pool.values()), limit) for _, pool in sorted(pools.items())]
    rounds = (sorted(filter(None, own), key=lambda c: -c.doubt) for own in zip_longest(*rankings))
    chosen: list[Record] = []
    for candidates in rounds:
        chosen += [candidate.record for candidate in candidates[: limit - len(chosen)]]
        if len(chosen) >= limit:
            break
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


def _find(records: Sequence[Record], finder: Finder, lexicon: Lexicon) -> list[Record]:
    text = FoldedText([record["text"] for record in records])
    found = defaultdict(list)
    for n, start, end in zip(*(a.tolist() for a in text.trace(*finder.find(text))), strict=True):
        found[n].append({"start": start, "end": end})
    return [r if "targets" in r else r.with_targets(found[n]) for n, r in enumerate(records)]


def _candidates(
    records: Sequence[Record], lexicon: Lexicon, labelled: set[int]
) -> Iterator[tuple[str, _Candidate]]:
    places = to_places([list(map(record.locate, record.targets)) for record in records])
    if not len(places):
        return
    text, templates = FoldedText([record["text"] for record in records]), Templates(_LIKENESS)
    contexts = Contexts(text, *text.locate(*places.T))
    features = templates.without_repeats(templates.features(contexts))
    sentences, digests = contexts.digests().tolist(), contexts.place_digests().tolist()
    for n, (record, target) in enumerate((r, t) for r in records for t in r.targets):
        start, end, spelling = record.locate(target)
        word = lexicon.resolve(spelling)
        if word and sentences[n] not in labelled:
            first = max(start - CONTEXT_CHARACTERS, 0)
            own = {"start": start - first, "end": end - first, "word": word}
            guess, score = (target["sense"], target["score"]) if labelled else (None, None)
            row = {
                "text": record["text"][first : end + CONTEXT_CHARACTERS],
                "targets": [blank_for_labelling(own, lexicon, guess, score)],
            }
            # Even a sure answer keeps some doubt: the word may have a sense that the model lacks.
            doubt = 1.05 - (score or 0)
            yield (
                word,
                _Candidate(digests[n], Record.at(record.place, row), doubt, features[n].copy()),
            )


def _rank(candidates: list[_Candidate], limit: int) -> Iterator[_Candidate]:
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
    order: list[int] = []
    for _ in range(min(limit, len(candidates))):
        gains = np.maximum(likeness - covered, 0) @ doubts
        gains[order] = -1
        order.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[order[-1]])
    return (candidates[n] for n in order)
