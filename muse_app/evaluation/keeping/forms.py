"""How cells are written: their layout, and their check digits."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

import pandas as pd
from stdnum import iban, luhn

from muse_app.evaluation.report import Expectation
from muse_app.generators.schema.column_types import INVENTED, MODELLED, ColumnType

JUDGED_CELLS = 2_000
# A column has a form if its layouts are so few that this share of its cells share theirs with several others.
LEAST_REGULAR, LEAST_ALIKE = 0.98, 5
_OFFSET = r":\d\d(?:\.\d+)? ?(?:Z|[+-]\d\d:?\d\d)$"
_CHECK_DIGITS: dict[str, Callable[[str], bool]] = {
    "is a valid IBAN": iban.is_valid,
    "has a valid check digit": lambda text: luhn.is_valid(text.replace(" ", "").replace("-", "")),
}


def forms(real: pd.DataFrame, synthetic: pd.DataFrame, types: Mapping[str, ColumnType]) -> Iterator[Expectation]:
    """Of frames as they were read. A column that a workbook holds as numbers or dates has no spelling to compare."""
    for name in (name for name, kind in types.items() if name in synthetic and kind in MODELLED | INVENTED):
        known, made = _texts(real[name]), _texts(synthetic[name])
        if known.empty or made.empty or known.str.contains(r"\d").mean() < 0.9:
            continue
        if types[name] is ColumnType.DATE:
            # Another spelling of a date is no fault, as a spreadsheet's saving gives one.
            if known.str.contains(_OFFSET).mean() >= LEAST_REGULAR:
                yield Expectation("form", f"“{name}” has its time zone", made.str.contains(_OFFSET).mean())
            continue
        for words, is_valid in _CHECK_DIGITS.items() if types[name] in INVENTED else ():
            if known.nunique() >= 20 and known.drop_duplicates().head(100).map(is_valid).mean() >= LEAST_REGULAR:
                yield Expectation("form", f"“{name}” {words}", made.head(500).map(is_valid).mean())
        layouts = _layouts(known)
        is_plain = layouts.isin(["9", ""]).all()
        is_regular = (layouts.map(layouts.value_counts()) >= LEAST_ALIKE).mean() >= LEAST_REGULAR
        if is_regular and not is_plain and known.str.count(r"[^\W\d_]{2,}").mean() <= 2:
            yield Expectation("form", f"“{name}” is written as in the real table", _layouts(made).isin(layouts).mean())


def _texts(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iufbM":
        return pd.Series([], dtype="str")
    texts = column.iloc[:: max(len(column) // JUDGED_CELLS, 1)].astype("str").dropna().str.strip()
    return texts[texts != ""]


def _layouts(texts: pd.Series) -> pd.Series:
    """The signs of a cell in their order, with each number as 9 and each word as a. "75.3 kg" gives "9 a"."""
    numbered = texts.str.replace(r"\d+([.,'’]\d+)*", "9", regex=True).str.replace(r"^[-+]9", "9", regex=True)
    return numbered.str.replace(r"[^\W\d_]+", "a", regex=True).str.replace(r"[a9]{2,}", "x", regex=True)
