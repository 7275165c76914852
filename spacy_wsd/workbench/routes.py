"""What the page can ask and change. A view answers one route."""

import re
from collections import Counter
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from flask import Blueprint, Response, abort, request, send_file

from ..data.inventory import MODEL_WRITTEN, NOT_THIS_WORD
from ..formats.inventories.replies import WRITTEN_BY
from ..formats.records import SENSES_ARE, senses_of
from ..report.counts_page import charted_rows
from ..util.errors import WsdError
from . import checking, exports, labelling, offers, senses, views
from .bench import Bench
from .folder import Change, word_of
from .views import View

_MOST_LINES = 500


class Outdated(WsdError):
    """The page that asks for a change has not seen the latest one."""


def routes(bench: Bench, meta: dict[str, Any]) -> Blueprint:
    api, counting = Blueprint("api", __name__), checking.Counting(bench)

    @api.before_request
    def note_word() -> None:
        if request.endpoint != "api.state":
            bench.active = request.args.get("word", bench.active)

    @api.get("/state")
    def state() -> dict[str, Any]:
        """It waits for nothing, so the page can show progress."""
        word, folder = request.args.get("word", ""), bench.folder
        lines, labels = bench.lines.get(word), folder.tables["labels"].values()
        labelled = Counter(word_of(row) for row in labels if senses_of(row.targets[0]))
        return {
            "revision": folder.revision,
            "undo": folder.done[-1][:2] if folder.done else None,
            "words": [_word(own, labelled[own]) for own in bench.words],
            "neediest": offers.neediest_word(bench, labelled),
            "word": _about(word) if word in bench.words else None,
            "unread": int(np.sum(lines.versions[bench.unguessed(lines)] < 0)) if lines else 0,
            "is_settled": bench.is_found and not (lines and len(bench.unguessed(lines))),
            "work": list(bench.board.tasks.values()),
            "notes": bench.notes,
            "anew": bench.models.anew,
            "fault": bench.fault,
        }

    def _word(word: str, n_labels: int) -> dict[str, Any]:
        lines = bench.lines.get(word)
        size = None if lines is None else int((~lines.is_held).sum())
        return {"word": word, "labels": n_labels, "matches": size}

    def _about(word: str) -> dict[str, Any]:
        rows, fitted = senses.senses_by_id(bench, word).values(), bench.models.fitted
        return {
            "word": word,
            "senses": [{"sense": row["sense"], "gloss": row.get("gloss", "")} for row in rows],
            "is_written": any(
                own.get(SENSES_ARE) == MODEL_WRITTEN or WRITTEN_BY in own for own in rows
            ),
            "has_ready_made": not rows and bool(senses.ready_made_source(bench, word)),
            "can_guess": word in fitted.taggers,
            "version": [fitted.versions.get(word, 0), fitted.finding, bench.is_found],
            "tallies": views.tallies(bench, word) if word in bench.lines else None,
        }

    @api.get("/texts")
    def texts() -> dict[str, Any]:
        own = bench.texts
        return {
            "folder": str(bench.folder.path),
            "files": len(own.checksums),
            "characters": int(own.offsets[-1]),
            "style": own.style,
            "account": own.account,
            "groupings": {by: own.groups(by)[0] for by in own.groupings},
            "by": own.usual_grouping or "",
        }

    @api.get("/view")
    def view() -> dict[str, Any]:
        lines = bench.known((asked := _view()).word).lines
        if asked.sort != "next":
            ids = lines.ids[views.rows_in(bench, asked)].tolist()
            return {
                "ids": ids,
                "is_partial": asked.needs_guesses and len(bench.unguessed(lines)) > 0,
            }
        among = views.filtered(bench, asked, np.arange(len(lines)))
        in_hand = lines.rows_of(_ids("but")).tolist()
        return {
            "ids": lines.ids[
                offers.next_rows(bench, lines, among, offers.IN_SIGHT, in_hand)
            ].tolist()
        }

    @api.get("/lines")
    def lines() -> dict[str, Any]:
        asked = _view()
        return {"lines": views.described(bench, asked.word, _ids("ids"), asked.show == "doubted")}

    @api.get("/line")
    def line() -> dict[str, Any]:
        return views.opened(bench, _view().word, next(iter(_ids("id")), -1))

    @api.get("/clusters")
    def clusters() -> dict[str, Any]:
        count = max(request.args.get("count", 6, int), 1)
        return {"clusters": offers.clusters(bench, _view().word, count)}

    @api.get("/prompt")
    def prompt() -> dict[str, Any]:
        draft = senses.draft_of(bench, word := _view().word)
        draft.check_meanings()
        is_classical = bench.texts.style == "classical"
        return {"prompt": draft.prompt([word], is_classical) if draft.is_open(word) else ""}

    @api.get("/checks")
    def checks() -> dict[str, Any]:
        return {"checks": checking.checks_of(bench, _view().word)}

    @api.get("/counts")
    def counts() -> dict[str, Any]:
        asked = _view()
        counted = counting([asked.word], asked.by or None)
        rows, accuracy = [row for row in counted if row["share"] is not None], counted.accuracy
        return {
            "rows": charted_rows(rows),
            "accuracy": next((own._asdict() for own in accuracy.values()), None),
            "accuracy_by_group": {
                group: own._asdict() for (group, _), own in counted.accuracy_by_group.items()
            },
            "passed_over": [(host, n) for (_, host), n in counted.tally.passed_over.most_common()],
            "skipped": counted.n_skipped,
            "dropped": sum(n for key, n in counted.tally.senses.items() if key[1] == NOT_THIS_WORD)
            + counted.tally.dropped.total(),
            "undrawn": sum(counted.undrawn.values()),
        }

    @api.get("/download/<name>")
    def download(name: str) -> Response:
        if name not in exports.DOWNLOADS:
            abort(404)
        with TemporaryDirectory() as folder:
            exports.write_download(counting, _view(), path := Path(folder, name))
            return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=name)

    @api.post("/save")
    def save() -> dict[str, Any]:
        return {"path": str(exports.save(bench, meta))}

    def changes(route: str) -> Callable[[Callable[[], Change]], None]:
        def saved(make: Callable[[], Change]) -> dict[str, Any]:
            with bench.changing:
                if _given("revision", int) != bench.folder.revision:
                    raise Outdated("Another tab has changed this folder, so this was not saved.")
                change = make()
                if route != "/undo":
                    bench.folder.apply(change)
                return {"revision": bench.folder.revision, **_outline(change)}

        return lambda make: api.add_url_rule(
            route, route[1:], lambda: saved(make), methods=["POST"]
        )

    @changes("/undo")
    def undo() -> Change:
        return bench.folder.undo()

    @changes("/add-words")
    def add_words() -> Change:
        typed = re.split(r"[,，、]|(?<![!-~])\s+(?![!-~])", _given("words", str))
        return senses.add_words(bench, [word for word in typed if word.strip()] or [""])

    @changes("/remove-word")
    def remove_word() -> Change:
        return senses.remove_word(bench, _given("word", str))

    @changes("/ready-made")
    def ready_made() -> Change:
        return senses.take_ready_made(bench, _given("word", str))

    @changes("/sense")
    def sense() -> Change:
        word, name, gloss = (_given(key, str) for key in ("word", "sense", "gloss"))
        return senses.set_sense(bench, word, name, gloss, _given("old", str | None))

    @changes("/delete-senses")
    def delete_senses() -> Change:
        return senses.delete_senses(bench, _given("word", str), _list("senses", str))

    @changes("/reply")
    def reply() -> Change:
        return senses.take_reply(bench, _given("word", str), _given("reply", str))

    @changes("/label")
    def label() -> Change:
        given = dict(zip(_list("ids", int), _list("senses", str | None), strict=False))
        return labelling.label_lines(bench, _given("word", str), given, _given("how", str))

    @changes("/cluster")
    def cluster() -> Change:
        word, name, gloss = (_given(key, str) for key in ("word", "sense", "gloss"))
        return labelling.name_cluster(bench, word, name, gloss, _list("ids", int))

    @changes("/check")
    def check() -> Change:
        word, name = _given("word", str), _given("id", str)
        return checking.answer_check(bench, word, name, _given("sense", str | None))

    @changes("/draw")
    def draw() -> Change:
        return checking.draw_more(bench, _given("word", str), _given("by", str) or None)

    return api


def _outline(change: Change) -> dict[str, Any]:
    return {"action": change.action, "word": change.word, "lines": change.lines}


def _view() -> View:
    return View(
        **{
            name: request.args.get(name, View._field_defaults.get(name, ""))
            for name in View._fields
        }
    )


def _ids(name: str) -> list[int]:
    return [int(own) for own in re.findall("[0-9]{1,15}", request.args.get(name, ""))[:_MOST_LINES]]


def _given(name: str, kind: Any) -> Any:
    body = request.get_json()
    if not isinstance(body, dict) or not isinstance(value := body.get(name), kind):
        abort(400, f"The request lacks {name}.")
    return value


def _list(name: str, kind: Any) -> list[Any]:
    values = _given(name, list)
    if not all(isinstance(own, kind) and (kind is not int or abs(own) < 2**60) for own in values):
        abort(400, f"The request's {name} are not as the page sends them.")
    return values
