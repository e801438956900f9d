"""Table 2: does a generator that is trained on a marked table pass the mark on?"""

from benchmarks.common import key, print_table
from benchmarks.data import Bench, Case
from benchmarks.paper import measuring
from benchmarks.paper.measuring import SIZES
from muse_app.generators.fitting import fit_model
from muse_app.watermark.schemes import Scheme
from muse_app.watermark.selection import Mark

_QUICK_ROWS = 2_000


def run(bench: Bench) -> None:
    count = bench.trials(100)
    print_table(
        f"Table 2: output of the default generator, trained on one key's marked table. AUC / passing the mark's own "
        f"test / found by the app, at 0.1%, in {count} tables; then the app on as many rows as were learnt from.",
        ("table", "mark", "rows learnt from", *(f"{rows} rows" for rows in SIZES), "as many rows"),
        (
            _measure(case, Scheme(name), _QUICK_ROWS if bench.quick else len(case.training), count)
            for case in measuring.mixed_cases(bench)
            # Every row costs a training, and PC only shifts single columns, which any generator learns.
            for name in (("jv", "pc", "rare") if case.name == "adult" else ("jv", "rare"))
        ),
    )


def _measure(case: Case, scheme: Scheme, size: int, count: int) -> tuple[object, ...]:
    mark, generator = Mark(case.profile, key(0), scheme), case.rows(0)
    table = measuring.generate(generator, mark, size, measuring.paper_candidates(size))
    copier = fit_model(table, seed=0).sampler(seed=0)
    results = [measuring.trials(mark, copier.sample(rows * count), generator, rows, count) for rows in SIZES]
    z, found = measuring.verdict(mark, copier.sample(size))
    whole = f"{'found' if found else 'not found'}, z = {z:.1f}"
    return case.name, scheme.name, f"{size:,}", *map(measuring.detectability, results), whole
