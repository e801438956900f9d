"""The default generator: a small autoregressive network over columns.

The running sum of the earlier columns' embeddings is the first hidden layer. A second layer is shared by all columns,
and each column has its own head. So drawing a cell costs one lookup and two small matrix products.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from muse_app.generators.network import Slot

# How freely a number bin may differ from its neighbours, beside a category's 1.
BIN_FREEDOM = 0.25


class CodeVectors(nn.Module):
    """A vector for every code of every slot. Neighbouring number bins share most of theirs, through a cosine basis."""

    basis: torch.Tensor
    freedom: torch.Tensor
    rows: torch.Tensor

    def __init__(self, slots: list[Slot], width: int, waves: int) -> None:
        super().__init__()
        longest = max(slot.size for slot in slots)
        basis = torch.zeros(len(slots), longest, waves)
        freedom = torch.ones(len(slots), longest, 1)
        for index, slot in enumerate(slots):
            if slot.ordered > 2:
                rank = (torch.arange(slot.ordered) + 0.5) / slot.ordered
                wave = torch.arange(1, min(waves, slot.ordered - 1) + 1)
                basis[index, : slot.ordered, : len(wave)] = torch.cos(torch.pi * rank[:, None] * wave) / wave**0.75
                freedom[index, : slot.ordered] = BIN_FREEDOM
        rows = torch.cat([index * longest + torch.arange(slot.size) for index, slot in enumerate(slots)])
        self.register_buffer("basis", basis, persistent=False)
        self.register_buffer("freedom", freedom.flatten(0, 1)[rows], persistent=False)
        self.register_buffer("rows", rows, persistent=False)
        self.own = nn.Parameter(torch.zeros(len(rows), width))
        self.smooth = nn.Parameter(torch.zeros(len(slots), waves, width))

    def forward(self) -> torch.Tensor:
        return torch.bmm(self.basis, self.smooth).flatten(0, 1).index_select(0, self.rows) + self.freedom * self.own


class FastLayers(nn.Module):
    """Given slots come first. The rest run from the fewest codes to the most, so that categories steer the numbers."""

    starts: torch.Tensor
    earlier: torch.Tensor

    def __init__(self, slots: list[Slot], width: int, waves: int, narrowing: int = 1) -> None:
        super().__init__()
        self._settings = {"width": width, "waves": waves, "narrowing": narrowing}
        inner = width // narrowing
        self.given = sum(slot.given for slot in slots)
        self.order = [*range(self.given), *sorted(range(self.given, len(slots)), key=lambda index: slots[index].size)]
        visited = [slots[index] for index in self.order]
        self.sizes = [slot.size for slot in visited]
        self.inputs = CodeVectors(visited, width, waves)
        self.heads = CodeVectors(visited, inner, waves)
        self.head_bias = nn.Parameter(torch.zeros(sum(self.sizes)))
        self.first_bias = nn.Parameter(torch.zeros(len(slots), 1, width))
        self.second_bias = nn.Parameter(torch.zeros(len(slots), 1, inner))
        self.mixer = nn.Parameter(torch.zeros(width, inner))
        starts = torch.tensor([0, *itertools.accumulate(self.sizes)][:-1])
        self.register_buffer("starts", starts[:, None], persistent=False)
        self.register_buffer("earlier", torch.ones(len(slots), len(slots)).tril(-1), persistent=False)

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self._settings)

    @torch.no_grad()
    def initialise(self, codes: torch.Tensor, generator: torch.Generator) -> None:
        """Start as independent columns with the right frequencies."""
        width = len(self.mixer)
        spreads = [(self.inputs.own, 0.15), (self.inputs.smooth, 0.15), (self.first_bias, 0.3)]
        for parameter, spread in [*spreads, (self.mixer, width**-0.5)]:
            parameter.copy_(torch.randn(parameter.shape, generator=generator) * spread)
        self.head_bias.copy_(torch.cat([(share + 0.1 / len(codes)).log() for share in self.shares(codes)]))

    def shares(self, codes: torch.Tensor) -> list[torch.Tensor]:
        """How often each code of each slot occurs."""
        return [torch.bincount(codes[:, at], minlength=size) / len(codes) for at, size in enumerate(self.sizes)]

    def forward(self, codes: torch.Tensor, kept: Sequence[torch.Tensor] | None = None) -> list[torch.Tensor]:
        """Logits of shape (rows, size) for each slot in visiting order. `kept` holds the two dropout masks."""
        embedded = functional.embedding(codes.T + self.starts, self.inputs())
        hidden = (self.earlier @ embedded.flatten(1)).view_as(embedded).add(self.first_bias).relu_()
        if kept is not None:
            hidden = hidden * kept[0]
        hidden = (hidden @ self.mixer).add_(self.second_bias).relu_()
        if kept is not None:
            hidden = hidden * kept[1]
        heads = zip(hidden, self.heads().split(self.sizes), self.head_bias.split(self.sizes), strict=True)
        return [functional.linear(state, weight, bias) for state, weight, bias in heads]
