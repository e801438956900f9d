"""Second parents: who gets the row when it already hangs on someone else."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from muse_app.generators.linked.finding.real import combined, first_rows
from muse_app.generators.linked.layout import Link

#: Even a small output shares its rows among this many, where the real table had them.
FEWEST_DEALT_TO = 10
SWAPS = 12


class Stock:
    """The rows of a second parent that have yet to get all the rows that are due to them, by each link.

    `make(n)` gives more, and `sizes(rows, link)` says how many each of them is due. `usual` is the mean of that.
    """

    def __init__(
        self,
        make: Callable[[int], pd.DataFrame],
        sizes: Callable[[pd.DataFrame, Link], np.ndarray],
        usual: Mapping[Link, float],
        real_rows: int,
        rng: np.random.Generator,
    ) -> None:
        self._make, self._sizes, self._usual, self._rng = make, sizes, usual, rng
        self._rows = make(min(real_rows, FEWEST_DEALT_TO))
        self._due = {link: sizes(self._rows, link) for link in usual}

    def deal(self, link: Link, n: int, blank: float, siblings: np.ndarray | None) -> pd.DataFrame:
        """A row for each of `n`. Those with the same number in `siblings` get different ones, as far as can be."""
        filled = np.flatnonzero(self._rng.random(n) >= blank)
        while (missing := len(filled) - self._due[link].sum()) > 0:
            more = self._make(max(int(0.9 * missing / self._usual[link]), 1))
            self._rows = pd.concat([self._rows, more], ignore_index=True)
            for each, due in self._due.items():
                self._due[each] = np.concatenate([due, self._sizes(more, each)])
            # Whatever the sizes come to, the loop ends.
            self._due[link][-1] += not self._due[link][-len(more) :].any()
        due = self._due[link]
        places = np.full(n, -1)
        places[filled] = self._rng.permutation(np.repeat(np.arange(len(due)), due))[: len(filled)]
        due -= np.bincount(places[filled], minlength=len(due))
        if siblings is not None:
            part_repeats(places, siblings, self._rng)
        dealt = self._rows.reindex(places).reset_index(drop=True)
        waiting = np.sum(list(self._due.values()), axis=0) > 0
        self._rows = self._rows[waiting].reset_index(drop=True)
        self._due = {each: due[waiting] for each, due in self._due.items()}
        return dealt


def part_repeats(places: np.ndarray, siblings: np.ndarray, rng: np.random.Generator) -> None:
    """Swap, in place, what a sibling has already for what some other row has."""
    for _ in range(SWAPS if len(places) else 0):
        pairs = combined(siblings, places)
        is_repeat = (first_rows(pairs)[pairs] != np.arange(len(places))) & (places >= 0)
        repeats = np.flatnonzero(is_repeat)
        others = rng.permutation(np.flatnonzero(~is_repeat))[: len(repeats)]
        if not len(repeats := repeats[: len(others)]):
            return
        places[repeats], places[others] = places[others], places[repeats]


def pick(weights: np.ndarray, owners: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each of the `wanted` owners, one of the rows that they own, by weight, or -1."""
    order = np.argsort(owners, kind="stable")
    running = np.append(0, np.cumsum(weights[order] + 1e-3))
    low, high = (running[np.searchsorted(owners[order], wanted, side)] for side in ("left", "right"))
    places = np.searchsorted(running, low + rng.random(len(wanted)) * (high - low) * (1 - 1e-9), "right") - 1
    return np.where(high > low, np.append(order, -1)[places], -1)


def tree(sizes: np.ndarray, blank: float, rng: np.random.Generator) -> np.ndarray:
    """Each row's superior, or -1. Those who are due the most rows stand highest, so that no chain comes round again."""
    order, ranks = np.lexsort((rng.random(len(sizes)), -sizes)), np.arange(len(sizes))
    tops, due = max(round(blank * len(sizes)), 1), ranks.repeat(sizes[order]) if sizes.any() else ranks[:1]
    if tops >= len(sizes):
        return np.full(len(sizes), -1)
    above = np.minimum(due[(ranks - tops).clip(0) * len(due) // (len(sizes) - tops)], ranks - 1)
    return np.where(ranks < tops, -1, order[above])[order.argsort()]
