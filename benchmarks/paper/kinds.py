"""The default mark's cost and detection on Adult with each of the other generators, and how good each one is."""

import numpy as np
import pandas as pd

from benchmarks.common import PAPER_RATE, check, excerpt, key, mean_and_error, print_table
from benchmarks.data import Bench, Case
from benchmarks.paper.measuring import KINDS, Fidelity, default_table
from muse_app.evaluation.fidelity import tree_c2st
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.statistics import DEFAULT_FALSE_ALARM

_EXCERPTS_PER_KEY = 15
_ROWS = 2_500


def run(bench: Bench) -> None:
    keys, slow_keys = bench.trials(20), bench.trials(5)
    cases = {kind: Case(bench, "adult", kind) for kind in KINDS}
    real, held_out = cases["fast"].training, cases["fast"].held_out
    tables = {kind: case.typed(case.rows(0).sample(len(held_out))) for kind, case in cases.items()}
    print_table(
        "Tree C2ST of unmarked rows against Adult's test file",
        ("generator", "tree C2ST"),
        (
            (title, tree_c2st(held_out, table))
            for title, table in {"real training rows": real, **tables, "independent columns": _shuffled(real)}.items()
        ),
    )
    print_table(
        f"The default mark minus unmarked output: mean of {keys} keys ({slow_keys} for C2ST) and its standard error. "
        f"Excerpts found, of {keys * _EXCERPTS_PER_KEY}.",
        (
            *("generator", "rows", "candidates", "Marginal", "Corr", "Corr, shared bins", "C2ST"),
            *("20 rows at 0.1%", "50 rows at one in a million"),
        ),
        ((kind, *_measure(case, keys, slow_keys)) for kind, case in cases.items() if kind != "fast"),
    )


def _shuffled(real: pd.DataFrame) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: column.array.take(rng.permutation(len(real))) for name, column in real.items()})


def _measure(case: Case, keys: int, slow_keys: int) -> tuple[object, ...]:
    rows, rng = _ROWS, np.random.default_rng(0)
    with_mark, without, candidates, found = Fidelity(case, slow_keys), Fidelity(case, slow_keys), set(), []
    for number in range(keys):
        table, strength = default_table(case, Mark(case.profile, key(number)), rows)
        candidates.add(strength.candidates)
        with_mark.add(case.typed(table))
        without.add(case.typed(case.rows(keys + number).sample(rows)))
        for _ in range(_EXCERPTS_PER_KEY):
            checks = (
                check(excerpt(table, size, rng), case.profile, key(number), rate)
                for size, rate in ((20, PAPER_RATE), (50, DEFAULT_FALSE_ALARM))
            )
            found.append([bool(each.found) for each in checks])
    return (
        f"{rows:,}",
        ", ".join(map(str, sorted(candidates))),
        *(mean_and_error(with_mark.minus(without, name)) for name in ("Marginal", "Corr", "shared", "C2ST")),
        *(f"{share:.1%}" for share in np.mean(found, axis=0)),
    )
