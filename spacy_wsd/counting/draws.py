"""A random sample of occurrences, in which each row records what it was drawn from.

The occurrences of a word in one group are a stratum. Its record has a digest of them all, and one
of each of its blocks: those in one file that are bound alike into longer words.
`count` works out the same digests, and so knows which of its uses the sample speaks for.
"""

import re
from base64 import b32encode
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from ..formats.records import DRAW, RANDOM, Record, chunks
from ..model.batch import Batch
from ..tagging.sampling import Search, cut_down
from ..text.hashing import scramble
from ..text.hosts import RARE_NAME, are_loose, with_hosts
from ..text.identity import Identity
from ..util.progress import track
from ..util.reservoir import Reservoir
from .groups import file_of, group_of, with_column

_MOST_BLOCKS = 1000  # With more, the record would be too long for a cell.
_LENGTH = 6
_RECORD = re.compile(r"d1:(\d+)/(\d+):(\w+):(\d+):(\d+):(\w+):(\w*):(.*):(\w+)", re.DOTALL)


class Draw(NamedTuple):
    """Of one stratum."""

    n_drawn: int
    name: str  # Tells it from a stratum of the same text in another group, or with another seed.
    size: int  # How many occurrences there were,
    n_known: int  # and how many of them had labels, and so were not drawn.
    digest: str
    blocks: tuple[str, ...]
    by: str | None

    def record(self, rank: int) -> str:
        """For the row that was drawn in that place, from 1."""
        fields = (
            self.name,
            self.size,
            self.n_known,
            self.digest,
            "".join(self.blocks),
            self.by or "",
        )
        text = ":".join(map(str, ["d1", f"{rank}/{self.n_drawn}", *fields]))
        return f"{text}:{short_digest(text)}"

    @classmethod
    def read(cls, record: Record, text: str) -> tuple["Draw", int]:
        """With the row's rank."""
        fields = _RECORD.fullmatch(text := text.strip())
        if not fields or fields[9] != short_digest(text.rpartition(":")[0]):
            raise record.error(
                f"`{DRAW}` is not as `suggest` wrote it. Copy that cell from a new draw with the "
                "same seed."
            )
        rank, n_drawn, name, size, n_known, digest, blocks, by, _ = fields.groups()
        parts = tuple(blocks[at : at + _LENGTH] for at in range(0, len(blocks), _LENGTH))
        draw = cls(int(n_drawn), name, int(size), int(n_known), digest, parts, by or None)
        return draw, int(rank)


def short_digest(value: object) -> str:
    digest = blake2b(str(value).encode(errors="replace"), digest_size=5).digest()
    return b32encode(digest).decode()[:_LENGTH]


def digest_of(sums: Iterable[int]) -> str:
    """Of some occurrences, from the sums of their marks."""
    return short_digest(sum(sums) % 2**64)


def marks_at(batch: Batch, places: np.ndarray) -> tuple[list[int], list[int]]:
    """A digest of each use, and its binding: 0 if it is a whole word, 1 if it lies in a loose
    compound, and 2 if in any other word. Which of these are found depends on the model."""
    contexts = batch.plain_contexts(places)
    hosted = with_hosts(contexts.text, contexts.starts, contexts.ends)
    is_short, is_classical = hosted.ends - hosted.starts == 1, np.zeros(len(places), bool)
    is_loose = are_loose(contexts.text, hosted, is_short, is_classical, RARE_NAME)
    bindings = hosted.is_bound * (2 - is_loose)
    return scramble(Identity(contexts).uses[:, 0]).tolist(), bindings.tolist()


@dataclass
class _Stratum:
    drawn: Reservoir[Record]
    size: int = 0
    n_known: int = 0
    blocks: Counter[tuple[str, int]] = field(default_factory=Counter)  # The sums of their marks.


def draw_sample(
    records: Iterable[Record], search: Search, limit: int, by: str | None, seed: int
) -> list[Record]:
    """Each stratum gets as many rows as it can, in turns. They stay in the order of the draw."""
    generator, share = np.random.default_rng(seed), limit
    strata: dict[tuple[str, str], _Stratum] = defaultdict(lambda: _Stratum(Reservoir(share)))
    for chunk in with_column(chunks(track(records, "Reading texts")), by):
        batch, found = search(chunk)
        known = search.known_rows(batch, found)
        lots = generator.integers(2**63, size=len(found.answers)).tolist()
        groups = [group_of(record, by) for record in chunk]
        columns = found.places[:, 0].tolist(), found.answers, lots, *marks_at(batch, found.places)
        for row, (number, answer, lot, mark, binding) in enumerate(zip(*columns, strict=True)):
            if answer.word not in search.lexicon.entries:
                continue
            stratum = strata[answer.word, groups[number]]
            stratum.size += 1
            stratum.blocks[file_of(chunk[number]), binding] += mark
            if row in known:
                stratum.n_known += 1
            elif stratum.drawn.wants(lot):
                stratum.drawn.add(lot, cut_down(chunk[number], *answer[:3]))
        # More text can only lower a stratum's share, so memory stays flat.
        share = fair_share([own.size - own.n_known for own in strata.values()], limit)
        for stratum in strata.values():
            stratum.drawn.size = share
    return list(_rows(strata, limit, by, seed))


def fair_share(sizes: Sequence[int], limit: int) -> int:
    """The least that each must give, or all it has, for there to be `limit` in all."""
    return max(bisect_left(range(limit), limit, key=lambda each: np.minimum(sizes, each).sum()), 1)


def _rows(
    strata: dict[tuple[str, str], _Stratum], limit: int, by: str | None, seed: int
) -> Iterator[Record]:
    drawn = {key: stratum.drawn.items() for key, stratum in strata.items()}
    turns = sorted(
        (rank, -strata[key].size, key) for key in drawn for rank in range(len(drawn[key]))
    )
    sizes = Counter(key for _, _, key in turns[:limit])
    for key, stratum in strata.items():
        blocks = [digest_of([own]) for own in stratum.blocks.values()]
        counts = stratum.size, stratum.n_known, digest_of(stratum.blocks.values())
        kept = tuple(blocks) if len(blocks) <= _MOST_BLOCKS else ()
        draw = Draw(sizes[key], short_digest((key, seed)), *counts, kept, by)
        for rank, use in enumerate(drawn[key][: sizes[key]], 1):
            use.targets[0] |= {"picked": RANDOM, DRAW: draw.record(rank)}
            yield use
