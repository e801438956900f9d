"""The default generator as a `Network`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch.nn import functional

from muse_app.generators.devices import shrinking
from muse_app.generators.network import LossCurve, Slot
from muse_app.generators.networks.fast.drawing import Draw
from muse_app.generators.networks.fast.layers import FastLayers
from muse_app.generators.networks.fast.shortcuts import find_shortcuts
from muse_app.generators.networks.training import STAGE, Rows, Schedule, small_steps, train
from muse_app.progress import Progress

# The second layer is most of the cost of a row. Halving it leaves the rows as hard to tell from real ones.
DEFAULTS = {"width": 192, "waves": 24, "narrowing": 2}
# A table with more columns than this gets half the width, and so a quarter of the cost of a cell.
MANY_SLOTS = 100
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 1e-2, 0.1, 0.1
# A pass is over the table, or over this many cells of it: a huge table takes little longer than a large one.
MOST_PASSES, CELLS_PER_PASS = 24, 600_000
# A round that gains less than this for each column has stalled.
LEAST_GAIN = 1e-3
# Few held-out cells give a noisy loss, and the round that it favours has often not yet learnt the weaker relations.
MANY_HELD_OUT, PATIENCE, PATIENCE_WITH_FEW = 10_000, 2, 4
# The noise in the difference between two rounds' losses, for one held-out cell.
CELL_NOISE = 0.3
# With fewer people than this, a number bin is less free. Wave k is half as free with k² times so many people.
MANY_PEOPLE, PEOPLE_PER_WAVE = 10_000, 150
CALIBRATION_CELLS = 500_000


class FastNetwork(FastLayers):
    @classmethod
    def build(cls, slots: list[Slot], settings: Mapping[str, Any]) -> Self:
        width = DEFAULTS["width"] // (2 if len(slots) > MANY_SLOTS else 1)
        return cls(slots, **{**DEFAULTS, "width": width, **settings})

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
        generator, device = torch.Generator().manual_seed(seed), self.mixer.device
        rows = Rows.of(visited.to(device), held_out, people)
        self.initialise(visited, generator)
        one_each = slice(None) if people is None else np.sort(np.unique(people[rows.held :], return_index=True)[1])
        found = find_shortcuts(visited.numpy()[rows.held :][one_each], self.sizes, self.given, progress)
        self.lay_shortcuts({str(at): list(lifts) for at, lifts in found.items()})
        for at, lifts in found.items():
            self.shortcuts[str(at)].lifts.copy_(torch.from_numpy(np.concatenate(list(lifts.values()))))
        plan, freedom = self._schedule(rows), self._freedom(visited[rows.held :], rows.people)
        with self.inputs.with_freedom(*freedom), self.heads.with_freedom(*freedom), small_steps():
            curve = train(self, self._loss, rows, plan, generator, progress.part(0, 0.95))
        progress.update(STAGE, 0.95)
        some = rows.cells[: CALIBRATION_CELLS // len(self.sizes)]
        shrinking(partial(self._calibrate, some, progress), plan.batch)
        return curve

    def _schedule(self, rows: Rows) -> Schedule:
        own = len(self.sizes) - self.given
        per_pass = min(len(rows.cells) - rows.held, max(CELLS_PER_PASS // len(self.sizes), 2_000))
        batch = min(max(per_pass // 64, 32), 256 if len(rows.cells) < 60_000 else 512)
        return Schedule(
            MOST_PASSES * -(-per_pass // batch),
            batch,
            LEARNING_RATE,
            WEIGHT_DECAY,
            PATIENCE if rows.held * own >= MANY_HELD_OUT else PATIENCE_WITH_FEW,
            LEAST_GAIN * own,
            CELL_NOISE * (own / rows.held) ** 0.5,
        )

    def _freedom(self, codes: torch.Tensor, people: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Of bins and of waves: only as much detail as the table can show. A common value, such as 0, gets most."""
        of_bins = (torch.cat(self.shares(codes)) * min(people / MANY_PEOPLE, 1)).sqrt()
        waves = torch.arange(self.inputs.smooth.shape[1])
        return of_bins, 1 / (1 + waves**2 * PEOPLE_PER_WAVE / people)

    def _loss(self, codes: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
        codes, kept = codes.long(), None
        if self.training:
            # One mask for all the columns of a row: as good here as one for each, and far cheaper to draw.
            noise = torch.rand(len(codes), len(self.mixer), generator=generator).to(codes.device)
            kept = (noise > DROPOUT) / (1 - DROPOUT)
        return self.row_losses(self(codes, kept), codes).mean()

    @torch.no_grad()
    def _calibrate(self, codes: torch.Tensor, progress: Progress, batch: int) -> None:
        """Shift the heads' biases so that each code is predicted as often as it occurs."""
        wanted = torch.cat(self.shares(codes.cpu())[self.given :]).to(codes.device) * len(codes)
        predicted = torch.zeros_like(wanted)
        for some in codes.split(batch):
            progress.stop_if_cancelled()
            predicted += torch.cat([run.softmax(2).sum(1).flatten() for run in self(some.long())])
        self.head_bias[-len(wanted) :] += ((wanted + 0.1) / (predicted + 0.1)).log()

    @torch.inference_mode()
    def chances(self, codes: torch.Tensor, slot: int) -> torch.Tensor:
        """For rows of codes, the chance of each code of one slot after the slots that `order` has before it."""
        at, codes = self.order.index(slot), codes[:, self.order]
        total = self.first_bias[at].repeat(len(codes), 1)
        if at:
            total += functional.embedding_bag(codes[:, :at] + self.starts[:at].T, self.inputs(), mode="sum")
        hidden = torch.addmm(self.second_bias[at], total.relu_(), self.mixer).relu_()
        weight, bias = (whole.split(self.sizes)[at] for whole in (self.heads(), self.head_bias))
        logits = functional.linear(hidden, weight, bias)
        if str(at) in self.shortcuts:
            logits += self.shortcuts[str(at)](hidden, codes[:, self.shortcuts[str(at)].sources])
        return logits.softmax(1)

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
