"""`draft`: an inventory's senses and examples, from the user's own language model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..corpus.outputs import check_replaceable, is_unspoilt_draft
from ..corpus.reading import Words, read_words
from ..drafting.asking import Account, fill_in
from ..drafting.chat import Chat
from ..drafting.draft import Draft
from ..formats.files import TABLE_OUTPUTS, check_input, check_output, write_table
from ..formats.inventories.files import inventory_rows, is_inventory, reply_in
from ..formats.records import Job, Options, Record
from ..formats.source import STANDARD_STREAM
from ..util.errors import WsdError

MAX_WORDS = 5000


@dataclass
class Drafted(Account):
    """What `draft` did."""

    rows: list[dict[str, Any]] = field(default_factory=list)  # The inventory so far.
    prompt: str = ""  # Without `llm`: what to paste, if any word is left to write.
    skipped: dict[str, int] = field(default_factory=dict)  # What replies had that was left out.
    is_written: bool = False


def draft(
    words: Words | Sequence[Words],
    output: str | Path | None = None,
    *,
    llm: str | None = None,
    url: str | None = None,
    classical: bool = False,
    encoding: str | None = None,
    force: bool = False,
) -> Drafted:
    """Senses, glosses and examples for bare words, and examples for senses that have a gloss.

    words: A list, a string with commas, a file of words, an inventory or a saved reply. Or several.
    output: The inventory to write. An earlier draft there is added to.
    llm, url: The model's name, and the address of its OpenAI-compatible server. Without them,
        the result's `prompt` is for a chat window.
    classical: Ask for Classical Chinese.
    encoding: Of the files, where the detected one does not fit.
    force: Replace an output that is no draft.
    """
    if bool(llm) != bool(url):
        raise WsdError("--llm and --url go together. There is no default address.")
    if llm and (not output or Path(output) == STANDARD_STREAM):
        raise WsdError("--llm needs -o, the file in which each reply is saved.")
    sources = [words] if isinstance(words, str | os.PathLike) else list(words)
    draft, result, replies = Draft(), Drafted(), list[Record]()
    job = Job(Options(encoding=encoding), draft.skipped)
    for source in sources:
        path = Path(source) if isinstance(source, str | os.PathLike) else None
        if not (path and os.path.exists(path) and is_inventory(path)):
            for word in read_words(source, encoding):
                draft.add_word(word)
        elif reply_in(path, job):
            replies += inventory_rows(path, job)
        else:
            check_input(path)
            draft.keep(inventory_rows(path, job, needs_senses=False))
    for row in () if draft.rows else replies:
        draft.add_word(row["word"])
    if output:
        _go_on_from(Path(output), draft, sources, force)
    draft.take(replies)
    if not 0 < len(draft.rows) <= MAX_WORDS:
        raise WsdError(f"Give from 1 to {MAX_WORDS:,} words, not {len(draft.rows):,}.")
    draft.check_meanings()

    def save() -> None:
        if output and any(draft.rows.values()):
            write_table(Path(output), *draft.table())
            result.is_written = True

    if llm or replies or not draft.open_words:
        save()
    if llm and url:
        try:
            fill_in(draft, Chat(llm, url), classical, save, result)
        except WsdError as error:
            if not result.requests:
                raise
            raise WsdError(
                f"{error} The replies so far ({result.prompt_tokens + result.reply_tokens:,} "
                f"tokens) are in {output}, and the same command goes on from there."
            ) from None
    elif draft.open_words:
        result.prompt = draft.prompt(draft.open_words, classical)
    header, table = draft.table()
    result.rows = [dict(zip(header, row, strict=True)) for row in table]
    result.skipped = dict(draft.skipped)
    return result


def _go_on_from(output: Path, draft: Draft, sources: list[Any], force: bool) -> None:
    check_output(output, among=TABLE_OUTPUTS)
    if is_unspoilt_draft(output):
        draft.resume(inventory_rows(output, Job(), needs_senses=False))
    else:
        check_replaceable(output, "draft", inputs=sources, force=force)
