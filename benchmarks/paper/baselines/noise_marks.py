"""The four marks that shape a diffusion model's starting noise: an array with four numbers a cell in each row."""

from __future__ import annotations

from typing import Protocol

import numpy as np
from scipy.special import ndtri

_ROWS_PER_RING = 10


class NoiseMark(Protocol):
    def noise(self, rows: int, rng: np.random.Generator) -> np.ndarray: ...

    def score(self, noise: np.ndarray) -> float:
        """Of a whole table's recovered noise. The mark raises it."""
        ...


class TabWak:
    """Zhu et al. (2025): half of a row's noise falls in the same quantiles as the other half, paired by the key.

    `blocks` are the widths of the numbers' noise and the categories', which are paired apart. TabWak has two
    `quantiles`. TabWak* has four, and counts a pair only if its first member is in an outer one.
    """

    def __init__(self, secret: bytes, blocks: tuple[int, int], quantiles: int = 2) -> None:
        rng, self._quantiles = np.random.default_rng(list(secret)), quantiles
        places = np.split(np.arange(sum(blocks)), blocks[:1])
        self._pairs = np.hstack([rng.permutation(block).reshape(2, -1) for block in places])

    def noise(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        levels = np.empty((rows, self._pairs.size))
        levels[:, self._pairs] = rng.integers(self._quantiles, size=(rows, 1, self._pairs.shape[1]))
        return _normal_within(levels, self._quantiles, rng)

    def score(self, noise: np.ndarray) -> float:
        first, second = (noise[:, places] for places in self._pairs)
        low, median, high = np.quantile(noise, [1 / self._quantiles, 0.5, 1 - 1 / self._quantiles])
        return float(((first > median) == (second > median))[(first <= low) | (first > high)].mean())


class GaussianShading:
    """Yang et al. (2024): the noise of every row has the same keyed signs."""

    def __init__(self, secret: bytes, width: int) -> None:
        self._bits = np.random.default_rng(list(secret)).integers(2, size=width)

    def noise(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        return _normal_within(np.tile(self._bits, (rows, 1)), 2, rng)

    def score(self, noise: np.ndarray) -> float:
        return float(((noise > 0) == self._bits).mean())


class TreeRing:
    """Wen et al. (2023): keyed rings in the Fourier transform of the whole table's noise, whose rows must stay put."""

    def __init__(self, secret: bytes, width: int) -> None:
        self._secret, self._width = secret, width

    def noise(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        spectrum = np.fft.fft2(rng.standard_normal((rows, self._width)))
        inside, values = self._rings(rows)
        spectrum[inside] = values
        return np.fft.ifft2(spectrum).real

    def score(self, noise: np.ndarray) -> float:
        inside, values = self._rings(len(noise))
        return -float(np.abs(np.fft.fft2(noise)[inside] - values).mean())

    def _rings(self, rows: int) -> tuple[np.ndarray, np.ndarray]:
        """A mask of the spectrum, and its values there: for each ring, one coefficient of the key's own noise."""
        down, across = (np.fft.fftfreq(length, 1 / length) for length in (rows, self._width))
        ring = np.ceil(np.hypot(down[:, None], across)).astype(int)
        keyed = np.fft.fft2(np.random.default_rng(list(self._secret)).standard_normal(ring.shape))[:, 1]
        inside = ring <= rows // _ROWS_PER_RING
        return inside, keyed[ring[inside]]


def _normal_within(levels: np.ndarray, quantiles: int, rng: np.random.Generator) -> np.ndarray:
    return ndtri((levels + rng.random(levels.shape)) / quantiles)
