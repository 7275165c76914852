"""What a model keeps of its labels: enough to know their uses again, and to take more labels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import srsly

from ..data.label import Label, Source, renamed_amounts
from ..text.identity import N_LIKENESSES

MARKS = np.dtype(
    [
        ("use", "<u8", 2),
        ("sentence", "<u8"),
        ("likenesses", "<u4", N_LIKENESSES),
        ("hosts", "<u8", 2),  # As `Finder.judge_labelled` gives them.
    ]
)
"""All that is kept of the text around a label, beside an encoder's vector."""


class Evidence(NamedTuple):
    """Of one word. Its templates' counts are in the head's own parameters."""

    marks: np.ndarray
    labels: Sequence[Label]
    vectors: Mapping[int, np.ndarray]  # By the number of the label, where one is kept.
    taught: Mapping[str, float]  # By sense, the weight of a teacher's labels.

    def renamed(self, names: Mapping[str, str]) -> "Evidence":
        labels = [label.renamed(names) for label in self.labels]
        return self._replace(labels=labels, taught=renamed_amounts(self.taught, names))

    def pack(self) -> bytes:
        """As bytes, so that loading a model of many words unpacks none of them."""
        vectors = np.array(list(self.vectors.values()), np.float32, ndmin=2)
        steps = np.maximum(np.abs(vectors).max(axis=1, keepdims=True, initial=0), 1e-9) / 127
        labels = [(dict(label.shares), label.weight, int(label.source)) for label in self.labels]
        kept = list(self.vectors), np.rint(vectors / steps).astype(np.int8), steps
        return srsly.msgpack_dumps([self.marks.tobytes(), labels, kept, dict(self.taught)])

    @classmethod
    def unpack(cls, packed: bytes, with_vectors: bool = True) -> "Evidence":
        marks, labels, (numbers, levels, steps), taught = srsly.msgpack_loads(packed)
        vectors = (levels * steps).astype(np.float16) if with_vectors else ()
        return cls(
            np.frombuffer(marks, MARKS),
            [Label(shares, weight, Source(source)) for shares, weight, source in labels],
            dict(zip(numbers, vectors, strict=False)),
            taught,
        )


class TrainedUses:
    """The uses of all words, to be looked up by their identity."""

    def __init__(self, evidence: Mapping[str, bytes]) -> None:
        words = [Evidence.unpack(packed, with_vectors=False) for packed in evidence.values()]
        self.marks = np.concatenate([np.zeros(0, MARKS), *(word.marks for word in words)])
        self.labels = [label for word in words for label in word.labels]
        self.is_guess = np.array([label.source == Source.GUESS for label in self.labels], bool)
        self._numbers: dict[int, list[int]] = defaultdict(list)
        for number, digests in enumerate(self.marks["use"].tolist()):
            for digest in set(digests):
                self._numbers[digest].append(number)

    def labels_of(self, uses: np.ndarray) -> Iterator[list[Label]]:
        for first, second in uses.tolist():
            numbers = self._numbers.get(second) or self._numbers.get(first, [])
            yield [self.labels[number] for number in numbers]
