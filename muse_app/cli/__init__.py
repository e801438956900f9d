"""The `muse-app` command. Each subcommand loads what it needs only when it runs."""

import importlib
import importlib.util
import io
import sys
from collections.abc import Sequence

from muse_app.cli.parser import build_parser
from muse_app.errors import UserError

_NEEDS_TORCH = "making"


def main(arguments: Sequence[str] | None = None) -> int:
    """0 whatever the verdicts; 2 for an unreadable file or a user's mistake; 130 if interrupted."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        options = build_parser().parse_args(arguments)
        module, function = options.command
        if module == _NEEDS_TORCH and importlib.util.find_spec("torch") is None:
            raise UserError("This is the Checker edition, which only checks files. Use the full edition of MUSE.")
        return getattr(importlib.import_module(f"muse_app.cli.{module}"), function)(options) or 0
    except UserError as error:
        print(f"muse-app: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nmuse-app: Stopped. No partial file was left.", file=sys.stderr)
        return 130
