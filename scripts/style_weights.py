"""Fits the weights that tell Classical from modern Chinese, and prints their held-out accuracy.

python -m scripts.style_weights CLASSICAL.txt MODERN.txt...
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from spacy_wsd.text.fold import TABLES, FoldedText
from spacy_wsd.text.style import N_WEIGHTS, STEP, weight_numbers

PIECES_PER_STYLE = 300_000
CLAUSE, SENTENCE = re.compile("[^，；：。！？]{3,40}"), re.compile("[^。！？]{3,40}")


def main(classical: Path, *modern: Path) -> None:
    generator = np.random.default_rng(0)
    pieces: list[str] = []
    labels: list[bool] = []
    held_out: list[bool] = []
    for is_classical, paths in (True, [classical]), (False, modern):
        pool = [piece for path in paths for piece in _pieces(path)]
        for number in generator.permutation(len(pool))[:PIECES_PER_STYLE]:
            pieces.append(pool[number][0])
            held_out.append(pool[number][1])
            labels.append(is_classical)
    text = FoldedText(pieces)
    rows = np.arange(len(pieces)).repeat(np.diff(text.to_folded[text.text_starts]))
    numbers = weight_numbers(text.codes)
    cells = (np.tile(rows, 2).astype(np.int32), numbers.ravel().astype(np.int32))
    counts = csr_array(((numbers > 0).ravel().astype(float), cells), (len(pieces), N_WEIGHTS))
    styles, tested = np.array(labels), np.array(held_out)
    model = LogisticRegression(C=0.1, fit_intercept=False, max_iter=200)
    model.fit(counts[~tested], styles[~tested])
    weights = np.rint(model.coef_[0] / STEP).clip(-127, 127).astype(np.int8)
    np.save(TABLES / "style.npy", weights)
    is_right, lengths = (counts @ weights > 0) == styles, np.array(list(map(len, pieces)))
    for name, kept in ("under 10", lengths < 10), ("10 to 40", lengths >= 10):
        print(f"Pieces of {name} characters: {100 * is_right[tested & kept].mean():.1f}% right")


def _pieces(path: Path) -> Iterator[tuple[str, bool]]:
    """Clauses and sentences, and whether their paragraph is held out."""
    lines = FoldedText(path.read_text("utf-8").splitlines()).each()
    for number, line in enumerate(lines):
        for piece in (CLAUSE if number % 2 else SENTENCE).findall(line):
            yield piece, number % 20 < 2


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
