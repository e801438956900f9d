"""Timing, of work in this process and of whole processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.data import Case

Rows = Iterator[tuple[str, str]]
# A process inherits its parent's peak memory, so a small one stands between the benchmark and the one that is measured.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class Shell:
    """Runs whole processes against a scratch library. Each gives its seconds and its peak resident GB (on Linux)."""

    def __init__(self, folder: Path, case: Case) -> None:
        self.folder, self._model = folder, case.model_path
        scratch = {"MUSE_APP_HOME": str(folder), "MUSE_APP_KEY_STORE": "file", "MUSE_APP_PASSPHRASE": "a scratch key"}
        self.environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, **scratch}
        self.app("key", "new", "Benchmark")

    def python(self, *words: object) -> tuple[float, float]:
        command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, words)]
        done = subprocess.run(command, env=self.environment, stdout=subprocess.PIPE, text=True, check=True)
        taken, kilobytes = map(float, done.stdout.split())
        return taken, kilobytes * 1024 / 1e9

    def app(self, *words: object) -> tuple[float, float]:
        return self.python("-m", "muse_app", *words)

    def generate(self, rows: int, name: str, *options: object) -> tuple[float, float]:
        output = self.folder / name
        return self.app("generate", self._model, "--rows", rows, "-o", output, "--key", "Benchmark", *options)

    def generate_large(self, rows: int) -> tuple[float, float]:
        """With 2 candidates, which keeps ten million rows within minutes on a CPU."""
        return self.generate(rows, f"{rows}.csv", "--candidates", 2)

    def large(self, rows: int) -> Path:
        if not (path := self.folder / f"{rows}.csv").exists():
            self.generate_large(rows)
        return path
