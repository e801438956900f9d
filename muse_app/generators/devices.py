"""Which processor does the work, and what happens when a GPU cannot."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from muse_app.errors import UserError

if TYPE_CHECKING:
    import torch

# OpenMP reads this once, as torch loads. Threads that spin while they wait slow the work more than tenfold beside
# one other busy program.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

DEVICE_CHOICES = ("auto", "cpu", "cuda", "mps")
SMALLEST_BATCH = 16

Result = TypeVar("Result")


class OutOfMemory(UserError):
    """Even the smallest batch does not fit."""


@dataclass(frozen=True)
class Device:
    """`name` is for people. `notes` say why a GPU is not being used, where one was asked for or is at hand."""

    torch: torch.device
    name: str
    notes: tuple[str, ...] = ()


def pick_device(choice: str = "auto") -> Device:
    """The chosen device, or the CPU with the reason. "auto" tries CUDA, then MPS."""
    if choice not in DEVICE_CHOICES:
        raise UserError(f"There is no device called {choice!r}. Choose one of: {', '.join(DEVICE_CHOICES)}.")
    import torch

    notes = []
    for kind in {"auto": ("cuda", "mps"), "cpu": ()}.get(choice, (choice,)):
        if absence := _why_absent(kind):
            if choice != "auto":
                notes.append(f"{absence}, so the CPU is used.")
            continue
        try:
            return Device(torch.device(kind), _try_out(kind))
        except RuntimeError as error:
            cause = "its memory is full" if is_out_of_memory(error) else str(error).strip().partition("\n")[0]
            notes.append(f"The GPU could not be used ({cause}), so the CPU is used.")
    return Device(torch.device("cpu"), "CPU", tuple(notes))


def _why_absent(kind: str) -> str | None:
    import torch

    if kind == "mps":
        return None if torch.backends.mps.is_available() else "This computer has no Apple GPU that MUSE can use"
    if torch.cuda.is_available():
        return None
    if torch.backends.cuda.is_built():
        return "No NVIDIA GPU with a working driver was found"
    return "This edition of MUSE was built without support for NVIDIA GPUs"


def _try_out(kind: str) -> str:
    """Run one sum on the GPU, since a card too old or too full still reports itself available. Returns its name."""
    import torch

    ones = torch.ones(8, 8, device=kind)
    (ones @ ones).sum().item()
    return f"{torch.cuda.get_device_name()} (GPU)" if kind == "cuda" else "Apple GPU"


def is_out_of_memory(error: BaseException) -> bool:
    message = str(error).lower()
    return "out of memory" in message or "can't allocate memory" in message


def shrinking(work: Callable[[int], Result], batch: int) -> tuple[Result, int]:
    """Run `work(batch)`, halving the batch while memory runs out. Returns the result and the batch that fitted."""
    while True:
        try:
            return work(batch), batch
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if batch <= SMALLEST_BATCH:
                raise OutOfMemory(
                    "There is not enough free memory for this work. Close other programs, or choose the CPU."
                ) from error
        batch //= 2
