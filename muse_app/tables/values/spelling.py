"""Numbers and dates as text in a column's own habits."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from muse_app.tables.values.months import month_names

DATE_CODE = re.compile(r"(%-?[A-Za-z])")

PAIR = 10_000
"""A pair such as 125/80 is one number: the first times this, plus the second."""

StyleKind = Literal["text", "number", "date", "boolean"]


@dataclass(frozen=True)
class Habits:
    """The spelling of a column. It holds signs, patterns and dictionary words, never a cell's value."""

    kind: StyleKind = "text"
    #: Decimals that the values need: 0 for "41.0", 3 for "12.5%" (0.125). For dates, those of the seconds.
    decimals: int = 0
    #: Decimals written even when they are zeros: 1 for "41.0", 0 to drop them. None writes all of `decimals`.
    shown_decimals: int | None = None
    decimal_mark: str = "."
    thousands_mark: str = ""
    #: Digits before the decimal mark, filled with zeros: 5 for the postcode 01067.
    padding: int = 0
    #: Currency or percent signs, with the space that parts them from the number.
    prefix: str = ""
    suffix: str = ""
    #: What stands before and after a negative number: ("(", ")") in accounts.
    negative: tuple[str, str] = ("-", "")
    #: Codes as in strftime: %Y %y %m %b %B %d %H %I %M %S %f %p, and %-d and the like for no leading zero.
    pattern: str = "%Y-%m-%d"
    #: The language of month names, as `months.month_names` takes it.
    language: str = "en"
    #: Minutes east of UTC of the time zone that `pattern` names. Values are in UTC.
    utc_offset: int = 0
    #: The words for no and yes.
    words: tuple[str, str] = ("False", "True")
    #: Whether the cells are text even in a spreadsheet: a number with a unit, a pair, or a duration.
    worded: bool = False
    #: What joins the `fields` of a pair, or ":" for a duration, whose value counts its last field.
    joint: str = ""
    fields: int = 1
    #: How the exponent 1 is written ("e+01", "E1"), and the fewest and most decimals before it.
    exponent: str = ""
    exponent_decimals: tuple[int, int] = (0, 0)
    #: The powers of ten from which, and below which, a number is written without an exponent all the same.
    plain_powers: tuple[int, int] = (0, 0)

    @property
    def percent(self) -> bool:
        return "%" in self.suffix

    @property
    def decimals_written(self) -> tuple[int, int]:
        """The fewest and the most digits after the decimal mark."""
        needed = max(self.decimals - 2 * self.percent, 0)
        fewest = needed if self.shown_decimals is None else self.shown_decimals
        return fewest, max(fewest, needed)

    @property
    def has_day(self) -> bool:
        return self.kind == "date" and "%y" in self.pattern.lower()

    @property
    def has_time(self) -> bool:
        return self.kind == "date" and "%M" in self.pattern


def spell_numbers(numbers: np.ndarray, style: Habits) -> pa.Array:
    if style.joint:
        return _spell_fields(numbers, style)
    if not style.exponent:
        return _spell_plainly(numbers, style)
    low, high = 10.0 ** np.array(style.plain_powers)
    plain = ~np.isfinite(numbers) | ((abs(numbers) < high) & ((abs(numbers) >= low) | (numbers == 0)) & (low < high))
    texts = _spell_plainly(np.where(plain, numbers, 0), style)
    return pc.replace_with_mask(texts, ~plain, _spell_with_exponent(numbers[~plain], style))


def _spell_fields(numbers: np.ndarray, style: Habits) -> pa.Array:
    is_duration = style.joint == ":"
    rest, fraction = np.divmod(np.rint(numbers * 10**style.decimals).astype(np.int64), 10**style.decimals)
    parts = [style.decimal_mark, _padded(fraction, style.decimals)] if style.decimals else []
    for _ in range(style.fields - 1):
        rest, field = np.divmod(rest, 60 if is_duration else PAIR)
        parts = [style.joint, _padded(field, 1 + is_duration), *parts]
    return _join(_padded(rest, style.padding), *parts, style.suffix)


def _spell_with_exponent(numbers: np.ndarray, style: Habits) -> pa.Array:
    fewest, most = style.exponent_decimals
    texts = pa.array(np.char.mod(f"%.{most}e", numbers * (100 if style.percent else 1)).tolist(), pa.string())
    changes = [(rf"(\.\d{{{fewest}}}\d*?)0*e", r"\1e"), (r"\.e", "e"), (r"\.", style.decimal_mark)]
    changes += [(r"([-+])0(\d)$", r"\1\2")] * ("0" not in style.exponent) + [(r"\+", "")] * ("+" not in style.exponent)
    for pattern, replacement in (*changes, ("e", style.exponent[0])):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return _join(style.prefix, texts, style.suffix)


