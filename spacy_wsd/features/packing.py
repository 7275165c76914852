"""BERT's layers over passages of any lengths at once, with no padding.

Only attention needs a passage's bounds. The rest is far quicker on many tokens than on a few.
"""

from collections.abc import Iterator, Sequence, Sized
from itertools import groupby
from typing import Any


def packs(passages: Sequence[Sized], size: int) -> Iterator[list[int]]:
    """Numbers of passages, shortest first, about `size` tokens at a time."""
    pack, n_tokens = [], 0
    for number in sorted(range(len(passages)), key=lambda number: len(passages[number])):
        pack.append(number)
        n_tokens += len(passages[number])
        if n_tokens >= size:
            yield pack
            pack, n_tokens = [], 0
    if pack:
        yield pack


def through(layers: Sequence[Any], passages: Sequence[Any], n_last: int) -> Sequence[Any]:
    """For each passage's token vectors, what the last layers make of them: layers × tokens."""
    import torch

    lengths, outputs = [len(own) for own in passages], [torch.cat(list(passages))]
    shapes = [(len(list(same)), length) for length, same in groupby(lengths)]
    for layer in layers:
        attended = _attended(layer.attention.self, outputs[-1], shapes)
        outputs.append(layer.feed_forward_chunk(layer.attention.output(attended, outputs[-1])))
    return torch.stack(outputs[-n_last:]).split(lengths, dim=1)


def _attended(attention: Any, states: Any, shapes: Sequence[tuple[int, int]]) -> Any:
    """`shapes` has the number and length of the passages in each run of equally long ones."""
    import torch

    sizes, heads, results = [count * length for count, length in shapes], [], []
    for project in attention.query, attention.key, attention.value:
        heads.append(project(states).unflatten(1, (attention.num_attention_heads, -1)).split(sizes))
    for shape, *parts in zip(shapes, *heads, strict=True):
        batches = (own.unflatten(0, shape).transpose(1, 2) for own in parts)
        result = torch.nn.functional.scaled_dot_product_attention(*batches)
        results.append(result.transpose(1, 2).reshape(-1, states.shape[1]))
    return torch.cat(results)
