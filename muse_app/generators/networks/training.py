"""The one training loop of the kinds that hold rows out: averaged weights, and a stop on held-out loss."""

from __future__ import annotations

import contextlib
import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import nn

from muse_app.generators.devices import shrinking
from muse_app.generators.network import LossCurve
from muse_app.generators.networks.optimiser import AdamW
from muse_app.generators.protection.holding_out import held_out_count
from muse_app.progress import Progress

STAGE = "Learning the table"
# The longest round is this part of the plan. Earlier ones are shorter, each by `GROWTH` than the next.
ROUNDS, GROWTH, SHORTEST_ROUND = 20, 1.3, 4
WARM_UP = 0.05

Loss = Callable[[torch.Tensor, torch.Generator], torch.Tensor]
"""The mean loss of some rows. Whatever it draws at random comes from the generator."""


@dataclass(frozen=True)
class Schedule:
    """Training ends early after `patience` rounds in a row that better the held-out loss by `least_gain` or less.

    If the loss is still falling then, one last round follows, in which the rate falls to nothing. The weights that
    are kept are the last whose held-out loss was within `slack` of the lowest.
    """

    steps: int
    batch: int
    rate: float
    weight_decay: float = 0.0
    patience: int = 4
    least_gain: float = 0.0
    slack: float = 0.0


@dataclass(frozen=True)
class Rows:
    """A table's rows, of which the first `held` are held out. The others belong to that many `people`."""

    cells: torch.Tensor
    held: int
    people: int

    @classmethod
    def of(cls, cells: torch.Tensor, held_out: int | None, people: np.ndarray | None) -> Self:
        """From the arguments of `Network.fit`."""
        held = held_out or held_out_count(len(cells))
        return cls(cells, held, len(cells) - held if people is None else len(np.unique(people[held:])))

    def holding(self, cells: torch.Tensor) -> Self:
        """The same rows in another form."""
        return replace(self, cells=cells)


@contextlib.contextmanager
def small_steps() -> Iterator[None]:
    """For a small network: waking a second thread for each operation costs more than that one thread saves."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if threads == 2 else threads)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@torch.no_grad()
def initialise(module: nn.Module, generator: torch.Generator) -> None:
    """Draw every linear layer afresh from `generator`: torch's global one is shared with other threads."""
    for layer in module.modules():
        if isinstance(layer, nn.Linear):
            bound = layer.in_features**-0.5
            for parameter in layer.parameters():
                parameter.uniform_(-bound, bound, generator=generator)


def train(
    module: nn.Module,
    loss: Loss,
    rows: Rows,
    plan: Schedule,
    generator: torch.Generator,
    progress: Progress,
    stage: str = STAGE,
) -> LossCurve:
    """Leave in `module` the moving average of its weights, from the round in which that did best on held-out rows.

    `module.training` is set while `loss` is asked about rows to learn from, and not for held-out ones.
    """
    trainer = _Trainer(module, loss, rows.cells[rows.held :], plan, generator)
    held_out_loss = partial(_held_out_loss, loss, rows.cells[: rows.held], progress)
    curve, best, lowest, stalled = LossCurve(), copy.deepcopy(module.state_dict()), math.inf, 0
    for steps in _rounds(plan, rows.people):
        module.train()
        curve.training.append(trainer.run_round(steps, stalled == plan.patience, partial(progress.update, stage)))
        module.eval()
        trainer.swap_with_average()
        curve.held_out.append(shrinking(held_out_loss, trainer.batch)[0])
        gain = lowest - curve.held_out[-1]
        if gain > -plan.slack:
            lowest, best = min(lowest, curve.held_out[-1]), copy.deepcopy(module.state_dict())
        trainer.swap_with_average()
        was_last, is_enough = stalled == plan.patience, gain > plan.least_gain * ROUNDS * len(steps) / plan.steps
        stalled = 0 if is_enough else stalled + 1
        if was_last or (stalled == plan.patience and gain <= 0):
            break
    module.load_state_dict(best)
    return curve


def _rounds(plan: Schedule, people: int) -> Iterator[range]:
    """The steps of each round. The first sees each person about once, for one pass over many rows a person is enough
    to learn them by heart.
    """
    start, length = 0, max(people / plan.batch, SHORTEST_ROUND)
    while start < plan.steps:
        end = min(start + math.ceil(min(length, plan.steps / ROUNDS)), plan.steps)
        yield range(start, end)
        start, length = end, length * GROWTH


class _Trainer:
    """The learning rate rises briefly and then falls to nothing."""

    def __init__(
        self, module: nn.Module, loss: Loss, rows: torch.Tensor, plan: Schedule, generator: torch.Generator
    ) -> None:
        self._loss, self._rows, self._plan, self._generator = loss, rows, plan, generator
        self.batch, self._waiting = plan.batch, torch.empty(0, dtype=torch.long, device=rows.device)
        self._weights = list(module.parameters())
        self._averages = [weight.detach().clone() for weight in self._weights]
        self._optimiser = AdamW(module, plan.weight_decay)

    def run_round(self, steps: range, last: bool, report: Callable[[float], None]) -> float:
        """Returns the mean loss."""
        losses = []
        for step in steps:
            share = (step + 0.5) / self._plan.steps
            report(share)
            cooled = (steps.stop - step) / len(steps) if last else 1
            rate = self._plan.rate * min(share / WARM_UP, 1 - share) * cooled
            loss, self.batch = shrinking(partial(self._step, rate), self.batch)
            losses.append(loss)
            for average, weight in zip(self._averages, self._weights, strict=True):
                average.lerp_(weight.detach(), 2 / (len(steps) + 2))
        return torch.stack(losses).mean().item()

    def swap_with_average(self) -> None:
        for at, weight in enumerate(self._weights):
            weight.data, self._averages[at] = self._averages[at], weight.data

    def _step(self, rate: float, batch: int) -> torch.Tensor:
        while len(self._waiting) < batch:
            shuffled = torch.randperm(len(self._rows), generator=self._generator, device=self._generator.device)
            self._waiting = torch.cat([self._waiting, shuffled.to(self._rows.device)])
        chosen, self._waiting = self._waiting[:batch], self._waiting[batch:]
        loss = self._loss(self._rows[chosen], self._generator)
        self._optimiser.step(loss, rate)
        return loss.detach()


@torch.no_grad()
def _held_out_loss(loss: Loss, rows: torch.Tensor, progress: Progress, batch: int) -> float:
    """With the same random draws every time, so that rounds differ only by what was learnt."""
    generator, total = torch.Generator(rows.device).manual_seed(0), 0.0
    for some in rows.split(batch):
        progress.stop_if_cancelled()
        total += loss(some, generator).item() * len(some)
    return total / len(rows)
