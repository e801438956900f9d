import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from faker import Faker

from muse_app.cli import main
from muse_app.errors import UserError
from muse_app.generators.linked.making.production import whole_groups
from muse_app.tables.read.sheets import ReadOptions
from muse_app.workflows.train import plan_training


def links_of(plan):
    return {(link.child, link.column, link.parent) for link in plan.links}


def test_links_are_found_and_can_be_corrected(saved, shop):
    plan = plan_training(saved(shop | {"notes": pd.DataFrame({"what": list("xyz"), "count": [7.5, 8.5, 9.5]})}))
    found = {
        ("orders", "customer_id", "customers"),
        ("lines", "order_id", "orders"),
        ("lines", "article_id", "articles"),
    }
    assert (plan.person, links_of(plan)) == ("customers", found)
    assert any("nothing links them" in note and "“notes”" in note for note in plan.notes)
    plan.remove_link("lines.article_id")
    assert "articles" not in plan.frames
    plan.add_link("lines.article_id", "articles.article_id")
    assert links_of(plan) == found
    with pytest.raises(UserError, match="Most values of “quantity” are not in"):
        plan.add_link("lines.quantity", "orders.order_id")


def test_a_database_declares_links_that_no_name_shows(tmp_path, shop):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE kinds (k INT PRIMARY KEY, title TEXT)")
        database.execute("CREATE TABLE customers (name TEXT, via INT REFERENCES kinds, spent REAL)")
        database.executemany("INSERT INTO kinds VALUES (?, ?)", [(1, "web"), (2, "shop")])
        rows = [(name, 1 + at % 2, at / 4) for at, name in enumerate(shop["customers"]["name"])]
        database.executemany("INSERT INTO customers VALUES (?, ?, ?)", rows)
        database.commit()
    assert links_of(plan_training(tmp_path / "shop.db")) == {("customers", "via", "kinds")}


def test_two_sheets_of_a_workbook_give_generators_of_different_names(tmp_path, shop):
    with pd.ExcelWriter(tmp_path / "shop.xlsx") as book:
        for name in ("customers", "orders"):
            shop[name].to_excel(book, sheet_name=name, index=False)
    names = [
        plan_training(tmp_path / "shop.xlsx", ReadOptions(sheet=each)).name for each in (None, "customers", "orders")
    ]
    assert names == ["shop", "shop - customers", "shop - orders"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda shop: {"returns": shop["lines"][["order_id", "pos"]][::9].assign(reason="broken")},
            "“returns” refers to “lines” by “order_id” and “pos” together",
        ),
        (
            lambda shop: {"customers": shop["customers"].assign(last_order_id=500_001 + np.arange(200))},
            "refer to each other in a circle",
        ),
        (
            lambda shop: {
                "orders": shop["orders"].assign(parent_order_id=shop["orders"]["order_id"][0] + np.arange(600) // 3)
            },
            "“orders” refers to itself in “parent_order_id”",
        ),
        (
            lambda shop: {"stock": pd.DataFrame({"article_id": shop["articles"]["article_id"].repeat(2), "left": 0.5})},
            "“stock” is linked to the other tables only through a list",
        ),
    ],
)
def test_a_shape_that_cannot_be_kept_is_refused_by_name(saved, shop, change, cause):
    plan = plan_training(saved(shop | change(shop)))
    with pytest.raises(UserError, match=cause):
        plan.check()


def test_many_to_many_with_a_second_parent_joins(trained, release, pupils):
    model, path = trained(pupils)
    made = release(model, 300)
    taken = made["enrolments"]
    assert taken["pupil_id"].isin(made["pupils"]["pupil_id"]).all()
    assert taken["teacher_id"].isin(made["teachers"]["teacher_id"]).all()
    assert made["courses"].equals(pupils["courses"].astype(made["courses"].dtypes))
    assert not taken.duplicated(["pupil_id", "course_id"]).any()
    assert len(taken) == pytest.approx(len(pupils["enrolments"]), rel=0.05)
    assert len(made["teachers"]) == pytest.approx(30, abs=6)
    assert not [name for name in pupils["teachers"]["name"] if name.encode("unicode_escape") in path.read_bytes()]


