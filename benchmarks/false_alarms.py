"""How often keys that marked nothing flag real tables, in each component test and in the verdict."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import binom

from benchmarks.common import key, print_table
from benchmarks.data import Bench
from muse_app.watermark.detect.examination import Examination
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.format.schemes import PAPER_VARIANTS
from muse_app.watermark.statistics import SIGN_TEST_COST, threshold

RATES = (0.05, 0.01, 0.001)
SAMPLE_ROWS, SLICE_ROWS = 3_000, 1_000


def run(bench: Bench) -> None:
    keys = bench.trials(10_000)
    counts = {title: _flagged(profile, frame, keys) for title, profile, frame in _innocent_tables(bench)}
    comparisons = len(RATES) * sum(map(len, counts.values()))
    bounds = np.array(binom.isf(0.001 / comparisons, keys, RATES), int)
    rows = []
    for title, tests in counts.items():
        components = np.max([flagged for test, flagged in tests.items() if test != "verdict"], axis=0)
        within = all((flagged <= bounds).all() for flagged in tests.values())
        rows.append((title, _triple(tests["verdict"]), _triple(components), "yes" if within else "NO"))
    print_table(
        f"Keys of {keys:,} that flag an innocent table at 5% / 1% / 0.1%. The 99.9% bound over all {comparisons} "
        f"comparisons is {_triple(bounds)}.",
        ("table", "verdict", "worst component test", "all within the bound"),
        rows,
    )


def _innocent_tables(bench: Bench) -> Iterator[tuple[str, Profile, pd.DataFrame]]:
    for case in bench.cases():
        real, label = case.training, case.training[case.facts.label]
        sample = real if case.name == "adult" else real.iloc[:SAMPLE_ROWS]
        yield f"{case.name}, {len(sample):,} rows", case.profile, sample
        counts = label.value_counts()
        one_class = label > label.quantile(0.9) if len(counts) > 30 else label == counts[counts > 500].idxmin()
        yield f"{case.name}, one class", case.profile, real[one_class].iloc[:SLICE_ROWS]
        if case.name == "adult":
            yield "adult, categories alone", case.categories_alone()[1], real.iloc[:SAMPLE_ROWS]
            yield "adult, one row repeated", case.profile, real.iloc[[0] * SLICE_ROWS]


def _flagged(profile: Profile, frame: pd.DataFrame, keys: int) -> dict[str, np.ndarray]:
    """For each test, the number of keys that pass its own threshold at each of RATES."""
    examination = Examination(profile, profile.read(frame))
    z_scores, costs = defaultdict(list), {"verdict": profile.format.tests(len(frame))}
    for number in range(keys):
        scores = examination.score(key(number))
        z_scores["verdict"].append(scores.best[0])
        for variant, tests in scores.z_scores.items():
            for test, z in tests.items():
                z_scores[f"{variant}: {test}"].append(z)
                if number == 0:
                    alone = SIGN_TEST_COST if variant in PAPER_VARIANTS else 1
                    costs[f"{variant}: {test}"] = alone
    return {
        test: np.array([np.count_nonzero(np.array(values) >= threshold(rate, costs[test])) for rate in RATES])
        for test, values in z_scores.items()
    }


def _triple(counts: np.ndarray) -> str:
    return " / ".join(map(str, counts))
