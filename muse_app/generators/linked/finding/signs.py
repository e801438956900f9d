"""What a column of a flat table seems to be: about people, a thing, a code, a time or a birth date."""

from __future__ import annotations

import itertools
import re

import numpy as np
import pandas as pd

from muse_app.generators.linked.finding.flat import FlatTable, Key
from muse_app.generators.linked.finding.real import (
    combined,
    shared_share,
)
from muse_app.generators.schema.column_types import INVENTED, ColumnType, TypedColumn
from muse_app.generators.schema.headers import names_a_person, names_a_thing, names_a_time, words_of

YEAR = 365.25 * 86_400
_SUBJECT = re.compile(r"(u?subj(ect)?|sujet|sujeto|proband)(id|no|nr|number)?")
BIRTH = re.compile(
    r"birth|born|dob\b|geb(urt|or|oor)|naiss|nacim|nasci|urodz|naroz|f[oø]d(el|sel|d)|рожд|出生|生年|생년"
)


def is_about_people(table: FlatTable, name: str) -> bool:
    column = table.columns[name]
    if column.type is ColumnType.PERSONAL:
        return column.personal == "card" or not column.cells.probe.str.contains(r"\*\*").all()
    # A subject is a person where it is a number, and a lesson where it is a word.
    is_subject = bool(_SUBJECT.fullmatch("".join(words_of(name)))) and is_code(column)
    return is_subject or (column.type is ColumnType.IDENTIFIER and names_a_person(name))


def is_thing(table: FlatTable, name: str) -> bool:
    """Towns, products and the like: by the header, or words that are not people's."""
    column = table.columns[name]
    if column.type is ColumnType.PERSONAL or names_a_person(name) or is_about_people(table, name):
        return False
    is_worded = column.type is ColumnType.CATEGORY and not is_code(column)
    return is_worded or (names_a_thing(name) and shared_share(table.codes[name], None) >= 0.5)


def is_code(column: TypedColumn) -> bool:
    return bool(column.cells.probe.str.fullmatch(r"(?!-?\d*[.,]\d+$)\S*\d\S*( \S*\d\S*)?").mean() >= 0.9)


def is_postcode(name: str) -> bool:
    return bool(re.search(r"post(al|code|leit|n)|\b(zip(code)?|plz|cap|cep|psc)\b", " ".join(words_of(name))))


def is_time(table: FlatTable, name: str) -> bool:
    column = table.columns[name]
    if column.type is ColumnType.DATE:
        return True
    if column.type is ColumnType.INTEGER and np.nanmin(column.values) > 1_800 and np.nanmax(column.values) < 2_100:
        return True
    periods = {
        "week",
        "month",
        "quarter",
        "period",
        "wave",
        "day",
        "days",
        "visit",
        "woche",
        "kw",
        "monat",
        "quartal",
        "semaine",
        "mois",
    }
    return column.type not in INVENTED and (names_a_time(name) or not periods.isdisjoint(words_of(name)))


def is_calendar(table: FlatTable, name: str) -> bool:
    """Days or weeks that follow each other. What goes with them is the weather, and no person."""
    column = table.columns[name]
    if not is_time(table, name) or not column.reading or BIRTH.search(name.lower()):
        return False
    steps = np.diff(np.unique(column.values[~np.isnan(column.values)]))
    return len(steps) < 2 or bool(np.mean(steps <= 1.15 * steps.min()) >= 0.5)


def is_period(table: FlatTable, key: Key) -> bool:
    """Weeks or months under a label: each has a stretch of some date to itself."""
    for column in (column for column in table.columns.values() if column.type is ColumnType.DATE):
        ends = pd.Series(column.values).groupby(key.groups).agg(["min", "max"]).dropna().sort_values("min").to_numpy()
        if len(ends) > 1 and np.mean(ends[1:, 0] > ends[:-1, 1]) > 0.95 and np.mean(ends[:, 1] > ends[:, 0]) > 0.5:
            return True
    return False


def is_birth(table: FlatTable, name: str) -> bool:
    column = table.columns[name]
    if column.type is not ColumnType.DATE or is_calendar(table, name):
        return False
    return bool(BIRTH.search(name.lower())) or np.ptp(np.nanpercentile(column.values, [5, 95])) > 20 * YEAR


def has_birth(table: FlatTable, key: Key) -> bool:
    return any(is_birth(table, name) for name in table.going_with(key))


def has_series(table: FlatTable, key: Key) -> bool:
    """Whether the groups share their times, and none has a time twice."""
    times = [name for name in table.columns if name not in key.columns and is_time(table, name)][:4]
    for names in (*((name,) for name in times), *itertools.combinations(times, 2)):
        moments = combined(*(table.codes[name] for name in names))
        is_full = moments.max() >= 2 and table.rows >= max(0.3 * key.count, 1.5) * (moments.max() + 1)
        if is_full and combined(key.groups, moments).max() + 1 == table.rows:
            return True
    return False


def has_row_id(table: FlatTable) -> bool:
    return any(table.distinct[name] == table.rows for name, each in table.columns.items() if each.type in INVENTED)
