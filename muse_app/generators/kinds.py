"""The kinds of generator that can be trained."""

from __future__ import annotations

import functools
import importlib
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from muse_app.errors import UserError
from muse_app.generators.network import Network

# What `_probe` took on the two cores where the kinds were timed.
REFERENCE_PROBE_SECONDS = 2.8e-4


@dataclass(frozen=True)
class Kind:
    """`reference_seconds(rows, columns)` is the training time on the reference machine.

    `batch_rows(settings)` is the most that one call to `draw` is asked for on a CPU. Cancel acts between calls.
    """

    name: str
    title: str
    description: str
    module: str
    class_name: str
    reference_seconds: Callable[[int, int], float]
    batch_rows: Callable[[Mapping[str, Any]], int] = lambda settings: 32_768

    def network_class(self) -> type[Network]:
        """Imported on demand, because it loads torch."""
        return getattr(importlib.import_module(self.module), self.class_name)

    def seconds(self, rows: int, columns: int) -> float:
        """A rough training time on this machine's CPU. Finding it takes milliseconds, and loads no torch."""
        return self.reference_seconds(rows, columns) * _probe() / REFERENCE_PROBE_SECONDS


KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "fast",
            "Fast (recommended)",
            "Learns each column from the ones before it. Quick to train and to use, and right for most tables.",
            "muse_app.generators.networks.fast.network",
            "FastNetwork",
            lambda rows, columns: 5 + min(rows * columns, 600_000) / 16_000,
        ),
        Kind(
            "tabsyn",
            "TabSyn (diffusion)",
            "The generator of the MUSE paper. Slow to train and to use: full size on a GPU, and smaller without one.",
            "muse_app.generators.networks.tabsyn.network",
            "TabSynNetwork",
            lambda rows, columns: 130 + 4 * columns,
            lambda settings: max(2**25 // settings["width"] ** 2, 128),
        ),
        Kind(
            "masked",
            "Masked transformer",
            "Learns to fill in any column from any others. Slower than Fast, and good at meeting a fixed value.",
            "muse_app.generators.networks.masked",
            "MaskedNetwork",
            lambda rows, columns: 8 + min(rows * columns / 1_500, 60) * (1 + columns / 100),
            lambda settings: 4_096,
        ),
        Kind(
            "private",
            "Private (differential privacy)",
            "Adds noise while it learns, which provably limits what the output can tell about any one row. "
            "Less faithful, and needs thousands of rows.",
            "muse_app.generators.networks.private.network",
            "PrivateNetwork",
            lambda rows, columns: 8 + columns / 5 + min(rows * columns / 5, max(32_768, 1_024 * columns)) / 1_000,
        ),
    )
}


def find_kind(name: str) -> Kind:
    if name not in KINDS:
        raise UserError(f"There is no kind of generator called {name!r}. Choose one of: {', '.join(KINDS)}.")
    return KINDS[name]


@functools.cache
def _probe() -> float:
    """The best time of a little of what training does. The product is too small for a second thread to join in."""
    inputs, weights = np.ones((16, 64, 64), np.float32), np.full((64, 64), 0.01, np.float32)
    # Into memory that is already there: allocating it would take longer than the sums, and by no steady amount.
    out = np.empty_like(inputs)
    return min(timeit.repeat(lambda: np.tanh(np.matmul(inputs, weights, out=out), out=out), number=1, repeat=50))
