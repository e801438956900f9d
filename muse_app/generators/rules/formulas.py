"""The ways in which one column can follow from others. Each computes it, also on a GPU, and says how in words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from muse_app.arrays import Array, divide, filled, look_up, namespace, places_in
from muse_app.generators.encoding import calendar
from muse_app.generators.encoding.calendar import DAY, whole
from muse_app.generators.encoding.codecs import from_ticks
from muse_app.generators.schema.column_types import Values

Cell = str | float | None
"""A category's label, a number, or blank."""
Labels = Mapping[str, Sequence[str]]
"""What the positions in each category column stand for."""
Factors = tuple[tuple[str, int], ...]
"""Columns with their powers."""
Rounding = Literal["nearest", "even", "down", "up"]

UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": DAY, "weeks": 7 * DAY}
UNITS |= {"years of 365 days": 365 * DAY, "years of 365.25 days": 31_557_600, "months of 30 days": 30 * DAY}
CALENDAR_UNITS = ("calendar days", "full years", "full months", "calendar years", "calendar months")
LISTED_CELLS = 4


def rounded(values: Array, decimals: int, grid: int, rounding: Rounding) -> Array:
    """To a multiple of `grid` ticks. "nearest" takes a half away from zero, as bookkeeping does."""
    xp, steps = namespace(values), divide(values * 10.0**decimals, grid)
    noise = 1e-7 + abs(steps) * 1e-15
    if rounding == "nearest":
        steps = xp.sign(steps) * xp.floor(abs(steps) + 0.5 + noise) + 0 * steps
    elif rounding == "even":
        steps = xp.round(steps)
    else:
        steps = xp.floor(steps + noise) if rounding == "down" else xp.ceil(steps - noise)
    return from_ticks(steps * grid, decimals)


def as_values(cells: Sequence[Cell], labels: Sequence[str]) -> np.ndarray:
    return np.array([labels.index(cell) if isinstance(cell, str) else cell for cell in cells], dtype=float)


@dataclass(frozen=True)
class Arithmetic:
    """A sum of `terms`: each a number times some columns. A blank counts as 0 in the `optional` columns.

    A cell that misses the unrounded sum by at most `slack` still keeps the rule. Division by 0 gives `undefined`.
    """

    terms: tuple[tuple[float, Factors], ...]
    decimals: int
    grid: int = 1
    rounding: Rounding = "nearest"
    slack: float = 0.0
    optional: tuple[str, ...] = ()
    undefined: float | None = None

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for _, factors in self.terms for name, _ in factors))

    def compute(self, table: Values, labels: Sequence[str] = ()) -> Array:
        return rounded(self.unrounded(table), self.decimals, self.grid, self.rounding)

    def unrounded(self, table: Values) -> Array:
        xp = namespace(table[self.inputs[0]])
        cells = {name: xp.nan_to_num(table[name]) if name in self.optional else table[name] for name in self.inputs}
        total, undefined = filled(0, "float64", cells[self.inputs[0]]), filled(False, "bool", cells[self.inputs[0]])
        for number, factors in self.terms:
            term: Any = 1.0
            for name, power in factors:
                for _ in range(abs(power)):
                    term = term * cells[name] if power > 0 else term / xp.where(cells[name] == 0, 1.0, cells[name])
                undefined |= (cells[name] == 0) & (power < 0)
            total = total + term * number
        return xp.where(undefined, np.nan if self.undefined is None else self.undefined, total)

    def __str__(self) -> str:
        text = " ".join(f"{'−' if number < 0 else '+'} {_term(abs(number), factors)}" for number, factors in self.terms)
        return f"= {text.removeprefix('+ ')}{_rounding(self.rounding)}"


@dataclass(frozen=True)
class DatePart:
    """A part of a date, read `offset` seconds east of UTC: the number itself, or what `cells` pairs it with."""

    date: str
    part: str
    offset: int = 0
    cells: tuple[tuple[float, Cell], ...] = ()

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.date,)

    def compute(self, table: Values, labels: Sequence[str] = ()) -> Array:
        parts = calendar.PARTS[self.part](table[self.date] + self.offset)
        if not self.cells:
            return parts
        keys, cells = zip(*self.cells, strict=True)
        return look_up(as_values([*cells, None], labels), places_in(np.array(keys, dtype=float), parts))

    def __str__(self) -> str:
        return f"{'follows' if self.cells else 'is'} the {self.part} of “{self.date}”"


