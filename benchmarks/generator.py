"""How good the default generator's unmarked output is."""

from benchmarks.common import print_table
from benchmarks.data import Bench, Case
from muse_app.evaluation.fidelity import c2st, corr, marginal, tree_c2st
from muse_app.evaluation.privacy import nearer_to_training


def run(bench: Bench) -> None:
    header = (
        "table",
        "training, s",
        "Marginal",
        "Corr",
        "Corr, shared bins",
        "C2ST",
        "tree C2ST, held-out",
        "nearer to training",
    )
    print_table("The default generator", header, map(_measure, bench.cases()))


def _measure(case: Case) -> tuple[object, ...]:
    real, numeric = case.training, case.facts.numeric
    rows = case.typed(case.rows(0).sample(len(real)))
    return (
        case.name,
        round(case.training_seconds),
        marginal(real, rows, numeric),
        corr(real, rows, numeric),
        corr(real, rows, numeric, shared_bins=True),
        c2st(real, rows),
        tree_c2st(case.held_out, rows),
        nearer_to_training(rows.iloc[:5_000], real, case.held_out),
    )
