"""Speed and memory on Adult. Run it on an idle machine. Parts: rate, scale, recipients, training, busy, window.

Times of whole processes include starting Python. Memory is a process's peak resident size (Linux).
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import key, marked, print_table
from benchmarks.data import Bench, Case
from muse_app.generators.devices import pick_device
from muse_app.generators.tabsyn.diffusion import REFERENCE
from muse_app.generators.tabsyn.network import TabSynNetwork
from muse_app.generators.trained import TrainedSource
from muse_app.progress import Progress
from muse_app.watermark.calibration import Demand
from muse_app.watermark.detection import Claimant, detect
from muse_app.watermark.selection import Mark
from muse_app.workflows.marking import MarkedRows

Rows = Iterator[tuple[str, str]]
_OPEN_WINDOW = """
from PySide6.QtCore import QTimer
from muse_app.gui import app
show = app.MainWindow.show
app.MainWindow.show = lambda window: (show(window), QTimer.singleShot(0, app.QApplication.quit))
app.main()
"""


def run(bench: Bench) -> None:
    case = Case(bench, "adult")
    parts = {
        "rate": _rate,
        "scale": _scale,
        "recipients": _recipients,
        "training": _training,
        "busy": _busy,
        "window": _window,
    }
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        shell = _Shell(Path(folder))
        shell.app("key", "new", "Benchmark")
        rows = (row for name, part in parts.items() if bench.wants(name) for row in part(bench, case, shell))
        print_table(f"Speed on {pick_device().name}, {os.cpu_count()} cores", ("measure", "result"), rows)


class _Shell:
    """Runs whole processes against a scratch library, and gives their seconds and their peak memory in GB."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        scratch = {"MUSE_APP_HOME": str(folder), "MUSE_APP_KEY_STORE": "file", "MUSE_APP_PASSPHRASE": "a scratch key"}
        self._environment = os.environ | scratch | {"QT_QPA_PLATFORM": "offscreen"}

    def python(self, *words: object) -> tuple[float, float]:
        started, command = time.perf_counter(), [sys.executable, *map(str, words)]
        child = subprocess.Popen(command, env=self._environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise RuntimeError(f"{command} failed")
        return time.perf_counter() - started, usage.ru_maxrss / 1e6

    def app(self, *words: object) -> tuple[float, float]:
        return self.python("-m", "muse_app", *words)

    def generate(self, case: Case, rows: int, name: str, *options: object) -> tuple[float, float]:
        return self.app(
            "generate", case.model_path, "--rows", rows, "-o", self.folder / name, "--key", "Benchmark", *options
        )


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _best(work: Callable[[], float]) -> float:
    return min(work() for _ in range(3))


def _rate(bench: Bench, case: Case, shell: _Shell) -> Rows:
    source, device = case.model.source, pick_device().torch
    assert isinstance(source, TrainedSource)
    network = TabSynNetwork.build(source.codec.slots, {}).to(device).eval()
    network.sampling = REFERENCE
    drawn = bench.trials(1_024) * (1 if device.type == "cpu" else 32)
    baseline = drawn / 2 / _seconds(lambda: network.draw(drawn, torch.Generator(device), {}).cpu())
    yield "baseline: full-size TabSyn, float32, 50 steps, m = 2, its sampling alone", f"{baseline:,.0f} rows/s"
    rows = bench.trials(200_000)
    rate = rows / shell.generate(case, rows, "rate.parquet")[0]
    yield (
        f"{rows:,} marked rows into Parquet, whole process",
        f"{rate:,.0f} rows/s, {rate / baseline:.0f} × the baseline",
    )
    sampler, started = case.model.sampler(0), time.perf_counter()
    table = MarkedRows(sampler, Mark(case.profile, key(0)), rows // 2, Demand(), np.random.default_rng(0), Progress())
    table.frame()
    yield (
        "time to mark, beside the time to sample",
        f"{(time.perf_counter() - started) / table.queue.sampling_seconds - 1:.0%}",
    )


def _scale(bench: Bench, case: Case, shell: _Shell) -> Rows:
    """With 2 candidates, which keeps ten million rows within minutes on a CPU."""
    for rows in (bench.trials(1_000_000), bench.trials(10_000_000)):
        path = shell.folder / f"{rows}.csv"
        yield (
            f"generating {rows:,} rows, m = 2",
            "{:.0f} s, {:.2f} GB".format(*shell.generate(case, rows, path.name, "--candidates", 2)),
        )
        yield f"checking {rows:,} rows", "{:.1f} s, {:.2f} GB".format(*shell.app("check", path))
    small = shell.folder / f"{bench.trials(1_000_000)}.csv"
    ours = _best(lambda: shell.app("check", small)[0])
    plain = _best(lambda: shell.python("-c", f"import pandas; pandas.read_csv({str(small)!r})")[0])
    yield (
        "checking the smaller beside `pandas.read_csv`, best of 3",
        f"{ours:.2f} s / {plain:.2f} s = {ours / plain:.1f}",
    )


def _recipients(bench: Bench, case: Case, shell: _Shell) -> Rows:
    names, rows = [f"Recipient {number}" for number in range(1_000)], bench.trials(100_000)
    table, _ = marked(case.model.sampler(0), Mark(case.profile, key(0), recipient=names[0]), rows)

    def timed(claimant: Claimant) -> float:
        return _best(lambda: _seconds(lambda: detect([table], [case.profile], [claimant])))

    one, many = timed(Claimant(key(0), names[:1])), timed(Claimant(key(0), names))
    yield (
        f"testing {rows:,} rows in memory, 1,000 recipients beside one",
        f"{many:.2f} s / {one:.2f} s = {many / one:.1f}",
    )


def _train(shell: _Shell, table: Path) -> tuple[float, float]:
    return shell.app("train", table, "-o", shell.folder / "trained.muse", "--seed", 0)


def _training(bench: Bench, case: Case, shell: _Shell) -> Rows:
    rows, table = bench.trials(1_000_000), shell.folder / "large.csv"
    shell.app("generate", case.model_path, "--rows", rows, "-o", table, "--unmarked")
    yield "training on Adult", "{:.0f} s, {:.2f} GB".format(*_train(shell, bench.data / "adult.csv"))
    yield f"training on {rows:,} generated Adult rows", "{:.0f} s, {:.2f} GB".format(*_train(shell, table))


def _busy(bench: Bench, case: Case, shell: _Shell) -> Rows:
    def both() -> np.ndarray:
        return np.array([_train(shell, bench.data / "adult.csv")[0], shell.generate(case, 50_000, "busy.csv")[0]])

    alone = both()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            beside = both()
        finally:
            rival.kill()
    yield "beside one busy process: training, generating", "{:.1f} ×, {:.1f} ×".format(*beside / alone)


def _window(bench: Bench, case: Case, shell: _Shell) -> Rows:
    yield (
        "opening the window offscreen and closing it, best of 3",
        f"{_best(lambda: shell.python('-c', _OPEN_WINDOW)[0]):.1f} s",
    )
