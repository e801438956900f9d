"""TabSyn's denoiser, loss and sampler, all in the EDM formulation (Karras et al., 2022)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

from muse_app.generators.network import Slot
from muse_app.generators.networks.fast.layers import CodeVectors

SIGMA_DATA = 0.5
SIGMA_MAX, SIGMA_MIN, RHO, CHURN = 80.0, 0.002, 7, 1.0
# A batch shares this many noise levels, so that the time embedding costs next to nothing.
LEVELS_PER_BATCH = 64
CONTEXT_WAVES = 24


@dataclass(frozen=True)
class Sampling:
    """Heun steps, and the precision of the denoiser's layers. The latent itself is always float32."""

    steps: int = 50
    precision: torch.dtype = torch.float32


REFERENCE = Sampling()
QUICK = Sampling(25, torch.float16)


class Denoiser(nn.Module):
    """`width` is 1,024 at full size. The codes of `given` slots enter as the noise level does, added to the input."""

    frequencies: torch.Tensor
    starts: torch.Tensor

    def __init__(self, latent: int, width: int, given: Sequence[Slot] = ()) -> None:
        super().__init__()
        self.project = nn.Linear(latent, width)
        self.time = _perceptron(width, width, width)
        self.layers = _perceptron(width, 2 * width, 2 * width, width, latent)
        self.register_buffer("frequencies", 1e-4 ** (torch.arange(width // 2) / (width // 2)), persistent=False)
        self.context = CodeVectors(list(given), width, CONTEXT_WAVES) if given else None
        starts = [0, *itertools.accumulate(slot.size for slot in given)]
        self.register_buffer("starts", torch.tensor(starts)[:-1], persistent=False)

    def told(self, given: torch.Tensor | None) -> torch.Tensor | float:
        """What the given codes, whose last axis is the slots, add to the input."""
        if self.context is None or given is None:
            return 0.0
        return functional.embedding(given.long() + self.starts, self.context()).sum(-2)

    def forward(
        self,
        noisy: torch.Tensor,
        sigma: torch.Tensor,
        precision: torch.dtype = torch.float32,
        told: torch.Tensor | float = 0.0,
    ) -> torch.Tensor:
        """The expected clean latents behind `noisy`. `sigma` broadcasts against it, with a last axis of 1."""
        spread = (sigma**2 + SIGMA_DATA**2).sqrt()
        angles = sigma.log() / 4 * self.frequencies
        time = self.time(torch.cat([angles.sin(), angles.cos()], -1)) + told
        if precision == torch.float32:
            learnt = self.layers(self.project(noisy / spread) + time)
        else:
            with torch.autocast(noisy.device.type, precision):
                learnt = self.layers(self.project(noisy / spread) + time.to(precision))
        return (SIGMA_DATA / spread) ** 2 * noisy + sigma * SIGMA_DATA / spread * learnt.float()

    def loss(self, rows: torch.Tensor, generator: torch.Generator, log_sigma: tuple[float, float]) -> torch.Tensor:
        """A row is its given codes, then its latent. `log_sigma` is the mean and spread of the noise level's log."""
        levels = math.gcd(len(rows), LEVELS_PER_BATCH)
        given, clean = rows.view(levels, -1, rows.shape[1]).tensor_split([len(self.starts)], 2)
        # One level from each equally likely stretch of the log-normal, which steadies the gradient.
        rank = torch.arange(levels, device=clean.device) + torch.rand(levels, generator=generator, device=clean.device)
        normal = math.sqrt(2) * (2 * rank / levels - 1).clamp(-0.99999, 0.99999).erfinv()
        sigma = (log_sigma[0] + log_sigma[1] * normal).exp().view(levels, 1, 1)
        error = self(clean + sigma * _noise_like(clean, generator), sigma, told=self.told(given)) - clean
        return (error**2 * (sigma**-2 + SIGMA_DATA**-2)).mean()

    def sample(
        self, rows: int, sampling: Sampling, generator: torch.Generator, given: torch.Tensor | None = None
    ) -> torch.Tensor:
        """Each step first adds a little fresh noise, then takes an Euler step and corrects it."""
        latent = SIGMA_MAX * _noise_like(self.frequencies.new_empty(rows, self.project.in_features), generator)
        churn, told = 1 + min(CHURN / sampling.steps, math.sqrt(2) - 1), self.told(given)

        def slope(point: torch.Tensor, sigma: float) -> torch.Tensor:
            return (point - self(point, point.new_full((1, 1), sigma), sampling.precision, told)) / sigma

        for sigma, following in itertools.pairwise(noise_levels(sampling.steps)):
            latent = latent + sigma * math.sqrt(churn**2 - 1) * _noise_like(latent, generator)
            stride = following - sigma * churn
            direction = slope(latent, sigma * churn)
            if following:
                direction = (direction + slope(latent + stride * direction, following)) / 2
            latent = latent + stride * direction
        return latent


def noise_levels(steps: int) -> list[float]:
    first, last = SIGMA_MAX ** (1 / RHO), SIGMA_MIN ** (1 / RHO)
    return [(first + (last - first) * step / (steps - 1)) ** RHO for step in range(steps)] + [0.0]


def _noise_like(tensor: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    return torch.randn(tensor.shape, generator=generator, device=generator.device).to(tensor.device)


def _perceptron(*widths: int) -> nn.Sequential:
    layers = [layer for pair in itertools.pairwise(widths) for layer in (nn.Linear(*pair), nn.SiLU())]
    return nn.Sequential(*layers[:-1])
