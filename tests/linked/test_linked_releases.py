import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from muse_app.atomic import WriteError
from muse_app.errors import Cancelled, UserError
from muse_app.generators.linked.replanning import held_out_rows, replan
from muse_app.generators.model_file import load_model
from muse_app.generators.sampling.conditions import parse_conditions
from muse_app.progress import Progress
from muse_app.workflows.checking.checker import Checker
from muse_app.workflows.checking.screening import MarkedRowsOffered
from muse_app.workflows.generate import Request, generate
from muse_app.workflows.train import plan_training, read_tables, train


def assert_joins(made):
    customers, orders, lines = made["customers"], made["orders"], made["lines"]
    assert customers["customer_id"].is_unique
    assert orders["order_id"].is_unique
    assert orders["customer_id"].isin(customers["customer_id"]).all()
    assert lines["order_id"].isin(orders["order_id"]).all()
    assert lines["article_id"].isin(made["articles"]["article_id"]).all()


def test_a_marked_shop_joins_adds_up_and_is_traced_from_any_part(library, tmp_path, release, shop, shop_model):
    made = release(load_model(shop_model[1]), 200, "out.xlsx", marked=True)
    assert {name: list(frame) for name, frame in made.items()} == {name: list(frame) for name, frame in shop.items()}
    assert_joins(made)
    customers, lines = made["customers"], made["lines"]
    orders = made["orders"].merge(customers)
    assert len(customers) == 200
    assert (lines["pos"] == lines.groupby("order_id").cumcount() + 1).all()
    assert np.allclose(lines["amount"], lines["quantity"] * lines["price"])
    assert len(lines.merge(made["articles"])) == len(lines)
    assert np.allclose(orders["net"], orders["order_id"].map(lines.groupby("order_id")["amount"].sum()))
    assert np.allclose(orders["tax"], 0.2 * orders["net"], atol=0.0051)
    assert np.allclose(orders["gross"], orders["net"] + orders["tax"])
    assert (orders["bill_to"] == orders["name"]).all()
    waits = (pd.to_datetime(orders["placed"]) - pd.to_datetime(orders["since"])).dt.days
    assert waits.min() >= 0
    assert waits.between(0, 400).mean() > 0.97
    assert orders.groupby("customer_id")["placed"].is_monotonic_increasing.all()
    counts = customers["customer_id"].map(orders["customer_id"].value_counts()).fillna(0)
    real_without = 1 - shop["orders"]["customer_id"].nunique() / 200
    assert (counts == 0).mean() == pytest.approx(real_without, abs=0.02)
    assert counts[customers["segment"] == "trade"].mean() > 1.5 * counts[customers["segment"] == "private"].mean()

    assert len(library.releases()) == 1
    joined = lines.merge(orders)
    extract = joined[["customer_id", "order_id", "placed", "article_id", "amount", "segment"]].head(200)
    for part in (customers, made["orders"], lines, joined, extract):
        part.to_csv(tmp_path / "leak.csv", index=False)
        assert Checker(library).check(tmp_path / "leak.csv").summary()["recipients"] == ["Acme"]
    with pytest.raises(MarkedRowsOffered):
        train(plan_training(tmp_path / "out.xlsx"), tmp_path / "again.muse", library=library)


def test_a_database_gets_its_keys_declared(tmp_path, release, shop_model):
    assert_joins(release(shop_model[0], 60, "out.sqlite", marked=True))
    with closing(sqlite3.connect(tmp_path / "out.sqlite")) as database:
        assert {row[2] for row in database.execute("PRAGMA foreign_key_list(lines)")} == {"orders", "articles"}
        assert not database.execute("PRAGMA foreign_key_check").fetchall()


def test_a_folder_is_replaced_only_when_asked_and_one_file_is_refused(release, shop_model):
    assert_joins(release(shop_model[0], 1))
    with pytest.raises(WriteError, match="already exists"):
        release(shop_model[0], 5)
    assert len(release(shop_model[0], 5, replace=True)["customers"]) == 5
    with pytest.raises(WriteError, match="cannot save several tables"):
        release(shop_model[0], 5, "out.csv")


def test_conditions_choose_the_people_and_their_rows(release, shop_model):
    made = release(shop_model[0], 40, conditions=parse_conditions(["segment = trade", "quantity >= 5"]))
    assert_joins(made)
    assert made["customers"]["segment"].tolist() == ["trade"] * 40
    assert made["lines"]["quantity"].min() >= 5
    assert set(made["lines"]["order_id"]) == set(made["orders"]["order_id"])
    with pytest.raises(UserError, match="“net” is not a column that can be fixed"):
        release(shop_model[0], 40, "other", conditions=parse_conditions(["net >= 5"]))


def test_cancel_leaves_no_file_and_no_release(library, tmp_path, shop_model):
    progress = Progress(lambda stage, fraction: fraction > 0.3 and progress.cancel())
    with pytest.raises(Cancelled):
        generate(library, shop_model[0], Request(300, tmp_path / "out", library.create_key("K")), progress)
    assert not [*tmp_path.iterdir(), *library.releases()]


def test_the_same_people_are_held_out_of_every_table_and_found_again(saved, shop, shop_model):
    model, shuffled = shop_model[0], {name: rows.sample(frac=1, random_state=0) for name, rows in shop.items()}
    held = held_out_rows(model, replan(model, read_tables(saved(shuffled))))
    assert held["customers"].sum() == 20
    assert not held["articles"].any()
    for child, key, parent in (("orders", "customer_id", "customers"), ("lines", "order_id", "orders")):
        assert (held[child] == shuffled[child][key].isin(shuffled[parent][key][held[parent]])).all()
    assert held_out_rows(model, replan(model, read_tables(saved(shop | {"lines": shop["lines"][5:]})))) is None


@pytest.mark.parametrize(("kind", "settings"), [("masked", {"width": 16}), ("private", {"epsilon": 50})])
def test_other_kinds_learn_linked_tables(trained, release, shop, kind, settings):
    tables = {"customers": shop["customers"], "orders": shop["orders"][["order_id", "customer_id", "net"]]}
    made = release(trained(tables, kind=kind, settings=settings)[0], 100)
    assert made["orders"]["customer_id"].isin(made["customers"]["customer_id"]).all()
    assert 100 < len(made["orders"]) < 600
