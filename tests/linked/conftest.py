"""Small linked tables, and generators that are trained on them once."""

import numpy as np
import pandas as pd
import pytest
from faker import Faker

from benchmarks.linked.tables import patients, school
from muse_app.watermark.build import profiling
from muse_app.workflows.generate import Request, generate
from muse_app.workflows.train import plan_training, read_tables, train


def make_shop(customers=200, orders=600):
    """Three levels and a list, with positions, prices that follow the article, and totals."""
    rng, fake = np.random.default_rng(0), Faker("en_GB")
    fake.seed_instance(0)
    is_trade = rng.random(customers) < 0.3
    since = np.datetime64("2020-01-01") + rng.integers(0, 900, customers)
    people = pd.DataFrame(
        {
            "customer_id": [f"K{number}" for number in rng.choice(9_000_000, customers, replace=False) + 1_000_000],
            "name": [fake.name() for _ in range(customers)],
            "segment": np.where(is_trade, "trade", "private"),
            "since": since,
        }
    )
    weights = 1 + 4 * is_trade
    who = rng.choice(customers, orders, p=weights / weights.sum())
    articles = pd.DataFrame({"article_id": [f"A{n}" for n in range(10, 22)], "title": list("abcdefghijkl")})
    articles["price"] = rng.choice(90, 12, replace=False) + 4.99
    of = np.arange(orders).repeat(rng.integers(1, 4, orders))
    article = rng.integers(0, 12, len(of))
    lines = pd.DataFrame({"order_id": 500_001 + of, "pos": pd.Series(of).groupby(of).cumcount() + 1})
    lines["article_id"], lines["quantity"] = articles["article_id"][article].to_numpy(), rng.integers(1, 9, len(of))
    lines["price"] = articles["price"][article].to_numpy()
    lines["amount"] = (lines["quantity"] * lines["price"]).round(2)
    net = lines["amount"].groupby(of).sum().round(2).to_numpy()
    heads = pd.DataFrame(
        {"order_id": 500_001 + np.arange(orders), "customer_id": people["customer_id"][who].to_numpy()}
    )
    heads = heads.assign(placed=since[who] + rng.integers(0, 400, orders), bill_to=people["name"][who].to_numpy())
    heads = heads.assign(net=net, tax=(0.2 * net).round(2), gross=(net + (0.2 * net).round(2)).round(2))
    return {"customers": people, "orders": heads, "lines": lines, "articles": articles}


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Saves a table as a CSV file, or several as a folder of them."""

    def save(tables):
        folder = tmp_path_factory.mktemp("tables")
        for name, frame in ({"table": tables} if isinstance(tables, pd.DataFrame) else tables).items():
            frame.to_csv(folder / f"{name}.csv", index=False)
        return folder / "table.csv" if isinstance(tables, pd.DataFrame) else folder

    return save


@pytest.fixture(scope="session")
def trained(saved, tmp_path_factory):
    """Gives the model and its file."""

    def run(tables, person=None, **options):
        path = tmp_path_factory.mktemp("model") / "model.muse"
        options = {"settings": {"width": 64}} | options
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(profiling, "REFERENCE_ROWS", 3_000)
            return train(plan_training(saved(tables), person=person), path, seed=0, device="cpu", **options), path

    return run


@pytest.fixture(scope="session")
def shop():
    return make_shop()


@pytest.fixture(scope="session")
def visits():
    return patients(150, 10)


@pytest.fixture(scope="session")
def pupils():
    return school(300)


@pytest.fixture(scope="session")
def shop_model(trained, shop):
    return trained(shop)


@pytest.fixture(scope="session")
def visits_model(trained, visits):
    return trained(visits)


@pytest.fixture
def release(library, tmp_path):
    """Generates, for Acme if `marked`, and gives the tables that were written with their numbers read."""

    def run(model, rows, name="out", marked=False, **options):
        key = library.create_key(name) if marked else None
        request = Request(rows, tmp_path / name, key, "Acme" if marked else None, seed=0, device="cpu", **options)
        generate(library, model, request)
        return {name: frame.apply(_read) for name, frame in read_tables(request.output).items()}

    return run


def _read(cells):
    if cells.dtype.kind == "M":
        return cells.dt.strftime("%Y-%m-%d")
    cells = cells.astype("str")
    numbers = pd.to_numeric(cells, errors="coerce")
    return numbers if (numbers.notna() | (cells.fillna("") == "")).all() else cells
