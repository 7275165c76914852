"""The small encoder's network: folded code points in, a vector for each character out."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

N_CODES = 0x30000  # Later code points are unknown characters.
EDGE, UNKNOWN = 0, 1  # The ids before those of the characters.

_KERNEL = 5
_FARTHEST = 16  # Attention tells distances apart up to this one.


@dataclass(frozen=True)
class Shape:
    n_characters: int
    character_width: int = 192
    n_bigrams: int = 2**17
    bigram_width: int = 64
    width: int = 384
    n_blocks: int = 4
    n_heads: int = 6
    output_width: int = 256


class Block(nn.Module):
    """A depthwise convolution, attention with a bias for each distance, and a dense layer."""

    def __init__(self, width: int, n_heads: int) -> None:
        super().__init__()
        self.n_heads = n_heads
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.convolve = nn.Conv2d(width, width, (1, _KERNEL), 1, (0, _KERNEL // 2), groups=width)
        self.ask = nn.Linear(width, 3 * width)
        self.gather = nn.Linear(width, width)
        slopes = 0.5 ** torch.arange(n_heads)[:, None]
        self.distance_bias = nn.Parameter(-slopes * torch.arange(-_FARTHEST, _FARTHEST + 1).abs())
        self.widen = nn.Linear(width, 2 * width)
        self.narrow = nn.Linear(2 * width, width)
        for layer in self.gather, self.narrow:  # A new block starts by changing little.
            nn.init.zeros_(layer.weight)

    def forward(self, states: Tensor, distances: Tensor) -> Tensor:
        image = self.norms[0](states)[:, None].permute(0, 3, 1, 2)
        states = states + self.convolve(image).permute(0, 2, 3, 1).squeeze(1)
        parts = self.ask(self.norms[1](states)).unflatten(-1, (3, self.n_heads, -1))
        queries, keys, values = (parts[:, :, n].transpose(1, 2) for n in range(3))
        scores = queries @ keys.transpose(2, 3) / 8 + self.distance_bias[:, distances]
        mixed = scores.softmax(-1).to(values.dtype) @ values
        states = states + self.gather(mixed.transpose(1, 2).flatten(2))
        return states + self.narrow(functional.gelu(self.widen(self.norms[2](states))))


class Student(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.register_buffer("ids", torch.full((N_CODES,), UNKNOWN, dtype=torch.int32))
        self.characters = nn.Embedding(shape.n_characters, shape.character_width, sparse=True)
        self.bigrams = nn.Embedding(shape.n_bigrams, shape.bigram_width, sparse=True)
        nn.init.zeros_(self.bigrams.weight)
        self.embed = nn.Linear(shape.character_width + 2 * shape.bigram_width, shape.width)
        self.blocks = nn.ModuleList(
            Block(shape.width, shape.n_heads) for _ in range(shape.n_blocks)
        )
        self.norm = nn.LayerNorm(shape.width)
        self.output = nn.Linear(shape.width, shape.output_width)

    def forward(self, codes: Tensor) -> Tensor:
        """`codes` is passages × characters. All passages of a batch have one length."""
        ids = self.ids[codes.clamp(max=N_CODES - 1)].long()
        padded = functional.pad(ids, (1, 1), value=EDGE)
        bigrams = self.bigrams((padded[:, :-1] * 40_503 + padded[:, 1:]) % self.shape.n_bigrams)
        if self.training:  # Many of the bigrams that it will meet are new to it.
            bigrams = bigrams * (torch.rand_like(bigrams[..., :1]) > 0.1)
        inputs = torch.cat([self.characters(ids), bigrams[:, :-1], bigrams[:, 1:]], -1)
        states = self.embed(inputs)
        places = torch.arange(codes.shape[1], device=codes.device)
        distances = (places - places[:, None]).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST
        for block in self.blocks:
            states = block(states, distances)
        return self.output(self.norm(states))
