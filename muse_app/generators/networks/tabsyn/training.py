"""TabSyn's two stages of training, at full size for an NVIDIA GPU and at a small one elsewhere."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import torch
from torch import nn
from torch.nn import functional

from muse_app.generators.network import LossCurve
from muse_app.generators.networks.tabsyn.autoencoder import Decoder, Encoder
from muse_app.generators.networks.tabsyn.diffusion import Denoiser
from muse_app.generators.networks.training import Rows, Schedule, initialise, train
from muse_app.progress import Progress

KL_WEIGHT = 0.05
NUMBER_WEIGHT = 5.0
# The encoder starts out nearly certain, so that early training is not drowned in noise.
FIRST_LOG_VARIANCE = -4.0
# The denoiser's layers start by keeping the size of their signal, and its output starts near zero.
HIDDEN_GAIN, OUTPUT_GAIN = 2.4, 0.1
ENCODED_CELLS = 16_384


@dataclass(frozen=True)
class Preset:
    width: int
    autoencoder: Schedule
    denoiser: Schedule
    most_cells: int
    log_sigma: tuple[float, float] = (-1.2, 1.2)


FULL = Preset(1024, Schedule(10_000, 1024, 1e-2), Schedule(40_000, 4096, 1e-3), 20_000_000)
# A small denoiser cannot learn every noise level well, so it keeps to those at which categories are decided.
SMALL = Preset(256, Schedule(1_200, 128, 2e-2), Schedule(4_000, 512, 4e-3), 3_000_000, (-0.8, 0.65))


def train_autoencoder(
    decoder: Decoder, rows: Rows, preset: Preset, generator: torch.Generator, progress: Progress
) -> torch.Tensor:
    """Train `decoder` on rows of normal scores and category codes. Returns the rows' latents, (rows, cells, 4)."""
    numbers = len(decoder.directions)
    encoder = Encoder(numbers, [head.out_features for head in decoder.heads]).to(rows.cells.device)  # type: ignore[misc]
    both = nn.ModuleList([encoder, decoder])
    initialise(both, generator)
    for parameter in (*encoder.parameters(recurse=False), decoder.directions):
        nn.init.normal_(parameter, std=0.5, generator=generator)

    def tokens(batch: torch.Tensor) -> torch.Tensor:
        return encoder(batch[:, :numbers], batch[:, numbers:].long())

    def loss(batch: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
        read = tokens(batch)
        mean, log_variance = encoder.mean(read)[:, 1:], encoder.log_variance(read)[:, 1:] + FIRST_LOG_VARIANCE
        noise = torch.randn(mean.shape, generator=generator, device=mean.device)
        scores, logits = decoder(mean + noise * (log_variance / 2).exp())
        wrong = [functional.cross_entropy(*pair) for pair in zip(logits, batch[:, numbers:].long().T, strict=True)]
        missed = (scores - batch[:, :numbers]).square().mean(0).sum() / max(numbers, 1)
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).mean() / 2
        return NUMBER_WEIGHT * missed + sum(wrong) / max(len(wrong), 1) + KL_WEIGHT * divergence

    train(both, loss, rows, preset.autoencoder, generator, progress, "Learning the columns")
    latents = []
    with torch.no_grad():
        for batch in rows.cells.split(max(ENCODED_CELLS // rows.cells.shape[1], 1)):
            progress.stop_if_cancelled()
            latents.append(encoder.mean(tokens(batch))[:, 1:])
    return torch.cat(latents)


def train_denoiser(
    denoiser: Denoiser, rows: Rows, preset: Preset, generator: torch.Generator, progress: Progress
) -> LossCurve:
    initialise(denoiser, generator)
    *hidden, output = (weight for weight in denoiser.layers.parameters() if weight.ndim > 1)
    for weight in (denoiser.project.weight, *hidden):
        weight.data *= HIDDEN_GAIN
    output.data *= OUTPUT_GAIN
    loss = partial(denoiser.loss, log_sigma=preset.log_sigma)
    return train(denoiser, loss, rows, preset.denoiser, generator, progress)
