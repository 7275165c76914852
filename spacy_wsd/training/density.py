"""Whether a model will find so many targets in a sentence that it should read it only once."""

from collections.abc import Sequence

from ..data.inventory import Inventory
from ..data.label import LabelledText
from ..text.finder import Finder
from ..text.fold import FoldedText
from ..text.lexicon import MANY_WORDS, Lexicon

_SAMPLE_TEXTS, _LONGEST, _LEAST_CHARACTERS = 500, 1000, 2000
_DENSE = 1 / 12  # Targets a character. Past this, their passages would hold the text twice over.


def has_dense_targets(texts: Sequence[LabelledText], inventory: Inventory, find: str) -> bool:
    """Judged by the labelled texts, without the one target that each was chosen for."""
    if len(inventory) >= MANY_WORDS:
        return True
    words = {*inventory, *(target.word for text in texts for target in text.labels)}
    ordered = sorted(text.text[:_LONGEST] for text in texts)
    sample = FoldedText(ordered[:: len(ordered) // _SAMPLE_TEXTS + 1])
    if len(sample.text) < _LEAST_CHARACTERS:
        return False
    finds = Finder(Lexicon.listing(dict.fromkeys(sorted(words), {}))).find(sample, find)
    return len(finds.words) - len(sample.texts) > _DENSE * len(sample.text)
