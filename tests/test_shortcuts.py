"""Each quick way to read a batch gives what the plain way gives."""

import pickle
import re

import numpy as np
import pytest
import rjieba
from helpers import sample
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.vocab import Vocab

import spacy_wsd
from spacy_wsd.pipeline import token_texts
from spacy_wsd.pipeline.doc_table import DocTable
from spacy_wsd.text.fold import FoldedText
from spacy_wsd.text.memo import Memo
from spacy_wsd.text.segmenting import segment, words_around

JIEBA = rjieba.Jieba()
HASHES = st.lists(st.integers(0, 40) | st.integers(0, 2**64 - 1), max_size=30)
TOKENS = st.lists(st.tuples(st.text("中医a \n\0𠀀", min_size=1, max_size=20), st.booleans()))
PIECES = [
    "中医院",
    "研究生命",
    "一个",
    "C++",
    "3.5%",
    "New York",
    *"，、；：。！？“”‘’（）《》…—\n",
]


@given(st.lists(HASHES, max_size=5))
def test_a_memo_is_right_even_when_hashes_share_slots(batches):
    memo = Memo(bits=2)
    for batch in batches:
        hashes = np.array(batch, np.uint64)
        values = memo(hashes, lambda some, batch=batch: [batch[n] % 1009 + 1 for n in some])
        assert values.tolist() == [key % 1009 + 1 for key in batch]


def test_a_memo_works_out_each_hash_once():
    memo, asked = Memo(), []
    for batch in [5, 6, 5], [6, 7, 5]:
        hashes = np.array(batch, np.uint64)
        memo(hashes, lambda some, hashes=hashes: asked.extend(hashes[some]) or some)
    assert asked == [5, 6, 7]


@given(st.lists(TOKENS, min_size=1, max_size=4), st.sampled_from([10, 2**21]))
def test_a_table_has_the_texts_and_tokens_of_docs_with_any_vocabulary(batch, limit):
    docs = [Doc(Vocab(), [w for w, _ in own], [space for _, space in own]) for own in batch]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(token_texts, "_MOST_CHARACTERS", limit)
        table = DocTable(docs)
    assert table.texts == [doc.text for doc in docs]
    ranges = np.transpose(table.token_ranges(np.zeros(len(docs), int))).tolist()
    assert ranges == [[token.idx, token.idx + len(token)] for doc in docs for token in doc]


@given(st.lists(st.sampled_from(PIECES), max_size=60), st.randoms(use_true_random=False))
def test_cutting_parts_of_a_text_gives_the_words_of_the_whole(pieces, random):
    text = FoldedText(["".join(pieces), *(row["text"] for row in sample()[:40])])
    ends = np.cumsum([len(word) for word in JIEBA.cut(text.text, False)]).tolist()
    whole = set(zip([0, *ends], ends, strict=False))
    for _ in range(3):
        start = random.randrange(len(text.text) // 2)
        end = start + random.randint(1, 30)
        words = words_around(text, np.array([start]), np.array([end]))
        cut = set(zip(words.starts.tolist(), words.ends.tolist(), strict=True))
        assert {(a, b) for a, b in whole if a < end and b > start} <= cut < whole
    tokens = segment(text, *text.whole)
    visible = sorted((a, b) for a, b in whole if text.text[a:b] != " ")
    assert np.array([tokens.starts, tokens.ends]).T[1:-1].tolist() == list(map(list, visible))


@given(st.text("甲。！？”’）》“\n", max_size=12))
def test_a_sentence_ends_after_its_stops_and_closing_marks(original):
    text = FoldedText([original, original])
    ends = [match.end() for match in re.finditer("[。！？][。！？”’）》]*|\n", text.text)]
    assert text.sentence_bounds.tolist() == [0, *ends]


@pytest.mark.parametrize("merged", [2, 7])
@pytest.mark.parametrize("is_plain", [False, True])
def test_given_targets_follow_their_characters_through_retokenising(nlp, merged, is_plain):
    doc = nlp.make_doc("他昨天下午去看中医了，还带着伞。"[: 11 if merged == 7 else None])
    doc.spans["wsd_targets"] = [doc[7:9] if is_plain else spacy_wsd.make_span(doc, 7, 9)]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:merged])
    [record] = nlp(doc)._.senses
    assert (record.start, record.end, record.word, record.sense) == (7, 9, "中医", "doctor")


def test_predictions_can_go_to_another_process(nlp):
    pipe, doc = nlp.get_pipe("wsd"), nlp.make_doc("他去看中医。")
    pipe.set_annotations([doc], pickle.loads(pickle.dumps(pipe.predict([doc]))))
    assert doc._.senses == nlp(doc.text)._.senses != ()
