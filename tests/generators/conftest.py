import numpy as np
import pandas as pd
import pytest

from muse_app.generators.fitting import fit_model


@pytest.fixture(scope="session")
def quick_fit():
    """Trains a narrow network: these tests are about the handling of columns, not the network's power."""
    return lambda table, **more: fit_model(table, seed=0, device="cpu", settings={"width": 32}, **more)


@pytest.fixture(scope="session")
def written():
    """The text of a model's output, as it would stand in a CSV file."""

    def write(model, rows, **options):
        sampler = model.sampler(seed=1, device="cpu", **options)
        table = sampler.finish(sampler.sample(rows))
        return pd.DataFrame({name: model.styles[name].render(column) for name, column in table.items()})

    return write


@pytest.fixture(scope="session")
def orders():
    rng, rows = np.random.default_rng(0), 2000
    city = rng.choice(["Oslo", "Bergen", "Lyon", "Nice", "Paris"], rows, p=[0.3, 0.05, 0.25, 0.2, 0.2])
    vip = rng.random(rows) < 0.3
    ordered = np.datetime64("2022-01-01") + rng.integers(0, 1000, rows)
    limit = rng.integers(100, 1000, rows)
    return pd.DataFrame(
        {
            "vip": np.where(vip, "yes", "no"),
            "plan": np.where(
                vip, rng.choice(["Gold", "Basic"], rows, p=[0.9, 0.1]), rng.choice(["Basic", "Free"], rows)
            ),
            "city": city,
            "country": np.where(np.isin(city, ["Oslo", "Bergen"]), "Norway", "France"),
            "age": np.where(vip, rng.integers(45, 80, rows), rng.integers(18, 55, rows)),
            "ordered": ordered.astype(str),
            "shipped": (ordered + rng.integers(0, 4, rows)).astype(str),
            "limit": limit,
            "spent": (limit * rng.random(rows)).round(2),
        }
    )


@pytest.fixture(scope="session")
def orders_model(orders, quick_fit):
    return quick_fit(orders)
