"""TabSyn's autoencoder. Every cell is a token of four numbers, and number cells come first."""

from __future__ import annotations

import itertools

import torch
from torch import nn
from torch.nn import functional

TOKEN = 4
FEED_FORWARD = 128


class Block(nn.Module):
    """A pre-norm transformer layer with one head and no output projection."""

    def __init__(self, norm_before_attention: bool) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(TOKEN) if norm_before_attention else nn.Identity()
        self.query, self.key, self.value = (nn.Linear(TOKEN, TOKEN) for _ in range(3))
        self.feed_norm = nn.LayerNorm(TOKEN)
        self.widen = nn.Linear(TOKEN, FEED_FORWARD)
        self.narrow = nn.Linear(FEED_FORWARD, TOKEN)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        seen = self.attention_norm(tokens)
        attention = (self.query(seen) @ self.key(seen).mT * TOKEN**-0.5).softmax(-1)
        tokens = tokens + attention @ self.value(seen)
        return tokens + self.narrow(self.widen(self.feed_norm(tokens)).relu())


def transformer() -> nn.Sequential:
    return nn.Sequential(Block(norm_before_attention=False), Block(norm_before_attention=True))


class Encoder(nn.Module):
    """Needed only to train, and so never stored."""

    starts: torch.Tensor

    def __init__(self, numbers: int, levels: list[int]) -> None:
        super().__init__()
        self.summary = nn.Parameter(torch.zeros(1, 1, TOKEN))
        self.directions = nn.Parameter(torch.zeros(numbers, TOKEN))
        self.categories = nn.Parameter(torch.zeros(sum(levels), TOKEN))
        self.columns = nn.Parameter(torch.zeros(numbers + len(levels), TOKEN))
        self.mean, self.log_variance = transformer(), transformer()
        self.register_buffer("starts", torch.tensor([0, *itertools.accumulate(levels)])[:-1])

    def forward(self, numbers: torch.Tensor, categories: torch.Tensor) -> torch.Tensor:
        """The rows' tokens, led by a summary token that the two transformers read and the latent leaves out."""
        cells = [numbers[:, :, None] * self.directions, functional.embedding(categories + self.starts, self.categories)]
        return torch.cat([self.summary.expand(len(numbers), 1, TOKEN), torch.cat(cells, 1) + self.columns], 1)


class Decoder(nn.Module):
    def __init__(self, numbers: int, levels: list[int]) -> None:
        super().__init__()
        self.blocks = transformer()
        self.directions = nn.Parameter(torch.zeros(numbers, TOKEN))
        self.heads = nn.ModuleList(nn.Linear(TOKEN, count) for count in levels)

    def forward(self, latent: torch.Tensor) -> tuple[torch.Tensor, list[torch.Tensor]]:
        """From (rows, cells, 4) to the numbers' normal scores and each category's logits."""
        numbers, categories = self.blocks(latent).split([len(self.directions), len(self.heads)], 1)
        logits = [head(token) for head, token in zip(self.heads, categories.unbind(1), strict=True)]
        return (numbers * self.directions).sum(-1), logits
