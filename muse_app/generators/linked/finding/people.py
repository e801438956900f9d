"""Who the rows of a flat table are about.

A key is a column, or a few, that tells people apart. It is known by what it holds (names, e-mail addresses, ids), or by
what goes with it: a birth date that always comes with one postcode and one salary is a person, under any header.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.generators.encoding.binning import LEAST_ROWS
from muse_app.generators.linked.finding.real import (
    COMMON_KINDS,
    NUMBERS,
    codes_of,
    combined,
    first_rows,
    groups_of,
    shared_share,
)
from muse_app.generators.schema import personal
from muse_app.generators.schema.column_types import INVENTED, ColumnType, TypedColumn
from muse_app.generators.schema.headers import names_a_person, names_a_thing, names_a_time, words_of
from muse_app.generators.schema.type_guessing import FEW_VALUES
from muse_app.progress import Progress

NOBODY = "none"
#: With fewer values than this, only plain evidence makes a column a person.
MANY = 20
FEWEST_PEOPLE = 10
#: Below this share of rows that repeat a key, people are counted, but the table is not split.
LEAST_REPEATS = 0.05
#: A column goes with a key if it changes under it less than this share of what chance would make it.
SLIPS = 0.15
#: Values that only go together are a person's if this share of them come back. Fewer meet by chance.
LEAST_RETURNING = 0.4
PROBED_GROUPS = 2_000
YEAR = 365.25 * 86_400
_SUBJECT = re.compile(r"(u?subj(ect)?|sujet|sujeto|proband)(id|no|nr|number)?")
_BIRTH = re.compile(
    r"birth|born|dob\b|geb(urt|or|oor)|naiss|nacim|nasci|urodz|naroz|f[oø]d(el|sel|d)|рожд|出生|生年|생년"
)


class Evidence(IntEnum):
    NONE = 0
    DOUBT = 1  # an id, or values that go together
    DETAIL = 2  # a card, an address, a surname
    PERSON = 3


@dataclass(frozen=True, eq=False)
class Key:
    """`groups` numbers the rows that agree in `columns`. A `listed` key is of things, which stay real."""

    columns: tuple[str, ...]
    groups: np.ndarray
    evidence: Evidence = Evidence.NONE
    listed: bool = False
    #: The first column only names the groups, and is no figure to learn.
    is_id: bool = False

    @cached_property
    def count(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def repeats(self) -> float:
        return 1 - self.count / len(self.groups)

    @property
    def returning(self) -> float:
        """The share of the groups that have more than one row."""
        return float(np.mean(np.bincount(self.groups) > 1))


class FlatTable:
    """A table's columns, with their cells as numbers."""

    def __init__(self, columns: Sequence[TypedColumn]) -> None:
        self.columns = {column.name: column for column in columns}
        self.codes = {column.name: codes_of(column) for column in columns}
        self.distinct = {name: int(codes.max()) + 1 for name, codes in self.codes.items()}
        self.rows = len(columns[0].cells.column)

    def key(self, *names: str) -> Key:
        codes = [self.codes[name] for name in names]
        return Key(names, groups_of(np.where(np.max(codes, axis=0) < 0, -1, combined(*codes))))

    def going_with(self, key: Key) -> list[str]:
        """The columns that the key settles, and not by chance. Each group has one vote, however many rows it has."""
        firsts, lasts = first_rows(key.groups), len(key.groups) - 1 - first_rows(key.groups[::-1])
        order = np.random.default_rng(0).permutation(np.flatnonzero(firsts != lasts))[:PROBED_GROUPS]
        firsts, lasts, found = firsts[order], lasts[order], []
        for name, codes in self.codes.items():
            by_chance = np.count_nonzero(codes[firsts] != np.roll(codes[lasts], 1))
            changes = np.count_nonzero(codes[firsts] != codes[lasts])
            if name not in key.columns and by_chance >= min(10, max(len(order), 3)) and changes <= SLIPS * by_chance:
                found.append(name)
        return found

    def settles(self, key: Key, other: Key) -> bool:
        """Whether the rows of each of the key's groups lie, but for slips, in one of the other's."""
        slips = int(np.count_nonzero(other.groups != other.groups[first_rows(key.groups)][key.groups]))
        return key.count >= other.count and slips <= SLIPS * (self.rows - key.count)

    def is_thing(self, name: str) -> bool:
        """Towns, products and the like: by the header, or words that are not people's."""
        column = self.columns[name]
        if column.type is ColumnType.PERSONAL or names_a_person(name) or _is_about_people(self, name):
            return False
        is_worded = column.type is ColumnType.CATEGORY and not _is_code(column)
        return is_worded or (names_a_thing(name) and shared_share(self.codes[name], None) >= 0.5)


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
    if things and names_a_thing(things.columns[0]) and table.settles(things, best) and not _has_birth(table, best):
        return things  # Each shop has its manager, and the rows are still the shops'.
    return replace(best, is_id=_is_id(table, best))