def test_a_table_that_refers_to_itself_comes_out_as_a_tree(trained, release):
    rng, ids = np.random.default_rng(0), np.arange(1_000, 1_200)
    real = pd.DataFrame({"employee_id": ids, "manager_id": pd.array([None, *ids[np.arange(199) // 5]])})
    (rows,) = release(trained(real.assign(pay=rng.integers(2_000, 9_000, 200)))[0], 200, "out.csv").values()
    above = rows.set_index("employee_id")["manager_id"]
    assert above.dropna().isin(above.index).all()
    assert above.nunique() == pytest.approx(40, abs=4)
    for _ in range(10):
        above = above.map(above)
    assert above.isna().all()


def test_people_whom_only_a_list_refers_to_are_invented(trained, release, shop):
    fake = Faker("en_GB")
    fake.seed_instance(1)
    authors = pd.DataFrame(
        {"author_id": [f"AU-{n}774" for n in range(40, 46)], "name": [fake.name() for _ in range(6)]}
    )
    authors = authors.assign(born=[f"195{n}-03-04" for n in range(6)], land="UK")
    articles = shop["articles"].assign(author_id=np.tile(authors["author_id"], 2))
    sales = shop["lines"][["article_id", "quantity"]].assign(
        customer_id=np.resize(shop["customers"]["customer_id"], len(shop["lines"]))
    )
    model, path = trained({"customers": shop["customers"], "sales": sales, "articles": articles, "authors": authors})
    made = release(model, 50)
    assert made["articles"]["title"].tolist() == articles["title"].tolist()
    assert made["articles"]["author_id"].isin(made["authors"]["author_id"]).all()
    assert made["authors"]["born"].isna().all()
    assert set(made["authors"]["land"]) == {"UK"}
    assert not [cell for cell in authors[["author_id", "name"]].stack() if cell.encode() in path.read_bytes()]


@pytest.mark.parametrize(("wanted", "cut"), [(10, 0), (11, 1), (26, 0), (1, 1)])
def test_groups_stay_whole_where_any_of_them_add_up(wanted, cut):
    sizes = np.array([4, 8, 6, 2, 6])
    taken = whole_groups(sizes, wanted)
    assert (taken.sum(), np.count_nonzero(taken % sizes)) == (wanted, cut)


def test_a_rows_own_formulas_come_before_those_on_the_row_before(saved, shop):
    staff = shop["customers"].assign(salary=np.random.default_rng(0).integers(200, 600, 200) * 120)
    slips = staff[["customer_id", "salary"]].merge(pd.DataFrame({"year": [2021, 2022, 2023, 2024]}), how="cross")
    slips["monthly"] = slips.pop("salary") / 12
    rules = plan_training(saved({"customers": staff, "slips": slips})).rules
    assert [rule.columns for rule in rules if "monthly" in rule.columns] == [("monthly", "salary (customers)")]


def test_the_command_tells_what_it_read_and_replaces_only_when_asked(tmp_path, capsys, visits):
    text = visits[["patient_id", "cost"]].head(300).to_csv(index=False)
    (tmp_path / "visits.csv").write_text(f"Export of the clinic\n\n{text}")
    (tmp_path / "old.muse").write_text("old")
    words = ["train", str(tmp_path / "visits.csv"), "-o", str(tmp_path / "old.muse"), "--person", "patient_id"]
    assert main(words) == 2
    assert (tmp_path / "old.muse").read_text() == "old"
    assert main([*words, "--replace"]) == 0
    printed, notes = capsys.readouterr().out, plan_training(tmp_path / "visits.csv").reading_notes
    assert notes
    assert all(note in printed for note in [*notes, "told apart by “patient_id”"])


def test_a_payment_repeats_its_order_and_a_gift_goes_to_someone_else(trained, release, shop):
    rng, ids = np.random.default_rng(0), shop["customers"]["customer_id"].to_numpy()
    payments = shop["orders"][["order_id", "customer_id", "gross"]].rename(columns={"gross": "paid"})[::2]
    givers = rng.integers(0, 200, 400)
    gifts = pd.DataFrame({"from_customer_id": ids[givers], "to_customer_id": ids[givers - rng.integers(1, 200, 400)]})
    made = release(trained(shop | {"payments": payments, "gifts": gifts}, settings={"width": 16})[0], 60)
    paid = made["payments"].merge(made["orders"])
    assert len(paid) == len(made["payments"]) == pytest.approx(len(made["orders"]) / 2, abs=2)
    assert (paid["paid"] == paid["gross"]).all()
    assert made["gifts"].isin(set(made["customers"]["customer_id"])).all(axis=None)
    assert (made["gifts"]["from_customer_id"] != made["gifts"]["to_customer_id"]).all()
