import pytest
from helpers import essence, read_jsonl
from hypothesis import given, settings
from hypothesis import strategies as st
from test_formats import ALL_WORDS, CONLLU, SAME, XML

import spacy_wsd
from spacy_wsd import WsdError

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
@settings(max_examples=30)
@given(data=st.data())
def test_round_trip(extension, tmp_path, data):
    # CoNLL-U knows only whether a space follows a token.
    gaps = (
        st.sampled_from(["", "中 医", "，a"])
        if extension == "conllu"
        else st.text(CHARACTERS + " \t\n", max_size=4)
    )
    corpus = data.draw(st.lists(rows(gaps), min_size=1, max_size=3))
    spacy_wsd.convert(corpus, tmp_path / f"c.{extension}")
    assert essence(tmp_path / f"c.{extension}") == essence(corpus)


@given(
    st.lists(
        st.lists(st.text("ab1.医", min_size=1), min_size=1, unique=True), min_size=2, max_size=2
    )
)
def test_a_key_round_trips(tmp_path, senses):
    (tmp_path / "c.xml").write_text(XML, "utf-8")
    key = "".join(f"中医 中医.{n} {' '.join(own)}\n" for n, own in enumerate(senses, 1))
    (tmp_path / "in.key").write_text(key, "utf-8")
    spacy_wsd.convert(tmp_path / "c.xml", tmp_path / "out.key", key=tmp_path / "in.key")
    assert (tmp_path / "out.key").read_text("utf-8") == key


@pytest.mark.parametrize("name", [*SAME, "all.xml", "c.conllu", "c.xlsx", "c.spacy", "c.jsonl.gz"])
@given(data=st.data())
def test_a_mutated_file_gives_a_corpus_or_a_clear_error(name, tmp_path, data):
    path, texts = tmp_path / name, {**SAME, "all.xml": ALL_WORDS, "c.conllu": CONLLU}
    if name not in texts:
        (tmp_path / "source.xml").write_text(XML, "utf-8")
        spacy_wsd.convert(tmp_path / "source.xml", path)
    content = texts[name].encode() if name in texts else path.read_bytes()
    insertions = st.sampled_from(
        [b"", b"null", b"-1", b"9", b"[", b"[]", b"{}", b'"', b"\t", b"\n", b"<"]
    )
    for _ in range(data.draw(st.integers(1, 3))):
        at, length = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 8))
        content = (
            content[:at] + data.draw(insertions | st.binary(max_size=2)) + content[at + length :]
        )
    path.write_bytes(content)
    try:
        spacy_wsd.convert(path, tmp_path / "out.jsonl")
    except WsdError as error:
        assert name in str(error)
    else:
        for own in read_jsonl(tmp_path / "out.jsonl"):
            assert all(
                0 <= t["start"] < t["end"] <= len(own["text"]) for t in own.get("targets", [])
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


@given(
    st.fixed_dictionaries({}, optional=dict.fromkeys(["start", "end", "sense", "word"], JSON)), JSON
)
def test_any_json_row_is_answered_or_refused(nlp, target, other):
    for own in {"text": "看中医", "targets": [{"start": 1, "end": 3, **target}]}, other:
        try:
            assert len(spacy_wsd.tag(nlp, [own])) == 1
        except WsdError as error:
            assert str(error).startswith("row 1: ")
