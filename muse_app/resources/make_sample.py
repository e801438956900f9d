"""Make the samples, of a garden shop that does not exist. Run `python -m muse_app.resources.make_sample`."""

from typing import Any

import numpy as np
import pandas as pd
from faker import Faker

from muse_app.resources import LINKED_SAMPLE, SAMPLE_TABLE

ROWS, CUSTOMERS = 3_000, 500
#: Each product's department, price and the month in which it sells best.
PRODUCTS = {
    "Tomato seeds": ("Seeds", 3.2, 3),
    "Wildflower mix": ("Seeds", 5.9, 4),
    "Tulip bulbs": ("Plants", 8.5, 10),
    "Lavender": ("Plants", 11.0, 5),
    "Apple tree": ("Plants", 42.0, 11),
    "Trowel": ("Tools", 14.5, 4),
    "Pruning shears": ("Tools", 27.0, 2),
    "Wheelbarrow": ("Tools", 96.0, 5),
    "Compost": ("Soil", 7.8, 4),
    "Bark mulch": ("Soil", 9.4, 9),
    "Deck chair": ("Furniture", 64.0, 7),
    "Garden bench": ("Furniture", 210.0, 6),
}
#: Each region's share of the orders, and its usual days on the road.
REGIONS = {"North": (0.22, 3.0), "South": (0.3, 1.5), "East": (0.2, 2.0), "West": (0.2, 2.0), "Islands": (0.08, 6.0)}


def make_sample(seed: int = 7) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    product = rng.choice(list(PRODUCTS), ROWS)
    department, price, season = map(np.array, zip(*(PRODUCTS[name] for name in product), strict=True))
    region = rng.choice(list(REGIONS), ROWS, p=[share for share, _ in REGIONS.values()])
    age = rng.normal(44 + 7 * (department == "Plants"), 13).clip(18, 88).round().astype(int)
    member = rng.random(ROWS) < age / 120
    channel = np.where(rng.random(ROWS) < 1.15 - age / 90, "Web", rng.choice(["Shop", "Phone"], ROWS, p=[0.7, 0.3]))
    quantity = 1 + rng.poisson(np.minimum(25 / price, 4) * (1 + 0.5 * member))
    day = (rng.normal(season * 30.4 - 15, 50) % 365).astype(int) + 366 * rng.integers(2, size=ROWS)
    ordered = np.datetime64("2024-01-01") + day
    waited = (1 + rng.poisson([REGIONS[name][1] for name in region] + 3 * (department == "Furniture"))).astype(int)
    rating = rng.normal(4.9 - 0.2 * waited, 0.8).clip(1, 5).round()
    orders = {
        "age": age,
        "member": np.where(member, "Yes", "No"),
        "region": region,
        "channel": channel,
        "department": department,
        "product": product,
        "quantity": quantity,
        "amount": price * quantity * rng.uniform(0.9, 1.1, ROWS) * (1 - 0.1 * member),
        "ordered": ordered,
        "delivered": ordered + waited,
        "rating": pd.array(np.where(rng.random(ROWS) < 0.2, np.nan, rating), dtype="Int64"),
    }
    return pd.concat([_customers(seed), pd.DataFrame(orders).sort_values("ordered", ignore_index=True)], axis=1)


def make_shop(seed: int = 7) -> dict[str, pd.DataFrame]:
    """Gardeners by trade order more often and more, nobody orders before joining, and the totals add up."""
    rng, people = np.random.default_rng(seed), _customers(seed)[:CUSTOMERS]
    is_trade = rng.random(CUSTOMERS) < 0.25
    joined = np.datetime64("2023-01-01") + rng.integers(0, 500, CUSTOMERS)
    customers = {
        "customer_id": [f"C-{1_001 + row}" for row in range(CUSTOMERS)],
        "name": people["customer_name"],
        "email": people["email"],
        "kind": np.where(is_trade, "Trade", "Private"),
        "region": rng.choice(list(REGIONS), CUSTOMERS, p=[share for share, _ in REGIONS.values()]),
        "age": rng.normal(48 - 6 * is_trade, 13).clip(18, 88).round().astype(int),
        "joined": joined,
    }
    departments, prices, _ = map(np.array, zip(*PRODUCTS.values(), strict=True))
    product_ids = np.array([f"P-{10 + row}" for row in range(len(PRODUCTS))])
    products = {"product_id": product_ids, "product": list(PRODUCTS), "department": departments, "price": prices}
    buyer = np.repeat(np.arange(CUSTOMERS), rng.poisson(2 + 3 * is_trade))
    days = pd.Series(1 + rng.geometric(1 / 40, len(buyer))).groupby(buyer).cumsum().to_numpy()
    order_ids = np.array([f"ORD-{10_001 + row}" for row in range(len(buyer))])
    sizes = 1 + rng.poisson(0.7 + is_trade[buyer]).clip(0, 5)
    order = np.repeat(np.arange(len(buyer)), sizes)
    product = np.concatenate([rng.choice(len(PRODUCTS), size, replace=False) for size in sizes])
    quantity = 1 + rng.poisson(np.minimum(25 / prices[product], 3) * (1 + 2 * is_trade[buyer][order]))
    lines = {
        "order_id": order_ids[order],
        "line": pd.Series(order).groupby(order).cumcount() + 1,
        "product_id": product_ids[product],
        "quantity": quantity,
        "unit_price": prices[product],
        "amount": quantity * prices[product],
    }
    orders = {
        "order_id": order_ids,
        "customer_id": np.array(customers["customer_id"])[buyer],
        "ordered": joined[buyer] + days,
        "channel": np.where(rng.random(len(buyer)) < 0.7 - 0.4 * is_trade[buyer], "Web", "Shop"),
        "total": np.bincount(order, quantity * prices[product]),
    }
    tables: dict[str, Any] = {"customers": customers, "orders": orders, "order_lines": lines, "products": products}
    return {name: pd.DataFrame(columns) for name, columns in tables.items()}


def _customers(seed: int) -> pd.DataFrame:
    faker = Faker("en_GB")
    faker.seed_instance(seed)
    names = [f"{faker.first_name()} {faker.last_name()}" for _ in range(ROWS)]
    return pd.DataFrame(
        {
            "order_id": [f"ORD-{10_001 + row}" for row in range(ROWS)],
            "customer_name": names,
            "email": [name.lower().replace(" ", ".").replace("'", "") + "@example.org" for name in names],
        }
    )


if __name__ == "__main__":
    LINKED_SAMPLE.path.mkdir(exist_ok=True)
    shop = {LINKED_SAMPLE.path / f"{name}.csv": table for name, table in make_shop().items()}
    for path, table in {SAMPLE_TABLE: make_sample(), **shop}.items():
        table.to_csv(path, index=False, float_format="%.2f", lineterminator="\n")
