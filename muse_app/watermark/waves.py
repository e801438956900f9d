"""Waves: the defence against noise for tables of numbers, whose coarse tokens need too many cells to outlast it.

A wave is the cosine of a weighted sum of a few columns' logarithms, shifted by the row's categories. Relative noise
shifts each logarithm a little, which only dims a wave, where it would move a number out of its bin and destroy a token.
Waves run across several columns at once, so that no column or pair shows them. Each is one token, whose weight in a
table is its sum over the rows.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from muse_app.arrays import Array, beside, cast, namespace, row_numbers, spans
from muse_app.watermark.columns import Cells, Table, any_values, take_rows
from muse_app.watermark.describing import NOISE
from muse_app.watermark.keying import Layer

WAVE_SHARE = 0.2  # of the variance of a row's score
WAVE_COUNT = 512
_LANE = -1
_KEPT_UNDER_NOISE = 0.45
_TRIED_PER_WAVE = 3
_TRIAL_ROWS = 20_000
_LEAST_SPREAD = 0.25  # of a column's logarithm: a latitude or a year has less, and noise drowns it
_TEXT_COLUMNS, _TEXT_LEVELS = 3, 32
_BLANK_POSITION = -20.0
_CHUNK = 512


@dataclass(frozen=True)
class Waves:
    """`frequencies` has a column per wave, and a row per number column, then per level of each text column.

    `columns` are profile columns, numbers first. Below its `scale` a number's logarithm turns linear, through zero.
    """

    columns: tuple[int, ...]
    scales: tuple[float, ...]
    frequencies: np.ndarray
    phases: np.ndarray

    def values(self, layer: Layer) -> np.ndarray:
        return layer.normals(np.arange(len(self.phases)), _LANE)

    def weights(self, table: Table) -> np.ndarray:
        """Each wave's sum over the rows; zero for a wave that needs a column that the table lacks."""
        positions, usable = _positions(table, self.columns, self.scales), self._usable(table)
        total = np.zeros(len(self.phases))
        for span in spans(positions, _CHUNK):
            total += self._heights(positions[span]).sum(axis=0)
        return total * usable

    def row_scores(self, table: Table, values: np.ndarray) -> Array:
        """Each row's score under the waves' keyed `values`, with a variance of about 1."""
        positions, usable = _positions(table, self.columns, self.scales), self._usable(table)
        scaled = beside((values * usable * np.sqrt(2 / max(usable.sum(), 1))).astype(np.float32), positions)
        parts = [self._heights(positions[span]) @ scaled for span in spans(positions, _CHUNK)]
        return namespace(positions).concatenate(parts)

    def _heights(self, positions: Array) -> Array:
        angles = positions @ beside(self.frequencies, positions)
        angles += beside(self.phases, positions)
        return namespace(angles).cos(angles, out=angles)

    def _usable(self, table: Table) -> np.ndarray:
        missing = np.array([table[index] is None for index in self.columns])
        widths = [1 if place < len(self.scales) else _TEXT_LEVELS for place in range(len(self.columns))]
        return ~self.frequencies[np.repeat(missing, widths)].any(axis=0)


def choose_waves(table: list[Cells]) -> Waves | None:
    """Random waves, of which those are kept that ripple most over the reference rows. None with too few numbers."""
    rng = np.random.default_rng(0)
    scales = {index: _scale(cells) for index, cells in enumerate(table) if cells.column.kind == "number"}
    spreads = {index: float(np.nanstd(np.arcsinh(table[index].values / scale))) for index, scale in scales.items()}
    numbers = [index for index in scales if spreads[index] >= _LEAST_SPREAD]
    if len(numbers) < 3:
        return None
    texts = [index for index, cells in enumerate(table) if cells.column.kind == "text" and cells.column.known]
    texts = sorted(texts, key=lambda index: max(table[index].column.shares))[:_TEXT_COLUMNS]
    tried = [_random_wave(len(numbers), len(texts), rng) for _ in range(WAVE_COUNT * _TRIED_PER_WAVE)]
    frequencies = np.array(tried, np.float32).T
    columns, number_scales = (*numbers, *texts), tuple(scales[index] for index in numbers)
    angles = _positions(take_rows(list(table), slice(_TRIAL_ROWS)), columns, number_scales) @ frequencies
    means = np.cos(angles).mean(axis=0) + 1j * np.sin(angles).mean(axis=0)
    kept = np.argsort(np.abs(means), kind="stable")[:WAVE_COUNT]
    # This phase gives each wave a mean of zero in unmarked rows, with or without noise.
    phases = np.pi / 2 - np.angle(means[kept])
    return Waves(columns, number_scales, frequencies[:, kept].copy(), phases.astype(np.float32))


def _random_wave(numbers: int, texts: int, rng: np.random.Generator) -> np.ndarray:
    slopes = rng.standard_normal(numbers) * (rng.permutation(numbers) < rng.integers(4, 9))
    slopes *= np.sqrt(-2 * np.log(_KEPT_UNDER_NOISE)) / NOISE / np.linalg.norm(slopes)
    shifts = rng.uniform(-np.pi, np.pi, (texts, _TEXT_LEVELS)) * (rng.random((texts, 1)) < 0.7)
    return np.append(slopes, shifts)


def _scale(cells: Cells) -> float:
    sizes = np.abs(cells.values[np.isfinite(cells.values) & (cells.values != 0)])
    return float(np.quantile(sizes, 0.02)) if len(sizes) else 1.0


def _positions(table: Table, columns: tuple[int, ...], scales: tuple[float, ...]) -> Array:
    like, numbers = any_values(table), len(scales)
    xp, shape = namespace(like), (len(like), numbers + (len(columns) - numbers) * _TEXT_LEVELS)
    positions = xp.zeros(shape, dtype=xp.float32, device=like.device)
    for place, cells in enumerate(table[index] for index in columns):
        if cells is not None and place < numbers:
            positions[:, place] = xp.nan_to_num(xp.arcsinh(cells.values / scales[place]), nan=_BLANK_POSITION)
        elif cells is not None:
            level = cast(cells.levels, "int64") % _TEXT_LEVELS
            positions[row_numbers(like), numbers + (place - numbers) * _TEXT_LEVELS + level] = 1
    return positions
