"""The built-in encoder, or another that `pretrain` made, run by ONNX Runtime."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..text.hashing import code_points
from ..util.errors import WsdError
from .encoder import Encoded, equal_length_batches

BUILTIN = "builtin"
NETWORK_FILE = "encoder.onnx"

_CHARACTERS_PER_BATCH = 256  # Few enough to stay in the processor's cache.


def network_path(name: str) -> Path:
    return Path(Path(__file__).parent / "builtin" if name == BUILTIN else name, NETWORK_FILE)


class SmallEncoder:
    def __init__(self, network: bytes) -> None:
        self.network = network

    def __reduce__(self) -> tuple:
        return SmallEncoder, (self.network,)

    def to_files(self) -> dict[str, bytes]:
        return {NETWORK_FILE: self.network}

    def check_reads(self, passages: Sequence[str]) -> None:
        pass

    def cache_name(self) -> None:
        return None

    def encode(self, passages: Sequence[str]) -> Iterator[Encoded]:
        for batch in equal_length_batches(passages, _CHARACTERS_PER_BATCH):
            codes = code_points("".join([passages[number] for number in batch]))
            codes = codes.astype(np.int64).reshape(len(batch), -1)
            vectors = np.zeros((len(batch), codes.shape[1] + 2, self._width), np.float32)
            [vectors[:, 1:-1]] = self._session.run(None, {"codes": codes})
            ranges = _character_ranges(codes.shape[1])
            for number, rows in zip(batch, vectors, strict=True):
                yield Encoded(number, ranges, rows)

    @cached_property
    def _width(self) -> int:
        return self._session.get_outputs()[0].shape[-1]

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # A pool of threads would not survive the fork of `nlp.pipe(n_process=2)`.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        try:
            return onnxruntime.InferenceSession(self.network, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors have no common class.
            raise WsdError(
                f"{NETWORK_FILE} is not an encoder that `pretrain` made. Make it again. ({error})"
            ) from None


@cache
def _character_ranges(length: int) -> np.ndarray:
    return np.array([(0, 0), *((at, at + 1) for at in range(length)), (0, 0)])
