import numpy as np
import pandas as pd
import pytest
from faker import Faker

from muse_app.errors import UserError
from muse_app.generators.preparing.plan import TablePlan
from muse_app.generators.schema.column_types import ColumnType, RawColumn, WrongType
from muse_app.generators.schema.type_guessing import detect

ROWS = 300
RNG = np.random.default_rng(0)


def faked(method, locale="en_US"):
    faker = Faker(locale)
    faker.seed_instance(0)
    return [getattr(faker, method)() for _ in range(ROWS)]


def detected(header, cells):
    return detect(RawColumn(pd.Series(cells, name=header).astype(str)))


@pytest.mark.parametrize(
    ("header", "method", "locale", "kind"),
    [
        ("x", "name", "en_US", "name"),
        ("x", "name", "de_DE", "name"),
        ("Name", "name", "ja_JP", "name"),
        ("Customer", "name", "ru_RU", "name"),
        ("ФИО", "name", "ru_RU", "name"),
        ("patientName", "name", "tr_TR", "name"),
        ("x", "first_name", "en_US", "first_name"),
        ("Vorname", "first_name", "de_DE", "first_name"),
        ("Customer Surname", "last_name", "fi_FI", "last_name"),
        ("x", "email", "en_US", "email"),
        ("x", "phone_number", "en_US", "phone"),
        ("x", "phone_number", "de_DE", "phone"),
        ("x", "phone_number", "en_GB", "phone"),
        ("Mobile No.", "msisdn", "en_US", "phone"),
        ("x", "credit_card_number", "en_US", "card"),
        ("x", "iban", "de_DE", "account"),
        ("x", "ssn", "en_US", "account"),
        ("Account number", "aba", "en_US", "account"),
        ("x", "street_address", "en_US", "address"),
        ("x", "street_address", "de_DE", "address"),
        ("Address line 1", "street_address", "ja_JP", "address"),
    ],
)
def test_personal_columns_are_recognised(header, method, locale, kind):
    assert detected(header, faked(method, locale)).personal == kind


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("fnlwgt", RNG.integers(12_000, 1_400_000, ROWS), "integer"),
        ("account_balance", RNG.integers(100_000, 999_999, ROWS), "integer"),
        ("Number of rooms", RNG.integers(1, 2000, ROWS), "integer"),
        ("education-num", RNG.integers(1, 17, ROWS), "integer"),
        ("store_id", RNG.integers(1, 9, ROWS), "integer"),
        ("created_at", RNG.integers(1_600_000_000, 1_700_000_000, ROWS), "integer"),
        ("paid", RNG.integers(1, 90_000, ROWS), "integer"),
        ("phone", RNG.choice(["yes", "no"], ROWS), "yes/no"),
        ("card", RNG.choice(["Visa", "Mastercard"], ROWS), "category"),
        ("Address type", RNG.choice(["Home", "Work"], ROWS), "category"),
        ("colour", RNG.choice(["White", "Black", "Green", "Brown"], ROWS), "category"),
        ("Product name", RNG.choice(["Rose", "Lily", "Daisy seeds"], ROWS), "category"),
        ("city", RNG.choice(["Charlotte", "San Diego", "Santa Ana", "Virginia Beach"], ROWS), "category"),
        ("rooms", RNG.choice(["1", "2", "3", "4 or more"], ROWS), "category"),
        ("answer", RNG.choice(["yes", "no", "maybe"], ROWS, p=[0.5, 0.44, 0.06]), "category"),
        ("weight", RNG.normal(70, 9, ROWS).round(1), "decimal"),
        ("day", pd.date_range("2020-01-01", periods=ROWS).strftime("%Y%m%d"), "date or time"),
        ("row", np.arange(ROWS), "identifier"),
        ("CustomerID", RNG.integers(1000, 1040, ROWS), "identifier"),
        ("x", faked("uuid4"), "identifier"),
        ("notes", faked("sentence"), "free text"),
    ],
)
def test_ordinary_columns_get_their_type_with_a_reason(header, cells, expected):
    column = detected(header, cells)
    assert column.type == expected
    assert column.reason.endswith(".")


@pytest.fixture
def plan():
    days = [f"{1 + row % 12:02}/{1 + row % 11:02}/2024" for row in range(60)]
    return TablePlan(
        pd.DataFrame({"day": days, "sum": [f"1.{234 + row}" for row in range(60)], "word": ["a", "b"] * 30})
    )


def test_an_ambiguous_column_is_a_question_until_the_user_picks(plan):
    assert set(plan.questions) == {"day", "sum"}
    assert plan.questions["sum"] in plan.notes
    plan.set_reading("sum", plan.column("sum").choices.index("numbers with a decimal comma"))
    assert plan.column("sum").values[0] == 1234
    assert set(plan.questions) == {"day"}


def test_a_type_can_be_corrected_but_not_to_nonsense(plan):
    plan.set_type("sum", "leave out")
    assert plan.column("sum").type is ColumnType.LEAVE_OUT
    with pytest.raises(WrongType, match="cannot be read as dates"):
        plan.set_type("word", ColumnType.DATE)
    with pytest.raises(UserError, match="no column called"):
        plan.set_type("nothing", "category")
    assert plan.column("word").type is ColumnType.CATEGORY