def _has_birth(table: FlatTable, key: Key) -> bool:
    return any(_is_birth(table, name) for name in table.going_with(key))


def _candidates(table: FlatTable) -> Iterator[Key]:
    varied = [name for name, count in table.distinct.items() if count >= LEAST_ROWS]
    yield from (table.key(name) for name in varied if table.distinct[name] >= MANY or _is_about_people(table, name))
    kinds = {column.personal: name for name, column in reversed(table.columns.items())}
    if "first_name" in kinds and "last_name" in kinds:
        yield table.key(kinds["last_name"], kinds["first_name"])
    # Among many people no one attribute is theirs alone, but two together are.
    repeating = [name for name in varied if MANY <= table.distinct[name] <= 0.7 * table.rows]
    learnt = [name for name in repeating if table.columns[name].type not in INVENTED and not _is_calendar(table, name)]
    learnt = [name for name in learnt if not _is_about_people(table, name)]
    for pair in itertools.combinations(sorted(learnt, key=lambda name: -table.distinct[name])[:4], 2):
        yield table.key(*pair)


def _is_about_people(table: FlatTable, name: str) -> bool:
    column = table.columns[name]
    if column.type is ColumnType.PERSONAL:
        return column.personal == "card" or not column.cells.probe.str.contains(r"\*\*").all()
    # A subject is a person where it is a number, and a lesson where it is a word.
    is_subject = bool(_SUBJECT.fullmatch("".join(words_of(name)))) and _is_code(column)
    return is_subject or (column.type is ColumnType.IDENTIFIER and names_a_person(name))


def _weigh(table: FlatTable, key: Key) -> Evidence:
    name, column = key.columns[0], table.columns[key.columns[0]]
    if _is_about_people(table, name):
        if np.mean(table.codes[name] < 0) > 0.5 or (table.distinct[name] < MANY and not _is_few_people(table, key)):
            return Evidence.NONE
        if column.personal == "first_name" and not _record(table, key):
            return Evidence.DOUBT if key.repeats > 0.5 and not _has_row_id(table) else Evidence.NONE
        is_sure = column.personal in (None, "email") or len(key.columns) > 1 or names_a_person(name)
        is_name = column.personal == "name" and personal.judge(column.cells).about == "people"
        return Evidence.PERSON if is_sure or is_name else Evidence.DETAIL
    if key.repeats < LEAST_REPEATS or _is_calendar(table, name) or np.mean(table.codes[name] < 0) > 0.5:
        return Evidence.NONE
    if _is_period(table, key):
        return Evidence.NONE
    record = _record(table, key)
    if any(_is_birth(table, each) for each in (*key.columns, *record)):
        # A birth date that goes with an order is that of the order's customer.
        is_own = any(_is_birth(table, each) and table.distinct[each] > key.count / 2 for each in record)
        if is_own or (_is_birth(table, name) and (record or _BIRTH.search(name.lower())) and table.going_with(key)):
            return Evidence.PERSON
        if record:
            return Evidence.DOUBT
    twins = [each for each in (*key.columns, *record) if table.distinct[each] > 0.8 * key.count]
    if any(table.is_thing(each) and not _is_postcode(each) for each in twins):
        return Evidence.NONE
    is_id = len(key.columns) == 1 and not _is_postcode(name) and _is_id(table, key)
    if len(key.columns) > 1:
        # What one of the two settles by itself says nothing about the pair.
        settled = {each for own in key.columns for each in table.going_with(table.key(own))}
        twins = record = [each for each in record if each not in settled]
    is_record = key.returning >= LEAST_RETURNING and any(each in twins for each in record)
    return Evidence.DOUBT if is_id or is_record else Evidence.NONE


def _is_few_people(table: FlatTable, key: Key) -> bool:
    """A few names are often those of the staff, unless the rows are plainly theirs."""
    return bool(_record(table, key)) or (key.count >= FEWEST_PEOPLE and _has_series(table, key))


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
    return [name for name in found if not _is_about_people(table, name) and not is_computed(name)]


