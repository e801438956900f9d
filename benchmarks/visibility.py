"""What the default mark costs in fidelity, and how well boosted trees see it. Parts: fidelity, trees, tenfold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.common import key, marked, mean_and_error, print_table
from benchmarks.data import Bench, Case
from muse_app.evaluation.fidelity import c2st, corr, marginal, tree_c2st
from muse_app.generators.protocol import Generator
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.format.schemes import Scheme

_HEADER = ("table", "control", "default", "least visible", "distinct rows, default", "distinct rows, least visible")


def run(bench: Bench) -> None:
    if bench.wants("fidelity"):
        keys = bench.trials(20)
        print_table(
            f"Marked minus unmarked output, against the training table: mean of {keys} keys and its standard error",
            ("table", "Marginal", "Corr", "C2ST"),
            (_fidelity(case, keys) for case in bench.cases()),
        )
    for part, times, keys in (("trees", 1, bench.trials(3)), ("tenfold", 10, 1)):
        if bench.wants(part):
            print_table(
                f"Tree C2ST against unmarked output, and distinct rows beside it, at {times} times the training size "
                f"(keys: {keys}). In brackets, the excerpt that the app promises to recognise.",
                _HEADER,
                (_trees(subject, times, keys) for case in bench.cases() for subject in _subjects(case, times)),
            )


def _fidelity(case: Case, keys: int) -> tuple[str, ...]:
    real, numeric, changes = case.training, case.facts.numeric, []
    for number in range(keys):
        generator = case.rows(number)
        tables = generator.sample(len(real)), marked(generator, Mark(case.profile, key(number)), len(real))[0]
        scores = [
            (marginal(real, rows, numeric), corr(real, rows, numeric), c2st(real, rows))
            for rows in map(case.typed, tables)
        ]
        changes.append(np.subtract(scores[1], scores[0]))
    return case.name, *map(mean_and_error, np.transpose(changes))


@dataclass(frozen=True)
class _Subject:
    title: str
    profile: Profile
    rows: int
    generator: Callable[[int], Generator]


def _subjects(case: Case, times: int) -> Iterator[_Subject]:
    # The pool is too small for ten times the size.
    generator = case.rows if times == 1 else case.model.sampler
    yield _Subject(case.name, case.profile, len(case.training), generator)
    if case.name == "adult":
        yield _Subject("adult, categories alone", case.categories_alone()[1], len(case.training), generator)


def _trees(subject: _Subject, times: int, keys: int) -> tuple[object, ...]:
    rows, columns, figures = subject.rows * times, subject.profile.column_names, []
    for number in range(keys):
        generator = subject.generator(number + 2)
        unmarked, control = (generator.sample(rows)[columns] for _ in range(2))
        marks = (Mark(subject.profile, key(number), Scheme(masked=masked)) for masked in (False, True))
        made = [marked(_after(subject, number + 2, generator, times), mark, rows, most_candidates=12) for mark in marks]
        tables = [table[columns] for table, _ in made]
        trees = [tree_c2st(table, unmarked, number) for table in (control, *tables)]
        figures.append([*trees, *(_distinct(table) / _distinct(unmarked) - 1 for table in tables)])
    control_score, *scores = np.mean(figures, axis=0)
    seen = [f"{score:.3f} ({strength.excerpt_rows})" for score, (_, strength) in zip(scores, made, strict=False)]
    return subject.title, float(control_score), *seen, *(f"{change:+.1%}" for change in scores[2:])


def _after(subject: _Subject, seed: int, used: Generator, times: int) -> Generator:
    """Candidates that the unmarked table and the control do not hold."""
    if times > 1:
        return used
    fresh = subject.generator(seed)
    fresh.sample(2 * subject.rows)
    return fresh


def _distinct(frame: pd.DataFrame) -> int:
    return int((~frame.duplicated()).sum())
