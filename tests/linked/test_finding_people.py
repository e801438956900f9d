import numpy as np
import pandas as pd
import pytest
from faker import Faker

from benchmarks.linked.tables import patients
from muse_app.errors import UserError
from muse_app.generators.linked.planning.plan import DataPlan


def plan_of(frame, person=None):
    return DataPlan({"table": frame.reset_index(drop=True)}, person=person)


def head_count(plan):
    people = plan.people["table"]
    return None if people is None else len(set(people))


def weeks(shops):
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product(
        [shops, pd.date_range("2024-01-01", periods=20, freq="7D")], names=["shop", "week"]
    )
    return rows.to_frame(index=False).assign(sales=rng.lognormal(8, 0.3, len(rows)).round(2))


@pytest.mark.parametrize("kept", [["patient_id"], ["name"], ["born", "salary"]])
@pytest.mark.parametrize("is_named", [True, False])
def test_people_are_found_by_any_of_their_signs_under_any_header(visits, kept, is_named):
    frame = visits[[*kept, "sex", "visit", "cost"]]
    plan = plan_of(frame if is_named else frame.set_axis(list("абвгд")[: frame.shape[1]], axis=1))
    assert head_count(plan) == pytest.approx(150, abs=2)


def test_a_weight_that_comes_back_does_not_split_a_person():
    assert head_count(plan_of(patients(600, 20))) == 600


def test_a_salary_that_goes_with_a_birth_date_stays_a_number(visits):
    salaries = visits["salary"] % 70_000 + 20_000
    plan = plan_of(visits[["born", "cost"]].assign(pay=salaries))
    assert (plan.person, plan.column("pay").type) == ("born", "integer")


def test_the_subjects_of_a_study_are_people():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"Subject": np.arange(308, 326).repeat(10), "Days": np.tile(range(10), 18)})
    assert head_count(plan_of(frame.assign(Reaction=rng.normal(300, 50, 180).round(1)))) == 18


def test_numbers_that_meet_by_chance_are_nobody():
    rng = np.random.default_rng(0)
    times, costs = rng.integers(20, 60, 900), rng.integers(20, 60, 900)
    frame = pd.DataFrame({"minutes": times, "fare": costs, "pace": (costs / times).round(3), "wait": rng.random(900)})
    assert head_count(plan_of(frame)) is None


def test_namesakes_in_a_list_of_customers_are_strangers():
    fake = Faker("pl_PL")
    fake.seed_instance(0)
    rows = [(fake.first_name(), fake.last_name(), fake.unique.phone_number(), n % 97) for n in range(600)]
    frame = pd.DataFrame(rows, columns=["Imię", "Nazwisko", "Telefon", "Saldo"])
    frame.loc[:5, ["Imię", "Nazwisko"]] = frame.loc[6:11, ["Imię", "Nazwisko"]].to_numpy()
    assert head_count(plan_of(frame)) is None


def test_a_flat_table_is_split_into_its_levels(shop):
    flat = shop["lines"].merge(shop["orders"][["order_id", "customer_id", "placed"]]).merge(shop["customers"])
    levels = [[each.name for each in own.columns if each.name in flat] for own in plan_of(flat).parts.values()]
    assert levels == [
        ["customer_id", "name", "segment", "since"],
        ["order_id", "placed"],
        ["article_id", "quantity", "price", "amount"],
    ]


def test_the_user_has_the_last_word(visits):
    assert head_count(plan_of(visits.drop(columns="name"), "none")) is None
    assert head_count(plan_of(visits, "salary")) == visits["salary"].nunique()
    with pytest.raises(UserError, match="no column called “patient”"):
        plan_of(visits, "patient")
    with pytest.raises(UserError, match="only 4 people"):
        plan_of(visits, "diagnosis").check()


def test_shops_stay_real_and_large_and_their_managers_are_invented(trained, release):
    shops = [f"Shop {letter}" for letter in "ABCDEF"]
    managers = ["Devin Wise", "Monica Harmon", "Kimberly Wood", "Debra Diaz", "Eddie Kaiser", "Sean Smith"]
    real = weeks(shops).assign(manager=np.repeat(managers, 20))
    real["sales"] *= np.repeat([100, 9, 6, 3, 2, 1], 20)
    model, path = trained(real)
    (rows,) = release(model, 120, "out.csv").values()
    assert set(rows["shop"]) == set(shops)
    assert not rows.duplicated(["shop", "week"]).any()
    assert rows["sales"][rows["shop"] == "Shop A"].min() > rows["sales"][rows["shop"] != "Shop A"].max()
    assert rows.groupby("shop")["manager"].nunique().eq(1).all()
    assert not [name for name in managers if name.encode() in path.read_bytes()]
