"""Features from a frozen encoder: the target, its two neighbours, and the whole passage."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ..text.contexts import Contexts
from ..text.fold import FoldedText, Folding
from ..text.hashing import running_sums, slices
from ..util.errors import WsdError
from . import vector_cache
from .base import Features
from .encoder import Encoded, Encoder, Focus
from .hub_encoder import FILES, HubEncoder
from .meanings import Meanings, load_meanings
from .small_encoder import BUILTIN, NETWORK_FILE, SmallEncoder, network_path

MAX_WINDOW = 128
N_PARTS = 4  # The target's vector comes first, and the passage's last.
N_GLOSS_PARTS = 2  # At the word, and over its definition.

_NEIGHBOUR_WEIGHT, _PASSAGE_WEIGHT = 0.25, 0.5
_GLOSS_LINK, _GLOSS_CHARACTERS = "，即", 40
_WORD_CLASS = re.compile("(?:[^。]{1,3}词|[名动形副介连助叹代数量])。(?=.)")
_LARGE_WINDOW, _LARGE_CELL, _NEAR = 15, 6, 6


class Use(NamedTuple):
    """A target in the passage that the encoder reads for it."""

    passage: str
    start: int
    end: int


Pool = Callable[[Encoded, Sequence[Use]], np.ndarray]
"""Makes a few vectors for each use in one passage."""


@dataclass(frozen=True)
class EncoderFeatures(Features):
    name: str = BUILTIN
    layers: int | None = None  # None: all of them.
    precision: str = "auto"
    script: str = "auto"  # The one that a Hugging Face encoder was trained on.
    window: int = 10  # The encoder sees at least this many characters on each side.
    cell: int = 1  # Targets in one run of this many characters share a passage.
    whole_sentence: int = 0  # A sentence up to this long is one passage.
    pooled: int = 0  # The last part is the mean of this many characters on each side. 0: of all.
    near: int = 0  # A large encoder's upper layers read this many on each side. 0: the passage.
    # Filled at first use, and shared by copies.
    _encoder: list[Encoder] = field(default_factory=list, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.precision not in ("auto", "float32", "bfloat16"):
            raise WsdError('`precision` must be "auto", "float32" or "bfloat16".')
        if self.script not in ("auto", "simplified", "traditional"):
            raise WsdError('`script` must be "auto", "simplified" or "traditional".')
        if not 1 <= self.window <= MAX_WINDOW or (self.layers is not None and self.layers < 1):
            raise WsdError(f"`window` must be from 1 to {MAX_WINDOW}, and `layers` at least 1.")

    @classmethod
    def of(
        cls, name: str, layers: int | None, window: int | None, precision: str, script: str
    ) -> Self:
        """With the passages that suit this kind of encoder."""
        features = cls(name, layers, precision, script)
        if features.is_small and layers is not None:
            raise WsdError("`layers` is for Hugging Face encoders, as in --preset transformer.")
        if features.is_small:
            return features if window is None else replace(features, window=window)
        if window is None:
            return replace(features, window=_LARGE_WINDOW, cell=_LARGE_CELL, near=_NEAR)
        return replace(features, window=window, cell=max(window // 2, 1))

    def for_dense_targets(self) -> Self:
        """A sentence is read once. Only a long one is read in pieces, which overlap a little."""
        if self.is_small:
            return replace(
                self, window=8, cell=48, whole_sentence=64, pooled=self.pooled or self.window
            )
        return replace(self, window=16, cell=32, whole_sentence=64, near=0)

    @property
    def is_small(self) -> bool:
        if self._encoder:
            return isinstance(self.encoder, SmallEncoder)
        return self.name == BUILTIN or network_path(self.name).is_file()

    @property
    def encoder(self) -> Encoder:
        if not self._encoder:
            self._encoder.append(
                SmallEncoder(network_path(self.name).read_bytes())
                if self.is_small
                else HubEncoder.fetch(self.name, self.layers, self.precision, self.script)
            )
        return self._encoder[0]

    def to_files(self) -> dict[str, bytes]:
        return self.encoder.to_files()

    def with_files(self, files: Mapping[str, bytes]) -> Self:
        if NETWORK_FILE in files:
            return replace(self, _encoder=[SmallEncoder(files[NETWORK_FILE])])
        return replace(self, _encoder=[HubEncoder({n: files[n] for n in FILES}, self.precision)])

    def __call__(self, contexts: Contexts) -> np.ndarray:
        if not self.pooled:
            return self._encode(self.uses(contexts), _pool_targets)
        return self._read_densely(contexts)

    def for_training(self, contexts: Contexts) -> np.ndarray:
        if self.pooled:
            return self(contexts)
        return self._recall_or_encode(self.uses(contexts), _pool_targets)

    def of_glosses(self, words: Sequence[str], glosses: Sequence[str], fold: Folding) -> np.ndarray:
        """Two vectors for each: of the word where it stands before its gloss, and of the gloss."""
        heads = FoldedText(words, fold).each()
        uses = [
            Use(word + _GLOSS_LINK + gloss[:_GLOSS_CHARACTERS], 0, len(word))
            for word, gloss in zip(heads, FoldedText(glosses, fold).each(), strict=True)
        ]
        rows = self._recall_or_encode(uses, _pool_glosses)
        if meanings := self._meanings:
            definitions = (use.passage[slice(*_definition(use))] for use in uses)
            rows[:, rows.shape[1] // N_GLOSS_PARTS :] = list(map(meanings.of_text, definitions))
        return rows

    @cached_property
    def _meanings(self) -> Meanings | None:
        return load_meanings(network_path(self.name).parent) if self.is_small else None

    def uses(self, contexts: Contexts) -> list[Use]:
        firsts, lasts = self._passages(contexts)
        columns = firsts, lasts, contexts.starts - firsts, contexts.ends - firsts
        rows = zip(*(column.tolist() for column in columns), strict=True)
        is_unfolded = not self.is_small and getattr(self.encoder, "reads_as_written", False)
        text = contexts.text.in_own_script if is_unfolded else contexts.text.text
        return [Use(text[a:b], start, end) for a, b, start, end in rows]

    def _passages(self, contexts: Contexts) -> tuple[np.ndarray, np.ndarray]:
        """They lie on a grid, so nearby targets share one, whichever of them are asked for."""
        starts, ends, firsts, lasts = (
            contexts.starts,
            contexts.ends,
            contexts.firsts,
            contexts.lasts,
        )
        cell_starts = starts - (starts - firsts) % self.cell
        cell_ends = np.maximum(cell_starts + self.cell, ends)
        reach = np.where(lasts - firsts <= self.whole_sentence, self.whole_sentence, self.window)
        return np.maximum(cell_starts - reach, firsts), np.minimum(cell_ends + reach, lasts)

    def _read_densely(self, contexts: Contexts) -> np.ndarray:
        """As `_pool_targets`, for a vector a character, and for all targets at once."""
        firsts, lasts = self._passages(contexts)
        ranges, numbers = np.unique(firsts << 32 | lasts, return_inverse=True)
        passages = slices(contexts.text.text, ranges >> 32, ranges & 0xFFFFFFFF)
        blocks: list[Any] = [None] * len(passages)
        for encoded in self.encoder.encode(passages):
            blocks[encoded.number] = encoded.vectors
        # Each passage has a row of zeros at either end.
        vectors, origins = np.concatenate(blocks), running_sums(np.array(list(map(len, blocks))))
        shifts = origins[numbers] + 1 - firsts
        starts, ends = contexts.starts + shifts, contexts.ends + shifts
        parts = np.empty((len(contexts), N_PARTS, vectors.shape[1]), np.float16)
        parts[:, 0] = _sums(vectors, starts, ends) / (ends - starts).astype(np.float32)[:, None]
        parts[:, 1] = vectors[starts - 1] * _NEIGHBOUR_WEIGHT
        parts[:, 2] = vectors[ends] * _NEIGHBOUR_WEIGHT
        starts = np.maximum(starts - self.pooled, firsts + shifts)
        ends = np.minimum(ends + self.pooled, lasts + shifts)
        scales = (_PASSAGE_WEIGHT / (ends - starts + 2)).astype(np.float32)
        parts[:, 3] = _sums(vectors, starts, ends) * scales[:, None]
        return parts.reshape(len(contexts), -1)

    def _encode(self, uses: Sequence[Use], pool: Pool) -> np.ndarray:
        rows_by_passage: dict[str, list[int]] = {}
        for row, use in enumerate(uses):
            rows_by_passage.setdefault(use.passage, []).append(row)
        groups, features = list(rows_by_passage.values()), np.zeros((0, 0), np.float16)
        encoder, passages, near = self.encoder, list(rows_by_passage), self.near
        if (
            near
            and pool is _pool_targets
            and isinstance(encoder, HubEncoder)
            and encoder.can_narrow
        ):
            foci = [
                [Focus(n, uses[n].start - near, uses[n].end + near) for n in own] for own in groups
            ]
            results, groups = encoder.encode_near(passages, foci), [[n] for n in range(len(uses))]
        else:
            results = encoder.encode(passages)
        for encoded in results:
            rows = groups[encoded.number]
            pooled = pool(encoded, [uses[row] for row in rows]).reshape(len(rows), -1)
            if not len(features):
                features = np.empty((len(uses), pooled.shape[1]), np.float16)
            features[rows] = pooled
        return features

    def _recall_or_encode(self, uses: Sequence[Use], pool: Pool) -> np.ndarray:
        self.encoder.check_reads([use.passage for use in uses])
        name = self.encoder.cache_name()
        if name is None:
            return self._encode(uses, pool)
        name += repr((pool.__name__, _NEIGHBOUR_WEIGHT, _PASSAGE_WEIGHT, self.near)).encode()
        return vector_cache.recall_or_encode(
            name, uses, lambda rows: self._encode([uses[row] for row in rows], pool)
        )


def at_target(rows: np.ndarray) -> np.ndarray:
    """The target's own vector in each row of features."""
    return rows[:, : rows.shape[1] // N_PARTS]


def _sums(vectors: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Of each range of rows."""
    sums = np.empty((len(starts), vectors.shape[1]), np.float32)
    for row, start, end in zip(sums, starts.tolist(), ends.tolist(), strict=True):
        np.add.reduce(vectors[start:end], axis=0, out=row)
    return sums


def _pool_targets(encoded: Encoded, uses: Sequence[Use]) -> np.ndarray:
    vectors = encoded.vectors
    parts = np.empty((len(uses), N_PARTS, vectors.shape[1]), np.float32)
    parts[:, -1] = vectors.sum(0) / len(vectors) * _PASSAGE_WEIGHT
    for row, use in zip(parts, uses, strict=True):
        first, last = _tokens_of(encoded, use)
        row[0] = vectors[first : last + 1].sum(0) / (last + 1 - first)
        row[1], row[2] = vectors[max(first - 1, 0)], vectors[min(last + 1, len(vectors) - 1)]
    parts[:, 1:-1] *= _NEIGHBOUR_WEIGHT
    return parts


def _pool_glosses(encoded: Encoded, uses: Sequence[Use]) -> np.ndarray:
    (_, ranges, vectors), parts = encoded, []
    for use in uses:
        first, last = _tokens_of(encoded, use)
        start, end = _definition(use)
        tokens = [  # Punctuation would only blur it.
            n for n, (a, b) in enumerate(ranges) if start <= a < end and use.passage[a:b].isalnum()
        ]
        parts.append([vectors[first : last + 1].mean(0), vectors[tokens or slice(None)].mean(0)])
    return np.array(parts)


def _definition(use: Use) -> tuple[int, int]:
    """The range of a gloss's first sentence, after any that only names the word's class."""
    start = use.end + len(_GLOSS_LINK)
    if label := _WORD_CLASS.match(use.passage, start):
        start = label.end()
    return start, (use.passage + "。").index("。", start)


def _tokens_of(encoded: Encoded, use: Use) -> tuple[int, int]:
    """The first and last. A token may be several characters, or an unknown one."""
    ranges = encoded.ranges
    inside = ((ranges[:, 1] > use.start) & (ranges[:, 0] < use.end)).nonzero()[0].tolist()
    # The tokenizer may have dropped the target's characters.
    return (inside[0], inside[-1]) if inside else (0, len(ranges) - 1)
