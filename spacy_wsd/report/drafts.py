"""What `draft` prints."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from ..util.wording import counted, shortened
from .terminal import left_out


def drafting(drafted: Any, sources: Sequence[str], output: Path | None) -> Iterator[str]:
    yield from left_out(drafted.skipped)
    if drafted.requests:
        used = f"{drafted.prompt_tokens:,} tokens sent and {drafted.reply_tokens:,} received"
        tokens = used if drafted.reply_tokens else "the server did not say how many tokens"
        yield f"{counted(drafted.requests, 'request')}: {tokens}."
    if drafted.is_written:
        words = {row["word"] for row in drafted.rows}
        senses = {(row["word"], row["sense"]) for row in drafted.rows}
        yield f"{output} has {counted(len(words), 'word')} and {counted(len(senses), 'sense')}."
    if drafted.prompt:
        names = (f"reply{number if number > 1 else ''}.md" for number in count(1))
        reply = next(name for name in names if not Path(name).exists())
        again = shlex.join([*sources, reply, "-o", str(output or "senses.csv")])
        yield ""
        yield f"Paste the prompt into a chat window, and save the whole reply as {reply}. Then:"
        yield "  spacy-wsd draft " + again
    elif drafted.is_written and not drafted.failed:
        yield "Rows with `written_by` are model-written. Read them over, and then:"
        yield f"  spacy-wsd train --inventory {shlex.quote(str(output))} -o MODEL"
    elif not output:
        yield "Every sense has enough examples. To write them as one table, give -o."


def failures(failed: Mapping[str, str]) -> str:
    by_cause = defaultdict(list)
    for word, cause in failed.items():
        by_cause[cause].append(word)
    lines = [f"  {', '.join(shortened(words, 50))}: {cause}" for cause, words in by_cause.items()]
    return "\n".join(
        ["These words are not finished. The same command asks for them again.", *lines]
    )
