import numpy as np
import pandas as pd
import pytest

from muse_app.errors import Cancelled
from muse_app.generators import fast_training
from muse_app.progress import Progress


def test_it_learns_how_columns_go_together(orders, orders_model):
    rows = orders_model.sampler(0, "cpu").sample(10_000)
    real = orders["age"].groupby(orders["vip"]).mean()
    assert rows["age"].groupby(rows["vip"]).mean().tolist() == pytest.approx(real.tolist(), abs=2)
    assert (rows["plan"][rows["vip"] == 1] == "Gold").mean() == pytest.approx(0.9, abs=0.05)


def test_it_stops_early_on_noise_and_the_same_seed_gives_the_same_model(quick_fit):
    noise = pd.DataFrame(np.random.default_rng(0).integers(0, 30, (400, 4)))
    first, second = quick_fit(noise), quick_fit(noise)
    assert len(first.losses.held_out) < fast_training.MOST_ROUNDS / 2
    assert first.losses == second.losses


def test_the_same_seed_gives_the_same_rows(orders_model):
    first, second, other = (orders_model.sampler(seed, "cpu").sample(100) for seed in (1, 1, 2))
    assert first.equals(second)
    assert not first.equals(other)


def test_no_rows_is_an_empty_table(orders_model):
    assert orders_model.sampler(0, "cpu").sample(0).shape == (0, 9)


def test_cancel_stops_training(orders, quick_fit):
    seen = []

    def cancel_once_learning(stage, fraction):
        seen.append(stage)
        if stage == fast_training.STAGE:
            progress.cancel()

    progress = Progress(cancel_once_learning)
    with pytest.raises(Cancelled):
        quick_fit(orders, progress=progress)
    assert seen.count(fast_training.STAGE) == 1
