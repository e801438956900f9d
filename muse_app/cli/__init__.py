"""The `muse-app` command. Each subcommand loads what it needs only when it runs."""

import io
import sys
from collections.abc import Sequence

from muse_app.cli.parser import parse
from muse_app.errors import UserError


def main(arguments: Sequence[str] | None = None) -> int:
    """0 whatever the verdicts; 2 for an unreadable file or a user's mistake; 130 if interrupted."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write to a pipe or a file in its legacy code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        return options.run(options) or 0
    except UserError as error:
        print(f"muse-app: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nmuse-app: Stopped. No partial file was left.", file=sys.stderr)
        return 130
