"""The built-in encoder, other people's, the cache, and learning from a teacher."""

import json
import sys

import numpy as np
import pytest
import spacy
from helpers import SAMPLE_TEST, SAMPLE_TEXT, contexts_of, cross_validated, row, run, sample
from hypothesis import given
from hypothesis import strategies as st
from tiny import random_encoder

import spacy_wsd
from spacy_wsd import WsdError
from spacy_wsd.features import vector_cache
from spacy_wsd.features.encoded import EncoderFeatures
from spacy_wsd.features.encoder import Focus
from spacy_wsd.features.hub_encoder import HubEncoder
from spacy_wsd.features.meanings import load_meanings
from spacy_wsd.features.small_encoder import network_path

ROWS = sample("苹果", "打")
CHARACTERS = sorted({char for own in sample() for char in own["text"]})
BUILTIN = EncoderFeatures()
TEXTS = st.text("他看中醫医著。，ab 😀𠀀", max_size=15)


@pytest.fixture(scope="module")
def tiny(torch_installed, tmp_path_factory):
    return random_encoder(CHARACTERS, tmp_path_factory.mktemp("tiny") / "encoder")


@pytest.fixture
def passages(monkeypatch):
    """Those that a Hugging Face encoder is given."""
    seen, encode = [], HubEncoder.encode
    monkeypatch.setattr(
        HubEncoder, "encode", lambda self, own: seen.extend(own) or encode(self, own)
    )
    return seen


def test_the_builtin_encoder_fits_the_wheel():
    assert network_path("builtin").stat().st_size <= 20_000_000


@given(TEXTS, TEXTS, st.lists(TEXTS, max_size=5))
def test_its_features_do_not_depend_on_the_batch(before, after, others):
    own = row(f"{before}[带]{after}")
    rows = [
        own,
        *(row(f"{other}[带]{after}") for other in others),
        row(f"{'的' * len(before)}[花]{after}"),
    ]
    assert BUILTIN(contexts_of(rows))[0].tolist() == BUILTIN(contexts_of([own]))[0].tolist()


def test_standard_beats_fast_from_a_few_examples():
    few = sample()[::7]
    fast, standard = (
        spacy_wsd.evaluate(spacy_wsd.train(few, preset=preset), SAMPLE_TEST)["micro"]
        for preset in ("fast", "standard")
    )
    assert standard >= max(fast + 0.1, 0.75)


def test_standard_needs_no_torch_and_moves_as_one_component(standard_dir):
    code = (
        "import sys; sys.modules['torch'] = None; import spacy; host = spacy.blank('zh');"
        "host.add_pipe('wsd', source=spacy.load(sys.argv[1])); print(host('去看中医')[2]._.sense)"
    )
    assert run(sys.executable, "-c", code, standard_dir).stdout == "doctor\n"


def test_training_again_encodes_only_what_is_new(tiny, passages, monkeypatch, tmp_path):
    monkeypatch.setenv("SPACY_WSD_CACHE", str(tmp_path))
    first = spacy_wsd.train(ROWS, preset="transformer", encoder=tiny)
    passages.clear()
    spacy_wsd.train([*ROWS, row("龘靐[打]人", "hit")], preset="transformer", encoder=tiny)
    assert [passage for passage in passages if "打" in passage] == ["龘靐打人"]
    again = spacy_wsd.train(ROWS, preset="transformer", encoder=tiny)
    assert spacy_wsd.tag(again, "打球") == spacy_wsd.tag(first, "打球")
    assert "龘靐".encode() not in (tmp_path / "vectors.sqlite").read_bytes()


def test_the_cache_drops_the_oldest_past_its_limit(monkeypatch, tmp_path):
    monkeypatch.setenv("SPACY_WSD_CACHE", str(tmp_path))
    monkeypatch.setattr(vector_cache, "MAX_BYTES", 300_000)
    keys = [bytes([number]) for number in range(100)]
    for key in keys:
        vector_cache.remember({key: bytes(10_000)})
    kept = list(vector_cache.recall(keys))
    assert 10 < len(kept) <= 30 and kept == keys[-len(kept) :]


def test_a_dictionary_model_encodes_a_sentence_once(tiny, passages, monkeypatch, tmp_path):
    monkeypatch.setattr("spacy_wsd.training.density._DENSE", -1)
    examples = [
        {**own, "targets": [t | {"example": True} for t in own["targets"]]} for own in sample()
    ]
    spacy_wsd.train(examples, tmp_path / "m", preset="transformer", encoder=tiny)
    nlp = spacy.load(tmp_path / "m")
    passages.clear()
    text = "他打完电话就带着队伍去买苹果，路上还看了中医，花了不少钱，最后大家都觉得这一天过得很有意思。"
    assert len(nlp(text)._.senses) >= 5 and passages == [text]


