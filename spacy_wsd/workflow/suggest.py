"""`suggest`: the uses most worth labelling, or a random sample to check."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..corpus.labelling import blank_for_labelling
from ..corpus.outputs import check_replaceable
from ..corpus.reading import Row, Words, read_texts, read_words
from ..corpus.uses import contexts_of
from ..data.answer import UNFAMILIAR
from ..data.inventory import NO_AUTHORITY
from ..features.encoded import EncoderFeatures
from ..features.hub_encoder import use_gpu
from ..formats.files import check_output, write_file
from ..formats.records import Job, Options, Record
from ..model.batch import Batch
from ..model.member import questions
from ..pipeline.folders import Model
from ..tagging.sampling import Ask, Sample, sample_uses
from ..tagging.tagger import Tagger
from ..text.finder import Finder, check_find_mode
from ..text.lexicon import Lexicon
from ..training.picking import cluster_centres, most_typical
from ..util.errors import WsdError
from ..util.progress import track

MAX_ROWS = 5000

_POOL_PER_WORD, _MOST_POOLED = 300, 20_000
_PICKS_AT_ONCE = 150  # Comparing uses takes the square of their number, so many go in rounds.
_PASSED_OVER_SHARE, _UNFAMILIAR_SHARE = 0.1, 0.2
# Even a sure answer keeps some doubt: the word may have a sense that the model lacks.
_LEAST_DOUBT = 0.05


class _Pick(NamedTuple):
    use: Record
    reason: str


def suggest(
    model: Model | None,
    texts: str | Path | Iterable[Row | Path],
    output: str | Path | None = None,
    *,
    words: Words | None = None,
    limit: int = 100,
    random: bool = False,
    seed: int = 0,
    find: str = "auto",
    lines: str = "auto",
    commentary: bool = False,
    on_read: Callable[[Job], None] | None = None,
    gpu: bool = False,
    force: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    key: str | Path | None = None,
    text_column: str | None = None,
    sense_column: str | None = None,
    word_column: str | None = None,
    sheet: str | None = None,
    sense_key: str = "Sense",
) -> list[dict]:
    """Rows to label, spread over the words.

    model: Picks uses that it doubts, finds unfamiliar or passed over. None if `words` is given.
    texts: A file or folder, or a list in which a string is a text and a Path is a file or folder.
    output: The sheet to write.
    words: A list, a string with commas, a file or an inventory. Typical uses of each are picked.
    limit: How many rows.
    random: Draw each word's uses at random instead, as `count` needs for its intervals.
    seed: Of that draw.
    find, lines, commentary, gpu, force: As for `tag_files`.
    on_read: Is given the account of the reading, with its `skipped` and `notes`.
    format, encoding, key, text_column, sense_column, word_column, sheet, sense_key: How to read
        the files, where the defaults do not fit.
    """
    columns = text_column, sense_column, word_column
    options = Options(format, encoding, key, *columns, sheet, sense_key, lines, commentary)
    if not 1 <= limit <= MAX_ROWS:
        raise WsdError(f"The limit must be from 1 to {MAX_ROWS:,} rows.")
    if (model is None) == (words is None):
        raise WsdError("Give either a model or a word list.")
    check_find_mode(find)
    texts = [Path(texts)] if isinstance(texts, str | Path) else list(texts)
    if output:
        check_output(Path(output))
        paths = [words, key, *(text for text in texts if isinstance(text, Path))]
        check_replaceable(output, "sheet", inputs=paths, force=force)
    if gpu:
        use_gpu()
    tagger = None if model is None else Tagger(model, threshold=0.0)
    job = Job(options, streaming=True)
    ask: Ask
    if tagger:
        lexicon, ask = tagger.lexicon, tagger.disambiguator.ask
    else:
        lexicon = Lexicon.listing(read_words(words or [], encoding, job.notes))
        ask = partial(questions, Finder(lexicon))
    job.is_word = lexicon.has

    def are_unlabelled(batch: Batch, places: np.ndarray) -> np.ndarray:
        """A guess that the model learnt from is still worth a person's label."""
        is_unlabelled = np.ones(len(places), bool)
        if tagger:
            is_unlabelled &= ~tagger.disambiguator.is_labelled(batch, places)
        return is_unlabelled

    n_words = len(lexicon.entries)
    size = max(min(_POOL_PER_WORD, _MOST_POOLED // n_words), limit if n_words < 100 else 2)
    sample = sample_uses(
        read_texts(texts, job),
        lexicon,
        ask,
        size,
        find=find,
        wanted=are_unlabelled,
        seed=seed if random else None,
    )
    picks = _at_random(sample, limit) if random else _most_useful(sample, limit, lexicon, tagger)
    if not picks:
        raise WsdError("The texts hold no occurrence of the words that is not labelled already.")
    rows = sorted((_row(pick, lexicon) for pick in picks), key=lambda row: row.targets[0]["word"])
    if output:
        filled = {
            name for row in rows for name, value in row.targets[0].items() if value is not None
        }
        shown = filled & {"guess", "confidence", "familiarity", "held_by"}
        write_file(Path(output), rows, job, ["senses", "picked", *shown])
    if tagger and any(lexicon.entries[row.targets[0]["word"]].is_ready_made for row in rows):
        job.note(NO_AUTHORITY)
    for note in sample.notes:
        job.note(note)
    if on_read:
        on_read(job)
    return [dict(row) for row in rows]


def _in_turns(rankings: Iterable[Iterable[_Pick]], limit: int) -> list[_Pick]:
    return list(islice(filter(None, chain.from_iterable(zip_longest(*rankings))), limit))


def _at_random(sample: Sample, limit: int) -> list[_Pick]:
    """With no guess beside them, which would sway the person who checks."""
    return _in_turns(([_Pick(use, "random") for use in own] for own in sample.uses.values()), limit)


def _most_useful(
    sample: Sample, limit: int, lexicon: Lexicon, tagger: Tagger | None
) -> list[_Pick]:
    by_word = sample.uses
    if lexicon.covers_language:  # It has all of a word's senses, so one leaves nothing to ask.
        by_word = {word: uses for word, uses in by_word.items() if len(lexicon.glosses(word)) > 1}
    n_uses = sum(map(len, by_word.values()))
    n_hosts = max(round(_PASSED_OVER_SHARE * limit), limit - n_uses)
    picks = [_Pick(use, "passed over") for use in sample.passed_over[:n_hosts]]
    limit, sizes = limit - len(picks), [len(uses) for uses in by_word.values()]
    share = bisect_left(range(limit), limit, key=lambda each: np.minimum(sizes, each).sum())
    rankings = []
    for uses in track(list(by_word.values())[:limit], "Comparing uses"):
        uses, n_rounds = (
            uses[: max(_POOL_PER_WORD, 2 * share)],
            -(-min(share, len(uses)) // _PICKS_AT_ONCE),
        )
        rounds = (_pick(uses[n::n_rounds], -(-share // n_rounds), tagger) for n in range(n_rounds))
        rankings.append(_in_turns(rounds, share))
    return _in_turns(rankings, limit) + picks


def _pick(uses: list[Record], count: int, tagger: Tagger | None) -> list[_Pick]:
    if count >= len(uses) and not tagger:
        return [_Pick(use, "cluster") for use in uses]
    vectors = EncoderFeatures()(contexts_of(uses))
    if not tagger:
        return [_Pick(uses[n], "cluster") for n in cluster_centres(vectors, count)]
    tagger.tag(uses)
    return _doubtful(uses, vectors, count)


def _doubtful(uses: Sequence[Record], vectors: np.ndarray, count: int) -> list[_Pick]:
    answers = [use.targets[0] for use in uses]
    doubts = np.array([1 + _LEAST_DOUBT - (answer["score"] or 0) for answer in answers])
    known = np.array([1 if own["familiarity"] is None else own["familiarity"] for own in answers])
    is_strange = known < UNFAMILIAR
    n_strange = min(is_strange.sum(), int(np.ceil(_UNFAMILIAR_SHARE * (count - 1))))
    strange = most_typical(vectors, is_strange * (1 - known), n_strange, among=is_strange)
    others = most_typical(vectors, doubts, count - len(strange), taken=strange)
    picks = [_Pick(uses[n], "doubt") for n in others]
    picks[1:1] = (_Pick(uses[n], "unfamiliar") for n in strange)
    return picks


def _row(pick: _Pick, lexicon: Lexicon) -> Record:
    [answer] = pick.use.targets
    names = "start", "end", "word", "held_by", "familiarity"
    target = {name: answer[name] for name in names if name in answer} | {"picked": pick.reason}
    blank = blank_for_labelling(target, lexicon, answer.get("sense"), answer.get("score"))
    return pick.use.with_targets([blank])
