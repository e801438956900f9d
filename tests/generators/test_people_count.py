"""Every threshold counts people, not rows."""

import numpy as np
import pandas as pd
import pytest

from muse_app.generators.encoding.codecs import NumberCodec
from muse_app.generators.preparing.plan import TablePlan
from muse_app.generators.protection.copies import CopyFilter
from muse_app.generators.protection.holding_out import held_out_first
from muse_app.generators.rules.keeping import Rule
from muse_app.generators.rules.mining import BadRule

PEOPLE = np.repeat(np.arange(120), 8)


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "born": (np.datetime64("1940-01-01") + rng.choice(24_000, 120, replace=False)).astype(str),
            "salary": rng.choice(np.arange(18_000, 140_000), 120, replace=False),
            "diagnosis": ["Kuru", *rng.choice(["Asthma", "Migraine"], 119)],
        }
    )


@pytest.mark.parametrize("person_is_known", [True, False])
def test_someone_with_many_rows_is_neither_stored_nor_drawn(patients, quick_fit, written, person_is_known):
    table = patients.loc[PEOPLE]
    plan = TablePlan(table.assign(ward=np.arange(960) % 7), people=PEOPLE) if person_is_known else TablePlan(table)
    model = quick_fit(plan)
    stored = [end for pieces in model.source.codec.codecs["salary"].bins for piece in pieces for end in piece[:2]]
    assert not np.isin(stored, patients["salary"]).any()
    assert not model.source.keeper.lookups
    rows = written(model, 3000)
    assert "Kuru" not in set(rows["diagnosis"])
    assert rows.merge(patients.astype(str), on=["born", "salary"]).empty
    with pytest.raises(BadRule, match="rare values"):
        plan.add_rule(Rule("determines", "born", "salary"))


def test_one_persons_many_high_values_do_not_set_the_range():
    costs = np.random.default_rng(0).uniform(10, 100, len(PEOPLE)).round(2) + 5000 * (PEOPLE == 0)
    assert max(piece[1] for pieces in NumberCodec.fit(costs, PEOPLE).bins for piece in pieces) < 101 * 100


def test_strangers_with_equal_rows_each_count():
    rng = np.random.default_rng(0)
    plan = TablePlan(pd.DataFrame({"deck": rng.choice(["crew", "first"], 400), "sex": rng.choice(["f", "m"], 400)}))
    assert sorted(plan.column("deck").categories.labels) == ["crew", "first"]


def test_whole_people_are_held_out_however_the_table_is_sorted():
    rng = np.random.default_rng(0)
    digests, shuffled = rng.integers(2**63, size=len(PEOPLE)), rng.permutation(len(PEOPLE))
    order, held = held_out_first(digests, PEOPLE)
    assert held == 96 and set(PEOPLE[order[:held]]).isdisjoint(PEOPLE[order[held:]])
    again, _ = held_out_first(digests[shuffled], 500 - PEOPLE[shuffled])
    assert set(shuffled[again[:held]]) == set(order[:held])


def test_the_model_finds_its_held_out_rows_in_its_own_table_only(orders, orders_model):
    def held_out(table):
        values = {column.name: column.values for column in TablePlan(table).columns}
        return orders_model.source.held_out_rows(values, None)

    assert held_out(orders).sum() == 200
    assert np.array_equal(held_out(orders[::-1])[::-1], held_out(orders))
    assert held_out(orders.assign(age=orders["age"] + 1)) is None


def test_the_copy_filter_does_not_confirm_a_person_by_their_rows():
    digests = np.random.default_rng(0).integers(2**63, size=len(PEOPLE))
    matches = CopyFilter.fit(digests, PEOPLE).matches(digests).reshape(-1, 8).sum(axis=1)
    assert matches.min() == 1 and matches.mean() < 1.8
    assert CopyFilter.fit(digests, PEOPLE, np.full(len(PEOPLE), 1e-9)) is None
