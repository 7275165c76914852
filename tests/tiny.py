"""A small model of each classifier, with stand-ins for the vectors and the encoder.

Run this file to save them as the fixtures of a new format version.
"""

import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import spacy
from helpers import SAMPLE_TEST, sample, write_jsonl

import spacy_wsd

MODELS = ["NaiveBayes", "MaxEnt", "RfrSum", "CRF", "Vectors", "Transformer", "MostFrequentSense"]


def train_tiny(name, rows, folder):
    characters = sorted({char for own in rows for char in own["text"]})
    model, base = f'@architectures = "spacy_wsd.{name}.v1"\n', None
    if name == "Vectors":
        base = random_vectors(characters, folder / "base")
    if name == "Transformer":
        model += f'name = "{random_encoder(characters, folder / "encoder").as_posix()}"\n'
    config = folder / "tiny.cfg"
    config.write_text(
        f'[components]\n[components.wsd]\nfactory = "wsd"\n[components.wsd.model]\n{model}'
    )
    return spacy_wsd.train(rows, config=config, base=base)


def random_vectors(characters, path):
    nlp, generator = spacy.blank("zh"), np.random.default_rng(0)
    for char in characters:
        nlp.vocab.set_vector(char, generator.normal(size=32).astype("f"))
    nlp.to_disk(path)
    return path


def random_encoder(characters, path):
    import torch
    import transformers

    torch.manual_seed(0)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    config = transformers.BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=128,
    )
    transformers.BertModel(config).save_pretrained(path)
    transformers.BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained(path)
    return path


def save_fixtures(output):
    """An archive for each model, with its answers, and a converted corpus."""
    import contextlib

    output.mkdir(parents=True)
    rows, tests = sample("中医"), sample("中医", path=SAMPLE_TEST)
    texts = [own["text"] for own in tests]
    for name in [*MODELS, "ensemble"]:
        # Relative paths, so that none of this machine's is saved.
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            nlp = (
                train_tiny(name, rows, Path())
                if name in MODELS
                else spacy_wsd.train(rows, preset=name)
            )
            nlp.to_disk("model")
            write_jsonl(Path("model", "answers.jsonl"), spacy_wsd.tag(nlp, texts))
            with zipfile.ZipFile(output / f"{name}.zip", "w", zipfile.ZIP_LZMA) as archive:
                for file in sorted(Path("model").rglob("*")):
                    archive.write(file)
    spacy_wsd.convert(tests, output / "corpus.spacy")
    write_jsonl(output / "corpus.jsonl", tests)


if __name__ == "__main__":
    save_fixtures(Path(sys.argv[1]).resolve())
