"""Which of the counted uses each sample could have drawn, and where its checks lie among them."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from math import ceil, log
from pathlib import PurePosixPath
from typing import Any

from ..formats.records import citation_of
from ..util.wording import counted
from .census import Census, Part, PartCounts, Plan
from .checks import DRAW_ONE, Check
from .draws import Draw, digest_of
from .groups import group_of

ELSEWHERE = "checked uses that are not among those counted"
NO_GROUP = "checked uses that fall in no group"
NOT_REACHED = "rows at the end of a sample that have no sense yet"
OUTSIDE = (
    "Most checked uses are not in the texts. They are taken as a random sample of the same kind of "
    "text, and the intervals hold only if they are."
)

_MISSED_BY_CHANCE = 4.0  # A sample that should have had so many rows from some text was not of it.
_MOST_UNITS = 200

Parts = Mapping[Part, PartCounts]


@dataclass
class Cell:
    """A word's unlabelled uses in one group, each of which had the same chance of being drawn."""

    parts: list[Part] = field(default_factory=list)
    size: int = 0
    predicted: Counter[str] = field(default_factory=Counter)
    checks: list[Check] = field(default_factory=list)
    are_counted: bool = True  # Whether the checks are among these uses.
    n_skipped: int = 0  # Rows that were drawn and not answered, which may be the hard ones.
    n_unreached: int = 0  # Uses among these that had labels at the draw, and have none now.
    is_drawn_from: bool = True


@dataclass
class _Frame:
    """One sample of one word, and the parts that it was drawn from."""

    checks: list[Check]
    parts: set[Part]
    draw: Draw | None = None