@pytest.mark.parametrize("fault", ["tokenizer", "weights", "pickle", "decoder"])
def test_an_encoder_that_would_be_random_is_refused(fault, torch_installed, tmp_path):
    import safetensors.torch
    import transformers

    folder = random_encoder(CHARACTERS, tmp_path / "encoder")
    weights = folder / "model.safetensors"
    if fault == "tokenizer":
        [path.unlink() for path in folder.glob("tokenizer*")]
    elif fault == "weights":
        renamed = {
            f"other.{key}": own for key, own in safetensors.torch.load(weights.read_bytes()).items()
        }
        safetensors.torch.save_file(renamed, weights, {"format": "pt"})
    elif fault == "pickle":
        weights.rename(folder / "pytorch_model.bin")
    else:
        transformers.BartConfig().save_pretrained(folder)
    cause = {"weights": "would be random", "pickle": "no safetensors"}.get(fault, fault)
    with pytest.raises(WsdError, match=f"Cannot use the encoder.*{cause}"):
        spacy_wsd.train(ROWS, preset="transformer", encoder=folder)


@pytest.mark.parametrize("kind", ["albert", "roberta", "modernbert", "roformer"])
def test_another_architecture_with_only_a_bert_vocabulary(kind, torch_installed, tmp_path):
    import transformers

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *CHARACTERS]
    sizes = {
        "hidden_size": 32,
        "num_attention_heads": 2,
        "intermediate_size": 16,
        "embedding_size": 32,
    }
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokens), num_hidden_layers=4, pad_token_id=0, **sizes
    )
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path / "encoder")
    (tmp_path / "encoder" / "vocab.txt").write_text("\n".join(tokens), "utf-8")
    layers = {"components.wsd.model.layers": 2}
    spacy_wsd.train(
        ROWS, tmp_path / "m", preset="transformer", encoder=tmp_path / "encoder", overrides=layers
    )
    assert spacy_wsd.evaluate(tmp_path / "m", ROWS)["micro"] > 0.6


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta"])
def test_narrowed_layers_give_what_the_network_gives_for_each_passage_alone(
    kind, torch_installed, tmp_path
):
    import torch
    import transformers

    folder = random_encoder(CHARACTERS, tmp_path / "encoder")
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(CHARACTERS) + 5, num_hidden_layers=6, initializer_range=0.3, **sizes
    )
    network = transformers.AutoModel.from_config(config).eval()
    network.save_pretrained(folder)
    encoder = HubEncoder.fetch(str(folder), precision="float32")
    passages = [own["text"] for own in sample()][:150]  # Several packs, of many lengths.
    foci = [[Focus(2 * n, 0, 999), Focus(2 * n + 1, 2, 5)] for n in range(len(passages))]
    narrowed = {own.number: own for own in encoder.encode_near(passages, foci)}
    assert encoder.can_narrow and len(narrowed) == 2 * len(passages)

    for number, passage in enumerate(passages):
        encoding = encoder._loaded().tokenizer.encode(passage)
        kept = [n for n, (a, b) in enumerate(encoding.offsets) if a == b or (b > 2 and a < 5)]
        with torch.inference_mode():
            whole = network(torch.tensor([encoding.ids]), output_hidden_states=True).hidden_states
            near = [whole[3][:, kept]]
            for layer in network.encoder.layer[3:]:
                near.append(layer(near[-1]))
        for own, layers in (narrowed[2 * number], whole), (narrowed[2 * number + 1], near):
            assert np.allclose(own.vectors, torch.cat(layers[-3:]).mean(0), atol=1e-3)


def test_a_traditional_encoder_is_given_traditional_script(torch_installed, tmp_path):
    from opencc import OpenCC

    characters = sorted(set(OpenCC("s2t").convert("".join(CHARACTERS))))
    encoder = HubEncoder.fetch(str(random_encoder(characters, tmp_path / "encoder")))
    [known, unknown] = (own.vectors for own in encoder.encode(["电话", "龘靐"]))
    assert not np.allclose(known, unknown, atol=0.01)


