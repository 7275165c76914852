"""The server. It listens on the loopback address, and answers only who has its secret."""

import errno
import logging
import secrets
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any, Self

from flask import Flask, Response, abort, g, redirect, request, send_file
from waitress import create_server, wasyncore
from werkzeug.exceptions import HTTPException

from ..report.printing import show
from ..util.errors import WsdError
from .bench import Bench
from .routes import Outdated, routes

HOST = "127.0.0.1"

_PAGE = Path(__file__).parent / "page"
# Windows can be set to call .js plain text, which a browser then refuses to run.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_LONGEST_REQUEST, _THREADS = 4_000_000, 8
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        is_taken = getattr(error, "errno", None) == errno.EADDRINUSE
        cause = "another program has it" if is_taken else error
        raise WsdError(
            f"Cannot use port {port}: {cause}. Leave --port out, for a free one."
        ) from None


def make_app(
    bench: Bench, meta: dict[str, Any], port: int, secret: str, tickets: set[str]
) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    hosts = {f"{name}:{port}" for name in (HOST, "localhost")}
    files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}

    @app.before_request
    def admit() -> Any:
        host = request.headers.get("Host", "")
        if host not in hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "The workbench answers only its own page.")
        given = request.path.split("/")[1]
        if given in tickets:
            tickets.clear()
            return redirect(f"/{secret}/")
        if not secrets.compare_digest(given.encode(errors="replace"), secret.encode()):
            abort(403, "Open the address that `spacy-wsd label` printed. It is new at each start.")
        g.serving = ExitStack()
        if request.endpoint != "api.state":
            g.serving.enter_context(bench.serving())
        return None

    @app.teardown_request
    def finish(_: object) -> None:
        g.pop("serving", ExitStack()).close()

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(Exception)
    def explain(error: Exception) -> tuple[dict[str, str], int]:
        if isinstance(error, HTTPException):
            return {"error": error.description or error.name}, error.code or 500
        if isinstance(error, WsdError):
            return {"error": str(error)}, 409 if isinstance(error, Outdated) else 422
        app.logger.exception("A request failed")
        return {"error": f"Something went wrong ({error!r}). What was saved is intact."}, 500

    @app.get(f"/{secret}/", defaults={"name": "index.html"})
    @app.get(f"/{secret}/<name>")
    def page(name: str) -> Response:
        if name not in files:
            abort(404)
        return send_file(files[name], _TYPES[files[name].suffix])

    app.register_blueprint(routes(bench, meta), url_prefix=f"/{secret}/api")
    return app


class Workbench:
    """A running server. `close`, or the end of a `with` block, stops it and frees its folder."""

    def __init__(
        self, bench: Bench, meta: dict[str, Any], listener: socket.socket, cleanup: ExitStack
    ) -> None:
        port, secret, ticket = listener.getsockname()[1], *map(secrets.token_urlsafe, (24, 24))
        self.url, self.notes = f"http://{HOST}:{port}/{secret}/", list(bench.notes)
        # Other users can read a browser's arguments, so it is given an address that works once.
        self.url_once = f"http://{HOST}:{port}/{ticket}"
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._bench, self._cleanup, self._is_closed = bench, cleanup, Event()
        self._channels: dict[int, Any] = {}
        self._server = create_server(
            make_app(bench, meta, port, secret, {ticket}),
            self._channels,
            sockets=[listener],
            threads=_THREADS,
            max_request_body_size=_LONGEST_REQUEST,
        )
        self._thread = Thread(target=self._serve, daemon=True)
        self._thread.start()
        bench.start()

    def _serve(self) -> None:
        while not self._is_closed.is_set():
            wasyncore.loop(0.2, map=self._channels, count=1)

    def wait(self) -> None:
        """Prints the address, and serves until Ctrl-C."""
        show(
            [
                *self._bench.texts.account,
                *self.notes,
                f"The workbench is at {self.url}",
                "Ctrl-C stops it.",
            ]
        )
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            while not self._is_closed.wait(0.5):  # On Windows, an endless wait hears no Ctrl-C.
                pass

    def close(self) -> None:
        self._is_closed.set()
        self._thread.join()
        self._server.task_dispatcher.shutdown()
        wasyncore.close_all(self._channels)
        self._bench.close()
        with self._bench.changing:
            self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
