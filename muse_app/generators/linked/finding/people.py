"""Who the rows of a flat table are about.

A key is a column, or a few, that tells people apart. It is known by what it holds (names, e-mail addresses, ids), or by
what goes with it: a birth date that always comes with one postcode and one salary is a person, under any header.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.generators.encoding.binning import LEAST_ROWS
from muse_app.generators.linked.finding.flat import PROBED_GROUPS, Evidence, FlatTable, Key
from muse_app.generators.linked.finding.real import (
    COMMON_KINDS,
    NUMBERS,
    first_rows,
)
from muse_app.generators.linked.finding.signs import (
    BIRTH,
    has_birth,
    has_row_id,
    has_series,
    is_about_people,
    is_birth,
    is_calendar,
    is_code,
    is_period,
    is_postcode,
    is_thing,
    is_time,
)
from muse_app.generators.schema import personal
from muse_app.generators.schema.column_types import INVENTED, ColumnType
from muse_app.generators.schema.headers import names_a_person, names_a_thing, names_a_time
from muse_app.generators.schema.type_guessing import FEW_VALUES
from muse_app.progress import Progress

NOBODY = "none"
#: With fewer values than this, only plain evidence makes a column a person.
MANY = 20
FEWEST_PEOPLE = 10
#: Below this share of rows that repeat a key, people are counted, but the table is not split.
LEAST_REPEATS = 0.05
#: Values that only go together are a person's if this share of them come back. Fewer meet by chance.
LEAST_RETURNING = 0.4


def find_person(table: FlatTable, person: str | None, progress: Progress) -> Key | None:
    """`person` is the user's choice: a column, `NOBODY`, or None for a guess."""
    if person in table.columns:
        return _sharpened(table, replace(table.key(person), evidence=Evidence.PERSON, is_id=True))
    if person is not None:
        if person.lower() != NOBODY:
            raise UserError(f"The table has no column called “{person}”. Name the person's column, or say “none”.")
        return _series_of_things(table, chosen=True)
    keys = []
    for key in _candidates(table):
        progress.stop_if_cancelled()
        if evidence := _weigh(table, key):
            if _repeats_by_chance(table, key):
                key = replace(key, groups=np.arange(table.rows))
            keys.append(replace(key, evidence=evidence))
    best = _best(table, keys)
    if best is None or not best.repeats:
        return _series_of_things(table)
    things = _series_of_things(table) if table.columns[best.columns[0]].personal else None
    if things and names_a_thing(things.columns[0]) and table.settles(things, best) and not has_birth(table, best):
        return things  # Each shop has its manager, and the rows are still the shops'.
    return replace(best, is_id=_is_id(table, best))


def _candidates(table: FlatTable) -> Iterator[Key]:
    varied = [name for name, count in table.distinct.items() if count >= LEAST_ROWS]
    yield from (table.key(name) for name in varied if table.distinct[name] >= MANY or is_about_people(table, name))
    kinds = {column.personal: name for name, column in reversed(table.columns.items())}
    if "first_name" in kinds and "last_name" in kinds:
        yield table.key(kinds["last_name"], kinds["first_name"])
    # Among many people no one attribute is theirs alone, but two together are.
    repeating = [name for name in varied if MANY <= table.distinct[name] <= 0.7 * table.rows]
    learnt = [name for name in repeating if table.columns[name].type not in INVENTED and not is_calendar(table, name)]
    learnt = [name for name in learnt if not is_about_people(table, name)]
    for pair in itertools.combinations(sorted(learnt, key=lambda name: -table.distinct[name])[:4], 2):
        yield table.key(*pair)


