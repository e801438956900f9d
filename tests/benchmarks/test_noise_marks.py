"""The marks in a diffusion's starting noise, and the way back to that noise."""

import numpy as np
import pytest
from scipy.stats import kstest

from benchmarks.common import key
from benchmarks.paper.baselines.inversion import to_latents, to_noise
from benchmarks.paper.inverted import MARKS
from muse_app.generators.networks.tabsyn.diffusion import SIGMA_DATA, Denoiser

BLOCKS = (24, 36)


def z(mark, noise):
    rng = np.random.default_rng(1)
    null = [mark.score(rng.standard_normal(noise.shape)) for _ in range(50)]
    return (mark.score(noise) - np.mean(null)) / np.std(null)


def marked(title, number=0):
    mark = MARKS[title](key(number), BLOCKS)
    return mark, mark.noise(200, np.random.default_rng(0))


@pytest.mark.parametrize("title", MARKS)
def test_a_mark_outlasts_some_noise_and_needs_its_key(title):
    mark, noise = marked(title)
    own = z(mark, noise + np.random.default_rng(2).normal(0, 0.5, noise.shape))
    assert own > 8
    assert z(marked(title, 1)[0], noise) < own / 2


@pytest.mark.parametrize("title", MARKS)
def test_only_tree_ring_needs_the_rows_in_order(title):
    mark, noise = marked(title)
    shuffled = np.random.default_rng(2).permutation(noise)
    assert (mark.score(shuffled) == pytest.approx(mark.score(noise))) == (title != "Tree-Ring")


@pytest.mark.parametrize("title", ["TabWak", "TabWak*"])
def test_tabwak_leaves_each_number_standard_normal(title):
    assert min(kstest(column, "norm").pvalue for column in marked(title)[1].T) > 1e-4


def test_the_sampler_runs_both_ways():
    """With its learnt part at zero, the denoiser is the exact one for a Gaussian of spread `SIGMA_DATA`."""
    denoiser, noise = Denoiser(8, 4).requires_grad_(False), np.random.default_rng(0).standard_normal((50, 8))
    for parameter in denoiser.layers[-1].parameters():
        parameter.zero_()
    latents = to_latents(denoiser, noise)
    assert latents == pytest.approx(noise * SIGMA_DATA, rel=0.08)
    assert to_noise(denoiser, latents) == pytest.approx(noise, rel=0.15)
