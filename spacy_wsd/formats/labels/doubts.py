"""What only a whole table can tell: whether its brackets and # signs mean what they seem to."""

from collections import defaultdict
from collections.abc import Sequence

from ..records import Record, senses_of

_MANY_ROWS = 3


def check_marks(records: Sequence[Record]) -> None:
    """In social media, [怒] is a face and #减肥# a topic. Such a mark has the senses of another
    word, which stands unmarked beside it every time."""
    uses: dict[str, list[Record]] = defaultdict(list)
    senses: dict[str, set[str]] = defaultdict(set)
    for record in records:
        for target in record.targets[:1]:
            uses[word := record.locate(target).word].append(record)
            senses[word].update(senses_of(target))
    for word, rows in uses.items():
        text, target = rows[0]["text"], rows[0].targets[0]
        is_at_edge = not (text[: target["start"]].strip() and text[target["end"] :].strip())
        if not (senses[word] and (is_at_edge or len(rows) >= _MANY_ROWS)):
            continue
        pieces = {text[at : at + n] for at in range(len(text)) for n in range(1, 9)}
        for other in sorted(pieces & uses.keys()):
            is_apart = other not in word and word not in other and len(uses[other]) > len(rows)
            if is_apart and senses[word] <= senses[other] and all(other in r["text"] for r in rows):
                raise rows[0].error(
                    f"the mark is around {word}, but the sense is one of {other}, which is not "
                    f"marked. Name the word in a word column, or mark it as <head>{other}</head>."
                )


def split_joined_senses(records: Sequence[Record]) -> None:
    """doccano puts # between a row's labels. In an id such as bank#1, no part is an id too."""
    ids = {sense for record in records for target in record.targets for sense in senses_of(target)}
    for target in (target for record in records for target in record.targets):
        parts = "|".join(senses_of(target)).split("#")
        if len(parts) > 1 and not ids.isdisjoint(parts) and not any(map(str.isdigit, parts[1:])):
            target["sense"] = parts
