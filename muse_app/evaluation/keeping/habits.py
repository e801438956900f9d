"""Calendars and ranges: where the real table's dates and numbers never go."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from muse_app.evaluation.coding import as_floats, is_quantity
from muse_app.evaluation.report import Expectation

# A habit is no accident if, without it, this many real rows would lie elsewhere.
LEAST_SURPRISE = 25
MOST_GROUPS, LEAST_GROUP_ROWS = 200, 20
MOST_COLUMNS = 30
_PARTS = {
    "day_of_week": (7, "on the same days of the week"),
    "hour": (24, "in the same hours of the day"),
    "day": (28, "on the same days of the month"),
    "month": (12, "in the same months"),
}


def calendars(real: pd.DataFrame, synthetic: pd.DataFrame) -> Iterator[Expectation]:
    """Of typed frames."""
    dates = [name for name in real.columns if real[name].dtype.kind == "M"][:MOST_COLUMNS]
    for name, (part, (levels, words)) in itertools.product(dates, _PARTS.items()):
        known, made = (getattr(frame[name].dropna().dt, part).to_numpy() for frame in (real, synthetic))
        seen = np.unique(known)
        is_only_a_day = part == "hour" and not known.any()
        # Rows that share a date are no evidence, so only different dates count.
        if real[name].nunique() * (1 - len(seen) / levels) >= LEAST_SURPRISE and len(made) and not is_only_a_day:
            yield Expectation("calendar", f"“{name}” falls {words} as in the real table", np.isin(made, seen).mean())
    for first, second in itertools.combinations(dates, 2):
        known, made = (as_floats(frame[second]) - as_floats(frame[first]) for frame in (real, synthetic))
        unrelated = as_floats(real[second]) - np.random.default_rng(0).permutation(as_floats(real[first]))
        if _is_tight(_within(known, unrelated)) and len(inside := _within(known, made)):
            text = f"“{first}” and “{second}” lie as close together as in the real table"
            yield Expectation("calendar", text, inside.mean())


def ranges(real: pd.DataFrame, synthetic: pd.DataFrame) -> Iterator[Expectation]:
    """Numbers that a category confines, such as coordinates by town. Of typed frames."""
    numbers = [name for name in real.columns if real[name].dtype.kind in "iuf"][:MOST_COLUMNS]
    labels = [name for name in real.columns if not is_quantity(real[name]) and real[name].nunique() <= MOST_GROUPS]
    shuffle = np.random.default_rng(0).permutation(len(real))
    for label in labels[:MOST_COLUMNS]:
        groups, made_groups = (frame.groupby(label, observed=True).indices for frame in (real, synthetic))
        large = [group for group, rows in groups.items() if len(rows) >= LEAST_GROUP_ROWS and group in made_groups]
        for name in numbers if len(large) > 1 else ():
            known, made = as_floats(real[name]), as_floats(synthetic[name])
            unrelated = np.concatenate([_within(known[groups[each]], known[shuffle[groups[each]]]) for each in large])
            inside = np.concatenate([_within(known[groups[each]], made[made_groups[each]]) for each in large])
            if _is_tight(unrelated) and len(inside):
                yield Expectation("range", f"“{name}” stays within the range of its “{label}”", inside.mean())


def _within(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value that is not blank, whether it is no more than half the range of `known` outside that."""
    known, values = known[~np.isnan(known)], values[~np.isnan(values)]
    if len(known) < LEAST_GROUP_ROWS:
        return np.zeros(0, bool)
    margin = np.ptp(known) / 2
    return (values >= known.min() - margin) & (values <= known.max() + margin)


def _is_tight(unrelated: np.ndarray) -> bool:
    """Whether most rows would break it if the two columns had nothing to do with each other."""
    return bool((~unrelated).sum() >= max(LEAST_SURPRISE, len(unrelated) / 2))
