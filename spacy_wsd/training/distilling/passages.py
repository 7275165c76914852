"""Unlabelled text, cut into short passages and dealt at random into shards on disk."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from zlib import crc32

MAX_LENGTH, MIN_LENGTH = 48, 6
SHARD_CHARACTERS = 100_000
_MAX_SHARDS = 500  # Each is an open file while the passages are dealt.
_CLAUSE = re.compile(f"[^，；：。！？\n]{{1,{MAX_LENGTH - 2}}}[，；：。！？]?[”’）]?")
_HAN = re.compile("[\u3400-\u9fff]")


def cut_passages(folded: str) -> Iterator[str]:
    """Runs of whole clauses. Those that are very short, or mostly not Chinese, teach nothing."""
    passages = [""]
    for clause in _CLAUSE.findall(folded):
        if len(passages[-1]) + len(clause) > MAX_LENGTH:
            passages.append("")
        passages[-1] += clause
    for passage in passages:
        if len(passage) >= MIN_LENGTH and len(_HAN.findall(passage)) > len(passage) / 2:
            yield passage


def deal(folded_texts: Iterable[str], folder: Path, characters: int) -> None:
    """Write at most `characters` of the text as shards, each a fair sample of all of it."""
    folder.mkdir()
    everything, total = folder / "everything", 0
    with everything.open("w", encoding="utf-8") as file:
        for text in folded_texts:
            for passage in cut_passages(text):
                total += len(passage)
                print(passage, file=file)
    n_shards = min(-(-min(characters, total) // SHARD_CHARACTERS), _MAX_SHARDS)
    limit, left = 2**32 * min(characters / max(total, 1), 1), characters
    with everything.open(encoding="utf-8") as lines, ExitStack() as stack:
        shards = [
            stack.enter_context((folder / f"{number:04}.txt").open("w", encoding="utf-8"))
            for number in range(n_shards)
        ]
        for line in lines:
            lot = crc32(line.encode())  # Copies of a passage meet in one shard.
            if lot < limit and len(line) - 1 <= left:
                shards[lot % n_shards].write(line)
                left -= len(line) - 1
    everything.unlink()


def read_passages(shard: Path) -> list[str]:
    """Each once, the shortest first, so that those of one length lie together."""
    return sorted(set(shard.read_text("utf-8").splitlines()), key=lambda text: (len(text), text))
