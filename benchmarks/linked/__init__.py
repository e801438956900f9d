"""People and linked tables, with default settings and a recipient. Parts: links, people, scale and plain.

`links` takes the fictional tables of `tables`, and every file or folder in the data folder's `linked`.
"""

from __future__ import annotations

import multiprocessing
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import print_table
from benchmarks.data import Bench
from benchmarks.linked import measures
from benchmarks.linked.membership import copied, membership
from benchmarks.linked.tables import patients, school
from muse_app.generators.model import Model
from muse_app.library.library import Library
from muse_app.workflows.generate import Request, generate
from muse_app.workflows.train import plan_training, read_tables, train

FEWEST_MADE = 1_500
SAKILA_KEYS = {"customer_id": 1_000, "rental_id": 20_000, "payment_id": 20_000, "inventory_id": 5_000}


def run(bench: Bench) -> None:
    if bench.wants("links"):
        header = ["Tables", "Orphans", "Cardinality", "1-hop", "C2ST-Agg", "Previous value: real", "made"]
        print_table("Links. In brackets, the same rows with random parents", header, _links(bench))
    if bench.wants("people"):
        header = ["People", "Rows each", "Membership AUC", "Rows with a real person", "AUC by rows", "Real by rows"]
        print_table("People. “By rows” is `--person none`", header, _people(bench))
    if bench.wants("scale"):
        header = ["Sakila times", "Rows", "Train, CPU s", "wall s", "Generate, CPU s", "wall s", "Peak MB"]
        print_table("Time and memory", header, _scale(bench))
    if bench.wants("plain"):
        rows = ((name, plan_training(bench.data / f"{name}.csv").person or "nobody") for name in bench.tables)
        print_table("Who the paper's tables are taken to be about", ["Table", "Person"], rows)


def _links(bench: Bench) -> Iterator[list[object]]:
    own = {"patients": {"patients": patients(1_000, 20)}, "school": school(1_000)}
    for path in [*(_saved(bench, name, tables) for name, tables in own.items()), *sorted(bench.data.glob("linked/*"))]:
        yield _linked(bench, path)


def _linked(bench: Bench, path: Path) -> list[object]:
    plan = plan_training(path)
    model = train(plan, bench.work / "linked.muse", seed=0, replace=True)
    real = measures.Data.of(plan, plan.frames)
    people = len(real.tables[real.layout.root])
    times = 1 if real.layout.parts[real.layout.root].listed else -(-FEWEST_MADE // people)
    count = times * (people if model.tables else len(*plan.frames.values()))
    made = measures.Data.of(plan, _release(bench, model, count))
    both = made, made.independent(np.random.default_rng(0))
    figures = [
        "{:.3f} ({:.3f})".format(*(measure(real, each) for each in both))
        for measure in (measures.cardinality, measures.one_hop, measures.c2st_agg)
    ]
    name, before, after = measures.persistence(real, made)
    apart = measures.lags(both[1]).get(name, np.nan)
    return [path.stem, measures.orphans(made), *figures, f"{name} {before:.2f}", f"{after:.2f} ({apart:.2f})"]


def _people(bench: Bench) -> Iterator[list[object]]:
    for people, most in [(300, 1), (300, 5), (300, 50), (3_000, 1), (3_000, 50)][: 3 if bench.quick else None]:
        real = read_tables(_saved(bench, "everyone", {"rows": patients(2 * people, most)}))["rows"].astype("str")
        is_member = real["patient_id"].isin(real["patient_id"].drop_duplicates().sample(people, random_state=0))
        path, figures = _saved(bench, "members", {"rows": real[is_member]}), list[object]()
        for person in (None, "none") if people < 1_000 else (None,):
            model = train(plan_training(path, person=person), bench.work / "people.muse", seed=0, replace=True)
            (made,) = _release(bench, model, int(is_member.sum())).values()
            figures += [membership(real[is_member], real[~is_member], made.astype("str")), f"{copied(real, made):.2%}"]
        yield [people, f"1 to {most}", *figures, *["not run"] * (4 - len(figures))]


def _scale(bench: Bench) -> Iterator[list[object]]:
    """Each size gets a process of its own, for its peak of memory."""
    tables = {path.stem: pd.read_csv(path) for path in bench.data.glob("linked/sakila/*.csv")}
    for times in (1, 3) if bench.quick else (1, 10):
        larger = {name: rows if name == "film" else _repeated(rows, times) for name, rows in tables.items()}
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            figures = pool.submit(_timed, bench, _saved(bench, f"sakila-{times}", larger)).result()
        yield [times, f"{sum(map(len, larger.values())):,}", *(f"{figure:,.0f}" for figure in figures)]


def _repeated(rows: pd.DataFrame, times: int) -> pd.DataFrame:
    keys = [name for name in SAKILA_KEYS if name in rows]
    return pd.concat(
        rows.assign(**{name: rows[name] + copy * SAKILA_KEYS[name] for name in keys}) for copy in range(times)
    )


def _timed(bench: Bench, path: Path) -> list[float]:
    import resource  # Windows has none, and the tests import this package.

    clocks = [(time.process_time(), time.monotonic())]
    plan = plan_training(path)
    model = train(plan, bench.work / "sakila.muse", seed=0, replace=True)
    clocks.append((time.process_time(), time.monotonic()))
    _release(bench, model, len(plan.frames["customer"]))
    clocks.append((time.process_time(), time.monotonic()))
    return [*np.diff(clocks, axis=0).flatten(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]


def _saved(bench: Bench, name: str, tables: Mapping[str, pd.DataFrame]) -> Path:
    (folder := bench.work / name).mkdir(exist_ok=True)
    for table, rows in tables.items():
        rows.to_csv(folder / f"{table}.csv", index=False)
    return folder


def _release(bench: Bench, model: Model, count: int) -> dict[str, pd.DataFrame]:
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        library = Library(Path(folder, "app"), throwaway=True)
        output = Path(folder, "out" if model.tables else "out.csv")
        generate(library, model, Request(count, output, library.create_key("Benchmark"), "Acme", seed=0))
        return read_tables(output)
