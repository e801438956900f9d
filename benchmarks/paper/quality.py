"""Tables 1, 4 and 6: what each mark costs in a training-size table, and how well 100 and 500 of its rows are found."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.common import key, print_table
from benchmarks.data import Bench, Case
from benchmarks.paper import measuring
from benchmarks.paper.baselines import edit_marks
from benchmarks.paper.measuring import MIXED_TABLES, SIZES, Fidelity, Trial, estimate, pieces
from benchmarks.paper.scores import monte_carlo_z
from muse_app.evaluation.utility import usefulness
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.format.schemes import Scheme

_PIECES_PER_KEY = 5
_Made = tuple[str, pd.DataFrame, dict[int, list[Trial]]]


def run(bench: Bench) -> None:
    keys, slow_keys = bench.trials(20), bench.trials(3)
    print_table(
        f"Tables 1, 4 and 6. Means of {keys} keys ({slow_keys} for C2ST and MLE) with their standard errors. Detection "
        f"is AUC / passing the mark's own test / found by the app, at 0.1%, in {keys * _PIECES_PER_KEY} tables.",
        (
            *("table", "mark", "Marginal", "Corr", "Corr, shared bins", "C2ST", "MLE", "MLE gap"),
            *(f"{rows} rows" for rows in SIZES),
        ),
        (row for case in bench.cases() for row in _measure(case, keys, slow_keys)),
    )


def _measure(case: Case, keys: int, slow_keys: int) -> Iterator[tuple[object, ...]]:
    fidelities: dict[str, Fidelity] = defaultdict(lambda: Fidelity(case, slow_keys))
    results: dict[tuple[str, int], list[Trial]] = defaultdict(list)
    for number in range(keys):
        for title, table, trials in _tables(case, number):
            fidelities[title].add(table)
            if number < slow_keys:
                useful = usefulness(table, case.training, case.held_out, case.facts.label, case.facts.numeric)
                fidelities[title].figures["MLE"].append(useful.synthetic)
                fidelities[title].figures["gap"].append(useful.gap)
            for rows, some in trials.items():
                results[title, rows] += some
    for title, fidelity in fidelities.items():
        figures = (estimate(fidelity.figures[name]) for name in ("Marginal", "Corr", "shared", "C2ST", "MLE", "gap"))
        yield case.name, title, *figures, *(measuring.detectability(results[title, rows]) for rows in SIZES)


def _tables(case: Case, number: int) -> Iterator[_Made]:
    """One key's typed table under each mark, and its trials. JV and PC are checked at the size that their m is for."""
    size, mixed = len(case.training), case.name in MIXED_TABLES
    unmarked = case.typed(case.rows(number).sample(size))
    yield "none", unmarked, {}
    marks: list[tuple[Scheme, tuple[int, ...]]] = [
        (scheme, (rows,)) for scheme in (Scheme("jv"), Scheme("pc", log_bins=not mixed)) for rows in SIZES
    ]
    for scheme, sizes in [*marks, (Scheme(), SIZES)]:
        mark, generator = Mark(case.profile, key(number), scheme), case.rows(number)
        generator.sample(size)  # the unmarked table's rows
        candidates = measuring.paper_candidates(sizes[0])
        table = measuring.generate(case, generator, mark, size, candidates)
        title = "default" if scheme.name == "rare" else f"{scheme.variant.upper()}, m = {candidates}"
        trials = {rows: measuring.trials(mark, table, generator, rows, _PIECES_PER_KEY) for rows in sizes}
        yield title, case.typed(table), trials
    if mixed:
        numeric = list(case.facts.numeric or unmarked.select_dtypes("number").columns)
        yield _wgtd(unmarked, edit_marks.continuous_columns(case.training, numeric), number)
        yield _tabular_mark(unmarked, numeric[0], number)


def _wgtd(unmarked: pd.DataFrame, columns: list[str], number: int) -> _Made:
    rng, mark = np.random.default_rng(number), edit_marks.Wgtd(key(number), columns)
    plain = edit_marks.unround(unmarked, columns, rng)
    table = mark.embed(plain, rng)
    ours, reference = mark.scores(table), mark.scores(plain)

    def trial(span: slice) -> Trial:
        return Trial.at_paper_rate(monte_carlo_z(ours[span], reference), monte_carlo_z(reference[span], reference))

    return "WGTD", table, {rows: list(map(trial, pieces(rows, _PIECES_PER_KEY))) for rows in SIZES}


def _tabular_mark(unmarked: pd.DataFrame, column: str, number: int) -> _Made:
    """Its check needs the whole original, so each small table is marked by itself."""
    rng = np.random.default_rng(number)

    def trial(span: slice) -> Trial:
        mark = edit_marks.TabularMark(key(number), unmarked.iloc[span], column)
        return Trial.at_paper_rate(mark.z(mark.embed(rng)), mark.z(unmarked.iloc[::-1].iloc[span]))

    table = edit_marks.TabularMark(key(number), unmarked, column).embed(rng)
    return "TabularMark", table, {rows: list(map(trial, pieces(rows, _PIECES_PER_KEY))) for rows in SIZES}
