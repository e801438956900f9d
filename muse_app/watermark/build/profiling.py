"""Building a profile from unmarked rows, without the key. This may change freely: a profile stores its results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.progress import Progress
from muse_app.watermark.build.describing import add_noise, describe, with_coarse_bins
from muse_app.watermark.build.ordering import long_orders, orders_for
from muse_app.watermark.build.wave_choice import choose_waves
from muse_app.watermark.format.canonical import Cells, correlations, take_rows
from muse_app.watermark.format.paper_tokens import UNKNOWN, PaperCells
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.format.tokens import NO_TOKEN, Order

REFERENCE_ROWS = 40_000
ORDERS, _COARSE_ORDERS = 36, 10
_COARSE_SHARE = 0.25  # of the tokens' variance
_LONG_ORDERS, _LONG_SHARE, _LONG_CUTOFF = 3, 0.2, 2
_CUTOFFS = (4, 12, 36)
_ENOUGH_COVER, _LEAST_COVER = 0.6, 0.2  # shares of rows that have a token
_CAUTIONS = (1.5, 2.5, 4.0)
_ENOUGH_SURVIVAL = 0.3  # share of rows whose coarse token outlasts noise; below it, waves take over
_CELL_COST = 0.3  # in bits: any cell may be lost, whatever its column
_PROBED_ORDERS, _PROBED_ROWS = 3, 5_000
_REPEAT_LIMIT, _MOST_REPEATED_ROWS = 2, 0.05
_KEPT_CELLS, _LEAST_KEPT_COUNT = 150_000, 5
_STAGE = "Preparing the mark"


class TooLittleVariety(UserError):
    """The rows repeat so much that no mark can hide in the choice among them."""


def build_profile(reference: pd.DataFrame, progress: Progress | None = None) -> Profile:
    """`reference` is unmarked output of the generator, ideally REFERENCE_ROWS rows."""
    progress = progress or Progress()
    if reference.empty or not reference.columns.astype(str).is_unique:
        raise UserError("A generator's rows need at least one column, and no two columns with the same name.")
    table: list[Cells] = []
    for name, series in reference.items():
        progress.update(_STAGE, 0.1 * len(table) / reference.shape[1])
        table.append(describe(str(name), series))
    cutoff = _cutoff(table, progress.part(0.1, 0.15))
    table, coarse, survival = _coarse_family(table, cutoff, progress.part(0.15, 0.35))
    repetitive = cutoff > _CUTOFFS[0] or _repeated_share(table) > _MOST_REPEATED_ROWS
    waves = choose_waves(table) if survival < _ENOUGH_SURVIVAL and not repetitive else None
    # Waves and the commonest tokens each show a little in a large table, so a profile has only one of the two.
    fine = _fine_family(table, [each for each in _CUTOFFS[: -1 if waves else None] if each >= cutoff])
    if waves or survival == 0:
        orders = _take(fine, ORDERS, 1, table, progress.part(0.4, 0.95))
    else:
        orders = _take(fine, ORDERS - _COARSE_ORDERS, 1 - _COARSE_SHARE, table, progress.part(0.4, 0.8))
        orders += _take(coarse, _COARSE_ORDERS, _COARSE_SHARE, table, progress.part(0.8, 0.95))
    long = long_orders([cells.fine for cells in table], _LONG_CUTOFF)
    orders += _take(long, _LONG_ORDERS, _LONG_SHARE, table, progress.part(0.95, 1))
    profile = Profile(
        tuple(cells.column for cells in table),
        tuple(orders),
        waves,
        _REPEAT_LIMIT if repetitive else None,
        correlations([np.zeros(len(cells.values)) if cells.column.kind == "text" else cells.values for cells in table]),
        _without_rare_values(table),
    )
    return Profile.from_bytes(profile.to_bytes())


def _fine_family(table: list[Cells], cutoffs: Sequence[int]) -> Iterator[Order]:
    return orders_for("fine", [cells.fine for cells in table], np.ones(len(table)), cutoffs)


def _take(source: Iterator[Order], count: int, share: float, table: list[Cells], progress: Progress) -> list[Order]:
    """`count` orders, with weights scaled so that their squares add up to `share` in the average row."""
    orders: list[Order] = []
    for order in islice(source, count):
        progress.update(_STAGE, len(orders) / count)
        orders.append(order)
    some = take_rows(list(table), slice(_PROBED_ROWS))
    variance = sum(float(np.square(order.weigh(order.tokens(some))).mean()) for order in orders)
    return [replace(order, weights=order.weights * (share / max(variance, 1e-9)) ** 0.5) for order in orders]


def _cutoff(table: list[Cells], progress: Progress) -> int:
    """The lowest count below which a prefix is rare that still gives most rows a token."""
    for cutoff in _CUTOFFS:
        progress.update(_STAGE, 0)
        cover = np.mean(next(_fine_family(table, [cutoff])).tokens(list(table)) != NO_TOKEN)
        if cover >= _ENOUGH_COVER:
            break
    if cover < _LEAST_COVER:
        raise TooLittleVariety(
            "This table has too little variety to carry an invisible mark: its rows are the same few combinations "
            "again and again. Include more columns, such as an amount or a date."
        )
    return cutoff


def _coarse_family(table: list[Cells], cutoff: int, progress: Progress) -> tuple[list[Cells], Iterator[Order], float]:
    """The table under the coarse bins whose tokens best outlast simulated noise, their orders, and that share."""
    rng = np.random.default_rng(0)
    noisy = [add_noise(cells, rng) for cells in table]
    trials = []
    for number, caution in enumerate(_CAUTIONS):
        binned = []
        for cells, shaken in zip(table, noisy, strict=True):
            progress.update(_STAGE, number / len(_CAUTIONS))
            binned.append(with_coarse_bins(cells, shaken, caution))
        after = [Cells(cells.column, shaken.values) for cells, shaken in zip(binned, noisy, strict=True)]
        kept = [np.mean(one.coarse == other.coarse) for one, other in zip(binned, after, strict=True)]
        orders = orders_for("coarse", [cells.coarse for cells in binned], _CELL_COST - np.log2(kept), [cutoff])
        pairs = [(order.tokens(list(binned)), order.tokens(list(after))) for order in islice(orders, _PROBED_ORDERS)]
        trials.append((binned, orders, float(np.mean([(old != NO_TOKEN) & (old == new) for old, new in pairs]))))
    return max(trials, key=lambda trial: trial[2])


def _repeated_share(table: list[Cells]) -> float:
    """The share of rows that repeat an uncommon row. A very common row has no token, so the mark leaves it alone."""
    counts = np.unique_counts(np.sum([cells.fine for cells in table], axis=0)).counts
    return float((counts[counts < _CUTOFFS[-1]] - 1).sum() / counts.sum())


def _without_rare_values(table: list[Cells]) -> PaperCells:
    rows = slice(_KEPT_CELLS // len(table))
    kept = PaperCells.of(take_rows(list(table), rows))
    for place, cells in enumerate(table):
        codes, _ = pd.factorize(cells.fine)
        rare = np.bincount(codes)[codes[rows]] < _LEAST_KEPT_COUNT
        kept.exact[rare, place] = UNKNOWN
        if cells.column.kind != "number":
            kept.log_bins[rare, place] = UNKNOWN
    return kept
