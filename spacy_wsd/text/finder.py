"""Finds lexicon words in raw text: 补 in 补钙, but not 本 in 日本."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..util.errors import WsdError
from .fold import BY_PHRASE, FoldedText, unify
from .hashing import RangeHasher, code_points, hash_strings, look_up, scramble
from .lexicon import SIMPLIFIED, TRADITIONAL, Lexicon
from .style import Passages, builtin_style_weights
from .tokens import dictionary_count, dictionary_tag, segment

FIND_MODES = ("auto", "words", "all")

_NAME_TAGS = frozenset({"nr", "nrfg", "nrt", "ns", "nt", "nz"})
# jieba's dictionary lists many loose phrases as words, but with a low count.
_RARE_COMPOUND, _RARE_VERB = 10, 100
_RARE_NAME = 400  # It also tags many a phrase as a name, because it starts with a surname.
_LONGEST_COMPOUND, _ANY_LENGTH = 3, 2
# A host is trusted if it is labelled at least this often, relative to the bare word.
_TRUSTED_SHARE = 0.1


class Match(NamedTuple):
    """Characters of a text that spell a word."""

    text: int
    start: int
    end: int
    word: str
    host: str  # If it was passed over, the longer word that holds it, or its own other spelling.
    is_settled: bool = False  # Whether a label says that this host does not hold the word.


class Finds(NamedTuple):
    targets: list[Match]
    passed_over: list[Match]


class _Matches(NamedTuple):
    """Every place where a word is spelt, and the jieba word or words that host it."""

    starts: np.ndarray
    ends: np.ndarray
    host_starts: np.ndarray
    host_ends: np.ndarray
    straddles: np.ndarray  # Whether the host is several words.

    @property
    def bound(self) -> np.ndarray:
        """The numbers of those that are not a whole word."""
        is_part = (self.starts != self.host_starts) | (self.ends != self.host_ends)
        return is_part.nonzero()[0]


def _no_hosts() -> np.ndarray:
    return np.zeros(0, np.uint64)


@dataclass(frozen=True)
class Finder:
    """Accepts a match that is a whole word, or whose host is trusted or loosely bound."""

    lexicon: Lexicon
    trusted: np.ndarray = field(default_factory=_no_hosts)
    refused: np.ndarray = field(default_factory=_no_hosts)
    style_weights: np.ndarray = field(default_factory=builtin_style_weights)
    fixed_style: str | None = None  # "modern" or "classical", in place of each passage's own.
    rare_name: int = _RARE_NAME

    def find(self, text: FoldedText, mode: str = "auto", runs_on: bool = False) -> Finds:
        """In the order of the text. `runs_on` says that the texts are lines of one document."""
        starts, ends = self._spelt_in(text)
        if not len(starts):
            return Finds([], [])
        passages = Passages(text, self.style_weights, runs_on)
        hosts: dict[int, tuple[str, bool]] = {}
        trusted: set[int] = set()
        if mode != "all":
            matches = _with_hosts(text, starts, ends)
            hosts, trusted = self._refuse_bound(matches, passages, mode)
            if self.lexicon.covers_language:
                hosts |= self._refuse_joined(matches, passages, mode)
        finds, reached = Finds([], []), 0
        places = (column.tolist() for column in (*text.trace(starts, ends), starts, ends))
        for n, (number, start, end, first, last) in enumerate(zip(*places, strict=True)):
            # Sorted by start and then longest first, so an earlier end past this one holds it.
            if last <= reached and n not in trusted:
                continue
            spelling = text.texts[number][start:end]
            word, is_other = self._read(spelling, passages, first)
            if is_other or n in hosts:
                finds.passed_over.append(
                    Match(number, start, end, word, *hosts.get(n, (spelling, False)))
                )
            else:
                finds.targets.append(Match(number, start, end, word, ""))
                reached = max(reached, last)
        return finds

    def _read(self, spelling: str, passages: Passages, place: int) -> tuple[str, bool]:
        """The word that it folds to, and whether the writer meant another character."""
        readings = self._readings.get(spelling)
        if readings is None:
            scripts = TRADITIONAL, SIMPLIFIED
            readings = [self.lexicon.read(spelling, script) for script in scripts]
            readings.append(
                self.lexicon.by_folded[self.lexicon.folding.words([spelling])[0]][0].word
            )
            if len(self._readings) < 2**18:
                self._readings[spelling] = readings
        traditional, simplified, nearest = readings
        word = traditional
        if traditional != simplified:
            word = self.lexicon.read(spelling, int(passages.scripts(np.array([place]))[0]))
        if spelling in BY_PHRASE and passages.text.text[place] == spelling:
            word = word if self._has_form(word, spelling) else None  # As in 所著, which is not 着.
        return word or nearest or "", word is None

    def _has_form(self, word: str | None, char: str) -> bool:
        forms = self.lexicon.by_folded[BY_PHRASE[char]]
        return not self.lexicon.keeps_apart or any(form[:2] == (char, word) for form in forms)

    @cached_property
    def _readings(self) -> dict[str, list[str | None]]:
        return {}

    def _refuse_bound(
        self, matches: _Matches, passages: Passages, mode: str
    ) -> tuple[dict[int, tuple[str, bool]], set[int]]:
        """The host of each match that is not a target, and the matches whose host is trusted."""
        bound, text = matches.bound, passages.text
        if not len(bound):
            return {}, set()
        some = _Matches(*(column[bound] for column in matches))
        is_classical = self._are_classical(some, passages, mode)
        hashes = self._host_hashes(text, some, is_classical)
        is_trusted, is_refused = (look_up(own, hashes)[1] for own in (self.trusted, self.refused))
        firsts, lasts = text.to_original[some.host_starts], text.to_original[some.host_ends - 1] + 1
        columns = bound, *some, is_classical, is_trusted, is_refused, firsts, lasts
        hosts = {}
        for n, start, end, a, b, straddles, classical, trusted, refused, first, last in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            # A whole dictionary lists its compounds, which then hold their parts. Others are loose.
            length = _ANY_LENGTH if self.lexicon.covers_language else end - start
            if not trusted and (
                refused
                or not _is_loose(text.text[a:b], length, straddles, classical, self.rare_name)
            ):
                hosts[n] = text.original[first:last], refused
        return hosts, set(bound[is_trusted].tolist())

    def _refuse_joined(
        self, matches: _Matches, passages: Passages, mode: str
    ) -> dict[int, tuple[str, bool]]:
        """In modern text, two words that happen to spell an entry, as 的 and 是 do, stay two."""
        joined = np.setdiff1d(matches.straddles.nonzero()[0], matches.bound)
        some = _Matches(*(column[joined] for column in matches))
        is_modern, hosts = ~self._are_classical(some, passages, mode), {}
        for n, start, end in zip(
            *(own[is_modern].tolist() for own in (joined, *some[:2])), strict=True
        ):
            spelling = unify(passages.text.text[start:end])
            if not any(form.is_labelled for form in self.lexicon.by_folded[spelling]):
                hosts[n] = spelling, False
        return hosts

    def _are_classical(
        self, matches: _Matches, passages: Passages, mode: str = "auto"
    ) -> np.ndarray:
        if mode == "words" or self.fixed_style:
            return np.full(len(matches.starts), mode != "words" and self.fixed_style == "classical")
        return passages.are_classical(matches.starts, matches.ends)

    def _host_hashes(
        self, text: FoldedText, matches: _Matches, is_classical: np.ndarray
    ) -> np.ndarray:
        """Of each host, with the place in it. A label in one style says nothing of the other."""
        places = (matches.starts - matches.host_starts) << 16 | (matches.ends - matches.starts)
        if not self.fixed_style:
            places += is_classical * 2**40
        return text.hash(matches.host_starts, matches.host_ends) + scramble(places)

    def _spelt_in(self, text: FoldedText) -> tuple[np.ndarray, np.ndarray]:
        """Starts and ends of every match, whatever stands around it."""
        unified = unify(text.text)
        codes = text.codes if unified == text.text else code_points(unified)
        hasher = text.hash if unified == text.text else RangeHasher(codes)
        hashes, lengths, initials = self._index
        candidates = initials.take(codes & 0xFFFF, axis=0)
        starts, kinds = candidates.nonzero()
        ends = np.minimum(starts + lengths[kinds], len(codes))
        is_word = look_up(hashes, hasher(starts, ends))[1]
        return starts[is_word], ends[is_word]

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The words' hashes, their lengths from the longest, and which a character can start."""
        words = [word for word in self.lexicon.by_folded if word]
        lengths, kinds = np.unique([-len(word) for word in words], return_inverse=True)
        initials = np.zeros((0x10000, len(lengths)), bool)  # Only a filter, so 16 bits will do.
        initials[[ord(word[0]) & 0xFFFF for word in words], kinds] = True
        return np.sort(hash_strings(words)), -lengths.astype(np.intp), initials

    def taught(self, text: FoldedText, verdicts: Mapping[tuple[int, int], bool]) -> "Finder":
        """With what labels say of hosts. `verdicts` has whether a range really is its word."""
        matches = _with_hosts(text, *self._spelt_in(text))
        places = zip(matches.starts.tolist(), matches.ends.tolist(), strict=True)
        signs = np.array([2 * verdicts.get(place, 0.5) - 1 for place in places])
        is_classical = self._are_classical(matches, Passages(text, self.style_weights))
        hosts = self._host_hashes(text, matches, is_classical)
        is_bound = np.isin(np.arange(len(signs)), matches.bound)
        trusted = []
        for in_style in is_classical, ~is_classical:
            # Most corpora label only some uses, so a missing label is weak evidence.
            whole, bound = signs[in_style & ~is_bound], in_style & is_bound
            least = _TRUSTED_SHARE * ((whole > 0).sum() + 1) / (len(whole) + 1)
            seen, labelled = (Counter(hosts[own].tolist()) for own in (bound, bound & (signs > 0)))
            trusted += [host for host, count in labelled.items() if count >= least * seen[host]]
        return replace(
            self,
            trusted=np.union1d(self.trusted, np.array(trusted, np.uint64)),
            refused=np.union1d(self.refused, hosts[is_bound & (signs < 0)]),
        )

    def to_dict(self) -> dict[str, Any]:
        names = "trusted", "refused", "style_weights", "fixed_style", "rare_name"
        return {name: getattr(self, name) for name in names}


def check_find_mode(mode: str) -> None:
    if mode not in FIND_MODES:
        raise WsdError(f"--find is {mode!r}. Choose from: {', '.join(FIND_MODES)}.")


def _with_hosts(text: FoldedText, starts: np.ndarray, ends: np.ndarray) -> _Matches:
    words = segment(text, starts, ends)
    first, last = words.ends.searchsorted(starts, "right"), words.ends.searchsorted(ends)
    return _Matches(starts, ends, words.starts[first], words.ends[last], first < last)


@lru_cache(maxsize=2**16)
def _is_loose(host: str, length: int, straddles: bool, is_classical: bool, rare_name: int) -> bool:
    """In Classical text, jieba's compounds are mostly accidents."""
    tag = "" if straddles else dictionary_tag(host)
    if tag in _NAME_TAGS or not tag:
        return is_classical and (not tag or dictionary_count(host) <= rare_name)
    if is_classical or length > 1 or tag == "m":
        return not host.isascii()
    if tag.startswith("v"):
        return dictionary_count(host) <= _RARE_VERB
    is_short = len(host) <= _LONGEST_COMPOUND and not host.isascii()
    return is_short and dictionary_count(host) <= _RARE_COMPOUND
