"""The paper's results. Each part is a module; docs/paper.md says which table or figure it answers."""

import importlib

from benchmarks.data import Bench

PARTS = ("quality", "inverted", "jv_loss", "attacks", "noise", "ablations", "kinds", "retraining", "false_alarms")


def run(bench: Bench) -> None:
    if unknown := [part for part in bench.parts if part not in PARTS]:
        raise SystemExit(f"The paper benchmark has no part {unknown[0]}. Choose from: {', '.join(PARTS)}.")
    for part in filter(bench.wants, PARTS):
        importlib.import_module(f"{__name__}.{part}").run(bench)
