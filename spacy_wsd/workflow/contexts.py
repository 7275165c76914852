"""Records as contexts, for the work that needs no Doc."""

from collections.abc import Iterable, Iterator, Sequence

from ..text.contexts import Contexts
from ..text.finder import Finder
from ..text.fold import FoldedText
from ..formats.records import Record
from ..pipeline.batch import to_places

_CHUNK_CHARACTERS, _CHUNK_ROWS = 20_000, 1000


def chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    chunk, size = [], 0
    for record in records:
        chunk.append(record)
        size += len(record["text"])
        if size >= _CHUNK_CHARACTERS or len(chunk) >= _CHUNK_ROWS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def contexts_of(records: Sequence[Record]) -> Contexts:
    """Of all the records' targets, in order."""
    text = FoldedText([record["text"] for record in records])
    places = to_places([list(map(record.locate, record.targets)) for record in records])
    return Contexts(text, *text.locate(*places.T))


def find_in(finder: Finder, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
    """The ranges that the finder accepts in each text."""
    text = FoldedText(texts)
    found: list[list[tuple[int, int]]] = [[] for _ in texts]
    for n, start, end in zip(
        *(own.tolist() for own in text.trace(*finder.find(text))), strict=True
    ):
        found[n].append((start, end))
    return found
