"""Whole processes, Python's start included."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.data import Bench, Case
from benchmarks.speed.shell import Rows, Shell

MILLION = 1_000_000
_COST = "{:.1f} s, {:.2f} GB"


def scale(bench: Bench, case: Case, shell: Shell) -> Rows:
    for rows in (bench.trials(MILLION), bench.trials(10 * MILLION)):
        yield f"generating {rows:,} rows into CSV, m = 2", _COST.format(*shell.generate_large(rows))
        yield f"checking {rows:,} rows", _COST.format(*shell.app("check", shell.large(rows)))


def check(bench: Bench, case: Case, shell: Shell) -> Rows:
    path = shell.large(rows := bench.trials(MILLION))
    plainly = f"import pandas; pandas.read_csv({str(path)!r})"
    ours, plain = np.median([(shell.app("check", path)[0], shell.python("-c", plainly)[0]) for _ in range(7)], axis=0)
    yield (
        f"checking {rows:,} rows beside `pandas.read_csv`, median of 7",
        f"{ours:.2f} s / {plain:.2f} s = {ours / plain:.1f}",
    )


def training(bench: Bench, case: Case, shell: Shell) -> Rows:
    rows, table = bench.trials(MILLION), shell.folder / "unmarked.csv"
    shell.app("generate", case.model_path, "--rows", rows, "-o", table, "--unmarked")
    yield "training on Adult", _COST.format(*_train(shell, bench.data / "adult.csv"))
    yield f"training on {rows:,} generated Adult rows", _COST.format(*_train(shell, table))


def busy(bench: Bench, case: Case, shell: Shell) -> Rows:
    def both() -> np.ndarray:
        return np.array([_train(shell, bench.data / "adult.csv")[0], shell.generate(100_000, "busy.csv")[0]])

    alone = both()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            beside = both()
        finally:
            rival.kill()
    yield "beside one busy process: training, generating", "{:.1f} ×, {:.1f} ×".format(*beside / alone)


def window(bench: Bench, case: Case, shell: Shell) -> Rows:
    table, script = shell.large(rows := bench.trials(MILLION)), Path(__file__).with_name("window.py")
    command, launched = [sys.executable, script, table, case.model_path, bench.data / "adult.csv"], time.time()
    done = subprocess.run(list(map(str, command)), env=shell.environment, stdout=subprocess.PIPE, check=True)
    shown, ready, stalls = json.loads(done.stdout)
    yield (
        "from launch until the window shows, and until it has loaded",
        f"{shown - launched:.1f} s, {ready - launched:.1f} s",
    )
    for step, stall in stalls.items():
        yield f"longest stall of the window: {step.format(rows=rows)}", f"{1000 * stall:.0f} ms"


def _train(shell: Shell, table: Path) -> tuple[float, float]:
    return shell.app("train", table, "-o", shell.folder / "trained.muse", "--seed", 0)