def _weigh(table: FlatTable, key: Key) -> Evidence:
    name, column = key.columns[0], table.columns[key.columns[0]]
    if is_about_people(table, name):
        if np.mean(table.codes[name] < 0) > 0.5 or (table.distinct[name] < MANY and not _is_few_people(table, key)):
            return Evidence.NONE
        if column.personal == "first_name" and not _record(table, key):
            return Evidence.DOUBT if key.repeats > 0.5 and not has_row_id(table) else Evidence.NONE
        is_sure = column.personal in (None, "email") or len(key.columns) > 1 or names_a_person(name)
        is_name = column.personal == "name" and personal.judge(column.cells).about == "people"
        return Evidence.PERSON if is_sure or is_name else Evidence.DETAIL
    if key.repeats < LEAST_REPEATS or is_calendar(table, name) or np.mean(table.codes[name] < 0) > 0.5:
        return Evidence.NONE
    if is_period(table, key):
        return Evidence.NONE
    record = _record(table, key)
    if len(key.columns) > 1:
        # What one of the two settles by itself says nothing about the pair.
        settled = {each for own in key.columns for each in table.going_with(table.key(own))}
        if not (record := [each for each in record if each not in settled]):
            return Evidence.DOUBT if _is_pair_of_people(table, key, settled) else Evidence.NONE
    if any(is_birth(table, each) for each in (*key.columns, *record)):
        # A birth date that goes with an order is that of the order's customer.
        is_own = any(is_birth(table, each) and table.distinct[each] > key.count / 2 for each in record)
        if is_own or (is_birth(table, name) and (record or BIRTH.search(name.lower())) and table.going_with(key)):
            return Evidence.PERSON
        if record:
            return Evidence.DOUBT
    twins = [each for each in (*key.columns, *record) if table.distinct[each] > 0.8 * key.count]
    if any(is_thing(table, each) and not is_postcode(each) for each in twins):
        return Evidence.NONE
    is_id = len(key.columns) == 1 and not is_postcode(name) and _is_id(table, key)
    is_record = key.returning >= LEAST_RETURNING and any(
        table.distinct[each] > key.count / 2 or len(key.columns) > 1 for each in record
    )
    return Evidence.DOUBT if is_id or is_record else Evidence.NONE


def _is_pair_of_people(table: FlatTable, key: Key, settled: set[str]) -> bool:
    """Two values that few share, come back together, and only together settle something, such as the sex."""
    fewest, most = sorted(table.distinct[name] for name in key.columns)
    is_rare = fewest >= 5 * MANY and most >= 0.3 * key.count
    return is_rare and key.returning >= LEAST_RETURNING and not settled.issuperset(table.going_with(key))


def _is_few_people(table: FlatTable, key: Key) -> bool:
    """A few names are often those of the staff, unless the rows are plainly theirs."""
    return bool(_record(table, key)) or (key.count >= FEWEST_PEOPLE and has_series(table, key))


def _repeats_by_chance(table: FlatTable, key: Key) -> bool:
    """Strangers share a name, or the last digits of a card, now and then. Nothing else of theirs agrees."""
    kind = table.columns[key.columns[0]].personal
    others = [name for name, each in table.columns.items() if each.personal and name not in key.columns]
    is_common = kind in (*COMMON_KINDS, "card") or bool(kind and others)
    if not is_common or key.repeats > 0.3 or np.bincount(key.groups).max() >= LEAST_ROWS + 2 * key.repeats * MANY:
        return False
    return not any(table.distinct[name] >= MANY for name in table.going_with(key))


def _record(table: FlatTable, key: Key) -> list[str]:
    """The many-valued columns that go with the key, apart from those that could be computed from it."""
    firsts = first_rows(key.groups)[:PROBED_GROUPS]
    least = min(MANY, 0.8 * key.count)

    def is_computed(name: str) -> bool:
        pairs = ((table.columns[name], table.columns[own]) for own in key.columns)
        ranks = (
            pd.DataFrame({"a": a.values[firsts], "b": b.values[firsts]}).corr("spearman").to_numpy()[0, 1]
            for a, b in pairs
            if a.reading and b.reading
        )
        return any(abs(rank) > 0.9 for rank in ranks)

    found = [name for name in table.going_with(key) if table.distinct[name] >= least]
    return [name for name in found if not is_about_people(table, name) and not is_computed(name)]


def _is_id(table: FlatTable, key: Key) -> bool:
    """An id under any header: codes, or whole numbers that are used as labels and not as amounts."""
    name = key.columns[0]
    column = table.columns[name]
    if column.type is ColumnType.IDENTIFIER or (is_about_people(table, name) and not column.personal):
        return True
    if column.type is ColumnType.CATEGORY:
        return is_code(column) and (key.count > FEW_VALUES or has_series(table, key))
    if column.type is not ColumnType.INTEGER or names_a_time(name):
        return False
    values = np.unique(column.values[~np.isnan(column.values)])
    is_numbering = len(values) > 0.9 * (np.ptp(values) + 1) and (values[0] == 1 or values[0] > 2_100)
    is_long = values[0] >= 10_000 and len(str(int(values[0]))) == len(str(int(values[-1])))
    is_long = is_long and key.repeats >= 0.4 and np.mean(values % 5 == 0) < 0.5 and key.count > FEW_VALUES
    # Beside a birth date that tells the same people apart, a number of few digits is rather a salary.
    if is_long and (values[0] >= 1e6 or all(table.distinct[each] <= 0.8 * key.count for each in _record(table, key))):
        return True
    return has_series(table, key) or (is_numbering and key.count > FEW_VALUES and _is_arbitrary(table, key))


