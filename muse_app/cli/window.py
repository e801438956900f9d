"""Opening the window."""

import argparse

from muse_app.system_libraries import require_window_support


def open_window(options: argparse.Namespace) -> int:
    require_window_support()
    from muse_app.gui.app import main

    return main(options.files)
