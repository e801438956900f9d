import pytest
import torch

from muse_app.generators.network import Slot
from muse_app.generators.networks.tabsyn.diffusion import QUICK, REFERENCE, SIGMA_DATA, Denoiser, Sampling
from muse_app.generators.networks.tabsyn.network import TabSynNetwork

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]


def test_the_default_is_the_official_size():
    denoiser = TabSynNetwork.build([Slot(5)] * 15, {}).denoiser
    assert [tuple(layer.weight.shape) for layer in (denoiser.project, *denoiser.layers[::2])] == [
        (1024, 60),
        (2048, 1024),
        (2048, 2048),
        (1024, 2048),
        (60, 1024),
    ]


@pytest.mark.parametrize("steps", [REFERENCE.steps, QUICK.steps])
def test_the_sampler_draws_the_distribution_that_the_denoiser_stands_for(steps):
    """With its learnt part at zero, the denoiser is the exact one for a Gaussian of spread `SIGMA_DATA`."""
    denoiser = Denoiser(8, 4).requires_grad_(False)
    for parameter in denoiser.layers[-1].parameters():
        parameter.zero_()
    latent = denoiser.sample(2000, Sampling(steps), torch.Generator().manual_seed(0))
    assert (latent.mean().item(), latent.std().item()) == pytest.approx((0, SIGMA_DATA), abs=0.025)


@pytest.mark.parametrize("device", DEVICES)
def test_half_precision_stays_close_to_the_reference(device):
    torch.manual_seed(0)
    denoiser = Denoiser(8, 16).to(device).requires_grad_(False)
    single, half = (
        denoiser.sample(20, sampling, torch.Generator().manual_seed(0)) for sampling in (Sampling(QUICK.steps), QUICK)
    )
    assert half.dtype == torch.float32
    assert 0 < (single - half).abs().max() < 0.01
