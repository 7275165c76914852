"""Finds lexicon words in raw text: 补 in 补钙, but not 本 in 日本."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ..util.errors import WsdError
from .contexts import Contexts
from .fold import BY_PHRASE, FoldedText, unify
from .hashing import RangeHasher, code_points, look_up, scramble, slices
from .hosts import RARE_NAME, Hosted, are_loose, with_hosts
from .lexicon import SIMPLIFIED, TRADITIONAL, Lexicon
from .spaces import boundaries, crosses, cut_hosts
from .style import Passages, builtin_style_weights

FIND_MODES = ("auto", "words", "all")

# A host is trusted if it is labelled at least this often, relative to the bare word.
_TRUSTED_SHARE = 0.1
_MOST_SPELLINGS = 2**18
_LATIN = re.compile("[A-Za-z]")

# What a match's host says of it. Only a label makes it trusted or refused.
_FREE, _TRUSTED, _HELD, _REFUSED = range(4)


class Match(NamedTuple):
    """Characters of a text that spell a word."""

    text: int
    start: int
    end: int
    word: str
    host: str  # If it was passed over, the longer word that holds it, or its own other spelling.
    is_settled: bool = False  # Whether a label says that this host does not hold the word.


class Finds(NamedTuple):
    places: np.ndarray  # A row for each target: its text's number, and its start and end there.
    words: list[str]
    passed_over: Callable[[], list[Match]]  # Worked out only for those who ask.


NO_FINDS = Finds(np.zeros((0, 3), np.intp), [], list)


def _no_hosts() -> np.ndarray:
    return np.zeros(0, np.uint64)


@dataclass
class Finder:
    """Accepts a match that is a whole word, or whose host is trusted or loosely bound."""

    lexicon: Lexicon
    trusted: np.ndarray = field(default_factory=_no_hosts)
    refused: np.ndarray = field(default_factory=_no_hosts)
    style_weights: np.ndarray = field(default_factory=builtin_style_weights)
    fixed_style: str | None = None  # "modern" or "classical", in place of each passage's own.
    rare_name: int = RARE_NAME
    heeds_writing: bool = True  # Spaces, digits and case. Formats 1 and 2 did not.

    def find(self, text: FoldedText, mode: str = "auto", runs_on: bool = False) -> Finds:
        """In the order of the text. `runs_on` says that the texts are lines of one document."""
        starts, ends = self._spelt_in(text)
        if not len(starts):
            return NO_FINDS
        passages = Passages(text, self.style_weights, runs_on)
        bounds = boundaries(passages) if self.heeds_writing else starts[:0]
        if len(bounds):
            starts, ends = self._within(bounds, text, starts, ends)
            if not len(starts):
                return NO_FINDS
        if mode == "all":
            hosted = Hosted(starts, ends, starts, ends, np.zeros(len(starts), bool))
            verdicts = np.full(len(starts), _FREE)
        else:
            hosted = with_hosts(text, starts, ends)
            hosted = cut_hosts(hosted, bounds) if len(bounds) else hosted
            verdicts = self._judge_hosts(hosted, passages, mode)
        is_word = verdicts < _HELD
        words = self._read(passages, starts[is_word], ends[is_word])
        if None in words:
            is_word[is_word] = [word is not None for word in words]
        # Sorted by start and then longest first, so an earlier target that ends no sooner holds it.
        is_outer = np.ones(len(ends), bool)
        is_outer[1:] = ends[1:] > np.maximum.accumulate(ends * is_word)[:-1]
        # Only a label, and no example, makes a word count inside another target.
        if len(inner := (~is_outer & (verdicts == _TRUSTED)).nonzero()[0]):
            is_outer[inner] = self._are_labelled(text, hosted.take(inner))

        def passed_over() -> list[Match]:
            numbers = (is_outer & ~is_word).nonzero()[0]
            return self._describe(hosted.take(numbers), verdicts[numbers], passages)

        targets = is_outer & is_word
        return Finds(
            np.array(text.trace(starts[targets], ends[targets])).T,
            list(compress(filter(None, words), is_outer[is_word].tolist())),
            passed_over,
        )

    def _within(
        self, bounds: np.ndarray, text: FoldedText, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The matches that cross no boundary, or are written with a space, as Apple Watch is."""
        is_kept = ~crosses(bounds, starts, ends)
        spellings = slices(text.text, starts[~is_kept], ends[~is_kept])
        is_kept[~is_kept] = [
            bool(_LATIN.search(own))
            or any(" " in form.spelling for form in self.lexicon.forms_of(unify(own)))
            for own in spellings
        ]
        return starts[is_kept], ends[is_kept]

    def _describe(self, hosted: Hosted, verdicts: np.ndarray, passages: Passages) -> list[Match]:
        text, starts, ends = passages.text, hosted.starts, hosted.ends
        is_held = verdicts >= _HELD
        hosts = text.as_written(
            np.where(is_held, hosted.host_starts, starts), np.where(is_held, hosted.host_ends, ends)
        )
        words = [
            word or self.lexicon.forms_of(unify(folded))[0].word
            for word, folded in zip(
                self._read(passages, starts, ends), slices(text.text, starts, ends), strict=True
            )
        ]
        places = (column.tolist() for column in text.trace(starts, ends))
        return list(map(Match, *places, words, hosts, (verdicts == _REFUSED).tolist()))

    def _read(self, passages: Passages, starts: np.ndarray, ends: np.ndarray) -> list[str | None]:
        """The word that each match is, or None where the writer meant another character."""
        spellings = passages.text.as_written(starts, ends)
        words = list(map(self._plain_spellings.get, spellings))
        if None in words:
            unsettled = [n for n, word in enumerate(words) if word is None]
            places = starts[unsettled]
            scripts = passages.scripts(places).tolist()
            for n, place, script in zip(unsettled, places.tolist(), scripts, strict=True):
                words[n] = self._read_one(spellings[n], script, passages.text.text[place])
        return words

    def _read_one(self, spelling: str, script: int, folded_initial: str) -> str | None:
        word = self.lexicon.read(spelling, script)
        if spelling in BY_PHRASE:  # As in 所著, which is not 着.
            return word if folded_initial != spelling or self._has_form(word, spelling) else None
        is_plain = all(
            self.lexicon.read(spelling, own) == word for own in (TRADITIONAL, SIMPLIFIED)
        )
        if word and is_plain and len(self._plain_spellings) < _MOST_SPELLINGS:
            self._plain_spellings[spelling] = word
        return word

    def _has_form(self, word: str | None, char: str) -> bool:
        forms = self.lexicon.by_folded[BY_PHRASE[char]]
        return not self.lexicon.keeps_apart or any(form[:2] == (char, word) for form in forms)

    @cached_property
    def _plain_spellings(self) -> dict[str, str]:
        """Those seen so far that are one word in any passage."""
        return {}

    def _judge_hosts(self, hosted: Hosted, passages: Passages, mode: str) -> np.ndarray:
        verdicts, is_bound = np.full(len(hosted.starts), _FREE), hosted.is_bound
        if len(bound := is_bound.nonzero()[0]):
            verdicts[bound] = self._judge_bound(hosted.take(bound), passages, mode)
        if self.lexicon.covers_language:
            joined = (hosted.straddles & ~is_bound).nonzero()[0]
            verdicts[joined] = self._judge_joined(hosted.take(joined), passages, mode)
        return verdicts

    def _judge_bound(self, bound: Hosted, passages: Passages, mode: str) -> np.ndarray:
        text, is_classical = passages.text, self._are_classical(bound, passages, mode)
        # A whole dictionary lists its compounds, which then hold their parts. Others are loose.
        is_short = (bound.ends - bound.starts == 1) & (not self.lexicon.covers_language)
        is_loose = are_loose(text, bound, is_short, is_classical, self.rare_name)
        verdicts = np.where(is_loose, _FREE, _HELD)
        if self.heeds_writing:
            verdicts[_are_beside_digits(text, bound)] = _FREE
        verdicts[list(self.lexicon.phrases_at(text, bound.starts, bound.ends))] = _FREE
        hashes = self._host_hashes(text, bound, is_classical)
        for hosts, verdict in (self.refused, _REFUSED), (self.trusted, _TRUSTED):
            if len(hosts):
                verdicts[look_up(hosts, hashes)[1]] = verdict
        return verdicts

    def _judge_joined(self, joined: Hosted, passages: Passages, mode: str) -> np.ndarray:
        """In modern text, two words that happen to spell an entry, as 的 and 是 do, stay two."""
        is_classical = self._are_classical(joined, passages, mode)
        return np.where(is_classical | self._are_labelled(passages.text, joined), _FREE, _HELD)

    def _are_labelled(self, text: FoldedText, matches: Hosted) -> np.ndarray:
        """Whether each one's word has labels, and is not only in an inventory."""
        spellings = slices(text.text, matches.starts, matches.ends)
        forms = (self.lexicon.forms_of(unify(spelling)) for spelling in spellings)
        return np.array([any(form.is_labelled for form in own) for own in forms], bool)

    def _are_classical(self, matches: Hosted, passages: Passages, mode: str = "auto") -> np.ndarray:
        if mode == "words" or self.fixed_style:
            return np.full(len(matches.starts), mode != "words" and self.fixed_style == "classical")
        return passages.are_classical(matches.starts, matches.ends)

    def _host_hashes(
        self, text: FoldedText, matches: Hosted, is_classical: np.ndarray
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
        hashes, lengths, initials = self.lexicon.index
        candidates = initials.take(codes & 0xFFFF, axis=0)
        starts, kinds = np.divmod(candidates.ravel().nonzero()[0], len(lengths))
        ends = np.minimum(starts + lengths[kinds], len(codes))
        is_word = look_up(hashes, hasher(starts, ends))[1]
        starts, ends = starts[is_word], ends[is_word]
        if self.heeds_writing and (pattern := self.lexicon.latin_pattern):
            found = [match.span() for match in pattern.finditer(unified)]
            ranges = {*found, *zip(starts.tolist(), ends.tolist(), strict=True)} if found else ()
            if len(ranges) > len(starts):
                starts, ends = np.array(sorted(ranges, key=lambda own: (own[0], -own[1]))).T
        return starts, ends

    def judge_labelled(self, contexts: Contexts, is_word: np.ndarray) -> np.ndarray:
        """For each label: its host's hash if the label makes that trusted, and if refused; or 0."""
        text = contexts.text
        matches = with_hosts(text, *self._spelt_in(text))
        ranges = [own.starts << 32 | own.ends for own in (matches, contexts)]
        is_labelled = np.isin(ranges[0], ranges[1][is_word])
        is_classical = self._are_classical(matches, Passages(text, self.style_weights))
        hosts, is_bound = self._host_hashes(text, matches, is_classical), matches.is_bound
        trusted = []
        for in_style in is_classical, ~is_classical:
            # Most corpora label only some uses, so a missing label is weak evidence.
            whole, bound = is_labelled[in_style & ~is_bound], in_style & is_bound
            least = _TRUSTED_SHARE * (whole.sum() + 1) / (len(whole) + 1)
            seen, labelled = (Counter(hosts[own].tolist()) for own in (bound, bound & is_labelled))
            trusted += [host for host, count in labelled.items() if count >= least * seen[host]]
        by_range = dict(zip(ranges[0][is_bound].tolist(), hosts[is_bound].tolist(), strict=True))
        hosts = np.array([by_range.get(own, 0) for own in ranges[1].tolist()], np.uint64)
        is_trusted = is_word & np.isin(hosts, np.array(trusted, np.uint64))
        return np.stack([hosts * is_trusted, hosts * ~is_word], axis=1)

    def relearn(self, old: np.ndarray, new: np.ndarray) -> None:
        """Puts what some labels say of hosts, as `judge_labelled` gives it, in place of others'."""
        self.trusted, self.refused = (
            np.union1d(np.setdiff1d(hosts, old[:, n]), new[new[:, n] > 0, n])
            for n, hosts in enumerate([self.trusted, self.refused])
        )

    def to_dict(self) -> dict[str, Any]:
        names = "trusted", "refused", "style_weights", "fixed_style", "rare_name", "heeds_writing"
        return {name: getattr(self, name) for name in names}


def _are_beside_digits(text: FoldedText, bound: Hosted) -> list[int]:
    """The rows of Latin words that only a number joins to their host, as in iPhone15."""
    return [
        row
        for row in np.flatnonzero(text.codes.take(bound.starts) < 128).tolist()
        if text.text[bound.starts[row] : bound.ends[row]].isalpha()
        if not _LATIN.search(text.text, max(bound.starts[row] - 1, 0), bound.starts[row])
        if not _LATIN.search(text.text, bound.ends[row], bound.ends[row] + 1)
    ]


def check_find_mode(mode: str | None) -> None:
    if mode not in (None, *FIND_MODES):
        raise WsdError(f"--find is {mode!r}. Choose from: {', '.join(FIND_MODES)}.")
