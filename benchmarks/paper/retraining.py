"""Table 2: does a generator that is trained on a marked table pass the mark on?"""

from benchmarks.common import key, print_table
from benchmarks.data import Bench, Case
from benchmarks.paper import measuring
from benchmarks.paper.measuring import SIZES
from muse_app.generators.fitting import fit_model
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.format.schemes import Scheme


def run(bench: Bench) -> None:
    size, count = bench.trials(10_000), bench.trials(100)
    print_table(
        f"Table 2: output of the default generator, trained on {size:,} rows marked with one key. AUC / passing the "
        f"mark's own test / found by the app, at 0.1%, in {count} tables; then the app on one large table.",
        ("table", "mark", *(f"{rows} rows" for rows in SIZES), f"{size:,} rows"),
        (
            _measure(case, Scheme(name), size, count)
            for case in measuring.mixed_cases(bench)
            # Every row costs a training, and PC only shifts single columns, which any generator learns.
            for name in (("jv", "pc", "rare") if case.name == "adult" else ("jv", "rare"))
        ),
    )


def _measure(case: Case, scheme: Scheme, size: int, count: int) -> tuple[object, ...]:
    mark, generator = Mark(case.profile, key(0), scheme), case.rows(0)
    table = measuring.generate(case, generator, mark, size, measuring.paper_candidates(size))
    copier = fit_model(table, seed=0).sampler(seed=0)
    results = [measuring.trials(mark, copier.sample(rows * count), generator, rows, count) for rows in SIZES]
    z, found = measuring.verdict(mark, copier.sample(size))
    whole = f"{'found' if found else 'not found'}, z = {z:.1f}"
    return case.name, scheme.name, *map(measuring.detectability, results), whole
