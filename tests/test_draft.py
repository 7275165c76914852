"""`draft`: prompts, replies as they come, and a scripted server with each kind of fault."""

import csv
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

import openpyxl
import pytest
from helpers import cli
from hypothesis import given
from hypothesis import strategies as st

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.drafting import asking, chat
from spacy_wsd.formats.inventories.files import read_inventories, senses_in
from spacy_wsd.formats.inventories.replies import BAD_EXAMPLES, reply_rows
from spacy_wsd.formats.records import Job

KEY = "sk-0123456789abcdef"
HEADER = "| word | sense | gloss | written_by | example 1 | example 2 | example 3 | example 4 |"
SENSES = {
    "花": {
        "flower": (
            "植物的花朵",
            "院子里的[花]很香。|她买了一束红色的[花]。|树上的[花]谢了。|爷爷在给[花]浇水。",
        ),
        "spend": (
            "用掉",
            "他[花]了很多钱。|修路[花]了三年时间。|这顿饭[花]了两百块。|我[花]了不少精力。",
        ),
    },
    "苹果": {
        "fruit": (
            "一种水果",
            "这个[苹果]很甜。|他削了一个[苹果]。|果园的[苹果]熟了。|我买了三斤[苹果]。",
        ),
        "company": (
            "一家公司",
            "[苹果]发布了新手机。|他在[苹果]工作。|[苹果]的股价涨了。|[苹果]推出了新系统。",
        ),
    },
}


def table(*words):
    rows = [
        f"| {word} | {sense} | {gloss} | Chatty | {examples.replace('|', ' | ')} |"
        for word in words
        for sense, (gloss, examples) in SENSES[word].items()
    ]
    return "\n".join([HEADER, "|---" * 8 + "|", *rows]) + "\n"


