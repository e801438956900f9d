"""From typed frames to a quality report, in a bounded time whatever their size."""

from __future__ import annotations

import numpy as np
import pandas as pd

from muse_app.evaluation import fidelity, pictures, privacy, verdict
from muse_app.evaluation.coding import at_most, is_quantity, some_people
from muse_app.evaluation.report import MarkCost, QualityReport, Scores
from muse_app.evaluation.utility import MAX_CLASSES, usefulness
from muse_app.progress import Progress

REAL_ROWS = 50_000
# Whatever looks at several columns at once takes at most this many, and trees at most this many cells of a table.
JOINT_COLUMNS = 40
TREE_CELLS = 100_000
# Distances are measured from this many synthetic rows to at most this many real cells.
DISTANCE_ROWS, DISTANCE_CELLS = 2_000, 500_000


class Judge:
    """Holds the real rows. `held_out` is None where no row is known to be new to the generator.

    The index of every frame numbers its rows' people.
    """

    def __init__(self, training: pd.DataFrame, held_out: pd.DataFrame | None, target: str | None, seed: int) -> None:
        self._seed, self._target, self._rng = seed, target, np.random.default_rng(seed)
        self._real_rows, self._people, self._digests = len(training), training.index, _digests(training)
        self._real = training.iloc[some_people(training.index, REAL_ROWS, self._rng)]
        self._is_held_out = held_out is not None
        spread = np.linspace(0, training.shape[1] - 1, min(training.shape[1], JOINT_COLUMNS)).round().astype(int)
        self._joint = [name for at, name in enumerate(training.columns) if at in spread or name == target]
        self._tree_rows = TREE_CELLS // len(self._joint)
        self._training = self._real[self._joint]
        if held_out is None:
            people = self._rng.permutation(self._training.index.unique())
            tested = self._training.index.isin(people[: len(people) // 3])
            held_out, self._training = self._training[tested], self._training[~tested]
        self._test = at_most(held_out[self._joint], self._tree_rows, self._rng)

    def report(
        self,
        synthetic: pd.DataFrame,
        marked: pd.DataFrame | None,
        notes: list[str],
        findings: verdict.Findings,
        progress: Progress,
    ) -> QualityReport:
        middle = 0.95 if marked is None else 0.4
        scores = self._scores(synthetic, progress.part(0, middle))
        mark = None if marked is None else self._mark_cost(synthetic, scores, marked, progress.part(middle, 0.95))
        progress.update("Drawing the plots", 0.95)
        histograms = pictures.histograms(self._real, synthetic, marked)
        sizes = verdict.Sizes(
            *(each.index.nunique() for each in (self._real, self._test, self._for_trees(synthetic)[:DISTANCE_ROWS]))
        )
        held = pd.DataFrame({"row": self._digests, "person": self._people}).drop_duplicates()
        twins = float(held["row"].duplicated(keep=False).mean())
        grade, sentence = verdict.judge(scores, histograms, sizes, twins, findings)
        if len(self._joint) < self._real.shape[1]:
            notes = [*notes, f"Links between columns were measured on {len(self._joint)} of the table's columns."]
        return QualityReport(
            grade,
            sentence,
            scores,
            mark,
            histograms,
            pictures.correlations(self._real[self._joint], synthetic[self._joint]),
            self._real_rows,
            len(self._test) * self._is_held_out,
            [str(name) for name, column in self._real.items() if _can_be_predicted(column) and len(self._joint) > 1],
            notes,
            findings.expectations,
            findings.risks,
            findings.copied,
            self._people.nunique(),
        )

    def _mark_cost(self, unmarked: pd.DataFrame, known: Scores, marked: pd.DataFrame, progress: Progress) -> MarkCost:
        """Every figure improves with more rows, so the two sides get equally many."""
        marked = marked.iloc[some_people(marked.index, len(unmarked), self._rng)]
        if len(marked) < len(unmarked):
            unmarked = unmarked.iloc[some_people(unmarked.index, len(marked), self._rng)]
            known = self._scores(unmarked, progress.part(0, 0.4))
        scores = self._scores(marked, progress.part(0.4, 0.8))
        sides = self._for_trees(marked), self._for_trees(unmarked)
        likeness = fidelity.tree_c2st(*sides, self._seed, progress=progress.part(0.8, 1), by_index=True)
        return MarkCost(verdict.mark_sentence(scores, known, likeness, marked.index.nunique()), scores, known, likeness)

    def _scores(self, synthetic: pd.DataFrame, progress: Progress) -> Scores:
        progress.update("Comparing the columns", 0)
        marginal = fidelity.marginal(self._real, synthetic)
        progress.update("Comparing the columns", 0.05)
        corr = fidelity.corr(self._real[self._joint], synthetic[self._joint], shared_bins=True)
        few = self._for_trees(synthetic)
        tree = fidelity.tree_c2st(few, self._test, self._seed, progress=progress.part(0.1, 0.5), by_index=True)
        nearer = near_copies = use = None
        if self._is_held_out:
            training = self._training.iloc[self._draw(len(self._training), DISTANCE_CELLS // len(self._joint))]
            tables = few.iloc[:DISTANCE_ROWS], training, self._test
            nearer = privacy.nearer_to_training(*tables, seed=self._seed, progress=progress.part(0.5, 0.55))
            near_copies = privacy.near_copies(*tables, progress.part(0.55, 0.75))
        if self._target is not None:
            # Equally many rows on both sides, and the same real ones for marked and unmarked rows.
            rows = min(len(few), len(self._training))
            tables = few.iloc[:rows], self._training.iloc[self._draw(len(self._training), rows)], self._test
            use = usefulness(*tables, self._target, seed=self._seed, progress=progress.part(0.75, 1))
        exact = float(pd.Series(_digests(synthetic)).isin(self._digests).mean())
        return Scores(
            len(synthetic), pictures.defined(marginal), pictures.defined(corr), tree, nearer, near_copies, exact, use
        )

    def _for_trees(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[self._joint].iloc[self._draw(len(rows), self._tree_rows)]

    def _draw(self, rows: int, wanted: int) -> np.ndarray:
        """Row numbers in a random order that is the same at every call."""
        return np.random.default_rng(self._seed).permutation(rows)[:wanted]


def _digests(rows: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(rows, index=False).to_numpy()


def _can_be_predicted(column: pd.Series) -> bool:
    distinct = column.nunique()
    return distinct > 1 and (is_quantity(column) or distinct <= MAX_CLASSES)
