"""Every test that one table gets under one profile, and whose copy it is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from muse_app.progress import Progress
from muse_app.watermark.detect.excess import ExcessEvidence
from muse_app.watermark.detect.rare_evidence import RareEvidence, rare_test_count
from muse_app.watermark.format.canonical import Table, row_count, spread, take_rows
from muse_app.watermark.format.keying import Layer
from muse_app.watermark.format.paper_tokens import PaperCells, PaperScore
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.format.schemes import PAPER_VARIANTS, RARE_VARIANTS

_PAPER_CELLS = 300_000  # JV and PC have few distinct tokens, and more rows add little
_SCREENING_ROUNDS = ((30_000_000, 1.5), (15_000_000, 3.5))  # tokens scored over all the names, and the z to go on
_SCREENED_ROWS = (200, 20_000)
_LEAST_TEST_COST = 50_000  # in tokens: what a full test takes however short the table
_SHORTLIST = 5  # this many names always get the full test


def count_tests(rows: int) -> float:
    """What one key's examination of `rows` rows costs in the union bound."""
    return sum(rare_test_count(rows, variant) for variant in RARE_VARIANTS) + len(PAPER_VARIANTS) * ExcessEvidence.tests


@dataclass(frozen=True)
class KeyScores:
    """One key's z in every test, by variant and then by test."""

    z_scores: dict[str, dict[str, float]]
    row_sums: dict[str, np.ndarray]  # for each of RARE_VARIANTS

    @property
    def best(self) -> tuple[float, str, str]:
        """The highest z, with its variant and test."""
        return max((z, variant, test) for variant, tests in self.z_scores.items() for test, z in tests.items())


class Examination:
    """Reads the evidence once, without a key, and then scores it under any number of keys."""

    def __init__(self, profile: Profile, table: Table, progress: Progress | None = None) -> None:
        self.profile, self._table = profile, table
        self._progress = progress or Progress()
        steps = (self._progress.part(0, 0.9), self._progress.part(0.9, 1))
        self.rare = {
            variant: RareEvidence(profile, table, variant, step)
            for variant, step in zip(RARE_VARIANTS, steps, strict=True)
        }
        self._excess: dict[PaperScore, ExcessEvidence] = {}

    def score(self, key: bytes) -> KeyScores:
        rare = {variant: evidence.score(self.layer(key, variant)) for variant, evidence in self.rare.items()}
        paper = {variant: self.excess(variant, key).z_scores(self.layer(key, variant)) for variant in PAPER_VARIANTS}
        return KeyScores(
            {variant: scores.z_scores for variant, scores in rare.items()} | paper,
            {variant: scores.row_sums for variant, scores in rare.items()},
        )

    def layer(self, key: bytes, variant: str, recipient: str | None = None) -> Layer:
        return Layer(key, self.profile.id, "rare" if variant in RARE_VARIANTS else variant, recipient)

    def excess(self, variant: str, key: bytes) -> ExcessEvidence:
        recipe = PaperScore.of(variant, len(self._table), key, self.profile.id)
        if recipe not in self._excess:
            self._excess[recipe] = ExcessEvidence(self.profile, recipe, self._paper_cells.tokens(recipe))
        return self._excess[recipe]

    def trace(self, key: bytes, variant: str, names: Sequence[str], rows: np.ndarray) -> tuple[dict[str, float], float]:
        """The best z of each recipient worth a full test, and the number of tests to pay for.

        Every name is paid for in full. Screening on a sample of `rows` only decides which of those fixed tests are
        run, and a test that is not run accuses nobody.
        """
        rare = self.rare.get(variant)
        evidence = rare or self.excess(variant, key)
        z_scores = {}
        for name in self._shortlist(rare, key, names, rows) if rare else names:
            self._progress.stop_if_cancelled()
            z_scores[name] = max(evidence.z_scores(self.layer(key, variant, name)).values())
        return z_scores, len(names) * evidence.tests

    def _shortlist(self, evidence: RareEvidence, key: bytes, names: Sequence[str], rows: np.ndarray) -> Sequence[str]:
        """Until it can afford full tests, each round reads what rows it can and keeps the names that show promise."""
        for budget, promising in _SCREENING_ROUNDS:
            if len(names) <= max(_SHORTLIST, budget // max(evidence.orders * evidence.rows, _LEAST_TEST_COST)):
                break
            affordable = np.clip(budget // (len(names) * evidence.orders), *_SCREENED_ROWS)
            sample, z_scores = evidence.row_tokens(rows[spread(len(rows), int(affordable))]), {}
            for name in names:
                self._progress.stop_if_cancelled()
                z_scores[name] = sample.z(self.layer(key, "rare", name))
            ranked = sorted(names, key=z_scores.__getitem__, reverse=True)
            names = [name for place, name in enumerate(ranked) if place < _SHORTLIST or z_scores[name] > promising]
        return names

    @cached_property
    def _paper_cells(self) -> PaperCells:
        rows = spread(row_count(self._table), _PAPER_CELLS // len(self._table))
        return PaperCells.of(take_rows(self._table, rows))