def test_a_traditional_encoder_reads_traditional_text_as_written(torch_installed, tmp_path):
    (tmp_path / "siku").mkdir()
    folder = random_encoder(CHARACTERS, tmp_path / "siku" / "encoder")
    contexts = contexts_of([row("余[將]老焉,諸侯咸在")])
    for script, passage in ("traditional", "余將老焉，諸侯咸在"), ("auto", "余将老焉，诸侯咸在"):
        features = EncoderFeatures(str(folder), script=script)
        [use] = features.uses(contexts)
        assert features.encoder._in_its_script(use.passage) == passage


def test_a_failed_download_names_the_way_on(torch_installed, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError("The connection was reset.")

    monkeypatch.setattr("transformers.AutoConfig.from_pretrained", refuse)
    with pytest.raises(WsdError, match="connection was reset.*HF_ENDPOINT"):
        HubEncoder.fetch("some/encoder")


def test_gpu_without_one_is_an_error(torch_installed, monkeypatch, model_dir):
    import torch

    for backend in torch.cuda, torch.backends.mps:
        monkeypatch.setattr(backend, "is_available", lambda: False)
    with pytest.raises(WsdError, match="finds no GPU"):
        spacy_wsd.tag(model_dir, "中医", gpu=True)


def test_a_teacher_passes_on_what_it_knows(teacher, tmp_path):
    few, unlabelled = ROWS[::7], [own["text"] for own in ROWS]
    tests = sample("苹果", "打", path=SAMPLE_TEST)
    alone = spacy_wsd.train(few, preset="fast")
    taught = spacy_wsd.train(few, tmp_path / "m", preset="fast", unlabelled=unlabelled)
    assert spacy_wsd.evaluate(taught, tests)["micro"] > spacy_wsd.evaluate(alone, tests)["micro"]
    assert spacy.load(tmp_path / "m").meta["requirements"] == []


def test_no_teacher_has_seen_the_fold_that_is_scored(tiny):
    """The labels are noise. Near-copies of each sentence would carry a leaked label back."""
    generator = np.random.default_rng(0)
    texts = ["".join(generator.choice(CHARACTERS[40:], 8)) for _ in range(120)]
    rows = [row(f"{text[:4]}，[打]，{text[4:]}", generator.choice(["a", "b"])) for text in texts]
    copies = [
        {"text": f"{end}{own['text'][1:-1]}{end}", "targets": [{"start": 5, "end": 6}]}
        for own in rows
        for end in "甲乙"
    ]
    assert (
        cross_validated(rows, preset="fast", unlabelled=copies, teacher="builtin")["micro"] < 0.65
    )


def test_pretrain_resumes_and_its_encoder_trains_a_model(tiny, monkeypatch, passages, tmp_path):
    from spacy_wsd.training.distilling import learning

    def killed(*arguments):
        raise KeyboardInterrupt

    settings = {"teacher": tiny, "epochs": 2}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(learning, "_step", killed)
        spacy_wsd.pretrain(SAMPLE_TEXT, tmp_path / "new", **settings)
    assert len(passages) > 50 and not (tmp_path / "new").exists()
    passages.clear()
    spacy_wsd.pretrain(SAMPLE_TEXT, tmp_path / "new", **settings)
    assert len(passages) == 1  # Only the check that the teacher runs.
    nlp = spacy_wsd.train(ROWS, encoder=tmp_path / "new")
    assert spacy_wsd.evaluate(nlp, ROWS)["micro"] > 0.9
    meanings = load_meanings(tmp_path / "new")
    assert meanings.of_text("中医").any() and not meanings.of_text("鼎。").any()


def test_pretrain_reads_only_the_passages_with_the_words(tiny, passages, tmp_path):
    spacy_wsd.pretrain(SAMPLE_TEXT, tmp_path / "new", teacher=tiny, epochs=1, words="帶,中医")
    read = passages[1:]  # After the check that the teacher runs.
    assert all("带" in own or "中医" in own for own in read)
    assert any("带" in own for own in read) and any("中医" in own for own in read)


def test_pretrain_adapts_the_builtin_encoder(teacher, tmp_path):
    spacy_wsd.pretrain(SAMPLE_TEXT, tmp_path / "adapted", start="builtin", epochs=1)
    assert json.loads((tmp_path / "adapted" / "card.json").read_text())["start"] == "builtin"
    overrides = {"components.wsd.model.name": str(tmp_path / "adapted")}
    nlp = spacy_wsd.train(sample()[::7], preset="transformer", overrides=overrides)
    assert spacy_wsd.evaluate(nlp, SAMPLE_TEST)["micro"] >= 0.7
