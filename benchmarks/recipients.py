"""On Adult: tracing a copy, sparing innocent recipients, and finding marked rows among real ones."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.common import check, excerpt, key, marked, print_table
from benchmarks.data import Bench, Case
from muse_app.watermark.detect.detection import Claimant, detect
from muse_app.watermark.detect.examination import Examination
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.statistics import DEFAULT_FALSE_ALARM, threshold

NAMES = [f"Recipient {number}" for number in range(1_000)]
INNOCENTS = 20
REAL_ROWS, BLOCK_ROWS = 100_000, 200


def run(bench: Bench) -> None:
    case = Case(bench, "adult")
    copies = [
        marked(case.rows(number), Mark(case.profile, key(number), recipient=NAMES[number]), 5_000)
        for number in range(bench.trials(10))
    ]
    tables = [table for table, _ in copies]
    candidates = sorted({strength.candidates for _, strength in copies})
    rows = [("candidates that the app chose", ", ".join(map(str, candidates)))]
    for measure in (_tracing, _innocents, _blocks):
        rows += measure(bench, case, tables)
    print_table("Recipients and blocks on Adult", ("measure", "result"), rows)


def _tracing(bench: Bench, case: Case, copies: list[pd.DataFrame]) -> Iterator[tuple[str, str]]:
    rng, trials, right = np.random.default_rng(0), bench.trials(500), 0
    for number in (trial % len(copies) for trial in range(trials)):
        found = check(excerpt(copies[number], 50, rng), case.profile, key(number), DEFAULT_FALSE_ALARM, NAMES)
        right += list(found.recipients) == [(0, NAMES[number])]
    yield "50 rows traced to the right name alone, among 1,000, at one in a million", f"{right} of {trials}"


def _innocents(bench: Bench, case: Case, copies: list[pd.DataFrame]) -> Iterator[tuple[str, str]]:
    trials, best = bench.trials(5_000), []
    examinations = [Examination(case.profile, case.profile.read(copy.iloc[:50])) for copy in copies]
    for trial in range(trials):
        number, names = trial % len(copies), [f"Innocent {trial} of {each}" for each in range(INNOCENTS)]
        z_scores, tests = examinations[number].trace(key(number), "rare", names, np.arange(50))
        best.append(max(z_scores.values()))
    for rate in (0.01, 0.001):
        named = np.count_nonzero(np.array(best) >= threshold(rate, tests))
        yield f"checks that name one of {INNOCENTS} innocent recipients, at {rate:.1%}", f"{named} of {trials:,}"


def _blocks(bench: Bench, case: Case, copies: list[pd.DataFrame]) -> Iterator[tuple[str, str]]:
    """Adult has 48,842 real rows, so each stands about twice among the 100,000."""
    rng, trials, outcomes = np.random.default_rng(1), bench.trials(50), []
    real = pd.concat([case.training, case.held_out] * 3, ignore_index=True).iloc[:REAL_ROWS]
    for number in (trial % len(copies) for trial in range(trials)):
        at, block = int(rng.integers(REAL_ROWS)), case.typed(excerpt(copies[number], BLOCK_ROWS, rng))
        table = pd.concat([real.iloc[:at], block, real.iloc[at:]], ignore_index=True)
        found = detect([table], [case.profile], [Claimant(key(number), NAMES[:100])])
        share = found.display.share if found.display else None
        ranges = found.found[0].stretches if found.found else []
        outcomes.append(
            (
                bool(found.found),
                list(found.recipients) == [(0, NAMES[number])],
                len(ranges) == 1 and np.abs(np.subtract(ranges[0], (at, at + BLOCK_ROWS))).max() <= 10,
                share is not None and share.low <= BLOCK_ROWS / len(table) <= share.high,
            )
        )
    measures = ("found", "traced among 100 names", "both ends right within 10 rows", "share inside its interval")
    for measure, count in zip(measures, np.sum(outcomes, axis=0), strict=True):
        yield f"{BLOCK_ROWS} rows of a copy among {REAL_ROWS:,} real ones: {measure}", f"{count} of {trials}"
