"""The quality report's figures in plain words. Every limit allows for what chance does to a small sample."""

from __future__ import annotations

from dataclasses import dataclass, field

from muse_app.evaluation.report import ColumnHistogram, Copied, Expectation, Grade, Risk, Scores

GOOD_TREES, FAIR_TREES = 0.8, 0.4
GOOD_COLUMN, FAIR_COLUMNS = 0.95, 0.9
MOST_NEAR_COPIES = 0.3
NAMED_COLUMNS = 3


@dataclass(frozen=True)
class Sizes:
    """How many real, held-out and synthetic people the figures rest on. Without people, each row counts as one."""

    real: int
    held_out: int
    synthetic: int


@dataclass(frozen=True)
class Findings:
    """What no score of likeness can outweigh."""

    expectations: list[Expectation] = field(default_factory=list)
    risks: list[Risk] = field(default_factory=list)
    copied: Copied | None = None


def judge(
    scores: Scores, histograms: list[ColumnHistogram], sizes: Sizes, twins: float, findings: Findings
) -> tuple[Grade, str]:
    """`twins` is the share of real rows that equal another: where that is common, so is matching one by chance."""
    if leak := _leak(scores, sizes, twins, findings):
        return (
            "copies",
            f"Do not share these rows: {leak}. Train on more people, or with the private kind of generator.",
        )
    if broken := sorted((each for each in findings.expectations if not each.kept), key=lambda each: each.share):
        more = f" {len(broken) - 1} more such fault{'s are' if len(broken) > 2 else ' is'} listed." * (len(broken) > 1)
        return (
            "broken",
            f"Not usable as they are: the rows break what holds in the real table. {broken[0]}{more}",
        )
    trees = scores.tree_c2st + 1 / min(sizes.held_out, sizes.synthetic) ** 0.5
    known = sorted((plot.score + plot.chance, plot.column) for plot in histograms if plot.score is not None)
    weak = [f"“{name}”" for score, name in known if score < GOOD_COLUMN]
    grade: Grade
    if trees < FAIR_TREES or sum(score for score, _ in known) < FAIR_COLUMNS * len(known):
        grade, sentence = "poor", "Poor: the synthetic rows are easy to tell from real ones. Do not rely on them."
    elif trees < GOOD_TREES or weak:
        grade, sentence = "fair", "Fair: the synthetic rows follow the real table broadly, but differ in detail."
    else:
        grade, sentence = "good", "Good: the synthetic rows are hard to tell from real ones."
    parts = [sentence]
    if weak:
        parts.append(f"They differ most in {', '.join(weak[:NAMED_COLUMNS])}.")
    if scores.near_copies is not None:
        parts.append("There is no sign that real people were copied.")
    if use := scores.usefulness:
        parts.append(
            f"Even the real rows say little about “{use.column}”."
            if use.kept is None
            else f"For predicting “{use.column}” they are {min(max(use.kept, 0), 1):.0%} as useful as real rows."
        )
    return grade, " ".join(parts)


def mark_sentence(marked: Scores, unmarked: Scores, likeness: float, people: int) -> str:
    """`likeness` is the tree C2ST of marked against unmarked rows, and `people` how many the marked ones are of."""
    chance = 1 / people**0.5
    pairs = ((unmarked.marginal, marked.marginal), (unmarked.corr, marked.corr))
    loss = max((before - after for before, after in pairs if before is not None and after is not None), default=0.0)
    if loss <= 0.002 + chance and likeness >= 0.94 - 3 * chance:
        return f"In {marked.rows:,} rows, the mark makes no difference beyond what chance would."
    if loss <= 0.02 + chance and likeness >= GOOD_TREES - 3 * chance:
        return "The mark changes the rows slightly."
    return "The marked rows differ clearly from unmarked ones. A lighter mark, or no conditions, would cost less."


def _leak(scores: Scores, sizes: Sizes, twins: float, findings: Findings) -> str | None:
    if _gives_rows_away(scores, sizes, twins):
        return "too many are copies or near copies of real ones"
    if copied := findings.copied:
        return f"{copied.share:.0%} of them hold a real person's {' and '.join(f'“{name}”' for name in copied.columns)}"
    if clear := [risk.name for risk in findings.risks if risk.is_clear]:
        return f"attacks on the people who were learnt from succeed ({', '.join(clear)})"
    return None


def _gives_rows_away(scores: Scores, sizes: Sizes, twins: float) -> bool:
    if scores.exact_copies > 2 * twins + 0.01 + 3 / min(sizes.real, scores.rows):
        return True
    # Chance acts twice: on which real rows were held out, and on how many synthetic rows fall near those.
    expected_hits = sizes.synthetic * sizes.held_out / (sizes.real + sizes.held_out)
    chance = (1 / expected_hits + 1 / sizes.held_out) ** 0.5
    return scores.near_copies is not None and scores.near_copies > min(MOST_NEAR_COPIES + 2 * chance, 0.9)
