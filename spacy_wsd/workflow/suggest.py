"""`suggest`: the uses most worth labelling, or a random sample to check."""

from collections.abc import Callable, Iterable
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..corpus.labelling import blank_for_labelling
from ..corpus.outputs import check_replaceable
from ..corpus.reading import Row, Words, read_texts, read_words
from ..corpus.uses import contexts_of
from ..counting.draws import draw_sample, fair_share
from ..data.inventory import NO_AUTHORITY
from ..features.encoded import EncoderFeatures
from ..features.hub_encoder import use_gpu
from ..formats.files import check_output, write_file
from ..formats.records import DRAW, RANDOM, Job, Options, Record
from ..model.sense_model import SenseModel
from ..pipeline.folders import Model
from ..tagging.sampling import Sample, Search, sample_uses
from ..tagging.tagger import Tagger
from ..text.finder import check_find_mode
from ..text.lexicon import Lexicon
from ..training.picking import clusters_of, most_teaching
from ..util.errors import WsdError
from ..util.progress import track
from ..util.wording import counted

MAX_ROWS = 5000

_POOL_PER_WORD, _MOST_POOLED = 300, 20_000
_PICKS_AT_ONCE = 150  # Comparing uses takes the square of their number, so many go in rounds.
_PASSED_OVER_SHARE = 0.1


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
    by: str | None = None,
    seed: int = 0,
    find: str | None = None,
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

    model: Picks uses that it doubts, finds unfamiliar or passed over. With None, typical uses.
    texts: A file or folder, or a list in which a string is a text and a Path is a file or folder.
    output: The sheet to write.
    words: Only these: a list, a string with commas, a file or an inventory.
    limit: How many rows.
    random: Draw each word's uses at random instead, as `count` needs for its intervals.
    by: Draw as many from each of these groups, as `count` names them.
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
    if model is None and words is None:
        raise WsdError("Give a model, a word list, or both.")
    if by and not random:
        raise WsdError("--by is for a random sample, so it needs --random.")
    check_find_mode(find)
    texts = [Path(texts)] if isinstance(texts, str | Path) else list(texts)
    if output:
        check_output(Path(output))
        paths = [words, key, *(text for text in texts if isinstance(text, Path))]
        check_replaceable(output, "sheet", inputs=paths, force=force)
    if gpu:
        use_gpu()
    job = Job(options, streaming=True)
    listed = None if words is None else read_words(words, encoding, job.notes)
    tagger = None if model is None else Tagger(model, threshold=0.0, words=listed)
    if tagger:
        search = Search(tagger.lexicon, tagger.disambiguator, find, tagger.words)
    else:
        search = Search(Lexicon.listing(listed or {}), find=find)
    lexicon, job.is_word = search.lexicon, search.lexicon.has
    if random:  # With no guess beside them, which would sway the person who checks.
        picks = [
            _Pick(use, RANDOM)
            for use in draw_sample(read_texts(texts, job), search, limit, by, seed)
        ]
    else:
        if tagger:  # The vectors that compare the uses then serve to answer them too.
            remembering = tagger.disambiguator.with_models(SenseModel.remembering)
            tagger = tagger.with_model(remembering, tagger.words)
        n_words = len(search.words or lexicon.entries)
        size = max(min(_POOL_PER_WORD, _MOST_POOLED // n_words), limit if n_words < 100 else 2)
        picks = _most_useful(
            sample_uses(read_texts(texts, job), search, size), limit, lexicon, tagger
        )
    if not picks:
        raise WsdError("The texts hold no occurrence of the words that is not labelled already.")
    if len(picks) < limit:
        job.note(f"The texts have only {counted(len(picks), 'use')} to offer.")
    rows = sorted((_row(pick, lexicon) for pick in picks), key=lambda row: row.targets[0]["word"])
    if output:
        filled = {
            name for row in rows for name, value in row.targets[0].items() if value is not None
        }
        shown = filled & {"guess", "confidence", "familiarity", "held_by"}
        write_file(Path(output), rows, job, ["senses", "picked", *shown])
    if tagger and any(lexicon.entries[row.targets[0]["word"]].is_ready_made for row in rows):
        job.note(NO_AUTHORITY)
    for note in search.notes:
        job.note(note)
    if on_read:
        on_read(job)
    return [dict(row) for row in rows]


def _in_turns(rankings: Iterable[Iterable[_Pick]], limit: int) -> list[_Pick]:
    return list(islice(filter(None, chain.from_iterable(zip_longest(*rankings))), limit))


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
    share = fair_share(sizes, limit) if limit else 0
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
    lead = tagger and tagger.disambiguator.leads[-1].encoder_features
    vectors = (lead if lead and lead.is_small else EncoderFeatures())(contexts_of(uses))
    if not tagger:
        return [_Pick(uses[own[0]], "cluster") for own in clusters_of(vectors, count)]
    tagger.tag(uses)
    answers = [use.targets[0] for use in uses]
    scores = np.array([answer["score"] or 0 for answer in answers])
    known = np.array([1 if own["familiarity"] is None else own["familiarity"] for own in answers])
    return [_Pick(uses[n], reason) for n, reason in most_teaching(vectors, scores, known, count)]


def _row(pick: _Pick, lexicon: Lexicon) -> Record:
    [answer] = pick.use.targets
    names = "start", "end", "word", "held_by", "familiarity", DRAW
    target = {name: answer[name] for name in names if name in answer} | {"picked": pick.reason}
    blank = blank_for_labelling(target, lexicon, answer.get("sense"), answer.get("score"))
    return pick.use.with_targets([blank])
