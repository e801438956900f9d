"""The training loop of the kinds that learn for a planned number of steps: `tabsyn` and `masked`."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import nn

from muse_app.generators.devices import shrinking
from muse_app.generators.network import LossCurve
from muse_app.progress import Progress

ROUNDS = 20
WARM_UP = 0.05
# Rounds in a row without a better held-out loss, after which the network is only learning rows by heart.
PATIENCE = 5

Loss = Callable[[torch.Tensor, torch.Generator], torch.Tensor]
"""The mean loss of some rows. Whatever it draws at random comes from the generator."""
Rows = tuple[torch.Tensor, torch.Tensor]
"""The rows to learn from, and the held-out ones."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float
    weight_decay: float = 0.0


@torch.no_grad()
def initialise(module: nn.Module, generator: torch.Generator) -> None:
    """Draw every linear layer afresh from `generator`: torch's global one is shared with other threads."""
    for layer in module.modules():
        if isinstance(layer, nn.Linear):
            bound = layer.in_features**-0.5
            for parameter in layer.parameters():
                parameter.uniform_(-bound, bound, generator=generator)


def train_steps(
    module: nn.Module,
    loss: Loss,
    rows: Rows,
    plan: Schedule,
    generator: torch.Generator,
    progress: Progress,
    stage: str,
) -> LossCurve:
    """Leave in `module` the moving average of its weights, from the round in which that did best on held-out rows."""
    training, held_out = rows
    trainer = _Trainer(module, loss, training, plan, generator)
    curve, best, lowest, stalled = LossCurve(), copy.deepcopy(module.state_dict()), math.inf, 0
    for number in range(ROUNDS):
        curve.training.append(trainer.run_round(number, lambda share: progress.update(stage, share)))
        trainer.swap_with_average()
        curve.held_out.append(shrinking(partial(_held_out_loss, loss, held_out, progress), trainer.batch)[0])
        stalled += 1
        if curve.held_out[-1] < lowest:
            lowest, best, stalled = curve.held_out[-1], copy.deepcopy(module.state_dict()), 0
        trainer.swap_with_average()
        if stalled == PATIENCE:
            break
    module.load_state_dict(best)
    return curve


class _Trainer:
    """AdamW with a learning rate that rises briefly and then falls to nothing."""

    def __init__(
        self, module: nn.Module, loss: Loss, rows: torch.Tensor, plan: Schedule, generator: torch.Generator
    ) -> None:
        self._loss, self._rows, self._plan, self._generator = loss, rows, plan, generator
        self.batch, self._steps = plan.batch, math.ceil(plan.steps / ROUNDS)
        self._weights = list(module.parameters())
        self._averages = [weight.detach().clone() for weight in self._weights]
        matrices, vectors = ([w for w in self._weights if (w.ndim > 1) == wanted] for wanted in (True, False))
        groups = [{"params": matrices, "weight_decay": plan.weight_decay}, {"params": vectors, "weight_decay": 0.0}]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    def run_round(self, number: int, report: Callable[[float], None]) -> float:
        """Returns the mean loss."""
        losses = []
        for done in range(self._steps):
            share = (number + (done + 0.5) / self._steps) / ROUNDS
            report(share)
            for group in self._optimiser.param_groups:
                group["lr"] = self._plan.rate * min(share / WARM_UP, 1 - share)
            loss, self.batch = shrinking(self._step, self.batch)
            losses.append(loss)
        return torch.stack(losses).mean().item()

    def swap_with_average(self) -> None:
        for at, weight in enumerate(self._weights):
            weight.data, self._averages[at] = self._averages[at], weight.data

    def _step(self, batch: int) -> torch.Tensor:
        chosen = torch.randint(len(self._rows), (batch,), generator=self._generator, device=self._rows.device)
        self._optimiser.zero_grad()
        loss = self._loss(self._rows[chosen], self._generator)
        loss.backward()
        nn.utils.clip_grad_norm_(self._weights, 1.0)
        self._optimiser.step()
        for average, weight in zip(self._averages, self._weights, strict=True):
            average.lerp_(weight.detach(), 2 / (self._steps + 2))
        return loss.detach()


@torch.no_grad()
def _held_out_loss(loss: Loss, rows: torch.Tensor, progress: Progress, batch: int) -> float:
    """With the same random draws every time, so that rounds differ only by what was learnt."""
    generator, total = torch.Generator(rows.device).manual_seed(0), 0.0
    for some in rows.split(batch):
        progress.stop_if_cancelled()
        total += loss(some, generator).item() * len(some)
    return total / len(rows)
