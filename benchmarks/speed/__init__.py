"""Speed and memory on Adult. Run it on an idle machine."""

import os
import tempfile
from pathlib import Path

from benchmarks.common import print_table
from benchmarks.data import Bench, Case
from benchmarks.speed import engines, processes
from benchmarks.speed.shell import Shell
from muse_app.generators.devices import pick_device

PARTS = {
    "rate": engines.rate,
    "tensors": engines.tensors,
    "tabsyn": engines.tabsyn,
    "recipients": engines.recipients,
    "scale": processes.scale,
    "check": processes.check,
    "training": processes.training,
    "busy": processes.busy,
    "window": processes.window,
}


def run(bench: Bench) -> None:
    case = Case(bench, "adult")
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        shell = Shell(Path(folder), case)
        rows = (row for name, part in PARTS.items() if bench.wants(name) for row in part(bench, case, shell))
        print_table(f"Speed on {pick_device().name}, {os.cpu_count()} cores", ("measure", "result"), rows)
