"""What the user fixes about the rows ("only region = North"), as typed and as values."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from muse_app.arrays import Array, namespace
from muse_app.errors import UserError
from muse_app.generators.encoding.calendar import DAY
from muse_app.generators.schema.column_types import WORDS, Values, every_row
from muse_app.generators.schema.forms import all_readings
from muse_app.tables.values.readings import fold
from muse_app.tables.values.style import Style

Conditions = Mapping[str, Any]
"""For each column a value ("" for blank), or for numbers and dates a (lowest, highest) pair with None for no limit."""

LISTED_LABELS = 8


class Infeasible(UserError):
    """The conditions cannot be met, or cannot be understood."""


@dataclass(frozen=True)
class Limit:
    """A condition on values in the form that codecs use. NaN at both ends asks for blanks."""

    column: str
    low: float
    high: float

    def admits(self, values: Array) -> Array:
        return namespace(values).isnan(values) if np.isnan(self.low) else (values >= self.low) & (values <= self.high)


def parse_conditions(lines: Iterable[str]) -> dict[str, Any]:
    """Conditions from lines such as "region = North", "age >= 30" and "age <= 40"."""
    conditions: dict[str, Any] = {}
    for line in lines:
        if not (parts := re.fullmatch(r"\s*(.*?[^\s!<>])\s*(>=|<=|==?)\s*(.*?)\s*", line, re.DOTALL)):
            raise Infeasible(f"“{line}” is not a condition. Write COLUMN = VALUE, COLUMN >= VALUE or COLUMN <= VALUE.")
        name, sign, value = parts.groups()
        if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
            value = value[1:-1]
        earlier, end = conditions.get(name, (None, None)), int(sign == "<=")
        if name in conditions and (sign[0] == "=" or not isinstance(earlier, tuple) or earlier[end] is not None):
            raise Infeasible(f"There are two conditions on “{name}”. Give it one value, or one range.")
        conditions[name] = value if sign[0] == "=" else (earlier[0], value) if end else (value, earlier[1])
    return conditions


def resolve(conditions: Conditions, styles: Mapping[str, Style], labels: Mapping[str, Sequence[str]]) -> list[Limit]:
    """`styles` has the columns that can be fixed, and `labels` the values of those that are categories."""
    limits = []
    for typed_name, wanted in conditions.items():
        names = list(styles)
        if (place := _find(typed_name, names)) is None:
            raise Infeasible(f"“{typed_name}” is not a column that can be fixed. Choose one of: {_listing(names)}.")
        name = names[place]
        if wanted is None or (isinstance(wanted, str) and not wanted.strip()):
            limits.append(Limit(name, np.nan, np.nan))
        elif name in labels:
            limits.append(_label_limit(name, wanted, labels[name]))
        else:
            limits.append(_range_limit(name, wanted, styles[name]))
    return limits


def meets(table: Values, limits: Sequence[Limit]) -> Array:
    met = every_row(table)
    for limit in limits:
        met &= limit.admits(table[limit.column])
    return met


def _find(text: str, among: Sequence[str]) -> int | None:
    for wanted, options in ((text, list(among)), (fold([text])[0], fold(among))):
        if wanted in options:
            return options.index(wanted)
    return None


def _listing(texts: Sequence[str]) -> str:
    return ", ".join(texts[:LISTED_LABELS]) + (" and others" if len(texts) > LISTED_LABELS else "")


def _label_limit(name: str, wanted: Any, labels: Sequence[str]) -> Limit:
    if isinstance(wanted, tuple | list):
        raise Infeasible(f"“{name}” is a category, so it takes one value and not a range.")
    if (place := _find(str(wanted), labels)) is None:
        raise Infeasible(f"The generator never gives “{wanted}” in “{name}”. It gives: {_listing(labels) or 'blanks'}.")
    return Limit(name, place, place)


def _range_limit(name: str, wanted: Any, style: Style) -> Limit:
    ends = wanted if isinstance(wanted, tuple | list) else (wanted, wanted)
    if len(ends) != 2:
        raise Infeasible(f"A range for “{name}” needs a lowest and a highest value.")
    low = -np.inf if ends[0] in (None, "") else _read(name, ends[0], style)[0]
    high = np.inf if ends[1] in (None, "") else _read(name, ends[1], style)[1]
    if low > high:
        raise Infeasible(f"The lowest value for “{name}” is above the highest. Swap them.")
    return Limit(name, low, high)


def _read(name: str, value: Any, style: Style) -> tuple[float, float]:
    """The first and last value that was meant: a day without a time lasts until midnight."""
    if style.kind != "date" and isinstance(value, int | float | np.number):
        return float(value), float(value)
    text = value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)
    found = [each for each in all_readings(pd.Series([text], dtype="str")) if each.style.kind == style.kind]
    found = [each for each in found if (each.style.has_day, each.style.joint) == (style.has_day, style.joint)]
    # Where the text can mean two things, it is spelled as the column is.
    found = [each for each in found if _habits(each.style) == _habits(style)] or found
    if not found:
        raise Infeasible(f"“{name}” holds {WORDS[style.kind]}, and “{value}” cannot be read as such.")
    if len(found) > 1 and found[0].ambiguous:
        raise Infeasible(f"“{value}” can be read in two ways. Write it as the column “{name}” does.")
    start = float(found[0].values[0])
    is_whole_day = found[0].style.has_day and not found[0].style.has_time
    return start, start + (DAY - 1e-3) * is_whole_day


def _habits(style: Style) -> str:
    return "".join(re.findall("[dmy]", style.pattern.lower())[:3]) if style.kind == "date" else style.decimal_mark
