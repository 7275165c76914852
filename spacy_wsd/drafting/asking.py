"""Fills a draft in from a server, a word at a time."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Lock

from ..formats.inventories.replies import reply_rows
from ..util.progress import track
from .chat import Chat, Reply
from .draft import Draft

TRIES = 3

_AT_ONCE = 4
_STOPPING = (
    "Stopping, once the replies under way are saved. Press Ctrl-C again to give them up. The same "
    "command goes on from here."
)


@dataclass
class Account:
    requests: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    failed: dict[str, str] = field(default_factory=dict)  # By word: why.

    def add(self, reply: Reply) -> None:
        self.requests += 1
        self.prompt_tokens += reply.prompt_tokens
        self.reply_tokens += reply.reply_tokens


def _why_open(draft: Draft, word: str, written: list[str]) -> str:
    if not written:
        return "the reply had no row for it"
    is_other = draft.glosses(word) and draft.glosses(word).keys().isdisjoint(written)
    return "the reply had other senses than yours" if is_other else "too few usable examples"


def fill_in(
    draft: Draft, chat: Chat, is_classical: bool, save: Callable[[], None], account: Account
) -> None:
    """Saves after each reply. On a stop, it waits for the replies that are being paid for."""
    lock, is_stopped = Lock(), chat.is_stopped

    def write(word: str) -> None:
        for _ in range(TRIES):
            if is_stopped.is_set():
                return
            reply = chat.ask(draft.prompt([word], is_classical))
            # The senses of a list that was cut off would pass for all of the word's.
            is_partial = bool(reply.fault) and not draft.glosses(word)
            with lock:
                account.add(reply)
                written = reply_rows(reply.text, chat.name, draft.skipped)
                rows = [row for row in written if draft.word_of(row) == word]
                draft.take([] if is_partial else rows, chat.name)
                save()
                if not draft.is_open(word):
                    account.failed.pop(word, None)
                    return
                unusable = _why_open(draft, word, [row["sense"] for row in rows])
                account.failed[word] = reply.fault or unusable

    def write_or_stop(word: str) -> None:
        try:
            write(word)
        except BaseException:
            is_stopped.set()
            raise

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        try:
            futures = [pool.submit(write_or_stop, word) for word in draft.open_words]
            for future in track(futures, f"Asking {chat.name}"):
                future.result()
        except KeyboardInterrupt:
            print(_STOPPING, file=sys.stderr)
            raise
        finally:
            is_stopped.set()
