"""Calls an OpenAI-compatible server."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from threading import Event
from typing import Any
from urllib.parse import urlsplit

from ..util.errors import WsdError

KEY_VARIABLE = "SPACY_WSD_API_KEY"
SILENT_SECONDS, RETRIES = 300.0, 4

_LONGEST_REPLY = 60_000  # In characters, with any reasoning. A small model may never stop.
_SENT_HEADERS = {
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
}
_WAYS_ON = {
    401: f"Put its key in {KEY_VARIABLE}.",
    402: "Add credit to the account.",
    403: f"Check the key in {KEY_VARIABLE}.",
    404: "Check the model's name, and the address, which often ends in /v1.",
    429: "Its limit was reached, so wait a while.",
}
_OF_ONE_REQUEST = (400, 413, 422)  # Such as a filter that refuses one word.


@dataclass
class Reply:
    text: str = ""
    fault: str = ""  # Why it may not be whole.
    prompt_tokens: int = 0
    reply_tokens: int = 0


class Chat:
    def __init__(self, name: str, url: str) -> None:
        if not find_spec("openai"):
            raise WsdError('--llm needs its client. In a clone of spacy_wsd: pip install ".[llm]"')
        import openai

        self.name, self._key = name, os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise WsdError(f"{KEY_VARIABLE} has characters that no key has. Copy the key again.")
        self.url = _checked_url(url)
        self.is_stopped = Event()
        hooks = {"request": [self._set_headers]}
        self._client = openai.OpenAI(
            api_key="unused",
            base_url=self.url,
            timeout=openai.Timeout(SILENT_SECONDS, connect=10),
            max_retries=RETRIES,
            http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks),
        )

    def _set_headers(self, request: Any) -> None:
        """The client adds some from OPENAI_ variables, which are meant for another service."""
        if self.is_stopped.is_set():  # The client would try again, and that may be paid for.
            raise WsdError("Stopped.")
        for name in set(request.headers) - _SENT_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def ask(self, prompt: str) -> Reply:
        """An error if no other prompt would fare better."""
        import openai

        try:
            # Some of Qwen's models answer only in a stream, and a long reply cannot time out there.
            stream = self._client.chat.completions.create(
                model=self.name,
                messages=[{"role": "user", "content": prompt}],
                stream=True,
                stream_options={"include_usage": True},
            )
        except openai.APIStatusError as error:
            said = f"answered {error.status_code}: {self._quoted(error.body or error.message)}"
            if error.status_code in _OF_ONE_REQUEST:
                return Reply(fault=f"the server {said}")
            way_on = _WAYS_ON.get(error.status_code, "Check the address, or try again later.")
            raise WsdError(f"{self.url} {said}. {way_on}") from None
        except openai.APIConnectionError as error:
            cause = self._quoted(error.__cause__ or error)
            raise WsdError(
                f"{self.url} did not answer ({cause}). Check the address, and that the server runs."
            ) from None
        with stream:
            return self._read(stream)

    def _read(self, stream: Any) -> Reply:
        reply, pieces, size, ending = Reply(), [], 0, None
        try:
            for chunk in stream:
                if usage := chunk.usage:
                    reply.prompt_tokens = int(usage.prompt_tokens or 0)
                    reply.reply_tokens = int(usage.completion_tokens or 0)
                for choice in (chunk.choices or ())[:1]:
                    ending = choice.finish_reason or ending
                    pieces.append(str(choice.delta and choice.delta.content or ""))
                    size += max(len(pieces[-1]), 1)
                if size > _LONGEST_REPLY:
                    break
        except Exception as error:  # The network's errors, and whatever a server may send.
            reply.fault = f"the reply broke off: {self._quoted(error)}"
        reply.text = self._without_key("".join(pieces))
        if ending != "stop":
            reply.fault = (
                reply.fault or f"the reply was cut off ({self._quoted(ending or 'no end')})"
            )
            reply.text = reply.text.rpartition("\n")[0]
        if not size and "event-stream" not in stream.response.headers.get("content-type", ""):
            raise WsdError(
                f"{self.url} did not answer as a chat server does, in a stream. {_WAYS_ON[404]}"
            )
        return reply

    def _without_key(self, text: str) -> str:
        """Servers quote a key that they refuse. A short one is a placeholder, and may be a word."""
        return text.replace(self._key, "[key]") if len(self._key) > 5 else text

    def _quoted(self, said: object) -> str:
        text = str(said.get("message", said) if isinstance(said, dict) else said)
        return " ".join(self._without_key(text).split())[:200].rstrip(".")


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or parts.username or parts.query:
        raise WsdError(
            f"--url must be like http://localhost:11434/v1, with any key in {KEY_VARIABLE}."
        )
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")
