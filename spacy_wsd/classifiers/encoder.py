"""A frozen Hugging Face encoder. The only module that imports torch and transformers."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..util.errors import WsdError

try:
    import safetensors.torch
    import tokenizers
    import torch
    import transformers
except ImportError as error:
    raise WsdError(
        f"The transformer classifier needs {error.name}. In a clone of spacy_wsd, run: "
        'pip install ".[transformer]" (or: pip install torch transformers)'
    ) from None

_TOKENS_PER_BATCH = 1024
_TOP_LAYERS = 3  # A token's vector is the mean of this many layers.


class Encoder:
    def __init__(self, network: Any, tokenizer: tokenizers.Tokenizer) -> None:
        self.network = network.eval().requires_grad_(False)
        self.tokenizer = tokenizer
        tokenizer.no_padding()
        # RoBERTa keeps two positions for itself.
        tokenizer.enable_truncation(getattr(network.config, "max_position_embeddings", 514) - 2)

    @classmethod
    def fetch(cls, name: str, layers: int | None, storage: str) -> "Encoder":
        """From the hub or a folder: safetensors only, and never the repository's own code."""
        transformers.logging.set_verbosity_error()  # It reports each layer that is cut off.
        transformers.logging.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            config.num_hidden_layers = min(layers or 1000, config.num_hidden_layers)
            network = transformers.AutoModel.from_pretrained(
                name, config=config, trust_remote_code=False, use_safetensors=True
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            return cls(network.to(getattr(torch, storage)), tokenizer.backend_tokenizer)
        except (OSError, ValueError, AttributeError, NotImplementedError) as error:
            source = "folder" if Path(name).is_dir() else "hub id"
            raise WsdError(
                f"Cannot load the encoder from the {source} {name!r}. It must be a BERT-like model "
                f"with safetensors weights and no code of its own. ({str(error).splitlines()[0]})"
            ) from None

    def to_files(self, storage: str) -> dict[str, bytes]:
        weights = self.network.state_dict()
        weights = {key: value.to("cpu", getattr(torch, storage)) for key, value in weights.items()}
        config = {**self.network.config.to_dict(), "_name_or_path": ""}
        return {
            "encoder.json": json.dumps(config, sort_keys=True, default=str).encode(),
            "encoder.safetensors": safetensors.torch.save(weights),
            "tokenizer.json": self.tokenizer.to_str().encode(),
        }

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Encoder":
        config = transformers.AutoConfig.for_model(**json.loads(files["encoder.json"]))
        weights = safetensors.torch.load(files["encoder.safetensors"])
        network_class = transformers.MODEL_MAPPING[type(config)]
        transformers.logging.disable_progress_bar()
        network = network_class.from_pretrained(None, config=config, state_dict=weights)
        return cls(network, tokenizers.Tokenizer.from_str(files["tokenizer.json"].decode()))

    def __reduce__(self) -> tuple:
        """Once it has run, the network holds hooks that cannot be pickled."""
        return Encoder.from_files, (self.to_files(str(self.network.dtype).removeprefix("torch.")),)

    def encode(
        self, texts: Sequence[str], precision: str
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each text: its number, and its tokens' character ranges and vectors."""
        device = self._move(precision)
        encodings = [self.tokenizer.encode(text) for text in texts]
        by_length: dict[int, list[int]] = {}
        for number, encoding in enumerate(encodings):
            by_length.setdefault(len(encoding.ids), []).append(number)
        # Equal lengths need no padding, which would cost time and tie a text to its batch.
        for length, numbers in by_length.items():
            size = max(1, _TOKENS_PER_BATCH // length)
            for batch in (numbers[at : at + size] for at in range(0, len(numbers), size)):
                ids = torch.tensor([encodings[number].ids for number in batch], device=device)
                with torch.inference_mode():
                    layers = self.network(input_ids=ids, output_hidden_states=True).hidden_states
                    vectors = torch.stack(layers[-_TOP_LAYERS:]).float().mean(0).cpu().numpy()
                for number, rows in zip(batch, vectors, strict=True):
                    yield number, np.array(encodings[number].offsets), rows

    def _move(self, precision: str) -> torch.device:
        """To the GPU if spaCy was told to use it, and to the precision that is fastest there."""
        from thinc.api import get_torch_default_device

        device = get_torch_default_device()
        if precision == "auto":
            is_native = device.type == "cpu" and _cpu_has_bfloat16()
            precision = "bfloat16" if is_native else "float32"
        self.network.to(device, getattr(torch, precision))
        return device


def _cpu_has_bfloat16() -> bool:
    """Without these instructions bfloat16 is emulated, and far slower than float32."""
    check = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return bool(check and check())
