"""Trains the student, a round of shards at a time, with a checkpoint after each."""

from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from ...util.atomic import replacing
from ...util.progress import track
from .lessons import LEAST_COUNT, Batch, Lessons
from .student import UNKNOWN, Shape, Student

_BATCHES_PER_STEP = 8
_MATRIX_RATE, _VECTOR_RATE, _EMBEDDING_RATE = 2e-3, 3e-3, 1.5e-2
_WARM_UP, _COOL_DOWN = 0.01, 0.7  # As shares of the whole training.
_MOST_CHARACTERS = 12_000


def new_student(
    counts: np.ndarray, output_width: int, embeddings: Callable[[str], np.ndarray]
) -> Student:
    """It knows the characters of the text, starting from the teacher's `embeddings` of them."""
    torch.manual_seed(0)
    ranked = np.argsort(-counts[:0x2FFFF], kind="stable")[:_MOST_CHARACTERS]
    codes = ranked[counts[ranked] >= LEAST_COUNT]
    student = Student(Shape(len(codes) + UNKNOWN + 1, output_width=output_width))
    student.ids[codes] = torch.arange(len(codes), dtype=torch.int32) + UNKNOWN + 1
    table = embeddings("".join(map(chr, codes)))
    table = table - table.mean(axis=0)
    reduced = table @ _principal_axes(table)[:, : student.shape.character_width]
    with torch.no_grad():
        start = torch.from_numpy(reduced / reduced.std())
        student.characters.weight[UNKNOWN + 1 :, : start.shape[1]] = start
    return student


def _principal_axes(rows: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(rows.T @ rows)[1][:, ::-1]


def refit_output(student: Student, batches: Iterable[Batch]) -> None:
    """Turn a trained student's output to the axes of new lessons, by least squares."""
    student.eval()
    student.output = torch.nn.Identity()
    with torch.no_grad():
        pairs = [(student(torch.from_numpy(b.codes)), b.vectors) for b in islice(batches, 50)]
        states = functional.pad(torch.cat([own.flatten(0, 1) for own, _ in pairs]), (0, 1), value=1)
        vectors = torch.cat([torch.from_numpy(own).flatten(0, 1) for _, own in pairs])
        gram = states.T @ states + torch.eye(states.shape[1])
        solution = torch.linalg.solve(gram, states.T @ (vectors / vectors.std())).T
        student.output = torch.nn.Linear(states.shape[1] - 1, len(solution))
        student.output.load_state_dict({"weight": solution[:, :-1], "bias": solution[:, -1]})


def learn(
    student: Student,
    lessons: Lessons,
    checkpoint: Path,
    *,
    epochs: int,
    pace: float,
    device: torch.device,
    bfloat16: bool,
) -> list[float]:
    """Returns each round's mean cosine with the teacher. `pace` scales the learning rates."""
    student.to(device).train()
    optimizers = _optimizers(student, pace)
    rounds, cosines = lessons.rounds(epochs), []
    if checkpoint.is_file():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        student.load_state_dict(saved["student"])
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        cosines = saved["cosines"]
    total = epochs * int(lessons.counts.sum())
    read = total * sum(map(len, rounds[: len(cosines)])) / sum(map(len, rounds))
    for number in track(range(len(cosines), len(rounds)), "Training the encoder"):
        torch.manual_seed(number)
        cosine = weight = 0.0
        for count, batch in enumerate(lessons.batches(rounds[number], number), 1):
            codes, vectors, weights = (torch.from_numpy(array).to(device) for array in batch)
            with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
                outputs = student(codes)
            agreement = (functional.cosine_similarity(outputs.float(), vectors, -1) * weights).sum()
            (-agreement / 1000).backward()
            cosine, weight = cosine + agreement.item(), weight + float(batch.weights.sum())
            read += batch.codes.size
            if count % _BATCHES_PER_STEP == 0:
                _step(optimizers, read / total)
        if count % _BATCHES_PER_STEP:
            _step(optimizers, read / total)
        cosines.append(cosine / weight)
        states = [optimizer.state_dict() for optimizer in optimizers]
        with replacing(checkpoint) as draft:
            torch.save(
                {"student": student.state_dict(), "optimizers": states, "cosines": cosines}, draft
            )
    student.cpu().eval()
    return cosines


def _optimizers(student: Student, pace: float) -> list[torch.optim.Optimizer]:
    """Muon for the blocks' matrices, which it fits in far fewer steps than Adam does."""
    matrices = [m.weight for m in student.blocks.modules() if isinstance(m, torch.nn.Linear)]
    tables = [student.characters.weight, student.bigrams.weight]
    taken = set(map(id, matrices + tables))
    others = [parameter for parameter in student.parameters() if id(parameter) not in taken]
    optimizers = [
        torch.optim.Muon(matrices, _MATRIX_RATE, 0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, _VECTOR_RATE, (0.9, 0.98), weight_decay=0),
        torch.optim.SparseAdam(tables, _EMBEDDING_RATE, (0.9, 0.99)),
    ]
    for optimizer in optimizers:
        optimizer.param_groups[0]["peak"] = pace * optimizer.param_groups[0]["lr"]
    return optimizers


def _step(optimizers: list[torch.optim.Optimizer], done: float) -> None:
    share = max(min(done / _WARM_UP, 1, (1 - done) / _COOL_DOWN), 0.01)
    for optimizer in optimizers:
        optimizer.param_groups[0]["lr"] = share * optimizer.param_groups[0]["peak"]
        optimizer.step()
        optimizer.zero_grad()
