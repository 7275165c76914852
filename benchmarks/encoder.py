"""What each way of making the encoder cheaper buys, on one core."""

import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

import spacy_wsd
from spacy_wsd.classifiers.transformer import MAX_WINDOW, Transformer

from .common import report, semeval, timed

PLAIN: dict[str, Any] = {"window": MAX_WINDOW, "precision": "float32"}
_SAMPLE_STEP = 5  # The slowest set-up is timed on every fifth test sentence, and so are all.


def cascade(data: Path) -> None:
    import torch

    train, test = semeval(data)
    sample = test[::_SAMPLE_STEP]
    rows: list[tuple] = [("", "micro", "targets/s", "against plain")]
    speeds = []
    for name, preset, model in [
        ("plain: 12 layers, whole sentence, float32", "transformer", PLAIN),
        ("transformer", "transformer", {}),
        ("cascade in float32", "cascade", {"precision": "float32"}),
        ("cascade", "cascade", {}),
    ]:
        pipe = "wsd" if preset == "transformer" else "wsd_encoder"
        overrides = {f"components.{pipe}.model.{key}": value for key, value in model.items()}
        nlp = spacy_wsd.train(train, preset=preset, overrides=overrides)
        micro = spacy_wsd.evaluate(nlp, test)["micro"]
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        with threadpool_limits(1):
            speeds.append(len(sample) / timed(lambda nlp=nlp: spacy_wsd.tag(nlp, sample))[0])  # type: ignore[misc]
        torch.set_num_threads(threads)
        rows.append((name, micro, round(speeds[-1]), f"{speeds[-1] / speeds[0]:.1f}"))
    report("The encoder on SemEval-2007, through `tag`, on one core", rows)


def runtimes(data: Path) -> None:
    """One batch of 32 passages of 32 tokens through 8 layers."""
    import torch
    import transformers

    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    network = transformers.AutoModel.from_pretrained(Transformer.name, num_hidden_layers=8).eval()
    ids = torch.randint(700, 7000, (32, 32), generator=torch.Generator().manual_seed(0))
    runs: dict[str, Any] = {"torch, float32": lambda: network(ids)}
    with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        if find_spec("onnxruntime") and find_spec("onnx"):
            runs |= _onnx_runs(network, ids, Path(folder))
        seconds = {name: timed(run, 3)[0] for name, run in runs.items()}
        network.to(torch.bfloat16)
        seconds["torch, bfloat16"] = timed(lambda: network(ids), 3)[0]
    rows = [(name, f"{seconds['torch, float32'] / own:.1f}") for name, own in seconds.items()]
    report("Runtimes for the encoder, on one core", [("", "speed against float32"), *rows])


def _onnx_runs(network: Any, ids: Any, folder: Path) -> dict[str, Any]:
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic

    wrapper = torch.nn.Module()
    wrapper.network = network
    wrapper.forward = lambda ids: network(input_ids=ids).last_hidden_state
    torch.onnx.export(wrapper.eval(), (ids,), folder / "float32", input_names=["ids"], dynamo=False)
    quantize_dynamic(folder / "float32", folder / "int8")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    sessions = {n: onnxruntime.InferenceSession(folder / n, options) for n in ("float32", "int8")}
    return {
        f"ONNX Runtime, {name}": lambda session=session: session.run(None, {"ids": ids.numpy()})
        for name, session in sessions.items()
    }