class Placing:
    """It moves labels between the census's `known` and the cells, as the checks require."""

    def __init__(self, checks: Sequence[Check], census: Census, plan: Plan) -> None:
        self.census, self.plan, self.skipped = census, plan, census.tally.skipped
        # By group and word.
        self.cells: dict[tuple[str, str], dict[Hashable, Cell]] = defaultdict(dict)
        self.labelled: list[tuple[str, Check]] = []  # Each check that was placed, with its group.
        self._copies: dict[tuple[str, int], Counter[tuple[Part, tuple]]] = defaultdict(Counter)
        for (part, mark, label), count in census.copies.items():
            self._copies[part.word, mark][part, label] = count
        self._parts: dict[str, dict[Part, PartCounts]] = defaultdict(dict)
        for part, counts in census.parts.items():
            self._parts[part.word][part] = counts
        own = [check for check in checks if check.label and not check.was_suggested]
        is_elsewhere = own and 2 * sum(bool(self._copies[c.word, c.mark]) for c in own) <= len(own)
        outside = set(map(id, own)) if is_elsewhere else set()
        for word, of_word in _gathered(checks, lambda check: check.word).items():
            self._place_word(
                word,
                [c for c in of_word if id(c) not in outside],
                [c for c in of_word if id(c) in outside],
            )
        if not self.labelled:
            cause = (
                f"has a value for {plan.by!r} that they have"
                if plan.by
                else "is of a word that they have"
            )
            raise checks[0].record.error(
                f"of {counted(len(checks), 'checked use')}, none is in the texts, and none "
                f"{cause}. {DRAW_ONE}"
            )
        census.tally.notes += [OUTSIDE] * bool(outside)

    def _place_word(self, word: str, checks: list[Check], elsewhere: list[Check]) -> None:
        frames, cell_of = list(self._frames(word, checks)), {}
        for part, counts in self._parts[word].items():
            numbers = frozenset(n for n, frame in enumerate(frames) if part in frame.parts)
            cell = self.cells[part.group, word].setdefault(
                numbers, Cell(is_drawn_from=bool(numbers))
            )
            cell.parts.append(part)
            cell.size += counts.size
            cell.predicted.update(counts.predicted)
            cell_of[part] = cell
        seen: set[Hashable] = set()
        for frame in reversed(frames):  # Of two sheets with one occurrence, the later holds.
            self._place_frame(frame, cell_of, seen)
        for check in elsewhere:
            group = group_of(check.record, self.plan.by)
            if undrawn := self.cells.get((group, word), {}).get(frozenset()):
                undrawn.checks.append(check)
                undrawn.are_counted, undrawn.is_drawn_from = False, True
                self.labelled.append((group, check))
            else:
                self.skipped[NO_GROUP if self.plan.by else ELSEWHERE] += 1

    def _frames(self, word: str, checks: Sequence[Check]) -> Iterator[_Frame]:
        for key, rows in _gathered(checks, lambda check: check.draw or check.sheet).items():
            if isinstance(key, Draw):
                # Of a row that is in several sheets, a filled one holds, and of those the last.
                by_rank = {row.rank: row for row in sorted(rows, key=lambda row: bool(row.label))}
                rows = [by_rank[rank] for rank in sorted(by_rank)]
                yield _Frame(rows, self._recorded_parts(word, key, rows), key)
            else:
                yield from self._inferred_frames(word, rows)

    def _recorded_parts(self, word: str, draw: Draw, checks: Sequence[Check]) -> set[Part]:
        parts, column = self._parts[word], self.plan.drawn_by.index(draw.by)
        hit = {found[0] for check in checks if (found := self._likeliest(check))}
        blocks = _gathered(parts, lambda part: (part.file, part.binding, part.drawn_groups[column]))
        wanted, matched = Counter(draw.blocks), set()
        for block in sorted(blocks.values(), key=hit.isdisjoint):  # Two files may be alike.
            if wanted[digest := digest_of(parts[part].marks for part in block)]:
                wanted[digest] -= 1
                matched.update(block)
        if draw.blocks and not +wanted:
            return matched
        wholes = (
            own
            for own in _unions(parts, hit, column)
            if digest_of(parts[p].marks for p in own) == draw.digest
        )
        return set(next(wholes, matched))

    def _inferred_frames(self, word: str, checks: list[Check]) -> Iterator[_Frame]:
        """For a sheet that does not say. It was not drawn from text that it has too few rows of."""
        parts = self._parts[word]
        found = [(check, own[0]) for check in checks if (own := self._likeliest(check))]
        reached = set(parts)
        for key in (lambda part: part.file), (lambda part: part.binding), (lambda part: part[2:4]):
            reached = _reached(_gathered(reached, key), [part for _, part in found], parts)
        files = _gathered(reached, lambda part: part.file)
        sizes = {file: sum(parts[part].size for part in own) for file, own in files.items()}
        if not _is_uneven(Counter(part.file for _, part in found), sizes):
            yield _Frame(checks, reached)
            return
        self.skipped.update([ELSEWHERE] * (len(checks) - len(found)))
        for file, of_file in files.items():  # It was drawn from each at a rate of its own.
            yield _Frame([check for check, part in found if part.file == file], set(of_file))

    def _likeliest(self, check: Check, within: Iterable[Part] = ()) -> tuple[Part, tuple] | None:
        """Of the occurrences of a checked use, one that fits the row's own file and groups."""
        copies, within = +self._copies[check.word, check.mark], set(within)
        if not copies:
            return None
        record = check.record
        file = PurePosixPath(str(citation_of(record, record.targets[0]).get("file", ""))).parts
        groups = [group_of(record, by) for by in (self.plan.by, *self.plan.drawn_by)]

        def fit(part: Part) -> tuple[int, ...]:
            pairs = zip(reversed(file), reversed(PurePosixPath(part.file).parts), strict=False)
            n_folders = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            n_groups = sum(map(str.__eq__, groups, [part.group, *part.drawn_groups]))
            return part in within, n_folders, n_groups

        best = max(fit(part) for part, _ in copies)
        fitting = [copy for copy in copies if fit(copy[0]) == best]
        generator = random.Random(check.mark + check.rank)
        return generator.choices(fitting, [copies[copy] for copy in fitting])[0]

    def _place_frame(
        self, frame: _Frame, cell_of: Mapping[Part, Cell], seen: set[Hashable]
    ) -> None:
        last = max((check.rank for check in frame.checks if check.label), default=0)
        copies, placed = Counter[Hashable](), []
        for check in frame.checks:
            if check.rank > last and frame.draw:  # The first rows of a draw are a fair sample too.
                self.skipped[NOT_REACHED] += 1
            elif not (found := self._likeliest(check, frame.parts)):
                self.skipped.update([ELSEWHERE] * bool(check.label))
            else:
                line = citation_of(check.record, check.record.targets[0]).get("line")
                key = found[0], check.mark, str(line)
                copies[key] += 1
                # With no line to tell them by, copies in different draws are different ones.
                if (key, copies[key]) not in seen or (line is None and frame.draw):
                    self._copies[check.word, check.mark][found] -= 1
                    placed.append((check, *found))
                if check.label:
                    seen.add((key, copies[key]))
        self._take(frame, placed, cell_of)
        if frame.draw:
            self._allow_for_the_rest(frame, frame.draw, last, placed, cell_of)

    def _take(
        self,
        frame: _Frame,
        placed: Sequence[tuple[Check, Part, tuple]],
        cell_of: Mapping[Part, Cell],
    ) -> None:
        """A check of a use that has a label is no longer part of the sample. But where labels were
        copied from the sample, leaving those out would leave only the model's right answers."""
        counts = [self.census.parts[part] for part in frame.parts]
        n_labelled, n_open = (
            sum(own.n_labelled for own in counts),
            sum(own.size for own in counts),
        )
        by_chance = len(placed) * n_labelled / max(n_labelled + n_open, 1)
        are_copied = sum(bool(label) for _, _, label in placed) > 1 + 2 * by_chance
        for check, part, label in placed:
            cell, is_drawn = cell_of[part], part in frame.parts
            if not check.label:
                cell.n_skipped += is_drawn and not label
                continue
            self.labelled.append((part.group, check))
            self._know(part, dict(label), -1)
            if is_drawn and (not label or are_copied):
                cell.checks.append(check)
                _resize(cell, check, bool(label))
            else:
                self._know(part, check.label, 1)
                _resize(cell, check, -(not label))

    def _know(self, part: Part, label: Mapping[str, float], sign: int) -> None:
        self.census.known.update(
            {(part.group, part.word, s): sign * own for s, own in label.items()}
        )

    def _allow_for_the_rest(
        self,
        frame: _Frame,
        draw: Draw,
        last: int,
        placed: Sequence[tuple],
        cell_of: Mapping[Part, Cell],
    ) -> None:
        """For rows deleted from the sheet, and for labels that the model has lost since."""
        counts = [self.census.parts[part] for part in frame.parts]
        cells = list({id(cell_of[part]): cell_of[part] for part in frame.parts}.values())
        n_found = sum(own.size + own.n_labelled + own.n_trained for own in counts)
        size = max(sum(cell.size for cell in cells), 1)
        # A sheet may have been filtered by group, or drawn from more than is counted now.
        filled = {id(cell_of[part]) for _, part, _ in placed}
        present = (
            sum(cell.size for cell in cells if id(cell) in filled) / size * n_found / draw.size
        )
        n_deleted = last - sum(check.rank <= last for check in frame.checks)
        is_filtered = (
            present < 1
            and n_deleted <= last * (1 - present) + 2 * (last * present * (1 - present)) ** 0.5
        )
        n_lost = draw.n_known - sum(own.n_trained for own in counts) if n_found == draw.size else 0
        for cell in cells:
            cell.n_skipped += (
                0 if is_filtered else ceil(n_deleted * cell.size / size * n_found / draw.size)
            )
            cell.n_unreached = max(
                cell.n_unreached, min(ceil(n_lost * cell.size / size), cell.size - len(cell.checks))
            )


