"""Checks and counts, by the same draw and the same counter as `suggest --random` and `count`."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from ..counting.census import Census, take_census
from ..counting.checks import plan_for, read_checks
from ..counting.counts import Counts, make_counts
from ..counting.draws import Draw, draw_sample, short_digest
from ..counting.method import describe_method
from ..data.inventory import NOT_THIS_WORD
from ..formats.records import DRAW, Job, Record, citation_of, joined_senses, senses_of
from ..tagging.labels import Labels, Renamer
from ..tagging.sampling import Search
from ..tagging.tagger import Tagger
from ..util.errors import WsdError
from ..util.progress import track
from .bench import Bench
from .folder import Change, word_of
from .models import Fitted
from .senses import senses_by_id
from .views import REACH, line_of

PER_GROUP, MOST_AT_ONCE = 20, 200


def tagger_for(fitted: Fitted, words: Sequence[str]) -> Tagger:
    for word in (word for word in words if word not in fitted.taggers):
        raise WsdError(f"The model cannot guess {word} yet. Give it senses, and label a few lines.")
    if not fitted.tagger:
        raise WsdError("There is no model yet. Add a word, and label a few of its lines.")
    return fitted.tagger.with_model(fitted.tagger.disambiguator, words)


def draw_more(bench: Bench, word: str, by: str | None) -> Change:
    """The last draw is made longer, unless the uses have changed, or are now grouped otherwise."""
    tagger, rows = tagger_for(bench.fitted(), [word]), bench.folder.rows("checks", word)
    search = Search(tagger.lexicon, tagger.disambiguator, tagger.find, tagger.words)
    more = min(PER_GROUP * len(bench.texts.groups(by)[0]), MOST_AT_ONCE)
    seed = max((_seed(row) for row in rows), default=-1)
    last = [row for row in rows if _seed(row) == seed]
    if last and all(_draw(row)[0].by == by for row in last):
        longer = draw_sample(bench.texts.records, search, len(last) + more, by, seed)
        answers = {_place(row): row.targets[0].get("sense") for row in last}
        if answers.keys() <= set(map(_place, longer)):
            if len(longer) == len(last):
                raise WsdError(f"Every use of {word} has been labelled or drawn.")
            added = [_as_check(row, word, seed, answers.get(_place(row))) for row in longer]
            return Change("draw", word, {"checks": last}, {"checks": added})
    if not (drawn := draw_sample(bench.texts.records, search, more, by, seed + 1)):
        raise WsdError(f"Every use of {word} has a label, so there is nothing to check.")
    return Change("draw", word, added={"checks": [_as_check(own, word, seed + 1) for own in drawn]})


def _as_check(row: Record, word: str, seed: int, sense: Any = None) -> Record:
    return row.with_targets([row.targets[0] | {"word": word, "seed": seed, "sense": sense}])


def _seed(row: Record) -> int:
    seed = row.targets[0].get("seed")
    return seed if isinstance(seed, int) else -2  # A row that the user put there.


def _draw(row: Record) -> tuple[Draw, int]:
    return Draw.read(row, str(row.targets[0].get(DRAW)))


def _place(row: Record) -> tuple:
    return row.get("file"), row.get("line"), row["text"], row.targets[0]["start"]


def _id(row: Record) -> str:
    return short_digest((_seed(row), _place(row)))


def checks_of(bench: Bench, word: str) -> list[dict[str, Any]]:
    """The groups take turns, so that the sample is fair wherever the user stops."""

    def turn(row: Record) -> tuple:
        draw, rank = _draw(row) if row.targets[0].get(DRAW) else (None, 0)
        return _seed(row), rank, draw.name if draw else ""

    results = []
    for row in sorted(bench.folder.rows("checks", word), key=turn):
        text, [target] = row["text"], row.targets
        start, end, reach = target["start"], target["end"], REACH
        context = text[max(start - reach, 0) : start], text[start:end], text[end : end + reach]
        line = line_of(context, citation_of(row, target))
        results.append(line | {"id": _id(row), "sense": joined_senses(target) or None})
    return results


def answer_check(bench: Bench, word: str, check: str, sense: str | None) -> Change:
    if sense not in (*senses_by_id(bench, word), NOT_THIS_WORD, None):
        raise WsdError(f"{word} has no sense {sense}.")
    if not (rows := [row for row in bench.folder.rows("checks", word) if _id(row) == check]):
        raise WsdError("This line is no longer in the sample. Load the page again.")
    answered = [row.with_targets([row.targets[0] | {"sense": sense}]) for row in rows]
    return Change("check", word, {"checks": rows}, {"checks": answered})


class Counting:
    """A check does not change the model, so the last pass over the texts serves again."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self._last: tuple[Any, Census] | None = None

    def __call__(self, words: Sequence[str], by: str | None, for_page: bool = False) -> Counts:
        bench, fitted, job = self.bench, self.bench.fitted(), Job()
        tagger = tagger_for(fitted, words)
        labels, rows = (
            [row for row in fitted.tables[name].values() if word_of(row) in words]
            for name in ("labels", "checks")
        )
        is_checked = any(senses_of(row.targets[0]) for row in rows)
        rename = Renamer(tagger.lexicon, None, job)
        checks = read_checks(rows, job, tagger, rename) if is_checked else []
        plan = plan_for(checks, by, for_page, Labels(labels))
        key = [fitted.versions.get(w) for w in words], fitted.finding, words, plan[:2], plan[3:]
        if not (last := self._last) or last[0] != key:
            records = track(bench.texts.records, "Counting")
            last = self._last = key, take_census(records, tagger, plan)
        census = deepcopy(last[1])
        census.tally.skipped.update(job.skipped)
        counts = make_counts(census, checks, plan, tagger.lexicon, compares=for_page and bool(by))
        if for_page:
            options = bench.texts.job.options
            used: dict[str, Any] = {"find": tagger.find or "auto", "by": by}
            used |= {"lines": options.lines, "commentary": options.commentary}
            model = tagger.disambiguator
            counts.method = describe_method(bench.folder.path, model, used, checks, counts)
        return counts
