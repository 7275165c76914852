"""Finds lexicon words in raw text: 补 in 补钙, but not 本 in 日本."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .fold import FoldedText, unify
from .hashing import RangeHasher, code_points, hash_strings, look_up, scramble
from .tokens import dictionary_count, dictionary_tag, segment, words_around

_NAME_TAGS = frozenset({"nr", "nrfg", "nrt", "ns", "nt", "nz"})
# jieba's dictionary lists many loose phrases as words, but with a low count.
_RARE_COMPOUND, _RARE_VERB = 10, 100
_LONGEST_COMPOUND = 3
# A host is trusted if it is labelled at least this often, relative to the bare word.
_TRUSTED_SHARE = 0.1
# A corpus is Classical if less than this share of its characters is in jieba's compounds, which
# are then mostly accidents, and if it labels targets in this many different ones.
_CLASSICAL_SHARE, _CLASSICAL_HOSTS = 0.45, 20

Mark = tuple[str, int, int, bool]
"""A folded sentence, a labelled range in it, and whether that really is the word."""


@dataclass
class _Occurrences:
    """Every place where a lexicon word is spelt, and the jieba word(s) that host it."""

    starts: np.ndarray
    ends: np.ndarray
    host_starts: np.ndarray
    host_ends: np.ndarray
    straddles: np.ndarray  # Whether the host is several words.
    hosts: np.ndarray  # A hash of the host together with the place in it.

    @property
    def whole(self) -> np.ndarray:
        return (self.starts == self.host_starts) & (self.ends == self.host_ends)


class Finder:
    """Accepts an occurrence that is a whole word, or whose host is trusted or loosely bound."""

    def __init__(self, forms: Iterable[str]) -> None:
        self.forms = sorted(forms)
        self.splits_all = False
        self.trusted = self.refused = np.zeros(0, np.uint64)
        self._hashes = np.sort(hash_strings(self.forms))
        self._lengths = sorted({len(form) for form in self.forms})
        self._initials = np.zeros(0x10000, bool)  # Only a filter, so 16 bits will do.
        self._initials[[ord(form[0]) & 0xFFFF for form in self.forms]] = True

    def find(self, text: FoldedText) -> tuple[np.ndarray, np.ndarray]:
        """Starts and ends in the folded text, in order."""
        found = self._occurrences(text)
        trusted = look_up(self.trusted, found.hosts)[1]
        accepted = found.whole | trusted
        for i in np.flatnonzero(~accepted & ~look_up(self.refused, found.hosts)[1]).tolist():
            host = text.text[found.host_starts[i] : found.host_ends[i]]
            length = int(found.ends[i] - found.starts[i])
            accepted[i] = self._splits(
                host, "" if found.straddles[i] else dictionary_tag(host), length
            )
        starts, ends = found.starts[accepted], found.ends[accepted]
        # Sorted by start and then longest first, so an earlier end past this one holds it.
        nested = np.maximum.accumulate(np.append(0, ends))[:-1] >= ends
        kept = ~nested | trusted[accepted]
        return starts[kept], ends[kept]

    def spelt_in(self, text: FoldedText) -> tuple[np.ndarray, np.ndarray]:
        """Starts and ends of every match, whatever stands around it."""
        unified = unify(text.text)
        codes = text.codes if unified == text.text else code_points(unified)
        hasher = text.hash if unified == text.text else RangeHasher(codes)
        candidates = np.flatnonzero(self._initials.take(codes & 0xFFFF))[:, None]
        ends = candidates + np.array(self._lengths[::-1], np.intp)
        starts = np.broadcast_to(candidates, ends.shape)
        matches = look_up(self._hashes, hasher(starts, np.minimum(ends, len(codes))))[1]
        return starts[matches], ends[matches]

    def learn(self, marks: Sequence[Mark]) -> None:
        """Learn from labelled offsets alone which hosts hold their word."""
        numbers = {sentence: n for n, sentence in enumerate(sorted({mark[0] for mark in marks}))}
        text = FoldedText(list(numbers))
        columns = np.array([(numbers[mark[0]], *mark[1:]) for mark in marks], np.intp).T
        places = zip(*(side.tolist() for side in text.locate(*columns[:3])), strict=True)
        verdicts = dict(sorted(zip(places, (2 * columns[3] - 1).tolist(), strict=True)))
        found = self._occurrences(text)
        places = zip(found.starts.tolist(), found.ends.tolist(), strict=True)
        verdict = np.array([verdicts.get(place, 0) for place in places], int)
        # Most corpora label only some occurrences, so a missing label is weak evidence.
        usual_share = ((verdict[found.whole] > 0).sum() + 1) / (found.whole.sum() + 1)
        hosts, verdict = found.hosts[~found.whole], verdict[~found.whole]
        seen, labelled = Counter(hosts.tolist()), Counter(hosts[verdict > 0].tolist())
        trusted = [h for h, n in labelled.items() if n >= _TRUSTED_SHARE * usual_share * seen[h]]
        self.trusted = np.union1d(self.trusted, np.array(trusted, np.uint64))
        self.refused = np.union1d(self.refused, hosts[verdict < 0])
        if len(labelled) >= _CLASSICAL_HOSTS and _share_in_compounds(text) < _CLASSICAL_SHARE:
            self.splits_all = True

    def _splits(self, host: str, tag: str, length: int) -> bool:
        if tag in _NAME_TAGS or not tag:
            return self.splits_all and (not tag or dictionary_count(host) <= _RARE_VERB)
        if self.splits_all or length > 1 or tag == "m":
            return not host.isascii()
        if tag.startswith("v"):
            return dictionary_count(host) <= _RARE_VERB
        is_short = len(host) <= _LONGEST_COMPOUND and not host.isascii()
        return is_short and dictionary_count(host) <= _RARE_COMPOUND

    def _occurrences(self, text: FoldedText) -> _Occurrences:
        starts, ends = self.spelt_in(text)
        word_starts, word_ends = words_around(text, starts, ends)
        first, last = word_ends.searchsorted(starts, "right"), word_ends.searchsorted(ends)
        host_starts, host_ends = word_starts[first], word_ends[last]
        place = scramble((starts - host_starts) << 16 | (ends - starts))
        hosts = text.hash(host_starts, host_ends) + place
        return _Occurrences(starts, ends, host_starts, host_ends, first < last, hosts)

    def to_dict(self) -> dict[str, Any]:
        return {"trusted": self.trusted, "refused": self.refused, "splits_all": self.splits_all}

    def from_dict(self, data: Mapping[str, Any]) -> "Finder":
        self.trusted, self.refused = data["trusted"], data["refused"]
        self.splits_all = data["splits_all"]
        return self


def _share_in_compounds(text: FoldedText) -> float:
    tokens = segment(text)
    initials = text.codes[tokens.starts]
    lengths = (tokens.ends - tokens.starts)[(initials >= 0x3400) & (initials < 0xA000)]
    return lengths[lengths > 1].sum() / max(lengths.sum(), 1)