def _resize(cell: Cell, check: Check, change: int) -> None:
    cell.size += change
    cell.predicted.update({sense: change * prob for sense, prob in check.probs.items()})


def _gathered(items: Iterable, key: Callable) -> dict[Any, list]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _unions(parts: Parts, hit: set[Part], column: int) -> Iterator[list[Part]]:
    """Likely guesses at a stratum whose files were joined, split or added to since the draw."""
    drawn = {part.drawn_groups[column] for part in hit}
    for among in (parts, [part for part in parts if part.drawn_groups[column] in drawn]):
        for key in (lambda part: part.file), (lambda part: part.group):
            units = list(_gathered(among, key).values())
            yield [part for unit in units if not hit.isdisjoint(unit) for part in unit]
            yield from sorted(units, key=hit.isdisjoint)
            if len(units) <= _MOST_UNITS:
                yield from accumulate(units)
                yield from accumulate(reversed(units))
                yield from (
                    [part for other in units if other is not unit for part in other]
                    for unit in units
                )
        yield list(among)


def _reached(units: Mapping[Hashable, list[Part]], hits: Sequence[Part], parts: Parts) -> set[Part]:
    """The units that have a row, and those that may have none by chance."""
    sizes = {key: sum(parts[part].size for part in unit) for key, unit in units.items()}
    hit, n_rows, total = set(hits), len(hits), max(sum(sizes.values()), 1)
    missed = {key for key, unit in units.items() if hit.isdisjoint(unit)}
    expected = {key: n_rows * size / total for key, size in sizes.items()}
    # Of many small files most are missed, but not much more than this.
    usual = sum(own * (1 - own / max(n_rows, 1)) ** n_rows for own in expected.values())
    if sum(expected[key] for key in missed) <= usual + _MISSED_BY_CHANCE * max(usual, 1) ** 0.5:
        missed = {key for key in missed if expected[key] > _MISSED_BY_CHANCE}
    return {part for key, unit in units.items() if key not in missed for part in unit}


def _is_uneven(n_rows: Mapping[str, int], sizes: Mapping) -> bool:
    """Whether one fair draw would hardly have spread so over the files, by the G-test."""
    rate = sum(n_rows.values()) / max(sum(sizes.values()), 1)
    statistic = 2 * sum(
        n * log(n / (rate * max(sizes.get(file, 0), 1))) for file, n in n_rows.items()
    )
    freedom = max(len(sizes) - 1, 1)
    return statistic > 1.2 * freedom + 5 * (2 * freedom) ** 0.5
