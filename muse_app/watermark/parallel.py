"""Spreading array work over the cores. numpy lets other threads run while it works on a large array."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = min(os.cpu_count() or 1, 8)
_LEAST_ROWS = 30_000  # in fewer, the threads mostly wait for each other


def each(work: Callable[[Item], Result], items: Sequence[Item], rows: int) -> Iterator[Result]:
    """`map`, in order, so that sums come out the same on any number of cores. `rows` is the size of one item's work."""
    if rows < _LEAST_ROWS:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(_THREADS)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
