"""Training of the default generator: averaged weights, a falling learning rate, and a stop on held-out loss."""

from __future__ import annotations

import copy
from collections.abc import Iterator

import torch
from torch.nn import functional

from muse_app.generators.devices import shrinking
from muse_app.generators.network import LossCurve
from muse_app.generators.networks.fast.layers import FastLayers
from muse_app.generators.networks.training import Rows
from muse_app.progress import Progress

STAGE = "Learning the table"
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.2
DROPOUT = 0.1
MOST_ROUNDS = 24
# A round is one pass over the table, or over this many cells of it: a huge table takes little longer than a large one.
CELLS_PER_ROUND = 600_000
CELLS_PER_PASS = 16_384
CALIBRATION_CELLS = 500_000
# Rounds that gain less than this for each column count as stalled.
LEAST_GAIN = 2e-4
MOST_STALLS = 3


def train_network(network: FastLayers, rows: Rows, seed: int, progress: Progress) -> LossCurve:
    """Leave in `network` the averaged weights that did best on held-out rows. `codes` are in visiting order."""
    generator, codes, held = torch.Generator().manual_seed(seed), rows.cells, rows.held
    network.initialise(codes, generator)
    codes = codes.to(network.mixer.device)
    trainer = _Trainer(network, codes[held:], generator)
    curve, best, stalls = LossCurve(), copy.deepcopy(network.state_dict()), 0
    lowest = _mean_loss(network, codes[:held], progress)
    for done in range(MOST_ROUNDS):
        rate = LEARNING_RATE * 0.5**stalls * min(1.0, 2 * (1 - done / MOST_ROUNDS))
        step = progress.part(0.95 * done / MOST_ROUNDS, 0.95 * (done + 1) / MOST_ROUNDS)
        curve.training.append(trainer.run_round(rate, step))
        loss = _mean_loss(network, codes[:held], progress)
        curve.held_out.append(loss)
        stalls += loss > lowest - LEAST_GAIN * codes.shape[1]
        if loss < lowest:
            lowest, best = loss, copy.deepcopy(network.state_dict())
        if stalls == MOST_STALLS:
            break
    network.load_state_dict(best)
    _calibrate(network, codes, progress.part(0.95, 1))
    return curve


class _Trainer:
    """Trains a copy of the network, and keeps the network itself at the moving average of the copy's weights."""

    def __init__(self, network: FastLayers, codes: torch.Tensor, generator: torch.Generator) -> None:
        self._average, self._learner = network, copy.deepcopy(network)
        self._codes, self._generator = codes, generator
        self._rows = min(len(codes), max(CELLS_PER_ROUND // codes.shape[1], 2_000))
        self._batch = min(max(self._rows // 64, 32), 256 if len(codes) < 60_000 else 512)
        groups = [
            {"params": [p for name, p in self._learner.named_parameters() if name.endswith("bias") == is_bias]}
            | {"weight_decay": 0.0 if is_bias else WEIGHT_DECAY}
            for is_bias in (False, True)
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    def run_round(self, rate: float, progress: Progress) -> float:
        """Returns the mean loss per row."""
        for group in self._optimiser.param_groups:
            group["lr"] = rate
        order = torch.randperm(len(self._codes), generator=self._generator)[: self._rows]
        rows = self._codes[order.to(self._codes.device)].long()
        total, done = torch.zeros((), device=rows.device), 0
        while done < len(rows):
            progress.update(STAGE, done / len(rows))
            loss, self._batch = shrinking(lambda size, done=done: self._step(rows[done : done + size]), self._batch)  # type: ignore[misc]
            total += loss
            done += self._batch
        return total.item() / len(rows)

    def _step(self, rows: torch.Tensor) -> torch.Tensor:
        # One dropout mask for all the columns of a row: as good here as one for each, and far cheaper to draw.
        widths = list(self._learner.mixer.shape)
        noise = torch.rand(len(rows), sum(widths), generator=self._generator).to(rows.device)
        self._optimiser.zero_grad()
        loss = _summed_loss(
            self._learner(rows, ((noise > DROPOUT) / (1 - DROPOUT)).split(widths, dim=1)), rows, self._learner.given
        )
        (loss / self._batch).backward()
        self._optimiser.step()
        with torch.no_grad():
            for average, weight in zip(self._average.parameters(), self._learner.parameters(), strict=True):
                average.lerp_(weight, min(1.0, 1.5 * self._batch / self._rows))
        return loss.detach()


def _summed_loss(logits: list[torch.Tensor], rows: torch.Tensor, given: int) -> torch.Tensor:
    losses = [functional.cross_entropy(slot, code, reduction="sum") for slot, code in zip(logits, rows.T, strict=True)]
    return torch.stack(losses[given:]).sum()


def _passes(
    network: FastLayers, codes: torch.Tensor, progress: Progress
) -> Iterator[tuple[list[torch.Tensor], torch.Tensor]]:
    """Logits for all of `codes`, a few rows at a time, with those rows."""
    batch = max(CELLS_PER_PASS // codes.shape[1], 64)
    while len(codes):
        progress.stop_if_cancelled()
        logits, batch = shrinking(lambda size, rest=codes: network(rest[:size].long()), batch)  # type: ignore[misc]
        yield logits, codes[:batch].long()
        codes = codes[batch:]


@torch.no_grad()
def _mean_loss(network: FastLayers, codes: torch.Tensor, progress: Progress) -> float:
    return sum(_summed_loss(*batch, network.given).item() for batch in _passes(network, codes, progress)) / len(codes)


@torch.no_grad()
def _calibrate(network: FastLayers, codes: torch.Tensor, progress: Progress, rounds: int = 4) -> None:
    """Shift the heads' biases until each code is predicted as often as it occurs: dropout skews that a little."""
    codes = codes[: CALIBRATION_CELLS // codes.shape[1]]
    wanted = torch.cat(network.shares(codes.cpu())).to(codes.device) * len(codes)
    for done in range(rounds):
        progress.update(STAGE, done / rounds)
        predicted = torch.zeros_like(wanted)
        for logits, _ in _passes(network, codes, progress):
            predicted += torch.cat([slot.softmax(1).sum(0) for slot in logits])
        network.head_bias.add_(((wanted + 0.1) / (predicted + 0.1)).log())
