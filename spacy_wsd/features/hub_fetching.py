"""Gets an encoder from the hub or a folder, and raises an error if it would not work."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from ..text.fold import traditional
from ..util.errors import WsdError

SCRIPT_KEY = "spacy_wsd_traditional"
"""In the network's config: whether it is to be given traditional script."""
AS_WRITTEN_KEY = "spacy_wsd_as_written"
"""There too: whether traditional text then reaches it unfolded. Formats 1 and 2 lack it."""
COMMON = "的一是不了人我在有他中大上之子也以其而于者为说学国这们来时会对发经长门见"

_UNKNOWN = "𪚥"
# Their vocabularies have both scripts, so only the name tells.
_TRADITIONAL_FAMILIES = re.compile(r"siku|ckiplab|guji\w*_fan", re.IGNORECASE)


class Parts(NamedTuple):
    network: Any
    tokenizer: Any


def fetch_parts(name: str, layers: int | None, storage: Any, script: str) -> Parts:
    import transformers

    transformers.logging.set_verbosity_error()  # It reports each layer that is cut off.
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if getattr(config, "is_encoder_decoder", False):
        raise ValueError(f"{config.model_type} has a decoder too")
    if layers and layers < config.num_hidden_layers:
        config.num_hidden_layers = layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[:layers]
    # Or transformers would fetch a stranger's conversion of the weights.
    if not any(_has_file(name, f"model.safetensors{end}") for end in ("", ".index.json")):
        if not _has_file(name, "pytorch_model.bin"):
            raise ValueError("it has no safetensors weights")
        raise WsdError(
            f"Cannot use the encoder {name!r}: it has no safetensors weights, only "
            "pytorch_model.bin, a kind of file that can hold code. If you trust it, load its model "
            "and tokenizer with transformers, call `save_pretrained(FOLDER)` on both, and give "
            "that "
            "folder."
        )
    network, report = transformers.AutoModel.from_pretrained(
        name,
        config=config,
        trust_remote_code=False,
        use_safetensors=True,
        output_loading_info=True,
        dtype=storage,
    )
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"its weights lack {missing[0]}, which would be random")
    for parameter in (network.get_parameter(key) for key in report["missing_keys"]):
        parameter.data.zero_()  # The unused pooler, which must not differ between runs.
    tokenizer = _fetch_tokenizer(name)
    is_traditional = (
        _is_traditional(name, tokenizer) if script == "auto" else script == "traditional"
    )
    setattr(network.config, SCRIPT_KEY, is_traditional)
    if is_traditional:
        setattr(network.config, AS_WRITTEN_KEY, True)
    return Parts(network, tokenizer)


def _has_file(name: str, file: str) -> bool:
    """A download that fails is an error, not a missing file."""
    from transformers.utils import cached_file

    return bool(cached_file(name, file, _raise_exceptions_for_missing_entries=False))


def _fetch_tokenizer(name: str) -> Any:
    """Chinese models often have BERT's vocabulary under another architecture's name."""
    import transformers

    found = []
    for kind in transformers.AutoTokenizer, transformers.BertTokenizer:
        try:
            tokenizer = kind.from_pretrained(name, trust_remote_code=False).backend_tokenizer
            tokenizer.to_str()
        except Exception:  # As for RoFormer's, which cannot be saved.
            continue
        found.append(tokenizer)
    if not found:
        raise ValueError("its tokenizer is missing, or cannot be saved")
    return max(found, key=lambda own: known_share(own, COMMON + traditional(COMMON)))


def known_share(tokenizer: Any, characters: str) -> float:
    """An unknown character gets no token, or the same ones as any other."""
    unknown, *spelt = (
        tokenizer.encode(char, add_special_tokens=False).ids for char in _UNKNOWN + characters
    )
    return sum(ids not in ([], unknown) for ids in spelt) / len(spelt)


def _is_traditional(name: str, tokenizer: Any) -> bool:
    if _TRADITIONAL_FAMILIES.search(Path(name).resolve().name if Path(name).is_dir() else name):
        return True
    return known_share(tokenizer, traditional(COMMON)) > known_share(tokenizer, COMMON)
