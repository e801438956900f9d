"""How few rows of a recipient's copy give it away. Parts: excerpts, contacts, absence."""

from collections import Counter

import numpy as np

from benchmarks.common import NAMES, copies, excerpt, print_table, traced
from benchmarks.data import SAMPLE, Bench
from muse_app.watermark.detect.detection import Claimant

ROWS = {SAMPLE: [5], "adult": [12], "letter": [20, 30]}  # and 20 of any other table
CONTACTS = ((["email"], 20), (["customer_name", "email"], 20))
UNKNOWN_ROWS = (5, 10, 20, 50)


def run(bench: Bench) -> None:
    names = [SAMPLE, *bench.tables]
    if bench.wants("excerpts"):
        print_table(
            "Unedited excerpts traced among 1,000 recipients (mean z in the recipient's layer)",
            ("table", "candidates", "promised rows", "rows", "traced"),
            (_excerpts(bench, name, rows) for name in names for rows in ROWS.get(name, [20])),
        )
    if bench.wants("contacts"):
        print_table(
            "Some of the sample's columns alone",
            ("columns", "rows", "traced"),
            (_contacts(bench, *each) for each in CONTACTS),
        )
    if bench.wants("absence"):
        print_table(
            "Excerpts of a copy whose recipient the check does not know: found / cannot tell / no mark found",
            ("table", *(f"{rows} rows" for rows in UNKNOWN_ROWS)),
            ((name, *(_unknown(bench, name, rows) for rows in UNKNOWN_ROWS)) for name in names),
        )


def _excerpts(bench: Bench, name: str, rows: int) -> tuple[object, ...]:
    strengths = [copy.strength for copy in copies(bench, name)]
    candidates, promised = max(each.candidates for each in strengths), max(each.excerpt_rows or 0 for each in strengths)
    return name, candidates, promised, rows, traced(bench, name, 200, lambda copy, rng: excerpt(copy.table, rows, rng))


def _contacts(bench: Bench, columns: list[str], rows: int) -> tuple[object, ...]:
    result = traced(bench, SAMPLE, 200, lambda copy, rng: excerpt(copy.table[columns], rows, rng))
    return ", ".join(columns), rows, result


def _unknown(bench: Bench, name: str, rows: int) -> str:
    rng, verdicts = np.random.default_rng(0), Counter[str]()
    for copy in copies(bench, name):
        stranger = Claimant(copy.claimant.key, [each for each in NAMES[:20] if each != copy.name])
        verdicts.update(copy.check(excerpt(copy.table, rows, rng), stranger).verdict for _ in range(bench.trials(50)))
    return " / ".join(str(verdicts[each]) for each in ("found", "cannot_tell", "not_found"))
