"""The words that jieba sees where a lexicon word is spelt, and how tightly they hold it."""

from typing import NamedTuple

import numpy as np

from .fold import FoldedText
from .hashing import slices
from .memo import Memo
from .segmenting import dictionary_count, dictionary_tag, words_around

_NAME_TAGS = frozenset({"nr", "nrfg", "nrt", "ns", "nt", "nz"})
# jieba's dictionary lists many loose phrases as words, but with a low count.
_RARE_COMPOUND, _RARE_VERB = 10, 100
RARE_NAME = 400  # It also tags many a phrase as a name, because it starts with a surname.
_LONGEST_COMPOUND = 3
_CASE_BITS = np.array([1, 2, 4])

_looseness = Memo(16)


class Hosted(NamedTuple):
    """Places where a word is spelt, and the jieba word or words that host each."""

    starts: np.ndarray
    ends: np.ndarray
    host_starts: np.ndarray
    host_ends: np.ndarray
    straddles: np.ndarray  # Whether the host is several words.

    @property
    def is_bound(self) -> np.ndarray:
        """Whether each is less than its host."""
        return (self.starts != self.host_starts) | (self.ends != self.host_ends)

    def take(self, numbers: np.ndarray) -> "Hosted":
        return Hosted(*[column.take(numbers) for column in self])


def with_hosts(text: FoldedText, starts: np.ndarray, ends: np.ndarray) -> Hosted:
    words = words_around(text, starts, ends)
    first, last = words.ends.searchsorted(starts, "right"), words.ends.searchsorted(ends)
    return Hosted(starts, ends, words.starts.take(first), words.ends.take(last), first < last)


def are_loose(
    text: FoldedText, hosted: Hosted, is_short: np.ndarray, is_classical: np.ndarray, rare_name: int
) -> np.ndarray:
    """Whether each match is still its word inside its host. Hosts bind short ones the tighter."""
    columns = is_short, hosted.straddles, is_classical
    cases = _CASE_BITS @ np.array(columns) + 8 * rare_name

    def judge(some: np.ndarray) -> list[bool]:
        hosts = slices(text.text, hosted.host_starts[some], hosted.host_ends[some])
        rows = zip(hosts, *(column[some].tolist() for column in columns), strict=True)
        return [_is_loose(rare_name, *row) for row in rows]

    hashes = text.hash(hosted.host_starts, hosted.host_ends) + cases.view(np.uint64)
    return _looseness(hashes, judge) > 0


def _is_loose(rare: int, host: str, is_short: bool, straddles: bool, is_classical: bool) -> bool:
    """In Classical text, jieba's compounds are mostly accidents."""
    tag = "" if straddles else dictionary_tag(host)
    if tag in _NAME_TAGS or not tag:
        return is_classical and (not tag or dictionary_count(host) <= rare)
    if is_classical or not is_short or tag == "m":
        return not host.isascii()
    if tag.startswith("v"):
        return dictionary_count(host) <= _RARE_VERB
    is_compound = len(host) <= _LONGEST_COMPOUND and not host.isascii()
    return is_compound and dictionary_count(host) <= _RARE_COMPOUND
