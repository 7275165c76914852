"""The same sentences in each layout of text: is as much found, and is it as right?"""

import json
import tempfile
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path

import docx

import spacy_wsd
from spacy_wsd.formats.records import Record

from .common import report, semeval


def _tagged(token: str, gap: str = " ", line: str = "{}\n") -> Callable[[int, Record], str]:
    return lambda _, record: line.format(
        gap.join(map(token.format, record["tokens"], record["tags"]))
    )


LAYOUTS: dict[str, Callable[[int, Record], str]] = {
    "plain.txt": lambda _, record: record["text"] + "\n",
    "segmented.txt": _tagged("{0}"),
    "slash.txt": _tagged("{}/{}"),
    "underscore.txt": _tagged("{}_{}"),
    "brackets.txt": _tagged("{}({})", "　"),
    "list.txt": _tagged("{}/{}", ", ", "[{}]\n"),
    "vertical.vrt": _tagged("{}\t{}", "\n", "<s>\n{}\n</s>\n"),
    "page.html": lambda _, record: f"<p><a href=x>{escape(record['text'])}</a></p>\n",
    "notes.md": lambda _, record: f"- [{record['text']}](x)\n",
    "page.wiki": lambda _, record: f"{record['text']}<ref>注</ref>\n",
    "film.srt": lambda n, record: f"{n}\n00:00:01,000 --> 00:00:02,000\n{record['text']}\n\n",
}


def layouts(data: Path) -> None:
    train, test = semeval(data)
    test = [
        record.with_keys(record | {"text": record["text"].replace("\n", " ")}) for record in test
    ]
    gold = [next(_answers(record)) for record in test]
    rows: list[tuple] = [("layout", "found and right")]
    with tempfile.TemporaryDirectory() as name:
        folder, document = Path(name), docx.Document()
        spacy_wsd.train(train, folder / "model")
        for file, write in LAYOUTS.items():
            (folder / file).write_text("".join(map(write, range(1, len(test) + 1), test)), "utf-8")
        for record in test:
            document.add_paragraph(record["text"])
        document.save(str(folder / "text.docx"))
        for file in *LAYOUTS, "text.docx":
            output = folder / f"{file}.jsonl"
            assert not spacy_wsd.tag_files(
                folder / "model", folder / file, output, lines="keep"
            ).errors
            tagged = map(json.loads, output.read_bytes().splitlines())
            given = {answer for row in tagged for answer in _answers(row)}
            rows.append((file, sum(own in given for own in gold) / len(gold)))
    report("SemEval's test sentences in each layout, with `standard`", rows)


def _answers(row: dict) -> Iterator[tuple[str, str]]:
    """A target is known by the letters of its sentence, which no layout changes."""
    for target in row["targets"]:
        before = row["text"][: target["end"]].rpartition("。")[2]
        after = row["text"][target["end"] :].partition("。")[0]
        letters = ("".join(filter(str.isalnum, own)) for own in (before, after))
        yield "|".join(letters), str(target["sense"])
