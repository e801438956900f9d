"""The default generator as a `Network`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch
from torch.nn import functional

from muse_app.generators.network import LossCurve, Slot
from muse_app.generators.networks.fast.drawing import Draw
from muse_app.generators.networks.fast.layers import FastLayers
from muse_app.generators.networks.fast.training import train_network
from muse_app.generators.networks.training import Rows
from muse_app.progress import Progress

# The second layer is most of the cost of a row. Halving it leaves the rows as hard to tell from real ones.
DEFAULTS = {"width": 256, "waves": 24, "narrowing": 2}


class FastNetwork(FastLayers):
    @classmethod
    def build(cls, slots: list[Slot], settings: Mapping[str, Any]) -> Self:
        return cls(slots, **{**DEFAULTS, **settings})

    def fit(
        self,
        codes: np.ndarray,
        seed: int,
        progress: Progress,
        *,
        held_out: int | None = None,
        people: np.ndarray | None = None,
    ) -> LossCurve:
        visited = torch.from_numpy(codes.astype(np.int16)[:, self.order])
        return train_network(self, Rows.of(visited, held_out, people), seed, progress)

    @torch.inference_mode()
    def chances(self, codes: torch.Tensor, slot: int) -> torch.Tensor:
        """For rows of codes, the chance of each code of one slot after the slots that `order` has before it."""
        at = self.order.index(slot)
        total = self.first_bias[at].repeat(len(codes), 1)
        if at:
            total += functional.embedding_bag(codes[:, self.order[:at]] + self.starts[:at].T, self.inputs(), mode="sum")
        hidden = torch.addmm(self.second_bias[at], total.relu_(), self.mixer).relu_()
        weight, bias = (whole.split(self.sizes)[at] for whole in (self.heads(), self.head_bias))
        return functional.linear(hidden, weight, bias).softmax(1)

    @torch.inference_mode()
    def draw(
        self, n: int, generator: torch.Generator, allowed: Mapping[int, torch.Tensor], given: torch.Tensor | None = None
    ) -> torch.Tensor:
        uniform = torch.rand(len(self.sizes) + 1, n, generator=generator, device=generator.device).to(self.mixer.device)
        batch = Draw(self, uniform[:-1], {self.order.index(slot): mask for slot, mask in allowed.items()}, given)
        codes = batch.codes[np.argsort(self.order).tolist()].T
        if not allowed or given is not None:
            return codes
        # Forcing a cell says nothing to the cells drawn before it. Keeping each row in proportion to how likely its
        # forced cells were restores the true conditional distribution.
        return codes[uniform[-1] * batch.likelihood.max() < batch.likelihood]
