"""JV's loss of fidelity on Adult beside the paper's. It varies much by key, so this part takes many."""

import numpy as np

from benchmarks.common import key, mean_and_error, print_table
from benchmarks.data import Bench, Case
from benchmarks.paper.measuring import SIZES, Fidelity, generate, paper_candidates
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.format.schemes import Scheme

_PUBLISHED = {"Marginal": 0.979 - 0.994, "Corr": 0.963 - 0.984}  # table 1


def run(bench: Bench) -> None:
    case, keys = Case(bench, "adult"), bench.trials(100)
    size, unmarked = len(case.training), Fidelity(case, 0)
    marked = {paper_candidates(rows): Fidelity(case, 0) for rows in SIZES}
    for number in range(keys):
        generator, mark = case.rows(number), Mark(case.profile, key(number), Scheme("jv"))
        unmarked.add(case.typed(generator.sample(size)))
        for candidates, fidelity in marked.items():
            fidelity.add(case.typed(generate(case, generator, mark, size, candidates)))
    changes = [(m, name, each.minus(unmarked, name)) for m, each in marked.items() for name in _PUBLISHED]
    print_table(
        f"JV minus unmarked output on Adult: mean of {keys} keys and its standard error",
        ("m", "metric", "ours", "standard deviation over keys", "paper", "ours minus paper"),
        (
            (m, name, mean_and_error(ours), np.std(ours, ddof=1), _PUBLISHED[name], np.mean(ours) - _PUBLISHED[name])
            for m, name, ours in changes
        ),
    )
