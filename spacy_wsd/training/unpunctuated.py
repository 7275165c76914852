"""Old editions have no punctuation, so a model of Classical text learns from some that has none."""

from collections.abc import Sequence

from ..builtin import STYLES
from ..data.label import LabelledText
from ..text.fold import FoldedText
from ..text.hashing import code_points, hash_strings, running_sums, scramble, spelt
from ..text.identity import are_letters
from ..text.style import builtin_style_weights, style_shares

_SHARE, _JOINED, _SAMPLE = 1 / 3, 4, 2000


def partly_unpunctuated(texts: Sequence[LabelledText]) -> list[LabelledText]:
    """The labels stay: they are a teacher's, which read the punctuation."""
    lots = scramble(hash_strings([text.text for text in texts]))
    shuffled = [texts[number] for number in lots.argsort().tolist()]
    shares = style_shares(
        FoldedText([own.text for own in shuffled[:_SAMPLE]]), builtin_style_weights()
    )
    if STYLES[list(shares).index(max(shares))] != "classical":
        return list(texts)
    count = int(_SHARE * len(texts)) // _JOINED * _JOINED
    joined = (_run_together(shuffled[at : at + _JOINED]) for at in range(0, count, _JOINED))
    return [*joined, *shuffled[count:]]


def _run_together(texts: Sequence[LabelledText]) -> LabelledText:
    whole, labels = "", {}
    for text in texts:
        is_letter = are_letters(codes := code_points(text.text))
        offsets = (running_sums(is_letter) + len(whole)).tolist()
        for target, label in text.labels.items():
            if (start := offsets[target.start]) < (end := offsets[target.end]):
                labels[target._replace(start=start, end=end)] = label
        whole += spelt(codes[is_letter])
    return LabelledText(whole, labels)
