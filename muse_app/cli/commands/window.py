"""Open the window."""

import argparse
from pathlib import Path

from muse_app.system_libraries import require_window_support


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")


def run(options: argparse.Namespace) -> int:
    require_window_support()
    from muse_app.gui.shell.app import main

    return main(options.files)
