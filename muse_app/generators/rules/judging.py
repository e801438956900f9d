"""Whether real rows follow a formula, and whether that could be an accident."""

from __future__ import annotations

import numpy as np
import pandas as pd

from muse_app.generators.rules.formulas import Arithmetic, Formula
from muse_app.generators.schema.column_types import Values

# A relation is no accident if unrelated columns would break it in this many of the probed rows.
LEAST_SURPRISE = 20
# The share of rows that may break a formula or a pattern of blanks that is found, and any rule that the user adds.
EXCEPTIONS, ADDED_EXCEPTIONS = 0.03, 0.1


def probe_rows(rows: int, most: int) -> np.ndarray:
    return np.random.default_rng(0).choice(rows, min(rows, most), replace=False)


def unusual_count(values: np.ndarray) -> int:
    """How many cells differ from the commonest."""
    return len(values) - int(np.bincount(pd.factorize(values, use_na_sentinel=False)[0]).max(initial=0))


def misses(formula: Formula, target: np.ndarray, table: Values, labels: list[str] | None = None) -> np.ndarray:
    """A mask of the filled cells that are not what the formula gives."""
    fits = np.isclose(formula.compute(table, labels or []), target, rtol=1e-14, atol=0)
    if isinstance(formula, Arithmetic):
        fits |= abs(formula.unrounded(table) - target) <= formula.slack
    return ~fits & ~np.isnan(target)


def is_rule(
    formula: Formula, target: np.ndarray, table: Values, exceptions: float, labels: list[str] | None = None
) -> bool:
    """The exceptions must also be few beside the cells that a constant would miss."""
    known = target[~np.isnan(target)]
    unusual, missed = unusual_count(known), misses(formula, target, table, labels).sum()
    return unusual >= LEAST_SURPRISE and missed <= exceptions * min(len(known), 2 * unusual)
