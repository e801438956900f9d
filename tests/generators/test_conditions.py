import pandas as pd
import pytest

from muse_app.generators.sampling.conditions import Infeasible, parse_conditions


def sample(model, rows, conditions=None):
    return model.sampler(0, "cpu", conditions).sample(rows)


def test_a_condition_on_a_late_column_steers_the_earlier_ones(orders_model):
    free = sample(orders_model, 20_000).query("age >= 60")
    fixed = sample(orders_model, 5000, {"age": (60, None)})
    assert fixed["age"].min() == 60
    assert fixed["vip"].mean() == pytest.approx(free["vip"].mean(), abs=0.02)
    assert fixed["vip"].mean() > 0.9


def test_a_condition_on_a_determined_column(orders_model):
    cities = sample(orders_model, 3000, {"Country": " norway"})["city"].value_counts(normalize=True)
    assert cities[["Oslo", "Bergen"]].tolist() == pytest.approx([6 / 7, 1 / 7], abs=0.04)


def test_typed_conditions_on_dates_and_yes_no(orders_model):
    rows = sample(orders_model, 500, parse_conditions(["shipped >= 2023-03-01", "shipped<=31.03.2023", "vip = Yes"]))
    assert (rows["shipped"].min(), rows["shipped"].max()) == (pd.Timestamp("2023-03-01"), pd.Timestamp("2023-03-31"))
    assert (rows["vip"] == 1).all()


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        ({"town": "Oslo"}, "not a column that can be fixed"),
        ({"city": "Rome"}, "never gives “Rome”.*Oslo"),
        ({"city": ""}, "never gives such a value"),
        ({"city": ("A", "B")}, "not a range"),
        ({"age": (200, None)}, "never gives such a value"),
        ({"age": "30.5"}, "never gives such a value"),
        ({"age": (50, 20)}, "above the highest"),
        ({"age": "old"}, "cannot be read"),
        ({"ordered": "01/02/2023"}, "two ways"),
        ({"city": "Oslo", "country": "France"}, "together"),
        ({"vip": "no", "plan": "Gold"}, "together"),
        ({"limit": (None, 200), "spent": (500, None)}, "too rare"),
    ],
)
def test_an_infeasible_condition_is_explained_before_any_row_is_made(orders_model, conditions, cause):
    with pytest.raises(Infeasible, match=cause):
        orders_model.sampler(0, "cpu", conditions)


@pytest.mark.parametrize("lines", [["age"], ["age > 3"], ["age != 3"], ["age = 3", "age = 4"], ["a >= 1", "a >= 2"]])
def test_unclear_condition_text_is_refused(lines):
    with pytest.raises(Infeasible):
        parse_conditions(lines)


def test_a_value_may_hold_signs():
    assert parse_conditions(["income = <=50K", "b=>=5", "c = 'x y'"]) == {"income": "<=50K", "b": ">=5", "c": "x y"}