def rows_in(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(chat.KEY_VARIABLE, KEY)
    monkeypatch.setattr(chat, "RETRIES", 1)


PLAIN = table("花")
AS_THEY_COME = {
    "fenced": f"好的！以下是表格，请查收：\n\n```markdown\n{PLAIN}```\n\nLet me know, if you need more.",
    "windows": "\ufeffSure.\n\n" + PLAIN.replace("\n", "\r\n"),
    "thinking": f"<think>\n{table('苹果')}</think>\n{PLAIN}",
    "half a tag": f"{table('苹果')}</think>\n{PLAIN}",
    "bold": re.sub(
        r"\| (flower|spend) \|",
        r"| `\1` |",
        PLAIN.replace("[花]", "**花**").replace("| 花 |", "| **花** |"),
    ),
    "escaped": PLAIN.replace("[花]", "\\[花\\]"),
    "unmarked": PLAIN.replace("[花]", "花"),
    "one cell": PLAIN.replace("。 | ", "。<br>"),
    "ditto": PLAIN.replace("| 花 | spend", "| | spend"),
    "continued": PLAIN[: PLAIN.index("他[")].replace("用掉", "用掉 ")
    + "\n\n接着写：\n\n"
    + HEADER
    + "\n"
    + PLAIN.splitlines()[-1],
    "copied from the page": "Here you are:\n"
    + re.sub(r"(?m)^\| | \|$|^\|-.*", "", PLAIN).replace(" | ", "\t")
    + "Enjoy!",
}


@pytest.mark.parametrize("name", AS_THEY_COME)
@pytest.mark.parametrize("file", ["reply.md", "reply.txt", "senses.csv"])
def test_a_reply_is_an_inventory_as_it_came(tmp_path, name, file):
    (tmp_path / file).write_bytes(AS_THEY_COME[name].encode())
    senses = read_inventories([tmp_path / file], job := Job())
    assert senses.glosses == {"花": {"flower": "植物的花朵", "spend": "用掉"}} and not +job.skipped
    assert [(own["text"], own.targets[0]["sense"]) for own in senses.examples] == [
        (text.replace("[花]", "花"), sense)
        for sense, (_, own) in SENSES["花"].items()
        for text in own.split("|")
    ]


def test_bad_examples_are_left_out_and_counted():
    skipped, bad = Counter(), "他买了[苹果]。 | 花了钱买花。 | [花] | 没有这个字。"
    [own] = reply_rows(f"{HEADER}\n| 花 | spend | 用掉 | X | 他[花]了钱。 | {bad} |", "r", skipped)
    assert own["examples"] == ["他[花]了钱。"] and skipped == {BAD_EXAMPLES: 4}


@given(
    st.lists(
        st.sampled_from([*'|||\n花花[]*`\\\t,"～#', "spend", "他", "了钱", "<br>", "</think>"])
    )
)
def test_whatever_a_reply_says_is_read_without_an_error(pieces):
    for row in reply_rows(f"{HEADER}\n| 花 | a | | X |" + "".join(pieces), "r", Counter()):
        assert len(senses_in([row]).examples) == len(row["examples"])


def test_from_a_prompt_to_a_model_that_claims_no_accuracy(tmp_path):
    mine = "word,sense,gloss,examples,notes\n花,spend,花费（我的说法）,我的[花]销秘密很大。,keep me\n花,flower,,,\n苹果,,,,from a list\n"
    (tmp_path / "mine.csv").write_text(mine, "utf-8")
    result = cli("draft", "mine.csv", "-o", "senses.csv")
    assert "`spend`: 花费（我的说法）" in result.stdout and "- 苹果" in result.stdout
    assert "秘密" not in result.stdout and "keep me" not in result.stdout
    assert "draft mine.csv reply.md -o senses.csv" in result.stderr
    (tmp_path / "reply.md").write_text(
        table("花") + "| 花 | blurred | 模糊 | Chatty | 眼睛[花]了。 |", "utf-8"
    )
    drafted = spacy_wsd.draft(["mine.csv", "reply.md"], "senses.csv")
    assert "- 苹果" in drafted.prompt and "- 花" not in drafted.prompt
    (tmp_path / "reply2.md").write_text(table("苹果"), "utf-8")
    assert not spacy_wsd.draft(["mine.csv", "reply.md", "reply2.md"], "senses.csv").prompt
    assert [
        (r["sense"], r["gloss"], r["written_by"], r["notes"])
        for r in rows_in(tmp_path / "senses.csv")
    ] == [
        ("spend", "花费（我的说法）", "", "keep me"),
        ("flower", "", "", ""),
        ("flower", "植物的花朵", "Chatty", ""),
        ("spend", "", "Chatty", ""),
        ("fruit", "一种水果", "Chatty", "from a list"),
        ("company", "一家公司", "Chatty", "from a list"),
    ]
    assert (tmp_path / "mine.csv").read_text("utf-8") == mine
    nlp = spacy_wsd.train(inventory=["senses.csv", "reply.md"], cross_validate=True)
    assert not {"cross_validation", "held_out_examples"} & nlp.meta.keys()
    assert [(s.sense, s.gloss) for s in nlp("她花了五块钱。")._.senses] == [
        ("spend", "花费（我的说法）")
    ]


def test_what_the_user_wrote_is_never_replaced(tmp_path):
    (tmp_path / "reply.md").write_text(table("花"), "utf-8")
    (tmp_path / "mine.csv").write_text("word,sense,gloss\n花,1,\n", "utf-8")
    with pytest.raises(WsdError, match="row 2: the sense 1 of 花 has no gloss"):
        spacy_wsd.draft("mine.csv")
    with pytest.raises(WsdError, match="not overwritten"):
        spacy_wsd.draft("reply.md", "mine.csv")
    spacy_wsd.draft("reply.md", "senses.xlsx")
    book = openpyxl.load_workbook("senses.xlsx")
    book.create_sheet("my notes")
    book.save("senses.xlsx")
    with pytest.raises(WsdError, match="not overwritten"):
        spacy_wsd.draft("reply.md", "senses.xlsx")
    spacy_wsd.draft("reply.md", "senses.csv")
    (tmp_path / "mine.csv").write_text("word,sense,gloss\n花,spend,别的意思\n花,flower,\n", "utf-8")
    with pytest.raises(WsdError, match="not as it is given now"):
        spacy_wsd.draft("mine.csv", "senses.csv")


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        word = re.search(r"^- (\w+)$", body["messages"][0]["content"], re.M)[1]
        self.server.requests.append((word, dict(self.headers), body))
        step = (self.server.script.get(word) or [{}]).pop(0)
        time.sleep(step.get("silence", 0))
        self.send_response(step.get("status", 200))
        self.send_header(
            "Content-Type",
            step.get("type", "application/json" if "status" in step else "text/event-stream"),
        )
        self.send_header("Retry-After", "0.01")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        if "status" in step:
            self.wfile.write(json.dumps({"error": {"message": f"No: {KEY}"}}).encode())
            return
        deltas = [
            {"reasoning_content": table("花", "苹果"), "content": None},
            {"content": step.get("text", table(word))},
        ]
        chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
        chunks += [{"choices": [{"delta": {}, "finish_reason": step.get("finish", "stop")}]}]
        chunks += [{"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 30}}]
        events = (
            ": keep-alive\n\n"
            + "".join(f"data: {json.dumps(own)}\n\n" for own in chunks)
            + "data: [DONE]\n\n"
        )
        self.wfile.write(step.get("raw", events).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(require):
    require(find_spec("openai"), 'needs: pip install ".[llm]"')
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as own:
        own.requests, own.script, own.url = [], {}, f"http://127.0.0.1:{own.server_port}/v1"
        own.handle_error = lambda *_: None
        own.draft = lambda words="花,苹果": spacy_wsd.draft(
            words, "senses.csv", llm="my-model", url=own.url
        )
        Thread(target=own.serve_forever, args=[0.01], daemon=True).start()
        yield own
        own.shutdown()


def test_only_our_key_is_sent_and_nothing_is_paid_for_twice(server, tmp_path, monkeypatch):
    for name in "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY":
        monkeypatch.setenv(name, "another-service")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Api-Key: another-service")
    drafted = server.draft()
    assert (drafted.requests, drafted.prompt_tokens, drafted.reply_tokens) == (2, 200, 60)
    assert {own["written_by"] for own in rows_in(tmp_path / "senses.csv")} == {"my-model"}
    assert server.draft().requests == 0 and len(rows_in(tmp_path / "senses.csv")) == 4
    assert all(
        {k.lower(): v for k, v in own[1].items()}["authorization"] == f"Bearer {KEY}"
        for own in server.requests
    )
    monkeypatch.delenv(chat.KEY_VARIABLE)
    (tmp_path / "senses.csv").unlink()
    server.draft("花")
    assert "authorization" not in map(str.lower, server.requests[-1][1])
    assert "another-service" not in str(server.requests)


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 429},
        {"status": 503},
        {"status": 400},
        {"silence": 1},
        {"text": ""},
        {"text": "抱歉，我不能回答。"},
        {"text": table("苹果")},
        {"text": "<think>" + table("花")},
        {"text": table("花")[:-20], "finish": "length"},
        {"text": table("花")[:-20], "finish": None},
        {"raw": "data: {oops\n\n"},
        {"raw": 'data: {"error": {"message": "overloaded"}}\n\n'},
    ],
    ids=str,
)
def test_it_asks_again_after_a_fault(server, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(chat, "SILENT_SECONDS", 0.5 if "silence" in fault else 60)
    server.script["花"] = [fault]
    assert not server.draft("花").failed and len(server.requests) == 2
    written = {
        own["sense"]: (own["gloss"], own["examples"]) for own in rows_in(tmp_path / "senses.csv")
    }
    assert written == SENSES["花"]


@pytest.mark.parametrize("spoilt", ["他[花]了", "[花]了"])
def test_only_the_bad_sense_is_asked_for_again(server, spoilt):
    server.script["花"] = [{"text": table("花").replace(spoilt, "用了")}]
    assert len(server.draft("花").rows) == 3
    prompt = server.requests[1][2]["messages"][0]["content"]
    assert "`flower`: 植物的花朵 (done" in prompt and "`spend`: 用掉\n" in prompt


def test_failed_words_are_named_and_the_next_run_asks_for_them_alone(server, tmp_path):
    server.script["苹果"] = [{"status": 400}] * 3
    result = cli(
        "draft", "花,苹果", "-o", "senses.csv", "--llm", "m", "--url", server.url, check=False
    )
    assert result.returncode == 1 and "苹果: the server answered 400" in result.stderr
    assert "100 tokens sent" in result.stdout
    assert KEY not in result.stdout + result.stderr + (tmp_path / "senses.csv").read_text("utf-8")
    server.requests.clear()
    assert len(server.draft().rows) == 4 and [own[0] for own in server.requests] == ["苹果"]


@pytest.mark.parametrize(
    "fault, message",
    [
        ({"status": 401}, "401: No: .key.. Put its key in SPACY_WSD_API_KEY"),
        ({"status": 402}, "Add credit"),
        ({"status": 404}, "ends in /v1"),
        ({"status": 307}, "answered 307"),
        ({"raw": "<html>", "type": "text/html"}, "not answer as a chat server"),
    ],
)
def test_a_fault_that_no_prompt_would_mend_stops_it(server, fault, message):
    server.script["花"] = [fault]
    with pytest.raises(WsdError, match=message):
        server.draft("花")
    assert len(server.requests) == 1


def test_there_is_no_default_address():
    for options in (
        {"llm": "m"},
        {"llm": "m", "url": "localhost"},
        {"llm": "m", "url": "http://me:pw@localhost"},
    ):
        with pytest.raises(WsdError, match="--url"):
            spacy_wsd.draft("花", "senses.csv", **options)


def test_the_protocol_of_a_real_server(server, torch_installed, require, monkeypatch):
    """The model is far too small to write Chinese, so the word fails."""
    require(find_spec("uvicorn"), 'needs: pip install "transformers[serving]"')
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", name, "--dtype", "float32"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            url = f"http://127.0.0.1:{port}/v1"
            reply = chat.Chat(name, url).ask("What is the capital of France? Answer in one word.")
            assert (
                "Paris" in reply.text
                and not reply.fault
                and 0 < reply.reply_tokens < reply.prompt_tokens
            )
            monkeypatch.setattr(chat, "_LONGEST_REPLY", 20)
            monkeypatch.setattr(asking, "TRIES", 1)
            assert list(spacy_wsd.draft("花", "senses.csv", llm=name, url=url).failed) == ["花"]
        finally:
            process.kill()


def test_a_reply_that_was_cut_off_between_rows_leaves_its_last_word_open(tmp_path):
    *first, last = table("花", "苹果").splitlines()
    (tmp_path / "reply.md").write_text("\n".join(["```", *first]), "utf-8")
    assert "- 苹果\n\n" in spacy_wsd.draft(["花,苹果", "reply.md"]).prompt
    (tmp_path / "more.md").write_text(f"继续：\n{first[-1]}\n{last}", "utf-8")
    drafted = spacy_wsd.draft(["花,苹果", "reply.md", "more.md"])
    assert not drafted.prompt and [own["sense"] for own in drafted.rows][2:] == ["fruit", "company"]
    with pytest.raises(WsdError, match="Give it as --inventory"):
        spacy_wsd.train("reply.md")


def test_drafted_senses_take_the_place_of_ready_made_ones_even_if_an_id_is_the_same(tmp_path):
    (tmp_path / "reply.md").write_text(table("花").replace("spend", "pay"), "utf-8")
    nlp = spacy_wsd.train(inventory="reply.md", start="builtin:modern")
    assert {own["sense"] for own in spacy_wsd.senses(nlp, "花")} == {"flower", "pay"}


def test_nothing_is_sent_after_a_stop(server):
    own = chat.Chat("m", server.url)
    own.is_stopped.set()
    with pytest.raises(WsdError):
        own.ask("- 花")
    assert not server.requests
