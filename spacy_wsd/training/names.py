"""A teacher learns what names look like from written sentences, and a model learns it from that."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from ..builtin import INVENTORIES
from ..features.encoded import EncoderFeatures, at_target
from ..heads.names import NameFilter, fit_name_filter
from ..model.batch import Batch
from .fitting import Fit
from .instances import Instance

ANY_WORD = ""

_NAME_OR_CHARACTER = re.compile(r"\[(.+?)\]|(.)")
_TEACHER_L2, _STUDENT_L2 = 0.02, 0.02
_EXAMPLES, _USES_PER_WORD = 10_000, 150


def teachers_filter(
    teacher: Fit, features: EncoderFeatures, seen: Sequence[tuple[str, np.ndarray, bool]]
) -> NameFilter:
    """It reads the target's own vector. Its word's examples show what is no name.

    `seen` has real uses: the word, its features, and whether it is part of a name.
    """
    files = sorted(INVENTORIES.glob("names-*.txt"))
    lines = [line for file in files for line in file.read_text("utf-8").split()]
    marked = [
        [
            (char, bool(name))
            for name, plain in _NAME_OR_CHARACTER.findall(line)
            for char in name or plain
        ]
        for line in lines
    ]
    cells = [
        (number, start, start + 1, is_name)
        for number, chars in enumerate(marked)
        for start, (char, is_name) in enumerate(chars)
        if char.isalpha()
    ]
    batch, table = Batch(["".join(char for char, _ in chars) for chars in marked]), np.array(cells)
    written = at_target(
        features.for_dense_targets().for_training(batch.plain_contexts(table[:, :3]))
    )
    vectors = [own.features[-1] for word in teacher.words.values() for own in word.instances]
    rows = np.vstack(
        [
            written,
            *(
                at_target(own[None])
                for own in vectors[:: len(vectors) // _EXAMPLES + 1]
                if own is not None
            ),
            *(at_target(own[None]) for _, own, _ in seen),
        ]
    )
    shares = np.pad(table[:, 3], (0, len(rows) - len(table)))
    shares[len(rows) - len(seen) :] = [is_name for _, _, is_name in seen]
    words = [ANY_WORD] * (len(rows) - len(seen)) + [word for word, _, _ in seen]
    return fit_name_filter(rows, words, shares, _TEACHER_L2)


def students_filter(instances: Mapping[str, Sequence[Instance]]) -> NameFilter:
    """From each word's uses, with what the teacher said of them."""
    taught = [
        (word, instance)
        for word, of_word in instances.items()
        for instance in sorted(of_word, key=lambda own: own.marks)[:_USES_PER_WORD]
    ]
    rows = np.array([instance.features[-1] for _, instance in taught])
    shares = np.array([instance.label.name_share for _, instance in taught])
    return fit_name_filter(rows, [word for word, _ in taught], shares, _STUDENT_L2)
