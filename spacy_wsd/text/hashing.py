"""64-bit hashes that are the same in every process. Saved models depend on their values."""

from functools import lru_cache
from hashlib import blake2b

import numpy as np

_BASE = 0x9E3779B97F4A7C15
_INVERSE_BASE = pow(_BASE, -1, 2**64)
_MANY_QUERIES = 400
_ONE = np.uint64(1)
_MIXERS = [
    (np.uint64(0xBF58476D1CE4E5B9), np.uint64(31)),
    (np.uint64(0x94D049BB133111EB), np.uint64(29)),
]


@lru_cache(maxsize=4096)
def hash_name(name: str) -> np.uint64:
    return np.uint64(int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), "little"))


def scramble(values: np.ndarray) -> np.ndarray:
    """Spread integers over 64 bits, so that sums of the results do not collide."""
    mixed = values.astype(np.uint64)
    mixed += _ONE
    for factor, shift in _MIXERS:
        mixed *= factor
        mixed ^= mixed >> shift
    return mixed


class RangeHasher:
    """Hashes any range of a text in constant time. Equal strings hash alike; "" hashes to 0."""

    def __init__(self, codes: np.ndarray) -> None:
        self.characters = scramble(codes)
        powers, self._shifts = _powers(max(len(codes).bit_length(), 18))
        self._sums = np.zeros(len(codes) + 1, np.uint64)
        (self.characters * powers[: len(codes)]).cumsum(out=self._sums[1:])

    def __call__(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        hashes = self._sums.take(ends) - self._sums.take(starts)
        hashes *= self._shifts.take(starts)
        return hashes

    def without(self, starts: np.ndarray, ends: np.ndarray, gaps: np.ndarray | int) -> np.ndarray:
        """As if the character at `gaps` were not there, in the ranges that hold it."""
        cuts = np.where((starts <= gaps) & (gaps < ends), gaps, ends)
        rest = self._sums.take(ends) - self._sums.take(np.minimum(cuts + 1, ends))
        return self(starts, cuts) + rest * self._shifts.take(starts) * np.uint64(_INVERSE_BASE)


@lru_cache(maxsize=2)
def _powers(bits: int) -> tuple[np.ndarray, ...]:
    return tuple(np.full(2**bits, base, np.uint64).cumprod() for base in (_BASE, _INVERSE_BASE))


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def spelt(codes: np.ndarray) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def running_sums(values: np.ndarray) -> np.ndarray:
    """Of the values before each place, from none of them to all."""
    sums = np.zeros(len(values) + 1, np.int64)
    values.cumsum(out=sums[1:])
    return sums


def slices(text: str, starts: np.ndarray, ends: np.ndarray) -> list[str]:
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def hash_strings(strings: list[str]) -> np.ndarray:
    bounds = np.cumsum([0, *map(len, strings)])
    return RangeHasher(code_points("".join(strings)))(bounds[:-1], bounds[1:])


def look_up(keys: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each query is among sorted `keys`, and whether it is there at all."""
    if not len(keys):
        return np.zeros(queries.shape, np.intp), np.zeros(queries.shape, bool)
    places = np.minimum(keys.searchsorted(queries), len(keys) - 1)
    return places, keys.take(places) == queries


class KeyIndex:
    """A quicker `look_up` for many queries. Hashes are spread evenly, so their top bits say
    where to start, and most searches end there."""

    def __init__(self, keys: np.ndarray) -> None:
        bits = len(keys).bit_length() + 1
        self._keys = np.append(keys, np.uint64(2**64 - 1))
        self._shift = np.uint64(64 - bits)
        sizes = np.bincount((keys >> self._shift).view(np.int64), minlength=2**bits)
        self._starts = (sizes.cumsum() - sizes).astype(np.min_scalar_type(len(keys)))

    def rows(self, queries: np.ndarray) -> np.ndarray:
        """Each query's place among the keys, or 0 if it is not there."""
        if queries.size < _MANY_QUERIES:
            places = self._keys.searchsorted(queries)
            places *= self._keys.take(places) == queries
            return places
        flat = queries.ravel()
        places = self._starts.take((flat >> self._shift).view(np.int64)).astype(np.intp)
        found = self._keys.take(places)
        places += found < flat  # Most of the rest are one further on.
        found = self._keys.take(places)
        further = (found < flat).nonzero()[0]
        places[further] = exact = self._keys.searchsorted(flat.take(further))
        found[further] = self._keys.take(exact)
        places *= found == flat
        return places.reshape(queries.shape)
