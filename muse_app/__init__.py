"""MUSE: synthetic tables that carry an invisible mark.

The verbs load on first use, so that the window and the command line start quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

from muse_app.errors import Cancelled, UserError
from muse_app.progress import Progress
from muse_app.version import VERSION as __version__

if TYPE_CHECKING:
    from muse_app.api import CheckResult, Scheme, check, check_all, create_key, generate, train, verify

__all__ = [
    "Cancelled",
    "CheckResult",
    "Progress",
    "Scheme",
    "UserError",
    "__version__",
    "check",
    "check_all",
    "create_key",
    "generate",
    "train",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(importlib.import_module("muse_app.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
