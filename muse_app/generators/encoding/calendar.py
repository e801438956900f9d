"""Calendar arithmetic on float64 days since 1970, with NaN for blank. It also works on a GPU."""

from __future__ import annotations

from collections.abc import Callable

from muse_app.arrays import Array, divide, namespace

DAY = 86_400
# Years that start on 1 March end with their leap day. This is the day of 1970-01-01 counted so from the year 0.
_EPOCH = 719_468


def whole(values: Array, divisor: float) -> Array:
    """Floor division that is exact on every device."""
    return namespace(values).floor(divide(values, divisor))


def remainder(values: Array, divisor: float) -> Array:
    return values - whole(values, divisor) * divisor


def weekday(days: Array) -> Array:
    """0 for Monday."""
    return remainder(days + 3, 7)


def month_start(months: Array) -> Array:
    """The first day of a month that is counted from January of the year 0."""
    year, month = whole(months - 2, 12), remainder(months - 2, 12)
    return 365 * year + whole(year, 4) - whole(year, 100) + whole(year, 400) + whole(153 * month + 2, 5) - _EPOCH


def month_of(days: Array) -> Array:
    """The inverse of `month_start`."""
    xp, guess = namespace(days), whole(days + _EPOCH + 15, 365.2425 / 12) + 2
    return xp.where(month_start(guess) > days, guess - 1, guess)


def day_of_month(days: Array) -> Array:
    return days - month_start(month_of(days)) + 1


def day_in_month(months: Array, day: Array) -> Array:
    """A month that is too short gives its last day."""
    return namespace(day).minimum(month_start(months) + day - 1, month_start(months + 1) - 1)


def add_months(days: Array, months: Array | float) -> Array:
    return day_in_month(month_of(days) + months, day_of_month(days))


def _day_of_year(days: Array) -> Array:
    return days - month_start(12 * whole(month_of(days), 12)) + 1


def _of_day(part: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda seconds: part(whole(seconds, DAY))


#: The parts of a moment in seconds, by the name that users see and model files store.
PARTS: dict[str, Callable[[Array], Array]] = {
    "year": _of_day(lambda days: whole(month_of(days), 12)),
    "quarter": _of_day(lambda days: remainder(whole(month_of(days), 3), 4) + 1),
    "month": _of_day(lambda days: remainder(month_of(days), 12) + 1),
    "weekday": _of_day(lambda days: weekday(days) + 1),
    "day of the month": _of_day(day_of_month),
    "week": _of_day(lambda days: whole(_day_of_year(days - weekday(days) + 3) + 6, 7)),
    "day of the year": _of_day(_day_of_year),
    "hour": lambda seconds: remainder(whole(seconds, 3600), 24),
    "minute": lambda seconds: remainder(whole(seconds, 60), 60),
    "year and week": _of_day(lambda days: whole(days + 3, 7)),
    "year and quarter": _of_day(lambda days: whole(month_of(days), 3)),
    "year and month": _of_day(month_of),
}

#: Moments that follow from a moment, likewise.
ANCHORS: dict[str, Callable[[Array], Array]] = {
    "": lambda seconds: seconds,
    "the day of": _of_day(lambda days: days * DAY),
    "the time of day of": lambda seconds: remainder(seconds, DAY),
    "the start of the hour of": lambda seconds: whole(seconds, 3600) * 3600,
    "the Monday of the week of": _of_day(lambda days: (days - weekday(days)) * DAY),
    "the first day of the month of": _of_day(lambda days: month_start(month_of(days)) * DAY),
    "the last day of the month of": _of_day(lambda days: (month_start(month_of(days) + 1) - 1) * DAY),
    "the first day of the year of": _of_day(lambda days: (days - _day_of_year(days) + 1) * DAY),
}
