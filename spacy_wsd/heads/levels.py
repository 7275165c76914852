"""Vectors kept as 8-bit levels, a quarter of their size."""

import numpy as np

from .base import Params


def to_levels(name: str, vectors: np.ndarray) -> Params:
    step = max(float(np.abs(vectors).max(initial=0)), 1e-9) / 127
    return {name: np.rint(vectors / step).astype(np.int8), f"{name}_step": step}


def from_levels(name: str, params: Params) -> np.ndarray:
    return params[name] * params[f"{name}_step"]
