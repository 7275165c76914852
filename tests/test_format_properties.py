"""Round trips, the count of rows in and out, and damaged files, on seeded random input."""

import pytest
from files import essence, json_lines, labels, put, texts, workbook, write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from test_editions import MANDOKU, TEI
from test_formats import ALL_WORDS, CONLLU, SAME, XML

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.corpus.merging import read_corpus
from spacy_wsd.corpus.reading import as_record
from spacy_wsd.formats.records import Options, citation

quick = settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

CHARACTERS = "中医带，。a1😀𠀀\"',;=-+@[]<>&_#\\"
WORDS = st.text(CHARACTERS, min_size=1, max_size=3)
SENSES = st.lists(
    st.sampled_from(["1", "01", "1.10", "a b", "a,b", "=x", "-", "医", "\\p"]),
    min_size=1,
    max_size=2,
    unique=True,
)


@st.composite
def rows(draw, gaps):
    text, targets = "", []
    for word, senses in draw(st.lists(st.tuples(WORDS, SENSES), min_size=1, max_size=3)):
        text += draw(gaps)
        targets.append({"start": len(text), "end": len(text + word), "sense": senses})
        text += word
    return {"text": text + draw(gaps), "targets": targets}


@pytest.mark.parametrize(
    "extension", ["jsonl", "jsonl.gz", "csv", "tsv", "xlsx", "spacy", "conllu"]
)
@quick
@given(data=st.data())
def test_round_trip(extension, tmp_path, data):
    # CoNLL-U knows only whether a space follows a token.
    gaps = (
        st.sampled_from(["", "中 医", "，a"])
        if extension == "conllu"
        else st.text(CHARACTERS + " \t\n", max_size=4)
    )
    corpus = data.draw(st.lists(rows(gaps), min_size=1, max_size=3))
    spacy_wsd.convert(corpus, tmp_path / f"c.{extension}", force=True)
    assert essence(tmp_path / f"c.{extension}") == essence(corpus)


@quick
@given(
    st.lists(
        st.lists(st.text("ab1.医", min_size=1), min_size=1, unique=True), min_size=2, max_size=2
    )
)
def test_a_key_round_trips(tmp_path, senses):
    (tmp_path / "c.xml").write_text(XML, "utf-8")
    key = "".join(f"中医 中医.{n} {' '.join(own)}\n" for n, own in enumerate(senses, 1))
    (tmp_path / "in.key").write_text(key, "utf-8")
    write(
        tmp_path / "out.key",
        read_corpus(tmp_path / "c.xml", Options(key=tmp_path / "in.key")).records,
    )
    assert (tmp_path / "out.key").read_text("utf-8") == key


@pytest.mark.parametrize(
    "name",
    [*SAME, "all.xml", "c.conllu", "c.xlsx", "c.spacy", "tei.xml", "mandoku.txt", "c.jsonl.gz"],
)
@quick
@given(data=st.data())
def test_a_mutated_file_gives_a_corpus_or_a_clear_error(name, tmp_path, data):
    path = tmp_path / name
    samples = {
        **SAME,
        "all.xml": ALL_WORDS,
        "c.conllu": CONLLU,
        "tei.xml": TEI,
        "mandoku.txt": MANDOKU,
    }
    if name not in samples:
        spacy_wsd.convert(put(tmp_path / "source.xml", XML), path, force=True)
    content = samples[name].encode() if name in samples else path.read_bytes()
    insertions = st.sampled_from(
        [b"", b"null", b"-1", b"9", b"[", b"[]", b"{}", b'"', b"\t", b"\n", b"<"]
    )
    for _ in range(data.draw(st.integers(1, 3))):
        at, length = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 8))
        content = (
            content[:at] + data.draw(insertions | st.binary(max_size=2)) + content[at + length :]
        )
    path.write_bytes(content)
    for read in (lambda: read_corpus(path).records), (lambda: texts(path)[0]):
        try:
            records = read()
        except WsdError as error:
            assert name in str(error)
        else:
            write(tmp_path / "out.jsonl", records)
            assert all(
                0 <= t["start"] < t["end"] <= len(r["text"]) for r in records for t in r.targets
            )


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 4) | st.floats() | st.sampled_from(["", "看中医"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["text", "targets", "start", "end", "sense", "word", "spans", "label", "data"]
            ),
            inner,
        )
    ),
    max_leaves=8,
)


@quick
@given(
    st.fixed_dictionaries({}, optional=dict.fromkeys(["start", "end", "sense", "word"], JSON)), JSON
)
def test_any_json_row_is_read_or_refused(target, other):
    for own in {"text": "看中医", "targets": [{"start": 1, "end": 3, **target}]}, other:
        try:
            assert isinstance(as_record(own, 1)["text"], str)
        except WsdError as error:
            assert str(error).startswith("row 1: ")


# Each maker writes a row for each fate: labelled, blank, or "other", which is whatever else its
# format has that is no label. Row n's text starts with n, and its target is the last 中医.
def as_table(rows, header):
    other = {"other": header}
    return [
        header,
        *(other.get(fate) or [text[:-2] + "[中医]", sense] for fate, text, sense in rows),
    ]


