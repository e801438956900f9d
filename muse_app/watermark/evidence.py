"""The rare tokens and weights of a suspect table, and the z-scores that a key gives them.

The rule that makes every test valid: nothing here that picks a token or a weight sees the layer under test. Each
distinct token enters a sum once, so for any table made without the key the sum is standard normal over the choice of
key.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from muse_app.progress import Progress
from muse_app.watermark.columns import Table, row_count, spread, take_rows
from muse_app.watermark.keying import Layer
from muse_app.watermark.parallel import each
from muse_app.watermark.profile import Profile
from muse_app.watermark.survival import SurvivingColumns, surviving_orders_z
from muse_app.watermark.tokens import sorted_occurrences
from muse_app.watermark.waves import WAVE_SHARE

WINDOW_SIZES = (100, 200, 400, 800)
WAVE_TESTS = ("all tokens", "noise-proof tokens")  # these read the waves, where a profile has them
WHOLE_TABLE_TESTS = (WAVE_TESTS[0], "fine tokens", WAVE_TESTS[1], "surviving orders", "surviving columns")
WINDOW_TEST = "best stretch of rows"
_NO_VARIANCE = 1e-6
_TOKENS_AT_ONCE = 32_768
_SURVIVAL_ROWS = 20_000  # in more, even a few surviving tokens stand out from the noise
_WAVE_ROWS = 20_000  # the waves are few, so more rows add nothing


def windows(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of the half-overlapping stretches that are tested in a table of `rows`."""
    sizes = [size for size in WINDOW_SIZES if 2 * size <= rows]
    starts = [np.append(np.arange(0, rows - size, size // 2), rows - size) for size in sizes]
    ends = [first + size for first, size in zip(starts, sizes, strict=True)]
    none = np.zeros(0, np.int64)
    return np.concatenate([none, *starts]), np.concatenate([none, *ends])


def rare_test_count(rows: int, variant: str) -> int:
    return (len(WHOLE_TABLE_TESTS) if variant == "rare" else 1) + len(windows(rows)[0])


@dataclass(frozen=True)
class RowTokens:
    """Each distinct token once, with the first row that holds it."""

    tokens: np.ndarray
    lanes: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    gaussian: bool

    def terms(self, layer: Layer) -> np.ndarray:
        return self.weights * (layer.normals if self.gaussian else layer.signs)(self.tokens, self.lanes)

    def z(self, layer: Layer) -> float:
        return _ratio(float(self.terms(layer).sum(dtype=np.float64)), self._variance)

    @cached_property
    def _variance(self) -> float:
        return float(np.square(self.weights, dtype=np.float64).sum())


@dataclass(frozen=True)
class RareScores:
    """What one layer makes of a table."""

    z_scores: dict[str, float]
    row_sums: np.ndarray  # of the values of the tokens that count in windows


class RareEvidence:
    """A table's rare tokens, one row of each array per column order. The variant `rare-long` has the long ones."""

    def __init__(self, profile: Profile, table: Table, variant: str = "rare", progress: Progress | None = None) -> None:
        self._progress, self._long = progress or Progress(), variant != "rare"
        self._lanes = np.flatnonzero([(order.family == "long") == self._long for order in profile.orders])
        self._orders = [profile.orders[lane] for lane in self._lanes]
        self._fine = np.array([order.family == "fine" for order in self._orders])
        self.rows = row_count(table)
        shape = (len(self._orders), self.rows)
        self.tokens = np.empty(shape, np.int64)
        self._weights = np.zeros(shape, np.float32)
        self._window_weights = np.empty(shape, np.float32)
        self._variances = np.zeros(len(self._orders))
        self.effective_rows = 0.0  # how many intact rows, sharing no token, would hold as much evidence
        for done, evidence in enumerate(each(partial(self._read, table), range(len(self._orders)), self.rows)):
            self._progress.update("Looking for the mark", done / len(self._orders))
            self.effective_rows += evidence
        self.row_variances = np.einsum("or,or->r", self._window_weights, self._window_weights)
        self.tests = rare_test_count(self.rows, variant)
        self._survival = None
        if not self._long and self.rows <= _SURVIVAL_ROWS:
            self._survival = SurvivingColumns(self._orders, len(table), self.tokens, self._weights)
        self._waves = None if self._long else profile.waves
        if self._waves:
            self._wave_weights = self._waves.weights(take_rows(table, spread(self.rows, _WAVE_ROWS)))

    def _read(self, table: Table, index: int) -> float:
        """Fill in one order's tokens and weights, and return its part of `effective_rows`.

        In the whole table, a token's first occurrence carries all of its weight, which grows with the log of its count:
        in a huge table every token turns up, and the evidence is in how often. In windows, a token counts again only
        when it has not been seen for longer than the widest window, so that no window holds it twice.
        """
        self.tokens[index] = tokens = self._orders[index].tokens(table)
        weights = self._orders[index].weigh(tokens)
        rows, first = sorted_occurrences(tokens)
        starts = np.flatnonzero(first)
        firsts = rows.take(starts)
        distinct = weights.take(firsts)
        counted = distinct * np.log2(np.diff(starts, append=self.rows).astype(np.float32) + 1)
        self._weights[index, firsts], self._variances[index] = counted, np.square(counted).sum(dtype=np.float64)
        weights[rows[1:][~first[1:] & (np.diff(rows) < WINDOW_SIZES[-1])]] = 0
        self._window_weights[index] = weights
        return float(np.square(distinct).sum())

    def score(self, layer: Layer) -> RareScores:
        step = max(_TOKENS_AT_ONCE // max(self.rows, 1), 1)
        batches = [slice(start, start + step) for start in range(0, len(self._orders), step)]

        def terms(batch: slice) -> tuple[np.ndarray, np.ndarray]:
            tokens = self.tokens[batch]
            lanes = self._lanes[batch].repeat(self.rows) if step > 1 else int(self._lanes[batch.start])
            values = layer.normals(tokens.ravel(), lanes).reshape(tokens.shape)
            return values * self._weights[batch], np.einsum("or,or->r", values, self._window_weights[batch])

        sums, row_sums = np.zeros(len(self._orders)), np.zeros(self.rows, np.float32)
        weighted = []
        for batch, (by_token, by_row) in zip(batches, each(terms, batches, self.rows), strict=True):
            self._progress.stop_if_cancelled()
            sums[batch] = by_token.sum(axis=1)
            row_sums += by_row
            weighted += [by_token] if self._survival else []
        z_scores = dict(zip(WHOLE_TABLE_TESTS, self._whole_table(sums, layer), strict=False))
        if self._survival:
            z_scores[WHOLE_TABLE_TESTS[-1]] = self._survival.z(np.concatenate(weighted))
        if self.rows >= 2 * WINDOW_SIZES[0]:
            z_scores[WINDOW_TEST] = float(self.stretch_z(row_sums, *windows(self.rows)).max())
        return RareScores(z_scores, row_sums)

    def _whole_table(self, sums: np.ndarray, layer: Layer) -> tuple[float, ...]:
        """The first four of WHOLE_TABLE_TESTS, from each order's weighted sum. A profile has coarse tokens or waves."""
        used, fine = self._variances > 0, self._fine
        everything, exact, noise_proof = (
            _ratio(sums[group].sum(), self._variances[group].sum()) for group in (used, fine, ~fine)
        )
        if self._long:
            return (everything,)
        if self._waves:
            noise_proof = _ratio(
                self._wave_weights @ self._waves.values(layer), self._wave_weights @ self._wave_weights
            )
            everything = math.sqrt(1 - WAVE_SHARE) * exact + math.sqrt(WAVE_SHARE) * noise_proof
        return everything, exact, noise_proof, surviving_orders_z(sums[used] / np.sqrt(self._variances[used]))

    def z_scores(self, layer: Layer) -> dict[str, float]:
        return self.score(layer).z_scores

    def stretch_z(self, row_sums: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The z of each stretch of rows; exactly normal for stretches no longer than the widest window."""
        sums, variances = (np.append(0, np.cumsum(terms, dtype=np.float64)) for terms in (row_sums, self.row_variances))
        return (sums[ends] - sums[starts]) / np.sqrt(np.maximum(variances[ends] - variances[starts], _NO_VARIANCE))

    def row_scores(self, row_sums: np.ndarray) -> np.ndarray:
        """Standard normal for an unmarked row, and 0 for one with no token."""
        return row_sums / np.sqrt(np.maximum(self.row_variances, _NO_VARIANCE))

    def row_tokens(self, rows: np.ndarray) -> RowTokens:
        """The distinct tokens of some rows. Their `rows` count from 0 among those given."""
        tokens = self.tokens[:, rows]
        weights = np.zeros(tokens.shape, np.float32)
        for index, order in enumerate(self._orders):
            places, first = sorted_occurrences(tokens[index])
            weights[index, places[first]] = order.weigh(tokens[index, places[first]])
        indices, places = np.nonzero(weights)
        return RowTokens(tokens[indices, places], self._lanes[indices], places, weights[indices, places], gaussian=True)


def _ratio(total: float, variance: float) -> float:
    return float(total / math.sqrt(variance)) if variance > 0 else 0.0
