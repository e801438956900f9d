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
class Plan:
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
    plan: Plan,
    generator: torch.Generator,
    progress: Progress,
    stage: str,
) -> LossCurve:
    """Train on the first of `rows`, and leave in `module` the weights of the round that did best on the second."""
    training, held_out = rows
    matrices, vectors = ([p for p in module.parameters() if (p.ndim > 1) == wanted] for wanted in (True, False))
    groups = [{"params": matrices, "weight_decay": plan.weight_decay}, {"params": vectors, "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    def step(batch: int) -> torch.Tensor:
        chosen = torch.randint(len(training), (batch,), generator=generator, device=training.device)
        optimiser.zero_grad()
        value = loss(training[chosen], generator)
        value.backward()
        nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimiser.step()
        return value.detach()

    curve, best, batch = LossCurve(), copy.deepcopy(module.state_dict()), plan.batch
    lowest, stalled, round_steps = math.inf, 0, math.ceil(plan.steps / ROUNDS)
    for round_number in range(ROUNDS):
        losses = []
        for done in range(round_steps):
            share = (round_number + (done + 0.5) / round_steps) / ROUNDS
            progress.update(stage, share)
            for group in optimiser.param_groups:
                group["lr"] = plan.rate * min(share / WARM_UP, 1 - share)
            value, batch = shrinking(step, batch)
            losses.append(value)
        curve.training.append(torch.stack(losses).mean().item())
        curve.held_out.append(shrinking(partial(_held_out_loss, loss, held_out, progress), batch)[0])
        stalled += 1
        if curve.held_out[-1] < lowest:
            lowest, best, stalled = curve.held_out[-1], copy.deepcopy(module.state_dict()), 0
        if stalled == PATIENCE:
            break
    module.load_state_dict(best)
    return curve


@torch.no_grad()
def _held_out_loss(loss: Loss, rows: torch.Tensor, progress: Progress, batch: int) -> float:
    """With the same random draws every time, so that rounds differ only by what was learnt."""
    generator, total = torch.Generator(rows.device).manual_seed(0), 0.0
    for some in rows.split(batch):
        progress.stop_if_cancelled()
        total += loss(some, generator).item() * len(some)
    return total / len(rows)
