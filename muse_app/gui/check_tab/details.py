"""One file's result. The tab imports this late, because it loads pyqtgraph and pandas."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QTabWidget, QWidget

from muse_app.gui import dialogs
from muse_app.gui.check_tab.columns import ColumnsPane
from muse_app.gui.check_tab.panes import CheckAgain, MeaningPane, OriginPane, ReadingPane, RecordPane
from muse_app.gui.check_tab.verdict import MeasurementPane, VerdictCard
from muse_app.gui.context import Context
from muse_app.gui.jobs import Work
from muse_app.gui.pdf.evidence_pages import write_pdf
from muse_app.gui.widgets.basic import Action, ElidedLabel, button, column, row, tooltip
from muse_app.reports.evidence import save_json
from muse_app.workflows.checking.files import printable
from muse_app.workflows.checking.result import CheckResult

#: Takes a destination and what writes it, to run off the GUI thread.
Save = Callable[[Path, Work], object]
Pane = MeasurementPane | MeaningPane | OriginPane | ColumnsPane | ReadingPane | RecordPane


class Details(QWidget):
    def __init__(self, context: Context, back: Action, check_again: CheckAgain, save: Save) -> None:
        super().__init__()
        self._context, self._save = context, save
        self.result: CheckResult | None = None
        self._filled: set[Pane] = set()
        self.back_button = button("‹ All files", back, "Go back to the table of results.")
        self.name, self.verdict = ElidedLabel("heading"), VerdictCard()
        self.pdf_button = button(
            "Save the report as PDF…",
            lambda: self._report(write_pdf, "PDF document", "pdf"),
            "One or two pages to hand over as evidence. They hold no secret and none of the file's cells.",
            primary=True,
        )
        self.json_button = button(
            "As JSON…", lambda: self._report(save_json, "JSON file", "json"), "The same report, for other programs."
        )
        self.measurement, self.meaning, self.origin = MeasurementPane(), MeaningPane(), OriginPane(check_again)
        self.columns, self.reading = ColumnsPane(context, check_again), ReadingPane(context, check_again)
        self.record = RecordPane()
        self._titles: dict[Pane, str] = {
            self.measurement: "Measurement",
            self.meaning: "What it means",
            self.origin: "Whose copy",
            self.columns: "Columns",
            self.reading: "How it was read",
            self.record: "Record",
        }
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Pages of the result")
        self.tabs.setStyleSheet("QTabBar::tab { padding: 4px 12px; }")
        for pane, title in self._titles.items():
            pane.setContentsMargins(0, 8, 0, 0)
            self.tabs.addTab(pane, title)
        self.tabs.currentChanged.connect(self._fill_current)
        heading = row(self.back_button, self.name, self.pdf_button, self.json_button)
        heading.setStretchFactor(self.name, 1)
        layout = column(heading, self.verdict, self.tabs)
        layout.setStretchFactor(self.tabs, 1)
        self.setLayout(layout)

    def show_result(self, result: CheckResult, among_others: bool) -> None:
        """Another check of the same file stays on the page where it was asked for."""
        same_file = self.result is not None and self.result.path == result.path and self.isVisible()
        self.result, self._filled = None, set()
        self.back_button.setVisible(among_others)
        self.name.setText(result.name)
        self.name.setToolTip(tooltip(printable(str(result.path))))
        self.verdict.show_result(result)
        page, readable = self.tabs.currentWidget(), result.verdict != "unreadable"
        useful: dict[QWidget, bool] = {
            self.measurement: result.z is not None,
            self.meaning: readable,
            self.origin: result.verdict == "found" or bool(result.releases),
            self.columns: readable,
        }
        for pane, shown in useful.items():
            self.tabs.setTabVisible(self.tabs.indexOf(pane), shown)
        first = self.measurement if result.z is not None else self.columns if readable else self.reading
        self.tabs.setCurrentWidget(page if same_file and useful.get(page, True) else first)
        self.result = result
        self._fill_current()

    def _fill_current(self) -> None:
        """A page is filled when it is first opened: some of them read the file or the library."""
        pane = list(self._titles)[self.tabs.currentIndex()]
        if self.result and pane not in self._filled:
            self._filled.add(pane)
            pane.show_result(self.result)

    def _report(self, write: Callable[[CheckResult, Path], None], kind: str, suffix: str) -> None:
        if (result := self.result) is None:
            return
        name = f"{Path(result.name).stem[:50]}-report.{suffix}"
        if path := dialogs.save_file(self, self._context, "Save the evidence report", f"{kind} (*.{suffix})", name):
            self._save(path, lambda progress: write(result, path))
