"""A frozen Hugging Face encoder. torch and transformers are imported when it is first used."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from ..text.fold import traditional
from ..text.style import script_of
from ..util.errors import WsdError
from .encoder import Encoded, Focus, equal_length_batches
from .hub_fetching import AS_WRITTEN_KEY, COMMON, SCRIPT_KEY, Parts, fetch_parts, known_share
from .packing import packs, through

DEFAULT_TEACHER = "google-bert/bert-base-chinese"
INSTALL = 'In a clone of spacy_wsd, run: pip install ".[transformer]"'
FILES = ("encoder.json", "encoder.safetensors", "tokenizer.json")

_TOKENS_PER_BATCH = 1024
_TOP_LAYERS = 3  # A token's vector is the mean of this many layers.
_LEAST_KNOWN = 0.7
_HAN = re.compile("[\u3400-\u9fff]")
_UNFIT = "Give a Chinese BERT-like model with safetensors weights and no code of its own."
_NO_DOWNLOAD = (
    "Check the id and the connection. Where the hub cannot be reached, set HF_ENDPOINT to a "
    "mirror, or give a folder with the model's files."
)
_loading = Lock()


def has_torch() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


def require_torch(purpose: str) -> None:
    if not has_torch():
        raise WsdError(f"{purpose} needs torch and transformers. {INSTALL}")


def use_gpu() -> None:
    """For the rest of this process, as `spacy.require_gpu()` does, but without CuPy."""
    require_torch("--gpu")
    import torch

    if torch.cuda.is_available():
        HubEncoder.device = "cuda"
    elif torch.backends.mps.is_available():
        HubEncoder.device = "mps"
    else:
        raise WsdError("--gpu was given, but torch finds no GPU. Leave the option out.")


def chosen_device() -> Any:
    import torch
    from thinc.api import get_torch_default_device

    return torch.device(HubEncoder.device or get_torch_default_device())


def has_native_bfloat16(device: Any) -> bool:
    """Without these instructions bfloat16 is emulated, and far slower than float32."""
    import torch

    check = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return device.type == "cpu" and bool(check and check())


class HubEncoder:
    device: str | None = None

    def __init__(self, parts: Mapping[str, bytes] | Parts, precision: str) -> None:
        self._parts, self.precision = parts, precision
        self._digest: bytes | None = None
        self._reads_chinese = False

    def __reduce__(self) -> tuple:
        """Once it has run, the network holds hooks that cannot be pickled."""
        return HubEncoder, (self.to_files(), self.precision)

    @classmethod
    def fetch(
        cls, name: str, layers: int | None = None, precision: str = "auto", script: str = "auto"
    ) -> "HubEncoder":
        """From the hub or a folder: safetensors only, and never the repository's own code."""
        require_torch(f"The encoder {name!r}")
        try:
            files = cls(
                fetch_parts(name, layers, _storage(precision), script), precision
            ).to_files()
            # Whatever cannot be saved, loaded or run is refused before any work is done.
            encoder = cls(files, precision)
            encoder.cache_name()  # While the files are at hand.
            del files
            vectors = next(encoder.encode([COMMON])).vectors
            if not np.isfinite(vectors).all():
                raise ValueError("its vectors are not numbers")
        except WsdError:
            raise
        except Exception as error:  # transformers and tokenizers raise every kind.
            source = "folder" if Path(name).is_dir() else "hub id"
            cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
            way_on = _NO_DOWNLOAD if isinstance(error, OSError) and source != "folder" else _UNFIT
            raise WsdError(
                f"Cannot use the encoder from the {source} {name!r}: {cause.rstrip('.')}. {way_on}"
            ) from None
        return encoder

    def to_files(self) -> dict[str, bytes]:
        if not isinstance(self._parts, Parts):
            return dict(self._parts)
        import safetensors.torch

        (network, tokenizer), storage = self._parts, _storage(self.precision)
        weights = network.state_dict()
        weights = {
            key: value.to("cpu", storage if value.is_floating_point() else None, copy=True)
            for key, value in weights.items()
        }
        config = {**network.config.to_dict(), "_name_or_path": ""}
        settings = json.dumps(config, sort_keys=True, default=str).encode()
        contents = settings, safetensors.torch.save(weights), tokenizer.to_str().encode()
        return dict(zip(FILES, contents, strict=True))

    def cache_name(self) -> bytes:
        if self._digest is None:
            self._digest = b"".join(sha256(data).digest() for data in self.to_files().values())
        return self._digest + f"{chosen_device().type} {self._dtype()}".encode()

    def encode(self, passages: Sequence[str]) -> Iterator[Encoded]:
        network, tokenizer = self._loaded()
        import torch

        network.to(chosen_device(), self._dtype())
        encodings = [tokenizer.encode(self._in_its_script(passage)) for passage in passages]
        for batch in equal_length_batches(encodings, _TOKENS_PER_BATCH):
            ids = torch.tensor([encodings[number].ids for number in batch], device=network.device)
            with torch.inference_mode():
                layers = network(input_ids=ids, output_hidden_states=True).hidden_states
                vectors = torch.stack(layers[-_TOP_LAYERS:]).float().mean(0).cpu().numpy()
            for number, rows in zip(batch, vectors, strict=True):
                yield Encoded(number, np.array(encodings[number].offsets), rows)

    def encode_near(
        self, passages: Sequence[str], foci: Sequence[Sequence[Focus]]
    ) -> Iterator[Encoded]:
        """The lower half of the layers reads each passage, and the upper half only its foci.

        By then, a token's vector holds most of what the rest of the passage says about it.
        """
        network, tokenizer = self._loaded()
        import torch

        network.to(chosen_device(), self._dtype())
        layers, half = network.encoder.layer, len(network.encoder.layer) // 2
        encodings = [tokenizer.encode(self._in_its_script(passage)) for passage in passages]
        for pack in packs(encodings, _TOKENS_PER_BATCH):
            ids = (torch.tensor([encodings[number].ids], device=network.device) for number in pack)
            with torch.inference_mode():
                lower = through(layers[:half], [network.embeddings(own)[0] for own in ids], 1)
            parts = []
            for number, [states] in zip(pack, lower, strict=True):
                ranges = np.array(encodings[number].offsets)
                for focus in foci[number]:
                    kept = focus.tokens_in(ranges)
                    parts.append((focus.number, ranges[kept], states[kept]))
            for some in packs([part[1] for part in parts], _TOKENS_PER_BATCH):
                with torch.inference_mode():
                    upper = through(layers[half:], [parts[n][2] for n in some], _TOP_LAYERS)
                for n, own in zip(some, upper, strict=True):
                    yield Encoded(*parts[n][:2], own.float().mean(0).cpu().numpy())

    @property
    def can_narrow(self) -> bool:
        """Whether its layers know a token's place from its vector alone, as BERT's do."""
        config = self._loaded().network.config
        is_deep = config.num_hidden_layers >= 2 * _TOP_LAYERS
        return is_deep and config.model_type in ("bert", "roberta", "xlm-roberta")

    def check_reads(self, passages: Sequence[str]) -> None:
        if self._reads_chinese or not (han := "".join(_HAN.findall("".join(passages)))[:2000]):
            return
        if (
            share := known_share(self._loaded().tokenizer, self._in_its_script(han))
        ) < _LEAST_KNOWN:
            raise WsdError(
                f"Cannot use the encoder: its tokenizer knows only {share:.0%} of the text's "
                "Chinese characters. Give a Chinese model, with the files of its tokenizer."
            )
        self._reads_chinese = True

    def _in_its_script(self, passage: str) -> str:
        is_traditional = getattr(self._loaded().network.config, SCRIPT_KEY, False)
        if not is_traditional or (self.reads_as_written and script_of(passage) >= 0):
            return passage
        return traditional(passage)

    @property
    def reads_as_written(self) -> bool:
        return getattr(self._loaded().network.config, AS_WRITTEN_KEY, False)

    def embeddings(self, characters: str) -> np.ndarray:
        """What the network starts from, for each character."""
        network, tokenizer = self._loaded()
        ids = [(tokenizer.encode(c, add_special_tokens=False).ids or [0])[-1] for c in characters]
        return network.get_input_embeddings().weight[ids].float().cpu().numpy()

    def _dtype(self) -> Any:
        import torch

        if self.precision == "auto":
            return torch.bfloat16 if has_native_bfloat16(chosen_device()) else torch.float32
        return getattr(torch, self.precision)

    def _loaded(self) -> Parts:
        with _loading:
            if not isinstance(self._parts, Parts):
                self._parts = _from_files(self._parts)
            return self._parts


def _storage(precision: str) -> Any:
    """Weights are rounded once, so that a saved model answers as the trained one did."""
    import torch

    return torch.float32 if precision == "float32" else torch.bfloat16


def _from_files(files: Mapping[str, bytes]) -> Parts:
    require_torch("This model")
    import safetensors.torch
    import tokenizers
    import transformers

    settings, weights, tokens = (files[name] for name in FILES)
    config = transformers.AutoConfig.for_model(**json.loads(settings))
    transformers.logging.disable_progress_bar()
    network = transformers.MODEL_MAPPING[type(config)].from_pretrained(
        None, config=config, state_dict=safetensors.torch.load(weights)
    )
    tokenizer = tokenizers.Tokenizer.from_str(tokens.decode())
    tokenizer.no_padding()
    # RoBERTa keeps two positions for itself.
    tokenizer.enable_truncation(getattr(config, "max_position_embeddings", 514) - 2)
    return Parts(network.eval().requires_grad_(False), tokenizer)
