"""List or export the releases and checks."""

import argparse

from muse_app.cli.arguments import add_output
from muse_app.cli.console import say
from muse_app.library.library import Library
from muse_app.workflows import history


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="list only entries that hold all of these")
    add_output(parser, "FILE", "save the list as CSV or XLSX", required=False)


def run(options: argparse.Namespace) -> None:
    entries = history.history(Library(), " ".join(options.words))
    if options.output:
        history.export_history(entries, options.output)
        say(f"Saved {len(entries):,} entries to {options.output}.")
    else:
        say(*("  ".join(filter(None, entry.cells.values())) for entry in entries))
