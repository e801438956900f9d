"""How many candidates a row needs, found by marking a table's first rows and checking excerpts of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from muse_app.arrays import Array
from muse_app.progress import Progress
from muse_app.watermark import statistics
from muse_app.watermark.detect.examination import count_tests
from muse_app.watermark.detect.excess import ExcessEvidence
from muse_app.watermark.detect.rare_evidence import RareEvidence, RowTokens, rare_test_count
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.format.canonical import Table, in_memory, row_count, take_rows
from muse_app.watermark.format.paper_tokens import PaperCells, equation_6
from muse_app.watermark.format.schemes import RARE_VARIANTS

DEFAULT_EXCERPT_ROWS = 50
FEWEST_CANDIDATES = 8
_RARE_CHOICES = (10, 12, 16, 20, 24, 32)
_PAPER_CHOICES = (2, 3, 4, 6, 8)
_EXCERPT_SIZES = sorted(step * 10**power for power in range(5) for step in (10, 15, 20, 30, 50, 75))
_EXCERPTS = 100
_SAFETY = 2.8  # standard deviations: 2.33 leaves 1% of excerpts out, and the rest covers the estimate's own error


@dataclass(frozen=True)
class Demand:
    """What later checks must manage: to find 99% of excerpts while paying for this many pairs and names."""

    excerpt_rows: int = DEFAULT_EXCERPT_ROWS
    false_alarm: float = statistics.DEFAULT_FALSE_ALARM
    pairs: int = 20
    recipients: int = 1_000


@dataclass(frozen=True)
class Strength:
    """`excerpt_rows` is the size that is recognised, which may exceed the demand; None if the whole table is not."""

    candidates: int
    excerpt_rows: int | None
    row_z: float | None = None
    columns: tuple[str, ...] = ()


def calibrate(
    mark: Mark,
    peek: Callable[[int], Table],
    rows: int,
    demand: Demand,
    rng: np.random.Generator,
    progress: Progress,
    candidates: int | None = None,
    most_candidates: int | None = None,
) -> tuple[Strength, Array]:
    """The fewest candidates that meet the demand, and the winners among the first `rows` groups of that many.

    `peek(n)` gives the next n candidates without using them up. Where no allowed number meets the demand, the excerpt
    grows until one does. A given `candidates` is used as it is.
    """
    excerpt = min(demand.excerpt_rows, rows)
    choices = [candidates] if candidates else _choices(mark, excerpt, demand, most_candidates)
    while True:
        count = choices.pop(0)
        table = peek(rows * count)
        winners = mark.select(table, count, rng, progress)
        trial = _Trial(mark, in_memory(take_rows(table, winners)), demand, rng, progress)
        while True:
            reach, mean = trial.reach(excerpt)
            if reach >= 1:
                return Strength(count, excerpt), winners
            stronger = [each for each in choices if reach + mean * (_gain(mark, each) / _gain(mark, count) - 1) >= 1]
            if stronger:
                choices = stronger
                break
            if excerpt == rows:
                return Strength(count, None), winners
            excerpt = min(next((size for size in _EXCERPT_SIZES if size > excerpt), rows), rows)


def fewest_candidates(mark: Mark, demand: Demand) -> int:
    return _choices(mark, demand.excerpt_rows, demand, None)[0]


def _choices(mark: Mark, excerpt: int, demand: Demand, most: int | None) -> list[int]:
    rare = mark.scheme.name == "rare"
    first = FEWEST_CANDIDATES if rare else equation_6(excerpt, demand.false_alarm) or 2
    rest = _RARE_CHOICES if rare else _PAPER_CHOICES
    return [first, *(each for each in rest if first < each <= (most or each))]


def _gain(mark: Mark, candidates: int) -> float:
    """The winner's mean score, in standard deviations."""
    if mark.scheme.name == "jv" and mark.recipient is None:
        return 1 - 2.0 ** (1 - candidates)
    return statistics.best_of(candidates)[0]


class _Trial:
    """Checks random excerpts of marked rows with the main test of each variant that could find them."""

    def __init__(self, mark: Mark, table: Table, demand: Demand, rng: np.random.Generator, progress: Progress) -> None:
        self._layers, self._demand, self._rng, self._progress = mark.layers, demand, rng, progress
        self._rows, variant = row_count(table), mark.scheme.variant
        self._readers: list[Callable[[np.ndarray], RowTokens]]
        if variant == "rare":
            variants = RARE_VARIANTS if mark.repeat_limit else [variant]
            self._readers = [RareEvidence(mark.profile, table, each).row_tokens for each in variants]
        else:
            recipe = mark.recipe
            tokens = PaperCells.of(table).tokens(recipe)
            self._readers = [lambda rows: ExcessEvidence(mark.profile, recipe, tokens[rows]).distinct]

    def reach(self, excerpt: int) -> tuple[float, float]:
        """The z that 99% of excerpts pass, and their mean z, over the threshold, in the layer that does worst."""
        z_scores = []
        for _ in range(1 if excerpt == self._rows else _EXCERPTS):
            self._progress.stop_if_cancelled()
            rows = self._rng.choice(self._rows, excerpt, replace=False)
            z_scores.append([list(map(read(rows).z, self._layers)) for read in self._readers])
        passed = np.mean(z_scores, axis=0) - _SAFETY * np.std(z_scores, axis=0)
        demand = self._demand
        tests = [demand.pairs * count_tests(excerpt), demand.recipients * rare_test_count(excerpt, "rare")]
        thresholds = [statistics.threshold(demand.false_alarm, count) for count in tests[: len(self._layers)]]
        reaches, means = ((z / thresholds).min(axis=1) for z in (passed, np.mean(z_scores, axis=0)))
        return float(reaches.max()), float(means[reaches.argmax()])