def _is_id(table: FlatTable, key: Key) -> bool:
    """An id under any header: codes, or whole numbers that are used as labels and not as amounts."""
    name = key.columns[0]
    column = table.columns[name]
    if column.type is ColumnType.IDENTIFIER or (_is_about_people(table, name) and not column.personal):
        return True
    if column.type is ColumnType.CATEGORY:
        return _is_code(column) and (key.count > FEW_VALUES or _has_series(table, key))
    if column.type is not ColumnType.INTEGER or names_a_time(name):
        return False
    values = np.unique(column.values[~np.isnan(column.values)])
    is_numbering = len(values) > 0.9 * (np.ptp(values) + 1) and (values[0] == 1 or values[0] > 2_100)
    is_long = values[0] >= 10_000 and len(str(int(values[0]))) == len(str(int(values[-1])))
    is_long = is_long and key.repeats >= 0.4 and np.mean(values % 5 == 0) < 0.5 and key.count > FEW_VALUES
    # Beside a birth date that tells the same people apart, a number of few digits is rather a salary.
    if is_long and (values[0] >= 1e6 or all(table.distinct[each] <= 0.8 * key.count for each in _record(table, key))):
        return True
    return _has_series(table, key) or (is_numbering and key.count > FEW_VALUES and _is_arbitrary(table, key))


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
        if column.type in kinds and 2 <= table.distinct[name] <= table.rows / 3 and not _is_time(table, name)
        if column.type is not ColumnType.INTEGER or names_a_thing(name) or np.nanmin(column.values) == 1
        if table.codes[name].min() >= 0 and (chosen or not _is_about_people(table, name))
    ][:6]
    if not any(_is_time(table, name) for name in table.columns):
        return None
    for columns in (*((name,) for name in names), *itertools.combinations(names, 2)):
        if _has_series(table, key := table.key(*columns)):
            return replace(key, listed=True)
    return None


def _has_series(table: FlatTable, key: Key) -> bool:
    """Whether the groups share their times, and none has a time twice."""
    times = [name for name in table.columns if name not in key.columns and _is_time(table, name)][:4]
    for names in (*((name,) for name in times), *itertools.combinations(times, 2)):
        moments = combined(*(table.codes[name] for name in names))
        is_full = moments.max() >= 2 and table.rows >= max(0.3 * key.count, 1.5) * (moments.max() + 1)
        if is_full and combined(key.groups, moments).max() + 1 == table.rows:
            return True
    return False


def _has_row_id(table: FlatTable) -> bool:
    return any(table.distinct[name] == table.rows for name, each in table.columns.items() if each.type in INVENTED)


def _is_code(column: TypedColumn) -> bool:
    return bool(column.cells.probe.str.fullmatch(r"(?!-?\d*[.,]\d+$)\S*\d\S*( \S*\d\S*)?").mean() >= 0.9)


def _is_postcode(name: str) -> bool:
    return bool(re.search(r"post(al|code|leit|n)|\b(zip(code)?|plz|cap|cep|psc)\b", " ".join(words_of(name))))


def _is_time(table: FlatTable, name: str) -> bool:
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


def _is_calendar(table: FlatTable, name: str) -> bool:
    """Days or weeks that follow each other. What goes with them is the weather, and no person."""
    column = table.columns[name]
    if not _is_time(table, name) or not column.reading or _BIRTH.search(name.lower()):
        return False
    steps = np.diff(np.unique(column.values[~np.isnan(column.values)]))
    return len(steps) < 2 or bool(np.mean(steps <= 1.15 * steps.min()) >= 0.5)


def _is_period(table: FlatTable, key: Key) -> bool:
    """Weeks or months under a label: each has a stretch of some date to itself."""
    for column in (column for column in table.columns.values() if column.type is ColumnType.DATE):
        ends = pd.Series(column.values).groupby(key.groups).agg(["min", "max"]).dropna().sort_values("min").to_numpy()
        if len(ends) > 1 and np.mean(ends[1:, 0] > ends[:-1, 1]) > 0.95 and np.mean(ends[:, 1] > ends[:, 0]) > 0.5:
            return True
    return False


def _is_birth(table: FlatTable, name: str) -> bool:
    column = table.columns[name]
    if column.type is not ColumnType.DATE or _is_calendar(table, name):
        return False
    return bool(_BIRTH.search(name.lower())) or np.ptp(np.nanpercentile(column.values, [5, 95])) > 20 * YEAR
