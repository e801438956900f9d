"""Goes through the real window, in a process of its own, and prints as JSON how long its event loop stood still."""

import json
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from unittest import mock

from PySide6.QtCore import QEventLoop, Qt, QTimer

from muse_app.gui import dialogs
from muse_app.gui.context import Context
from muse_app.gui.shell import app
from muse_app.gui.shell.window import MainWindow
from muse_app.library.library import Library

_TICK_MILLISECONDS, _QUIET_SECONDS = 5, 1.2


def longest_stall(window: MainWindow, action: Callable[[], object]) -> float:
    """From the action until all work has been over for a moment."""
    loop, timer = QEventLoop(), QTimer(interval=_TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
    ticks = [time.perf_counter()]
    last_busy = ticks[0]

    def tick() -> None:
        nonlocal last_busy
        ticks.append(time.perf_counter())
        if window.context.running or window.own.loading.busy:
            last_busy = ticks[-1]
        elif ticks[-1] - last_busy > _QUIET_SECONDS:
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    QTimer.singleShot(0, action)
    loop.exec()
    timer.stop()
    return max(later - earlier for earlier, later in pairwise(ticks))


def main(large: Path, model: Path, small: Path) -> None:
    application = app.start()
    window = MainWindow(Context(Library()))
    window.show()
    application.processEvents()
    shown, own = time.time(), window.own
    stalls = {"starting": longest_stall(window, lambda: None)}
    ready = time.time() - _QUIET_SECONDS

    def generate() -> None:
        own.tab("Generate").form.rows.setValue(100_000)
        own.tab("Generate").generate_button.click()

    steps: dict[str, Callable[[], object]] = {
        "previewing {rows:,} rows to train on": lambda: own.tab("Generator").open_path(large),
        "previewing Adult": lambda: own.tab("Generator").open_path(small),
        "training on it": lambda: own.tab("Generator").setup.train_requested.emit(),
        "opening a generator": lambda: window.open_files([model]),
        "opening the Generate tab": lambda: own.show_tab("Generate"),
        "generating 100,000 rows": generate,
        "checking {rows:,} rows": lambda: window.open_files([large]),
    }
    outputs = [large.with_name("window.muse"), large.with_name("window.csv")]
    with mock.patch.object(dialogs, "pick", side_effect=[[path] for path in outputs]):
        stalls |= {name: longest_stall(window, action) for name, action in steps.items()}
    if not all(path.exists() for path in outputs) or not window.context.library.checks():
        raise SystemExit("The window did not finish its work.")
    print(json.dumps([shown, ready, stalls]))
    window.close()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
