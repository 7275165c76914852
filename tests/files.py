"""Files for the tests of formats. All sentences in them are model-written and model-labelled."""

import json
from pathlib import Path

import openpyxl

from spacy_wsd.corpus.merging import read_corpus
from spacy_wsd.corpus.reading import as_record, read_files
from spacy_wsd.formats.files import write_file
from spacy_wsd.formats.records import Job, Options, cite

CLEAN = [("他去看中医。", 3, 5, "中医", "doctor"), ("她学的是中医。", 4, 6, "中医", "medicine")]


def put(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, ensure_ascii=False)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def json_lines(rows):
    return "".join(json.dumps(own, ensure_ascii=False) + "\n" for own in rows)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for cells in rows:
            sheet.append(cells)
    book.save(path)
    return path


def row(marked, sense=None, **more):
    """A row from a sentence with its target in square brackets."""
    before, rest = marked.split("[")
    word, after = rest.split("]")
    target = {"start": len(before), "end": len(before + word), "sense": sense, **more}
    return {"text": before + word + after, "targets": [target]}


def guess(marked, sense="doctor", **more):
    return row(marked, sense, score=0.75, probs={"doctor": 0.75, "medicine": 0.25}, **more)


def labels(corpus):
    return [
        (record["text"], *record.locate(target), target.get("sense"))
        for record in corpus.records
        for target in record.targets
    ]


def essence(source, **options):
    """What every format must agree on."""
    return labels(read_corpus(source, Options(**options)))


def gold_senses(source, **options):
    return [
        own[4] for own in labels(read_corpus(source, Options(**options)).gold(allow_empty=True))
    ]


def write(path, rows, columns=(), **options):
    records = [as_record(own, number) for number, own in enumerate(rows, 1)]
    write_file(path, records, Job(Options(**options)), columns)
    return path


def texts(path, words=("中医", "带"), **options):
    """The rows that `tag` would be given by a model of these words, and the job."""
    job = Job(
        Options(**options),
        streaming=True,
        is_word=words.__contains__,
        cited_as={Path(path): "cited"},
    )
    return [cite(record) for record in read_files([Path(path)], job)], job