def _spell_plainly(numbers: np.ndarray, style: Habits) -> pa.Array:
    fewest, most = style.decimals_written
    finite = np.isfinite(numbers)
    sizes = np.abs(np.where(finite, numbers, 0)) * (100 if style.percent else 1)
    whole, fraction = _digits(sizes, most)
    if style.padding:
        whole = pc.ascii_lpad(whole, style.padding, "0")
    if style.thousands_mark:
        backwards = pc.replace_substring_regex(pc.ascii_reverse(whole), r"(\d{3})", r"\1,")
        whole = pc.replace_substring(pc.ascii_reverse(pc.ascii_rtrim(backwards, ",")), ",", style.thousands_mark)
    parts = [style.prefix, whole]
    if most:
        fraction = pc.ascii_rpad(pc.ascii_rtrim(fraction, "0"), fewest, "0")
        parts += [pc.if_else(pc.equal(fraction, ""), "", style.decimal_mark), fraction]
    texts = _join(*parts, style.suffix)
    negative = (numbers < 0) & (sizes > 0.5 * 10.0**-most)
    if negative.any():
        texts = pc.if_else(negative, _join(style.negative[0], texts, style.negative[1]), texts)
    return texts if finite.all() else pc.if_else(finite, texts, "")


def _digits(sizes: np.ndarray, decimals: int) -> tuple[pa.Array, pa.Array]:
    """The digits before and after the decimal mark."""
    if decimals <= 18 and sizes.max(initial=0) < 10.0 ** (15 - decimals):
        whole, fraction = np.divmod(np.rint(sizes * 10.0**decimals).astype(np.int64), 10**decimals)
        return _padded(whole, 1), _padded(fraction, decimals)
    # Scaling would pass the 15 digits that a float holds exactly, so take the shortest text that reads back the same.
    texts = pa.array(sizes).cast(pa.string())
    awkward = pc.match_substring_regex(texts, rf"e|\.\d{{{decimals + 1}}}")
    plain = [np.format_float_positional(size, decimals) for size in sizes[awkward.to_numpy(zero_copy_only=False)]]
    halves = pc.split_pattern(_join(pc.replace_with_mask(texts, awkward, pa.array(plain, pa.string())), "."), ".")
    return pc.list_element(halves, 0), pc.list_element(halves, 1)


def spell_dates(moments: pa.Array, style: Habits) -> pa.Array:
    step = 10 ** max(6 - style.decimals, 0)
    micros = (microseconds(moments) + step // 2) // step * step + style.utc_offset * 60_000_000
    stamps = pa.array(micros, pa.timestamp("us"))
    pieces = DATE_CODE.split(style.pattern)
    return _join(*(_field(piece, stamps, style) if index % 2 else piece for index, piece in enumerate(pieces)))


def microseconds(moments: pa.Array) -> np.ndarray:
    """Since 1970 in UTC, of timestamps or of seconds."""
    if pa.types.is_temporal(moments.type):
        return moments.cast(pa.timestamp("us"), safe=False).cast(pa.int64()).to_numpy()
    return np.rint(moments.to_numpy() * 1e6).astype(np.int64)


def _field(code: str, stamps: pa.Array, style: Habits) -> pa.Array:
    letter = code[-1]
    if letter in "bB":
        return pa.array(["", *month_names(style.language, code)]).take(pc.month(stamps))
    if letter == "p":
        return pc.if_else(pc.less(pc.hour(stamps), 12), "AM", "PM")
    if letter == "f":
        digits = _padded(stamps.cast(pa.int64()).to_numpy() % 1_000_000, 6)
        return pc.ascii_rpad(pc.utf8_slice_codeunits(digits, 0, style.decimals), style.decimals_written[1], "0")
    part = {"y": "year", "Y": "year", "m": "month", "d": "day", "H": "hour", "I": "hour", "M": "minute", "S": "second"}
    numbers = pc.call_function(part[letter], [stamps]).to_numpy()
    if letter == "Y":
        return _padded(numbers, 4)
    numbers = (numbers + 11) % 12 + 1 if letter == "I" else numbers % 100
    return _padded(np.arange(100), 1 if "-" in code else 2).take(numbers)


def _padded(numbers: np.ndarray, width: int) -> pa.Array:
    texts = pa.array(numbers).cast(pa.string())
    return pc.ascii_lpad(texts, width, "0") if width > 1 else texts


def _join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*(part for part in parts if not isinstance(part, str) or part), "")