@dataclass(frozen=True)
class Shift:
    """One of `calendar.ANCHORS` of a date, some months and seconds later."""

    date: str
    anchor: str
    offset: int = 0
    months: int = 0
    seconds: float = 0

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.date,)

    def compute(self, table: Values, labels: Sequence[str] = ()) -> Array:
        moments = table[self.date] + self.offset
        if self.months:
            days = whole(moments, DAY)
            moments = moments + (calendar.add_months(days, self.months) - days) * DAY
        return calendar.ANCHORS[self.anchor](moments) + self.seconds

    def __str__(self) -> str:
        unit = next((name for name in ("days", "hours", "minutes") if self.seconds % UNITS[name] == 0), "seconds")
        months = _plus(self.months, "months") if self.months % 12 else _plus(self.months // 12, "years")
        return (
            f"is {self.anchor} “{self.date}”".replace("is  ", "is ") + months + _plus(self.seconds / UNITS[unit], unit)
        )


@dataclass(frozen=True)
class Span:
    """The time from `start` to `end`, which is a column or a fixed day in seconds, in one of the units."""

    start: str
    end: str | float
    unit: str
    decimals: int = 0
    rounding: Rounding = "down"
    plus: int = 0

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.start, self.end) if isinstance(self.end, str) else (self.start,)

    def compute(self, table: Values, labels: Sequence[str] = ()) -> Array:
        start = table[self.start]
        end = table[self.end] if isinstance(self.end, str) else filled(self.end, "float64", start)
        if self.unit in UNITS:
            return rounded(divide(end - start, UNITS[self.unit]), self.decimals, 1, self.rounding) + self.plus
        start, end = whole(start, DAY), whole(end, DAY)
        if self.unit == "calendar days":
            return end - start + self.plus
        first, last, months = calendar.month_of(start), calendar.month_of(end), 12 if "years" in self.unit else 1
        if self.unit.startswith("calendar"):
            return whole(last, months) - whole(first, months) + self.plus
        last = namespace(last).where(calendar.day_of_month(end) < calendar.day_of_month(start), last - 1, last)
        return whole(last - first, months) + self.plus

    def __str__(self) -> str:
        end = f"“{self.end}”" if isinstance(self.end, str) else np.datetime64(int(self.end // DAY), "D")
        return f"is the {self.unit} from “{self.start}” to {end}{_plus(self.plus, '')}"


@dataclass(frozen=True)
class Blanks:
    """The cells of `by` beside which a column is always `blank`, and always `filled`. `rest` says so of all others."""

    by: str
    blank: tuple[Cell, ...]
    filled: tuple[Cell, ...] = ()
    rest: Literal["blank", "filled", ""] = ""
    words: tuple[str, ...] = ()  # for no and yes

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.by,)

    def masks(self, table: Values, labels: Sequence[str]) -> tuple[Array, Array]:
        """The rows that must be blank, and those that must be filled."""
        blank, full = (places_in(as_values(cells, labels), table[self.by]) >= 0 for cells in (self.blank, self.filled))
        return ~full if self.rest == "blank" else blank, ~blank if self.rest == "filled" else full

    def __str__(self) -> str:
        sides = [(word, cells) for word, cells in (("blank", self.blank), ("filled", self.filled)) if cells]
        when = "exactly when" if self.rest else "whenever"
        return "is " + ", and ".join(f"{word} {when} “{self.by}” is {self._listing(cells)}" for word, cells in sides)

    def _listing(self, cells: Sequence[Cell]) -> str:
        cells = [self.words[int(cell)] if self.words and cell is not None else cell for cell in cells]
        texts = [
            "blank" if cell is None else f"“{cell}”" if isinstance(cell, str) else f"{cell:.15g}" for cell in cells
        ]
        if len(texts) > LISTED_CELLS + 1:
            texts[LISTED_CELLS:] = [f"one of {len(texts) - LISTED_CELLS} others"]
        return " or ".join(filter(None, (", ".join(texts[:-1]), texts[-1])))


Formula = Arithmetic | DatePart | Shift | Span


def from_json(data: Mapping[str, Any]) -> Formula | Blanks:
    """The inverse of `dataclasses.asdict`."""
    for kind in (Arithmetic, DatePart, Shift, Span, Blanks):
        if set(data) == {field.name for field in fields(kind)}:
            return kind(**{name: _frozen(value) for name, value in data.items()})
    raise ValueError("formula")


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def _term(number: float, factors: Factors) -> str:
    above, below = (
        [f"“{name}”{'²' * (abs(power) == 2)}" for name, power in factors if power * sign > 0] for sign in (1, -1)
    )
    if above and len(f"{1 / number:.9g}") + 2 < len(f"{number:.9g}"):
        below.append(f"{1 / number:.9g}")
    elif number != 1 or not above:
        above.insert(0, f"{number:.9g}")
    return " ÷ ".join([" × ".join(above), *below])


def _rounding(rounding: Rounding) -> str:
    return f", rounded {rounding}" if rounding in ("down", "up") else ""


def _plus(amount: float, unit: str) -> str:
    unit = unit.removesuffix("s") if abs(amount) == 1 else unit
    return f" {'plus' if amount > 0 else 'minus'} {abs(amount):.12g} {unit}".rstrip() if amount else ""