def _is_arbitrary(table: FlatTable, key: Key) -> bool:
    """Whether what goes with a number jumps from one to the next, as with ids and not with ages."""
    firsts = first_rows(key.groups)
    firsts = firsts[np.argsort(table.columns[key.columns[0]].values[firsts])]
    for name in table.going_with(key):
        cells = table.codes[name][firsts]
        if np.count_nonzero(np.diff(cells)) > max(table.distinct[name], LEAST_ROWS) or name in _record(table, key):
            return True
    return False


def _best(table: FlatTable, keys: list[Key]) -> Key | None:
    if not keys:
        return None

    def standing(key: Key) -> tuple[int, bool, bool, float]:
        is_id = len(key.columns) == 1 and _is_id(table, key)
        is_amount = table.columns[key.columns[0]].type in NUMBERS and not is_id
        is_doubt, count = key.evidence is Evidence.DOUBT, key.count * (1 - 0.2 * is_amount)
        return key.evidence, key.repeats > 0 or key.evidence is Evidence.PERSON, is_id and is_doubt, count

    best = max(keys, key=standing)
    if best.repeats < LEAST_REPEATS:
        # The rows are people themselves. Someone whom they share is protected if the table holds their record too.
        shared = [key for key in keys if key.repeats >= LEAST_REPEATS and key.evidence >= best.evidence]
        best = max((key for key in shared if _record(table, key)), key=lambda key: key.count, default=best)
    if best.evidence < Evidence.PERSON:
        # An order or a card belongs to someone: go up to the widest key that is not of things.
        wider = [key for key in keys if key.repeats >= LEAST_REPEATS and _is_label(table, key)]
        wider = [key for key in wider if key.count < 0.8 * best.count and table.settles(best, key)]
        best = min(wider, key=lambda key: key.count, default=best)
    ids = [key for key in keys if table.columns[key.columns[0]].type is ColumnType.IDENTIFIER and key.repeats]
    ids = [key for key in ids if key.count <= 1.2 * best.count and table.settles(key, best)]
    return _sharpened(table, replace(ids[0], evidence=best.evidence) if ids else best)


def _sharpened(table: FlatTable, key: Key) -> Key:
    """Two people may share a name or a birth date, but hardly all the rest as well."""
    column = table.columns[key.columns[0]]
    if not key.repeats or (column.type is not ColumnType.DATE and column.personal not in COMMON_KINDS):
        return key
    names = [name for name in table.going_with(key) if table.distinct[name] >= min(MANY, 0.8 * key.count)]
    return replace(key, columns=(*key.columns, *names), groups=table.key(*key.columns, *names).groups)


def _is_label(table: FlatTable, key: Key) -> bool:
    column = table.columns[key.columns[0]]
    return column.personal not in ("first_name", "last_name") and key.count > FEW_VALUES


def _series_of_things(table: FlatTable, chosen: bool = False) -> Key | None:
    """Shops by week, or countries by year: things that have one row for each time."""
    kinds = (ColumnType.CATEGORY, ColumnType.IDENTIFIER, ColumnType.INTEGER)
    names = [
        name
        for name, column in table.columns.items()
        if column.type in kinds and 2 <= table.distinct[name] <= table.rows / 3 and not is_time(table, name)
        if column.type is not ColumnType.INTEGER or names_a_thing(name) or np.nanmin(column.values) == 1
        if table.codes[name].min() >= 0 and (chosen or not is_about_people(table, name))
    ][:6]
    if not any(is_time(table, name) for name in table.columns):
        return None
    for columns in (*((name,) for name in names), *itertools.combinations(names, 2)):
        if has_series(table, key := table.key(*columns)):
            return replace(key, listed=True)
    return None