def as_csv(path, rows):
    return put(path.with_suffix(".csv"), "\n".join(map(",".join, as_table(rows, ["句子", "义项"]))))


def as_xlsx(path, rows):
    notes = [["见上"] for fate, *_ in rows[1::2] if fate == "other"]
    second = [own for own in rows[1::2] if own[0] != "other"]
    sheets = {"a": as_table(rows[::2], ["句子", "义项"]), "b": as_table(second, ["text", "label"])}
    return workbook(path.with_suffix(".xlsx"), **sheets, notes=notes)


def as_json(make):
    def write_rows(path, rows):
        made = (make(fate, text, len(text) - 2, len(text), sense) for fate, text, sense in rows)
        return put(path.with_suffix(".jsonl"), json_lines(made))

    return write_rows


@as_json
def as_own(fate, text, start, end, sense):
    targets = [{"start": start, "end": end, "sense": sense}]
    return {"text": text, "targets": [targets[0] | {"probs": {}}] if fate == "other" else targets}


@as_json
def as_doccano(fate, text, start, end, sense):
    return {"text": text, "label": [[start, end, sense]] * (fate == "labelled")}


@as_json
def as_prodigy(fate, text, start, end, sense):
    spans = [{"start": start, "end": end, "label": "WORD"}]
    answer = "ignore" if fate == "other" else "accept"
    return {
        "text": text,
        "spans": spans,
        "options": [1],
        "accept": [sense] * bool(sense),
        "answer": answer,
    }


@as_json
def as_label_studio(fate, text, start, end, sense):
    results = [{"value": {"start": start, "end": end, "labels": [sense]}}] * bool(sense)
    return {
        "data": {"text": text},
        "annotations": [{"result": results, "was_cancelled": fate == "other"}],
    }


def as_senseval(path, rows):
    instances = (
        f'<instance><answer senseid="{"U" if fate == "other" else sense}"/>'
        f"<context>{text[:-2]}<head>中医</head></context></instance>"
        for fate, text, sense in rows
    )
    return put(path.with_suffix(".xml"), f"<corpus><lexelt>{''.join(instances)}</lexelt></corpus>")


def as_conllu(path, rows):
    def line(number, form, misc):
        return "\t".join([number, form, *"_" * 7, misc]) + "\n"

    sentences = [
        line("1", text[:-2], "SpaceAfter=No")
        + line("2", "中医", f"Sense={sense}" + f"|SenseGuess={sense}" * (fate == "other"))
        for fate, text, sense in rows
    ]
    return put(path.with_suffix(".conllu"), "\n".join(sentences))


def as_brat(path, rows):
    lines, end = [], -1
    for number, (fate, text, sense) in enumerate(rows):
        end += len(text) + 1
        span = f"T{number}\tNoun {end - 2} {end}\t中医"
        span += f"\nA{number}\tSense T{number} {sense}" * bool(sense)
        lines.append(f"#{number}\tAnnotatorNotes T0\t存疑" if fate == "other" else span)
    put(path.with_suffix(".txt"), "\n".join(text for _, text, _ in rows))
    return put(path.with_suffix(".ann"), "\n".join(lines))


def as_zuozhuan(path, rows):
    lines = (f"{'中医' if fate == 'labelled' else '带'} {text} a" for fate, text, _ in rows)
    return put(path.with_name("train_list_j.txt"), "\n".join(lines))


@pytest.mark.parametrize(
    "make",
    [
        as_csv,
        as_xlsx,
        as_own,
        as_doccano,
        as_prodigy,
        as_label_studio,
        as_senseval,
        as_conllu,
        as_brat,
        as_zuozhuan,
    ],
)
@quick
@given(
    fates=st.lists(st.sampled_from(["labelled", "blank", "other"]), max_size=6), twice=st.booleans()
)
def test_rows_in_are_rows_used_and_rows_left_out(make, tmp_path, fates, twice):
    fates = ["labelled", *fates]
    rows = [
        (fate, f"{n}号去看中医", "" if fate == "blank" else "a") for n, fate in enumerate(fates)
    ]
    paths = [make(tmp_path / "c", rows)] * (1 + twice)
    corpus = read_corpus(paths).gold()
    assert len(labels(corpus)) == fates.count("labelled")
    assert len(labels(corpus)) + corpus.skipped.total() == len(rows) * len(paths)


@quick
@given(
    st.lists(st.text("中医看病，。”a ", max_size=30), max_size=30),
    st.sampled_from(["auto", "keep", "join"]),
)
def test_no_character_of_plain_text_is_lost_or_cited_wrongly(tmp_path, lines, mode):
    records, _ = texts(
        put(tmp_path / "t.txt", "\n".join(lines)), lines=mode, encoding="utf-8", format="text"
    )
    cited = [
        (citation(record, offset)["line"], char)
        for record in records
        for offset, char in enumerate(record["text"])
        if char != " "
    ]
    assert cited == [(n, char) for n, line in enumerate(lines, 1) for char in line if char != " "]
