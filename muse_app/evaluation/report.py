"""The quality report as plain data, for the window and the command line to show. It loads no heavy library."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Grade = Literal["good", "fair", "poor", "copies"]


@dataclass(frozen=True)
class Usefulness:
    """Test scores of a predictor that learnt from `real` rows, of one from `synthetic` rows, and of a `guess`."""

    column: str
    metric: Literal["AUC", "RMSE"]
    real: float
    synthetic: float
    guess: float

    @property
    def gap(self) -> float:
        """The paper's MLE gap: how much worse the synthetic rows do, in the metric's own unit."""
        return self.real - self.synthetic if self.metric == "AUC" else self.synthetic - self.real

    @property
    def kept(self) -> float | None:
        """The share of the real rows' gain over guessing that is kept. None where they gain next to nothing."""
        gain, least = (self.real - 0.5, 0.1) if self.metric == "AUC" else (self.guess - self.real, 0.05 * self.guess)
        return 1 - self.gap / gain if gain > least else None


@dataclass(frozen=True)
class Figure:
    """One line of a table of figures: its name, its value as text, and how to read it."""

    title: str
    value: str
    meaning: str


@dataclass(frozen=True)
class Scores:
    """The figures of one set of synthetic rows. None stands for one that could not be measured.

    `exact_copies` is the share of rows equal to a real one. `near_copies` estimates the share that are learnt by heart.
    """

    rows: int
    marginal: float | None
    corr: float | None
    tree_c2st: float
    nearer_to_training: float | None
    near_copies: float | None
    exact_copies: float
    usefulness: Usefulness | None

    def figures(self) -> list[Figure]:
        """The same lines in the same order for every `Scores` of one report, so that they can stand side by side."""
        lines = [
            ("Each column (Marginal)", self.marginal, "How well each column's values match. 1 is best."),
            ("Pairs of columns (Corr)", self.corr, "How well the links between two columns match. 1 is best."),
            (
                "Whole rows (tree C2ST)",
                self.tree_c2st,
                "1 if a program cannot tell the rows from real ones, 0 if it can.",
            ),
            (
                "Nearer to training",
                self.nearer_to_training,
                "The share of rows closer to a row that was learnt than to one that was not. 0.5 is best.",
            ),
        ]
        figures = [Figure(title, "not measured" if x is None else f"{x:.3f}", meaning) for title, x, meaning in lines]
        if use := self.usefulness:
            better = "Higher" if use.metric == "AUC" else "Lower"
            meaning = f"Learning from real rows gives {use.real:.4g}, and guessing {use.guess:.4g}. {better} is better."
            figures.append(Figure(f"Predicting “{use.column}” ({use.metric})", f"{use.synthetic:.4g}", meaning))
        return figures


@dataclass(frozen=True)
class MarkCost:
    """Equally many marked and unmarked rows. `tree_c2st` is of the one against the other."""

    sentence: str
    marked: Scores
    unmarked: Scores
    tree_c2st: float


@dataclass(frozen=True)
class ColumnHistogram:
    """One column's bars, each with a label and the share of rows in it.

    `score` is its part of Marginal, and `chance` how far below 1 two samples of these sizes can fall by chance alone.
    """

    column: str
    labels: list[str]
    real: list[float]
    synthetic: list[float]
    marked: list[float] | None
    score: float | None
    chance: float = 0.0


@dataclass(frozen=True)
class Correlations:
    """Square matrices over `columns`: Pearson's r (-1 to 1) of two quantities, else Cramér's V (0 to 1)."""

    columns: list[str]
    real: list[list[float]]
    synthetic: list[list[float]]


@dataclass(frozen=True)
class QualityReport:
    """`held_out_rows` counts the real rows used that the generator never learnt from; `notes` say what 0 means.

    `targets` are the columns that usefulness can be measured for.
    """

    grade: Grade
    verdict: str
    scores: Scores
    mark: MarkCost | None
    histograms: list[ColumnHistogram]
    correlations: Correlations
    real_rows: int
    held_out_rows: int
    targets: list[str]
    notes: list[str]
