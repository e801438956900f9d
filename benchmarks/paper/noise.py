"""Figure 14: Gaussian noise on every number of the two tables that hold nothing else but a label."""

from benchmarks.data import Bench
from benchmarks.paper import attacks
from benchmarks.paper.measuring import MIXED_TABLES
from muse_app.watermark.format.schemes import Scheme

_ATTACK = "Gaussian noise"
_SCHEMES = {"PC": Scheme("pc"), "PC, 32 log bins": Scheme("pc", log_bins=True), "default": Scheme()}


def run(bench: Bench) -> None:
    keys, noise = bench.trials(20), {_ATTACK: attacks.ATTACKS[_ATTACK]}
    cases = (case for case in bench.cases() if case.name not in MIXED_TABLES)
    if panels := {case.name.title(): attacks.curves([case], noise, _SCHEMES, keys)[_ATTACK] for case in cases}:
        attacks.report(f"Figure 14, {keys} keys", panels, bench.work / "paper-noise.svg")
