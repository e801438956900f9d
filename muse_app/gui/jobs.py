"""Long work off the GUI thread. The worker touches no Qt object: the GUI thread fetches its news on a timer."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from muse_app.errors import Cancelled, UserError
from muse_app.gui import crash
from muse_app.keys.errors import PassphraseNeeded
from muse_app.progress import Progress

Work = Callable[[Progress], Any]
OnError = Callable[[UserError], object]

POLL_MILLISECONDS = 20
DELIVERY_SECONDS = 0.03
#: Work that waits on a keychain's prompt cannot notice Cancel. After this long it is left to itself.
PATIENCE_SECONDS = 1.8


@dataclass(frozen=True)
class _Call:
    work: Work
    on_done: Callable[[Any], object]
    on_error: OnError
    on_item: Callable[[Any], object] | None


class _Job(threading.Thread):
    def __init__(self, call: _Call) -> None:
        super().__init__(daemon=True)
        self.call = call
        self.news: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self.state = ("", 0.0)
        self.progress = Progress(self._note)
        self.cancelled_at: float | None = None

    def _note(self, stage: str, fraction: float) -> None:
        self.state = (stage, fraction)

    def run(self) -> None:
        try:
            result = self.call.work(self.progress)
            if isinstance(result, Iterator):
                items, result = result, []
                for item in items:
                    result.append(item)
                    self.news.put(("item", item))
                    self.progress.stop_if_cancelled()
            self.news.put(("done", result))
        except BaseException as error:
            self.news.put(("error", error))


class JobRunner(QObject):
    """Runs one piece of work at a time, and shows nothing. Every callback comes on the GUI thread."""

    busy_changed = Signal(bool)
    progressed = Signal(str, float)
    cancelled = Signal()

    def __init__(self, parent: QWidget, ask_passphrase: Callable[[PassphraseNeeded], bool]) -> None:
        super().__init__(parent)
        self._widget, self._ask_passphrase = parent, ask_passphrase
        self._job: _Job | None = None
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def run(
        self,
        work: Work,
        on_done: Callable[[Any], object],
        on_error: OnError,
        on_item: Callable[[Any], object] | None = None,
    ) -> None:
        """Earlier work is cancelled and its result dropped.

        If `work` returns an iterator, `on_item` gets each item as it comes and `on_done` the list of them all.
        `on_error` gets every `UserError`; any other error goes to the crash dialog.
        """
        if self._job:
            self._job.progress.cancel()
        self._job = _Job(_Call(work, on_done, on_error, on_item))
        self._timer.start()
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        """Work that finishes before it notices still delivers its result, since its file is there."""
        if self._job and self._job.cancelled_at is None:
            self._job.cancelled_at = time.monotonic()
            self._job.progress.cancel()

    def abandon(self) -> None:
        """Cancel, and call nothing back."""
        if self._job:
            self._job.progress.cancel()
            self._finish()

    def _finish(self) -> None:
        self._job = None
        self._timer.stop()
        self.busy_changed.emit(False)

    def _poll(self) -> None:
        job, until = self._job, time.monotonic() + DELIVERY_SECONDS
        if job and job.ident is None:
            job.start()  # Only now, so that the view that asked for the work was drawn with the processor to itself.
        while job and job is self._job and not job.news.empty() and time.monotonic() < until:
            self._deliver(job.call, *job.news.get())
        if job is None or job is not self._job:
            return
        if job.cancelled_at is None:
            self.progressed.emit(*job.state)
        elif time.monotonic() - job.cancelled_at > PATIENCE_SECONDS:
            self._deliver(job.call, "error", Cancelled())

    def _deliver(self, call: _Call, kind: str, value: Any) -> None:
        if kind == "item":
            if call.on_item:
                call.on_item(value)
            return
        self._finish()
        if kind == "done":
            call.on_done(value)
        elif isinstance(value, Cancelled):
            self.cancelled.emit()
        elif isinstance(value, PassphraseNeeded) and self._ask_passphrase(value):
            self.run(call.work, call.on_done, call.on_error, call.on_item)
        elif isinstance(value, UserError):
            call.on_error(value)
        else:
            crash.report(value, self._widget)


def stop_all(window: QWidget) -> None:
    """Before the program ends: cancel all work, and give it a moment to clear up after itself."""
    for runner in window.findChildren(JobRunner):
        runner.abandon()
    deadline = time.monotonic() + PATIENCE_SECONDS
    for thread in threading.enumerate():
        if isinstance(thread, _Job):
            thread.join(max(deadline - time.monotonic(), 0))
