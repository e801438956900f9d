"""TabSyn's two stages of training, at full size for a GPU and at a small one for a CPU."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

from muse_app.generators.network import LossCurve
from muse_app.generators.step_training import Plan, initialise, train_steps
from muse_app.generators.tabsyn.autoencoder import Decoder, Encoder
from muse_app.generators.tabsyn.diffusion import Denoiser
from muse_app.progress import Progress

KL_WEIGHT = 0.05
NUMBER_WEIGHT = 5.0
ENCODED_CELLS = 16_384


@dataclass(frozen=True)
class Preset:
    width: int
    autoencoder: Plan
    denoiser: Plan
    most_cells: int


SMALL = Preset(256, Plan(2_000, 128, 2e-2), Plan(5_000, 512, 3e-3), 3_000_000)
FULL = Preset(1024, Plan(10_000, 1024, 1e-2), Plan(40_000, 4096, 1e-3), 20_000_000)


def train_autoencoder(
    decoder: Decoder, rows: torch.Tensor, held: int, preset: Preset, generator: torch.Generator, progress: Progress
) -> torch.Tensor:
    """Train `decoder` on rows of normal scores and category codes. Returns the rows' latents, (rows, cells, 4)."""
    numbers = len(decoder.directions)
    encoder = Encoder(numbers, [head.out_features for head in decoder.heads]).to(rows.device)  # type: ignore[misc]
    both = nn.ModuleList([encoder, decoder])
    initialise(both, generator)
    for parameter in (*encoder.parameters(recurse=False), decoder.directions):
        nn.init.normal_(parameter, std=0.5, generator=generator)

    def tokens(batch: torch.Tensor) -> torch.Tensor:
        return encoder(batch[:, :numbers], batch[:, numbers:].long())

    def loss(batch: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
        read = tokens(batch)
        mean, log_variance = encoder.mean(read)[:, 1:], encoder.log_variance(read)[:, 1:] - 4
        noise = torch.randn(mean.shape, generator=generator, device=mean.device)
        scores, logits = decoder(mean + noise * (log_variance / 2).exp())
        wrong = [functional.cross_entropy(*pair) for pair in zip(logits, batch[:, numbers:].long().T, strict=True)]
        missed = (scores - batch[:, :numbers]).square().mean(0).sum() / max(numbers, 1)
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).mean() / 2
        return NUMBER_WEIGHT * missed + sum(wrong) / max(len(wrong), 1) + KL_WEIGHT * divergence

    train_steps(both, loss, (rows[held:], rows[:held]), preset.autoencoder, generator, progress, "Learning the columns")
    latents = []
    with torch.no_grad():
        for batch in rows.split(max(ENCODED_CELLS // rows.shape[1], 1)):
            progress.stop_if_cancelled()
            latents.append(encoder.mean(tokens(batch))[:, 1:])
    return torch.cat(latents)


def train_denoiser(
    denoiser: Denoiser, latent: torch.Tensor, held: int, preset: Preset, generator: torch.Generator, progress: Progress
) -> LossCurve:
    initialise(denoiser, generator)
    rows = latent[held:], latent[:held]
    return train_steps(denoiser, denoiser.loss, rows, preset.denoiser, generator, progress, "Learning the table")
