import json
import math
from itertools import chain

import numpy as np
import pandas as pd
import pytest
import torch
from opacus.accountants import RDPAccountant

from muse_app.errors import UserError
from muse_app.generators.fitting import fit_model
from muse_app.generators.network import Slot
from muse_app.generators.networks.private import network as private
from muse_app.generators.networks.private.budget import DELTA, ORDERS, Budget
from muse_app.generators.networks.private.counting import NoisyCounts
from muse_app.generators.networks.private.network import PrivateNetwork
from muse_app.progress import Progress

SLOTS = [Slot(2), Slot(5), Slot(13, 12), Slot(20, 20)]


@pytest.fixture
def network():
    network = PrivateNetwork.build(SLOTS, {"epsilon": 8, "rows": 1000, "width": 8})
    generator = torch.Generator().manual_seed(0)
    for parameter in network.parameters():
        if parameter.requires_grad:
            torch.nn.init.normal_(parameter, generator=generator)
    return network


@pytest.fixture
def codes():
    return torch.from_numpy(np.random.default_rng(0).integers(0, [slot.size for slot in SLOTS], (6, len(SLOTS))))


def counts(others=0, numbers=0):
    """With seeded noise, which the product never has."""
    noisy = NoisyCounts(Budget(), others, numbers)
    noisy._rng = np.random.default_rng(0)
    return noisy


def gradient(network):
    return torch.cat([p.grad.flatten() for p in network.parameters() if p.requires_grad])


def test_ghost_norms_equal_the_true_norms_of_the_network_that_is_sampled(network, codes):
    losses, norms = network.losses_and_norms(codes)
    for row, loss, norm in zip(codes, losses, norms, strict=True):
        network.zero_grad()
        slots = zip(chain(*network(row[None])), row, strict=True)
        true = -sum(logits[0].log_softmax(0)[code] for logits, code in slots)
        true.backward()
        assert (loss.item(), norm.item()) == pytest.approx((true.item(), gradient(network).norm().item()), rel=1e-4)


def test_one_row_moves_a_step_by_at_most_the_clipping_norm(network, codes):
    optimiser, sums = network._optimiser(), []
    for batch in (codes, codes[1:], codes[:0]):
        network._sum_gradients(optimiser, batch, 4)
        sums.append(gradient(network).clone())
    assert (sums[0] - sums[1]).norm().item() == pytest.approx(network.most_norm, rel=1e-3)
    assert not sums[2].any()


def test_even_an_empty_step_gets_the_noise_that_was_accounted_for(network, codes):
    optimiser = network._optimiser()
    optimiser.generator.manual_seed(0)
    network._sum_gradients(optimiser, codes[:0], 4)
    optimiser.step()
    wanted = Budget().training_noise(network.sample_rate, private.STEPS) * network.most_norm
    assert gradient(network).std().item() * optimiser.expected_batch_size == pytest.approx(wanted, rel=0.1)


@pytest.mark.filterwarnings("ignore:Optimal order")
@pytest.mark.parametrize("epsilon", [0.5, 8, 50])
@pytest.mark.parametrize("sample_rates", [[0.06], [0.2, 0.05, 0.01]], ids=["one table", "three tables"])
def test_counts_and_training_of_all_tables_together_spend_epsilon(epsilon, sample_rates):
    budget, accountant = Budget(epsilon, 1 / len(sample_rates)), RDPAccountant()
    for rate in sample_rates:
        noisy = NoisyCounts(budget, 9, 6)
        accountant.history += [(noisy.noise, 1.0, noisy._left), (budget.training_noise(rate, 600), rate, 600)]
    left = DELTA - len(sample_rates) * budget.threshold_delta
    assert 0.85 * epsilon < accountant.get_epsilon(left, alphas=list(ORDERS)) <= epsilon


def test_counting_past_the_budget_is_refused():
    noisy = counts(others=1, numbers=1)
    noisy.total(100)
    noisy.category_codec(pd.Series(["a"]))
    noisy.number_codec(np.arange(9.0), 0)
    with pytest.raises(RuntimeError):
        noisy.total(100)


@pytest.mark.parametrize(
    ("values", "decimals", "grid"),
    [
        (lambda rng: rng.normal(-122.3, 0.05, 5000).round(4), 4, 1),
        (lambda rng: rng.normal(0, 50, 5000).round(), 0, 1),
        (lambda rng: np.where(rng.random(5000) < 0.8, 0, rng.lognormal(6, 0.5, 5000).round(2)), 2, 1),
        (lambda rng: (19_700 + rng.integers(0, 400, 5000)) * 86_400.0, 0, 86_400),
        (lambda rng: 1.7e9 + rng.integers(0, 86_400, 5000), 0, 1),
        (lambda rng: rng.random(5000), 17, 1),
    ],
    ids=["longitudes", "signed", "mostly zero", "days", "one day's seconds", "doubles"],
)
def test_noisy_bins_find_the_values_without_being_told_a_range(values, decimals, grid):
    rng = np.random.default_rng(0)
    real = values(rng)
    codec = counts(numbers=1).number_codec(np.append(real, 1e13), decimals, grid)
    again = codec.decode(codec.encode(real, rng), rng)
    shares = [0.1, 0.5, 0.9]
    assert np.quantile(again, shares) == pytest.approx(np.quantile(real, shares), abs=0.15 * real.std())
    assert again.max() < real.max() + 10 * real.std()
    assert grid == 1 or not (again % grid).any()


def test_nothing_exact_is_kept_and_a_seed_does_not_repeat_the_noise(monkeypatch):
    monkeypatch.setattr(private, "STEPS", 2)
    rng, rows = np.random.default_rng(0), 2000
    table = pd.DataFrame(
        {
            "customer_id": [f"C{number:05}" for number in range(rows)],
            "ward": ["Quarantine"] * 6 + rng.choice(["A", "B", "C", "D"], rows - 6).tolist(),
            "cost": [987_654] * 6 + [np.nan] + rng.integers(100, 900, rows - 7).tolist(),
        }
    )
    table["wing"] = table.ward.str.lower()
    first, second = (fit_model(table, kind="private", seed=0, device="cpu") for _ in range(2))
    stored = json.dumps([first.source.to_parts()[0], first.notes])
    assert "uarantine" not in stored
    assert "987654" not in stored
    assert (first.source.copies, first.source.pairs, first.rules, first.losses.training) == (None, None, [], [])
    assert first.source.codec != second.source.codec
    assert "epsilon 8" in first.notes[0]
    assert first.sampler(0, "cpu").sample(200).cost.notna().all()


def test_training_noise_does_not_come_from_the_seed(codes, monkeypatch):
    monkeypatch.setattr(private, "STEPS", 1)
    twins = [PrivateNetwork.build(SLOTS, {"epsilon": 8, "rows": 1000}) for _ in range(2)]
    for twin in twins:
        twin.fit(codes.numpy()[:0], 0, Progress())
    assert not torch.equal(twins[0].head_bias, twins[1].head_bias)


def test_a_table_too_small_to_show_through_the_noise_is_refused():
    table = pd.DataFrame({"group": list("abcdefghijkl") * 5, "shift": list("mnopqrstuv") * 6})
    with pytest.raises(UserError, match="too few people for a private generator"):
        fit_model(table, kind="private", device="cpu")


@pytest.mark.parametrize("epsilon", [0, -1, math.nan, math.inf])
def test_a_senseless_epsilon_is_refused(epsilon):
    with pytest.raises(UserError, match="Epsilon must be"):
        Budget(epsilon)
