"""How often the default mark is found in small excerpts of a training-size table."""

import numpy as np

from benchmarks.common import PAPER_RATE, check, excerpt, key, marked, print_table
from benchmarks.data import Bench, Case
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.statistics import DEFAULT_FALSE_ALARM

EXCERPTS_PER_KEY = 100


def run(bench: Bench) -> None:
    keys = bench.trials(10)
    print_table(
        f"Excerpts found, of {keys * EXCERPTS_PER_KEY:,} under {keys} keys",
        ("table", "candidates", "20 rows at 0.1%", "50 rows at one in a million", "mean z, 50 rows"),
        (_measure(case, keys) for case in bench.cases()),
    )


def _measure(case: Case, keys: int) -> tuple[object, ...]:
    rng, candidates, small, large = np.random.default_rng(0), set(), [], []
    for number in range(keys):
        table, strength = marked(case.rows(number), Mark(case.profile, key(number)), len(case.training))
        candidates.add(strength.candidates)
        for _ in range(EXCERPTS_PER_KEY):
            small.append(check(excerpt(table, 20, rng), case.profile, key(number), PAPER_RATE))
            large.append(check(excerpt(table, 50, rng), case.profile, key(number), DEFAULT_FALSE_ALARM))
    found = [f"{np.mean([bool(each.found) for each in checks]):.1%}" for checks in (small, large)]
    return case.name, ", ".join(map(str, sorted(candidates))), *found, f"{np.mean([each.z or 0 for each in large]):.1f}"
