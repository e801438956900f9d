"""WGTD and TabularMark, as the paper's appendix C.2 sets them."""

import numpy as np
import pytest

from benchmarks.common import key
from benchmarks.paper.baselines.edit_marks import TabularMark, Wgtd, continuous_columns, unround


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_wgtd_leaves_columns_with_a_common_value_alone(toy):
    assert continuous_columns(toy.sample(2_000), ["age", "income", "visits"]) == ["age", "income"]


def test_wgtd_moves_only_red_fractions_and_only_to_the_nearest_green(toy, rng):
    mark, plain = Wgtd(key(0), ["age"]), unround(toy.sample(2_000), ["age"], rng)
    table = mark.embed(plain, rng)
    assert mark.scores(plain).mean() == pytest.approx(0.5, abs=0.04)
    assert mark.scores(table).min() == 1
    assert ((table["age"] == plain["age"]) == mark.scores(plain)).all()
    assert (table["age"] - plain["age"]).abs().max() < 0.2
    assert table.drop(columns="age").equals(plain.drop(columns="age"))


def test_tabular_mark_moves_a_tenth_of_one_column_within_its_reach(toy, rng):
    original = toy.sample(1_000)
    table = TabularMark(key(0), original, "income").embed(rng)
    moves = table["income"] - original["income"]
    assert np.count_nonzero(moves) == 100
    assert 20 < moves.abs().max() <= 25
    assert table.drop(columns="income").equals(original.drop(columns="income"))


def test_tabular_mark_is_found_only_with_its_key_and_in_the_same_row_order(toy, rng):
    original = toy.sample(1_000)
    mark = TabularMark(key(0), original, "income")
    table = mark.embed(rng)
    assert mark.z(table) == pytest.approx(10)
    assert TabularMark(key(1), original, "income").z(table) < 3
    assert mark.z(table.iloc[::-1]) < 3
