"""Choosing the column orders of one token family from reference rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from muse_app.watermark.format.tokens import LENGTHS, LONGEST_TOKEN, Family, Order, slots

_WEIGHED_COLUMNS = 12  # per step, so that a wide table takes no longer
_WEIGHED_ROWS = 4_000
_FILTER_SLOTS_PER_PREFIX = 16
_LOSSES, _LOST_SHARE, _WORST_SERVED = 1_000, 0.4, 0.1
_JITTER = 0.4
_LEFT_OVER = 0.05  # of the rows may go without a token: theirs would be long, and weigh little
_LONG_SHARE = 0.7
_SHORT_TOKENS = (2, 4)  # cells, under the first cutoff and under any later one
_LENGTHS = np.arange(LENGTHS)
_WEIGHTS = {
    "fine": (0.75 ** np.maximum(_LENGTHS - 2, 0) * (_LENGTHS > 0)).astype(np.float32),
    "coarse": (0.9**_LENGTHS * (_LENGTHS > 0)).astype(np.float32),
}


def orders_for(family: Family, digests: list[np.ndarray], costs: np.ndarray, cutoffs: Sequence[int]) -> Iterator[Order]:
    """Endless orders whose tokens are short, and of which some outlast almost any loss of columns.

    Each is built for an imagined loss that the earlier ones serve badly, so no column is leant on too much. `costs` is
    the evidence, in bits, that ordinary edits take from a token for each column in it. A prefix is common when a cutoff
    of reference rows hold it: each order takes the first of `cutoffs` that gives half the rows a short token.
    """
    rng, width = np.random.default_rng(0), len(digests)
    entropies = np.array([entropy(cells[:_WEIGHED_ROWS]) for cells in digests])
    losses = rng.random((_LOSSES, width)).argsort(axis=1) < round(_LOST_SHARE * width)
    served = np.zeros(_LOSSES)
    while True:
        loss = int(rng.choice(np.flatnonzero(served <= np.quantile(served, _WORST_SERVED))))
        appeal = np.exp(rng.normal(0, _JITTER, width)) / costs * np.where(losses[loss], 0.1, 1)
        for place, cutoff in enumerate(cutoffs):
            order, unfinished = _one_order(family, digests, entropies, appeal, cutoff)
            if unfinished[: _SHORT_TOKENS[min(place, 1)] + 1].min() <= 0.5:
                break
        first_lost = np.column_stack([losses[:, order.columns], np.ones(_LOSSES, bool)]).argmax(axis=1)
        served += np.cumsum(-np.diff(unfinished, prepend=1) * order.weights[: len(unfinished)] ** 2)[first_lost]
        yield order


def bundled_orders(digests: list[np.ndarray], step: int, cutoffs: Sequence[int]) -> Iterator[Order]:
    """Fine orders that take `step` columns at a time, for tables in which a single cell says next to nothing."""
    varying = [index for index, cells in enumerate(digests) if np.any(cells != cells[0])]
    bundles = np.array(varying[: len(varying) // step * step], int).reshape(step, -1).T
    summed = [np.sum([digests[index] for index in bundle], axis=0) for bundle in bundles]
    for order in orders_for("fine", summed, np.ones(len(summed)), cutoffs):
        yield replace(order, columns=tuple(bundles[list(order.columns)].ravel().tolist()), step=step)


def long_orders(digests: list[np.ndarray], cutoff: int) -> Iterator[Order]:
    """Endless orders for long tokens: first all the columns that vary, then random parts of them."""
    rng = np.random.default_rng(0)
    varying = columns = [index for index, cells in enumerate(digests) if np.any(cells != cells[0])]
    while True:
        distinct, counts = np.unique_counts(np.sum([digests[index] for index in columns], axis=0))
        yield Order("long", tuple(columns), _filter_of(distinct[counts >= cutoff]), (_LENGTHS > 0).astype(np.float32))
        size = min(math.ceil(_LONG_SHARE * len(varying)), LONGEST_TOKEN)
        columns = rng.choice(varying, size, replace=False).tolist()


def _one_order(
    family: Family, digests: list[np.ndarray], entropies: np.ndarray, appeal: np.ndarray, cutoff: int
) -> tuple[Order, np.ndarray]:
    """Greedily add the column that tells most about the rows still common. Also their share after each step."""
    total = len(digests[0])
    rows, prefixes = np.arange(total), np.zeros(total, np.int64)
    left = [index for index in np.argsort(-entropies * appeal, kind="stable").tolist() if entropies[index] > 0]
    columns: list[int] = []
    unfinished, common = [1.0], [np.zeros(0, np.int64)]
    while left and len(rows) > total * _LEFT_OVER and len(columns) < LONGEST_TOKEN:
        some = _whole_groups(prefixes)
        known = entropy(prefixes[some])
        gains = {
            index: entropy(prefixes[some] + digests[index][rows[some]]) - known for index in left[:_WEIGHED_COLUMNS]
        }
        best = max(gains, key=lambda index: gains[index] * appeal[index])
        left.remove(best)
        columns.append(best)
        prefixes = prefixes + digests[best][rows]
        codes, distinct = pd.factorize(prefixes)
        frequent = np.bincount(codes) >= cutoff
        common.append(distinct[frequent])
        rows, prefixes = rows[frequent[codes]], prefixes[frequent[codes]]
        unfinished.append(len(rows) / total)
    return Order(family, tuple(columns), _filter_of(np.concatenate(common)), _WEIGHTS[family]), np.array(unfinished)


def _whole_groups(prefixes: np.ndarray) -> np.ndarray:
    """A sample of rows. Small groups of equal prefixes are taken whole, or splitting them would not show."""
    if len(np.unique(prefixes[:_WEIGHED_ROWS])) < _WEIGHED_ROWS / 20:
        return np.arange(min(len(prefixes), _WEIGHED_ROWS))
    return np.flatnonzero((prefixes & 1023) < 1024 * _WEIGHED_ROWS / len(prefixes))


def _filter_of(prefixes: np.ndarray) -> np.ndarray:
    entries = np.zeros(1 << max(len(prefixes) * _FILTER_SLOTS_PER_PREFIX, 64).bit_length(), bool)
    entries[slots(prefixes, len(entries))] = True
    return entries


def entropy(digests: np.ndarray) -> float:
    shares = np.unique_counts(digests).counts / len(digests)
    return float(-(shares * np.log2(shares)).sum())
