"""The kinds of generator that can be trained."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import dataclass

from muse_app.errors import UserError
from muse_app.generators.network import Network


@dataclass(frozen=True)
class Kind:
    """`seconds(rows, columns)` estimates the training time on two CPU cores.

    `batch_rows` is the most that one call to `draw` is asked for on a CPU. Cancel acts between calls.
    """

    name: str
    title: str
    description: str
    module: str
    class_name: str
    seconds: Callable[[int, int], float]
    batch_rows: int = 32_768

    def network_class(self) -> type[Network]:
        """Imported on demand, because it loads torch."""
        return getattr(importlib.import_module(self.module), self.class_name)


KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "fast",
            "Fast (recommended)",
            "Learns each column from the ones before it. Quick to train and to use, and right for most tables.",
            "muse_app.generators.fast",
            "FastNetwork",
            lambda rows, columns: 5 + min(rows * columns, 1_500_000) / 10_000,
        ),
    )
}


def find_kind(name: str) -> Kind:
    if name not in KINDS:
        raise UserError(f"There is no kind of generator called {name!r}. Choose one of: {', '.join(KINDS)}.")
    return KINDS[name]
