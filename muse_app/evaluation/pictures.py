"""The numbers behind the quality report's plots."""

from __future__ import annotations

import dataclasses
import itertools

import numpy as np
import pandas as pd

from muse_app.evaluation.coding import SharedColumn, share_columns
from muse_app.evaluation.fidelity import column_score, pearson
from muse_app.evaluation.report import ColumnHistogram, Correlations
from muse_app.generators.encoding.binning import LEAST_ROWS

BARS = 20
# The bars span the real values but for this share at each end, which the outer bars take in.
TAIL = 0.005


def histograms(real: pd.DataFrame, synthetic: pd.DataFrame, marked: pd.DataFrame | None) -> list[ColumnHistogram]:
    """The index of a frame numbers its rows' people. No label names a category that fewer than five real ones hold."""
    plots, people = [], [real.index.nunique(), synthetic.index.nunique()]
    for column in share_columns([real, synthetic] + ([] if marked is None else [marked])):
        labels, bars = _bars(column, real, is_date=real[column.name].dtype.kind == "M")
        shares = np.array([np.bincount(part, minlength=len(labels)) / len(part) for part in bars])
        shown = np.append(np.ones(len(labels) - 2, dtype=bool), shares[:, -2:].any(axis=0))
        first, second, *third = shares[:, shown].tolist()
        pair = dataclasses.replace(column, parts=column.parts[:2])
        score = defined(column_score(pair))
        names = list(itertools.compress(labels, shown))
        plots.append(
            ColumnHistogram(
                column.name, names, first, second, third[0] if third else None, score, _chance(pair, people)
            )
        )
    return plots


def correlations(real: pd.DataFrame, synthetic: pd.DataFrame) -> Correlations:
    columns = share_columns([real, synthetic])
    bars = [_bars(column, real, is_date=False)[1] for column in columns]
    matrices = np.tile(np.eye(len(columns)), (2, 1, 1))
    for (i, a), (j, b) in itertools.combinations(enumerate(columns), 2):
        for part, matrix in enumerate(matrices):
            if a.is_numeric and b.is_numeric:
                matrix[i, j] = matrix[j, i] = np.nan_to_num(pearson(a.parts[part], b.parts[part]))
            else:
                matrix[i, j] = matrix[j, i] = _cramers_v(bars[i][part], bars[j][part])
    return Correlations([column.name for column in columns], *matrices.tolist())


def defined(value: float) -> float | None:
    return None if np.isnan(value) else value


def _chance(column: SharedColumn, people: list[int]) -> float:
    """A bound that the distance between two samples of one distribution seldom passes."""
    if column.labels is None:
        known, spread = [part[~np.isnan(part)] for part in column.parts], 1.8
    else:
        blank = column.labels.index(None) if None in column.labels else -1
        known = [part[part != blank] for part in column.parts]
        spread = 1 + 0.4 * np.sqrt(np.bincount(known[0]) / max(len(known[0]), 1)).sum()
    return float(
        spread * sum(1 / max(min(len(part), most), 1) for part, most in zip(known, people, strict=True)) ** 0.5
    )


def _bars(column: SharedColumn, real: pd.DataFrame, is_date: bool) -> tuple[list[str], list[np.ndarray]]:
    """The labels, of which the last two are "other" and "blank", and the bar of each cell of each table."""
    if column.labels is None:
        edges, labels = _edges(column.parts[0][~np.isnan(column.parts[0])], is_date)
        bars = [np.where(np.isnan(part), len(labels) + 1, np.digitize(part, edges)) for part in column.parts]
    else:
        held = pd.DataFrame({"code": column.parts[0], "person": real.index}).drop_duplicates()
        counts = np.bincount(held["code"], minlength=column.levels)
        named = [code for code in np.flatnonzero(counts >= LEAST_ROWS) if column.labels[code] is not None][:BARS]
        bar_of = np.array([len(named) + (label is None) for label in column.labels])
        bar_of[named] = range(len(named))
        labels, bars = [str(column.labels[code]) for code in named], [bar_of[part] for part in column.parts]
    return [*labels, "(other)", "(blank)"], bars


def _edges(values: np.ndarray, is_date: bool) -> tuple[np.ndarray, list[str]]:
    """The edges between the bars, and each bar's middle in words."""
    if not len(values):
        return np.empty(0), []
    low, high = np.quantile(values, [TAIL, 1 - TAIL], method="nearest")
    middles = np.unique(values[(values >= low) & (values <= high)])
    if len(middles) > BARS:
        # Whole numbers get bars of a whole width, or some bars would hold one value more than their neighbours.
        is_whole = (middles % 1 == 0).all()
        width = np.ceil((high - low + 1) / BARS) if is_whole else (high - low) / (BARS - 1)
        middles = np.arange(low + (width - 1) / 2 * is_whole, high + width / 2, width)
        middles = middles.round(1 if is_whole else 1 - int(np.floor(np.log10(width))))
    return (middles[:-1] + middles[1:]) / 2, _spell_dates(middles) if is_date else [f"{x:,.12g}" for x in middles]


def _spell_dates(seconds: np.ndarray) -> list[str]:
    texts = np.datetime_as_string(seconds.astype("datetime64[s]"), unit="m")
    has_days = not all(text.startswith("1970-01-01") for text in texts)
    has_times = not has_days or np.diff(seconds).min(initial=np.inf) < 86_400
    return [text[0 if has_days else 11 : 16 if has_times else 10].replace("T", " ") for text in texts]


def _cramers_v(x: np.ndarray, y: np.ndarray) -> float:
    """Less what chance alone would give, so that a small sample shows no stronger links than a large one."""
    table = np.bincount(x * (y.max() + 1) + y, minlength=(x.max() + 1) * (y.max() + 1)).reshape(x.max() + 1, -1)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    rows, columns = table.shape
    if min(rows, columns) < 2:
        return 0.0
    phi_squared = (table**2 / np.outer(table.sum(axis=1), table.sum(axis=0))).sum() - 1
    return float(np.sqrt(max(phi_squared - (rows - 1) * (columns - 1) / len(x), 0) / (min(rows, columns) - 1)))
