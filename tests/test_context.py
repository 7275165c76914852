import numpy as np
import pytest
from helpers import contexts_of, row, token_doc
from hypothesis import given
from hypothesis import strategies as st
from spacy.vocab import Vocab

from spacy_wsd import WsdError
from spacy_wsd.features.templates import TemplateFeatures
from spacy_wsd.model.batch import Batch
from spacy_wsd.model.sense_model import Requirements
from spacy_wsd.pipeline.annotators import DocAnnotator
from spacy_wsd.pipeline.doc_table import DocTable
from spacy_wsd.text.fold import FoldedText, builtin_folding, fold_word
from spacy_wsd.text.hashing import KeyIndex, hash_strings
from spacy_wsd.text.lexicon import merge_spellings

TEXTS = st.text("他看中醫医著乾。，！ab２ \n\r\u3000\u200b😀𠀀ﬁ", max_size=20)


@pytest.mark.parametrize(
    "text, folded",
    [
        ("這支隊伍很年輕", "这支队伍很年轻"),
        ("他看著我", "他看着我"),
        ("顯著的著作", "显著的著作"),
        ("显著的著作", "显著的著作"),
        ("乾隆怕乾燥", "乾隆怕干燥"),
        ("什麼，什么", "什么，什么"),
        ("２０本,「好」", "20本，“好”"),
        ("他  去\u3000看\r\n中\u200b医", "他去看中医"),
        ("上文\r\n \r\n下文", "上文\n下文"),
        ("a  b 中 c", "a b中c"),
        ("ﬁ㍿⼈", "ﬁ㍿人"),
        ("逺方有徳，⻓江", "远方有德，长江"),
        ("其所著者", "其所著者"),
    ],
)
def test_fold(text, folded):
    assert FoldedText([text]).each() == [folded]


@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_offsets_map_back_and_texts_do_not_affect_each_other(texts):
    batch = FoldedText(texts)
    assert batch.each() == [FoldedText([text]).each()[0] for text in texts]
    for number, (text, folded) in enumerate(zip(texts, batch.each(), strict=True)):
        for char, origin in zip(folded, batch.origins(number), strict=False):
            assert char.isspace() or fold_word(text[origin]) == fold_word(char)


@given(st.lists(st.text("中医a😀", max_size=5), max_size=12))
def test_equal_strings_and_no_others_hash_alike(strings):
    pairs = set(zip(strings, hash_strings(strings).tolist(), strict=True))
    assert len(pairs) == len(set(strings)) == len({value for _, value in pairs})


def described(names, tagged, start, end, **annotation):
    table = DocTable([token_doc(Vocab(), tagged, **annotation)])
    contexts = Batch(table.texts, DocAnnotator(table)).contexts(
        np.array([[0, start, end]]), builtin_folding(), Requirements("doc"), frozenset({"tokens"})
    )
    return {name for feature, name in TemplateFeatures(names).describe(contexts).items() if feature}


def test_the_rest_of_a_token_stands_beside_the_target():
    names = [
        "W-2",
        "W-1",
        "W0",
        "WP+1",
        "W+2",
        "P0",
        "W-1W0",
        "Host",
        "C+2",
        "W[-1,2]",
        "N+2",
        "V-1",
        "W+9",
    ]
    assert described(names, "他/PN 想/VV 在/P 老中医院/NN 当/VV 医生/NN", 4, 6) == {
        *("W-2=在", "W-1=老", "W0=中医", "WP+1=院/NN", "W+2=当", "P0=NN", "W-1W0=老/中医"),
        *("Host=老中医院", "C+2=当", "W[-1,2]=老", "W[-1,2]=院", "W[-1,2]=当", "N+2=医生"),
        *("V-1=想", "W+9=∅"),
    }


def test_context_ends_with_the_sentence_and_the_nearest_noun_with_the_clause():
    tagged = "下雨/VV 。/PU 孩子/NN ，/PU 带/VV 伞/NN ！/PU 好/VA"
    found = described(["W[-9,9]", "N-1", "N+1"], tagged, 6, 7)
    assert found == {"N-1=∅", "N+1=伞", *(f"W[-9,9]={word}" for word in ["孩子", "，", "伞", "！"])}


def test_a_blank_line_ends_the_context_and_a_line_break_does_not():
    rows = [row("[带]伞"), row("孩子\n\n[带]伞\n\n出门"), row("孩子\n[带]伞"), row("孩子[带]伞")]
    features = TemplateFeatures()(contexts_of(rows)).tolist()
    assert features[0] == features[1] != features[2] == features[3]


@given(TEXTS, TEXTS, TEXTS)
def test_features_do_not_depend_on_the_batch(before, after, other):
    templates, own = TemplateFeatures(), row(f"{before}[带]{after}")
    alone = templates(contexts_of([own]))[0]
    among = templates(contexts_of([row(f"[带]{other}"), own, row(f"{other}[带]")]))[1]
    assert alone.tolist() == among.tolist()


@pytest.mark.parametrize("name", ["W", "w-1", "X+1", "W[3,1]", "W[-10,10", "W-1 ", "W+101", ""])
def test_a_misspelt_template_shows_the_valid_forms(name):
    with pytest.raises(WsdError, match=r"not a template.*W\[-10,10\]"):
        TemplateFeatures([name])


def test_spellings_merge_unless_traditional_script_has_both():
    words = merge_spellings(["队伍", "队伍", "隊伍", "后", "後", "發", "髮", "為", "為", "爲"])
    assert words["隊伍"] == "队伍" and words["爲"] == "為"
    assert [words[word] for word in "后後發髮"] == list("后後發髮")


HASHES = st.integers(0, 2**64 - 2) | st.integers(0, 20)


@given(st.sets(HASHES, max_size=300), st.lists(HASHES))
def test_the_key_index_finds_what_a_dict_finds(keys, others):
    places = {key: place for place, key in enumerate(sorted(keys))}
    rows = KeyIndex(np.array(sorted(keys), np.uint64)).rows(np.array([*keys, *others], np.uint64))
    assert rows.tolist() == [places.get(query, 0) for query in [*keys, *others]]
