"""A small model of each classifier, with stand-ins for the vectors and the encoder.

Run this file to save them as the fixtures of a new format version.
"""

import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import spacy
from helpers import SAMPLE_INVENTORY, SAMPLE_TEST, sample, write_jsonl

import spacy_wsd
from spacy_wsd.model.architectures import ARCHITECTURES

MODELS = list(ARCHITECTURES)


def train_tiny(name, rows, folder, **settings):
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
    return spacy_wsd.train(rows, config=config, base=base, **settings)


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


def small_random_encoder(path):
    import torch

    from spacy_wsd.training.distilling.network_file import to_onnx
    from spacy_wsd.training.distilling.student import Shape, Student

    torch.manual_seed(0)
    student = Student(Shape(258, 8, 64, 4, width=16, n_blocks=1, n_heads=2, output_width=16))
    student.ids[0x4E00:0xA000] = torch.arange(0x5200) % 256 + 2
    path.mkdir()
    codes = np.arange(0x4E00, 0x4F00).reshape(16, 16)
    (path / "encoder.onnx").write_bytes(to_onnx(student, [codes]))
    return path


def save_fixtures(output):
    """An archive for each model, with its answers, and a converted corpus."""
    import contextlib

    output.mkdir(parents=True)
    rows, tests = sample("中医"), sample("中医", path=SAMPLE_TEST)
    texts, glosses = [own["text"] for own in tests], {"inventory": SAMPLE_INVENTORY}
    for name in [*MODELS, "ensemble"]:
        # Relative paths, so that none of this machine's is saved.
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            if name == "Standard":
                nlp = spacy_wsd.train(
                    rows, encoder=small_random_encoder(Path("encoder")), **glosses
                )
            elif name in MODELS:
                nlp = train_tiny(name, rows, Path(), **glosses)
            else:
                nlp = spacy_wsd.train(rows, preset=name)
            nlp.to_disk("model")
            write_jsonl(Path("model", "answers.jsonl"), spacy_wsd.tag(nlp, texts))
            with zipfile.ZipFile(output / f"{name}.zip", "w", zipfile.ZIP_LZMA) as archive:
                for file in sorted(Path("model").rglob("*")):
                    archive.write(file)
    spacy_wsd.convert(tests, output / "corpus.spacy")
    write_jsonl(output / "corpus.jsonl", tests)


if __name__ == "__main__":
    save_fixtures(Path(sys.argv[1]).resolve())
