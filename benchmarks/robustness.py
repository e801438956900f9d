"""How often the default mark is found after edits, at 0.1%. Parts: whole, excerpt."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.common import PAPER_RATE, check, excerpt, key, marked, print_table
from benchmarks.data import Bench, Case
from muse_app.evaluation import edits
from muse_app.watermark.embed.selection import Mark

EDITS: dict[str, Callable[[pd.DataFrame, pd.DataFrame, int], pd.DataFrame]] = {
    "80% of rows replaced": lambda table, other, seed: edits.replace_rows(table, other, 0.8, seed),
    "40% of cells replaced": lambda table, other, seed: edits.replace_cells(table, other, 0.4, seed),
    "40% of columns dropped": lambda table, other, seed: edits.drop_columns(table, 0.4, seed),
    "40% of columns replaced": lambda table, other, seed: edits.replace_columns(table, other, 0.4, seed),
    "numbers × U(0.8, 1.2)": lambda table, other, seed: edits.alter_values(table, 1, seed),
    "20% noise": lambda table, other, seed: edits.add_noise(table, 0.2, seed),
    "2 significant digits": lambda table, other, seed: edits.round_numbers(table, 2),
}
_ROWS = {"california": 2_000, "letter": 2_000}


def run(bench: Bench) -> None:
    for part, keys, trials in (("whole", 50, 200), ("excerpt", 5, 100)):
        if bench.wants(part):
            what = "tables of that size" if part == "whole" else "excerpts of training-size tables"
            keys, trials = bench.trials(keys), bench.trials(trials)
            print_table(
                f"Found (mean z) in {trials} trials on {what}, under {keys} keys",
                ("table", "rows", *EDITS),
                (_measure(case, part == "whole", keys, trials) for case in bench.cases()),
            )


def _measure(case: Case, whole: bool, keys: int, trials: int) -> tuple[object, ...]:
    rows, rng = _ROWS.get(case.name, 500), np.random.default_rng(0)
    results: dict[str, list[tuple[bool, float]]] = {name: [] for name in EDITS}
    for number in range(keys):
        generator = case.rows(number)
        table, _ = marked(generator, Mark(case.profile, key(number)), rows if whole else len(case.training))
        for seed in range(number, trials, keys):
            piece, other = excerpt(table, rows, rng), generator.sample(rows)
            for name, edit in EDITS.items():
                found = check(edit(piece, other, seed), case.profile, key(number), PAPER_RATE)
                results[name].append((bool(found.found), found.z or 0))
    return case.name, rows, *("{:.1%} ({:.1f})".format(*np.mean(each, axis=0)) for each in results.values())
