"""The student as an ONNX file with 8-bit weights, and back.

Each layer's input has one fixed scale, so a passage's vectors never depend on its batch.
"""

import copy
import logging
import warnings
from collections.abc import Iterable

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from .student import Shape, Student

_WEIGHT_LEVELS = 63  # With more, AVX2's sums of two products overflow.
_TABLE_LEVELS = 127
_CLIPPED_SHARE = 1e-6


class _Table(nn.Module):
    def __init__(self, table: nn.Embedding) -> None:
        super().__init__()
        weight = table.weight.detach()
        self.register_buffer("steps", weight.abs().amax(0).clamp(min=1e-8) / _TABLE_LEVELS)
        self.register_buffer("levels", (weight / self.steps).round().to(torch.int8))

    def forward(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.levels).float() * self.steps


class _Linear(nn.Module):
    def __init__(self, layer: nn.Linear, inputs: Tensor) -> None:
        super().__init__()
        weight, flat = layer.weight.detach().T, inputs.flatten().sort().values
        clipped = int(_CLIPPED_SHARE * len(flat))
        low, high = flat[clipped].clamp(max=0), flat[-1 - clipped].clamp(min=1e-6)
        self.register_buffer("input_step", (high - low) / 255)
        self.register_buffer("input_zero", (-low / self.input_step).round().to(torch.uint8))
        self.register_buffer("steps", weight.abs().amax(0).clamp(min=1e-8) / _WEIGHT_LEVELS)
        self.register_buffer("levels", (weight / self.steps).round().to(torch.int8).contiguous())
        self.register_buffer("bias", layer.bias.detach().clone())

    def forward(self, states: Tensor) -> Tensor:
        scale = self.input_step, self.input_zero
        levels = torch.onnx.ops.symbolic(
            "QuantizeLinear", (states, *scale), dtype=torch.uint8, shape=states.shape
        )
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (levels, self.levels, self.input_step, self.steps, self.input_zero, None, self.bias),
            dtype=torch.float32,
            shape=(*states.shape[:-1], len(self.steps)),
            version=1,
        )


class _Exported(nn.Module):
    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = student

    def forward(self, codes: Tensor) -> Tensor:
        return functional.normalize(self.student(codes), dim=-1)


def to_onnx(student: Student, samples: Iterable[np.ndarray]) -> bytes:
    """`samples` are batches of code points, from which the scales are taken."""
    student = copy.deepcopy(student).eval()
    layer_inputs = _linear_inputs(student, samples)
    _even_out(student.output, torch.cat(layer_inputs["output"]))
    for name, inputs in layer_inputs.items():
        student.set_submodule(name, _Linear(student.get_submodule(name), torch.cat(inputs)))
    student.characters, student.bigrams = _Table(student.characters), _Table(student.bigrams)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Exported(student).eval(),
            (torch.full((3, 7), ord("一")),),
            input_names=["codes"],
            output_names=["vectors"],
            dynamic_shapes=[{0: "passages", 1: "characters"}],
            opset_version=20,
            optimize=False,  # ONNX Runtime does that, and here it would rename the weights.
            verbose=False,
        )
    network = program.model_proto
    graph = network.graph
    for part in (network, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # Stack traces, with this machine's paths.
    graph.ClearField("value_info")
    return network.SerializeToString()


@torch.no_grad()
def _even_out(output: nn.Linear, inputs: Tensor) -> None:
    """Halfway to equal spreads, so that the first axes do not drown the others in a cosine."""
    vectors = functional.linear(inputs.view(-1, output.in_features), output.weight, output.bias)
    scales = vectors.std(0).clamp(min=1e-6) ** -0.5
    output.weight *= scales[:, None]
    output.bias *= scales


def _linear_inputs(student: Student, samples: Iterable[np.ndarray]) -> dict[str, list[Tensor]]:
    layers = {own: name for name, own in student.named_modules() if isinstance(own, nn.Linear)}
    inputs: dict[str, list[Tensor]] = {name: [] for name in layers.values()}
    for layer in layers:
        layer.register_forward_pre_hook(
            lambda own, given: inputs[layers[own]].append(given[0].flatten())
        )
    with torch.no_grad():
        for codes in samples:
            student(torch.from_numpy(codes))
    return inputs


def from_onnx(network: bytes) -> Student:
    saved = {
        tensor.name.removeprefix("student."): torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load_from_string(network).graph.initializer
    }
    for name in [name.removesuffix(".levels") for name in saved if name.endswith(".levels")]:
        weight = saved[f"{name}.levels"] * saved[f"{name}.steps"]
        saved[f"{name}.weight"] = weight.T if f"{name}.bias" in saved else weight
    student = Student(
        Shape(len(saved["characters.weight"]), output_width=len(saved["output.bias"]))
    )
    student.load_state_dict({name: saved[name] for name in student.state_dict()})
    return student
