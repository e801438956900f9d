"""The quality report as plain data, for the window and the command line to show. It loads no heavy library."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Grade = Literal["good", "fair", "poor", "broken", "copies"]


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
class Expectation:
    """Something that holds in the real table, and the `share` of the synthetic rows in which it does."""

    kind: Literal["formula", "link", "calendar", "range", "form"]
    text: str
    share: float
    least: float = 0.99

    def __post_init__(self) -> None:
        object.__setattr__(self, "share", float(self.share))

    @property
    def kept(self) -> bool:
        return self.share >= self.least

    def __str__(self) -> str:
        outcome = "Kept" if self.kept else f"Broken in {max(1 - self.share, 0.001):.1%} of the rows"
        return f"{outcome}: {self.text}."


@dataclass(frozen=True)
class Copied:
    """The `share` of synthetic rows that hold a real person's `columns`, and how often real people share theirs."""

    columns: list[str]
    share: float
    by_chance: float


@dataclass(frozen=True)
class Risk:
    """An attack's success on people who were learnt from, beyond its success on people who were held out, with a 95%
    interval. 0 means that the synthetic rows gave the attacker nothing about the former, and 1 everything."""

    name: str
    estimate: float
    low: float
    high: float
    member_success: float
    control_success: float
    members: int
    controls: int

    @property
    def is_clear(self) -> bool:
        """Whether it is too large to be chance, and large enough to matter."""
        return self.low > 0.1

    def figure(self) -> Figure:
        finding = "A real risk" if self.is_clear else "A small risk" if self.low > 0.01 else "No sign of it"
        meaning = (
            f"{_RISK_QUESTIONS[self.name]} {finding}: it worked for {self.member_success:.0%} of {self.members:,} "
            f"people who were learnt from, and for {self.control_success:.0%} of {self.controls:,} who were not."
        )
        return Figure(self.name.capitalize(), f"{self.estimate:.0%} ({100 * self.low:.0f}–{self.high:.0%})", meaning)


_RISK_QUESTIONS = {
    "singling out": "Can a synthetic row describe one real person and nobody else?",
    "linkability": "Can the rows join up two separate records of one person?",
    "inference": "Can the rows tell something about a person from the rest of their details?",
}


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
            ("Each column", self.marginal, "How well each column's values match. 1 is best."),
            ("Pairs of columns", self.corr, "How well the links between two columns match. 1 is best."),
            (
                "Whole rows",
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

    `targets` are the columns that usefulness can be measured for. `treatments` say what was done to each column.
    Of linked tables this is the report on the worst, named by `table`, and `tables` has them all.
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
    expectations: list[Expectation] = field(default_factory=list)
    risks: list[Risk] = field(default_factory=list)
    copied: Copied | None = None
    real_people: int = 0
    treatments: dict[str, str] = field(default_factory=dict)
    not_judged: list[str] = field(default_factory=list)
    table: str = ""
    tables: list[QualityReport] = field(default_factory=list)
