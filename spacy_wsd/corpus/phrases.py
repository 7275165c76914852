"""Which of an inventory's phrases a model gets, and the senses that only they show."""

from collections import Counter, defaultdict

from ..data.inventory import Phrases
from ..formats.inventories.senses import SenseList
from ..formats.records import Record, chunks, senses_of
from ..text.fold import builtin_folding
from ..text.lexicon import Lexicon
from ..text.phrases import PhraseIndex, unmarked
from .uses import contexts_of

_EXAMPLES_PER_SENSE = 3


def settle_phrases(
    listed: SenseList, records: list[Record], known: Lexicon | None
) -> tuple[Phrases, list[Record]]:
    """With a few of them as examples, for each sense that the model could not give otherwise.

    A phrase dictionary covers every character. Of those, only the user's words are wanted or, if
    it is all that was given, the ones with several readings.
    """
    shown: dict[str, set[str]] = defaultdict(set)
    for record in records:
        for target in record.targets:
            shown[record.locate(target).word].update(senses_of(target))
    for word, entry in known.entries.items() if known else ():
        shown[word].update(entry.senses)
    words = Lexicon.listing(dict.fromkeys([*shown, *listed.glosses], {}))
    phrases: Phrases = defaultdict(dict)
    for spelling, own in [*_vetted(listed.dictionary, records).items(), *listed.phrases.items()]:
        if word := (words.resolve(spelling) or "") if words.entries else spelling:
            names = listed.renamings.get(spelling, {})
            phrases[word] |= {marked: names.get(sense, sense) for marked, sense in own.items()}
    if not words.entries:
        phrases = {word: own for word, own in phrases.items() if len(set(own.values())) > 1}
    examples = SenseList()
    for word, own in phrases.items():
        for sense in sorted(set(own.values()) - shown[word]):
            for marked in [key for key in own if own[key] == sense][:_EXAMPLES_PER_SENSE]:
                text, at = unmarked(marked)
                examples.add_example(f"the phrase {marked}", text, [at], word, sense)
    return dict(phrases), examples.examples


def _vetted(dictionary: Phrases, records: list[Record]) -> Phrases:
    """Without the phrases that a label contradicts. A reading that labels mostly contradict, as
    where only one side marks tone changes, loses all its phrases."""
    if not dictionary:
        return {}
    index, refuted = PhraseIndex(dictionary, builtin_folding()), set()
    balance: Counter[tuple[str, str]] = Counter()
    for chunk in chunks(record for record in records if record.targets):
        contexts = contexts_of(chunk)
        labels = [senses_of(target) for record in chunk for target in record.targets]
        for row, phrase in index.around(contexts.text, contexts.starts, contexts.ends).items():
            if labels[row]:
                agrees = phrase.sense in labels[row]
                balance[phrase.word, phrase.sense] += 1 if agrees else -1
                refuted.update([phrase.marked] * (not agrees))
    return {
        word: {
            marked: sense
            for marked, sense in own.items()
            if marked not in refuted and balance[word, sense] >= 0
        }
        for word, own in dictionary.items()
    }
