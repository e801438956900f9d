"""One file's result. The tab imports this late, because it loads pyqtgraph and pandas."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QTabWidget, QWidget

from muse_app.gui import dialogs
from muse_app.gui.case_dialog import ask_case
from muse_app.gui.check_tab.columns import ColumnsPane
from muse_app.gui.check_tab.marked_rows import MarkedRowsPane
from muse_app.gui.check_tab.panes import CheckAgain, MeaningPane, OriginPane, ReadingPane, RecordPane
from muse_app.gui.check_tab.verdict import MeasurementPane, VerdictCard
from muse_app.gui.context import Context
from muse_app.gui.history_view import SPREADSHEET_FILTER
from muse_app.gui.jobs import Work
from muse_app.gui.pdf.evidence_pages import write_pdf
from muse_app.gui.widgets.basic import Action, ElidedLabel, button, column, row, tooltip
from muse_app.reports.evidence import save_json
from muse_app.reports.marked_rows import export_marked_rows
from muse_app.workflows.checking.files import printable
from muse_app.workflows.checking.result import CheckResult

#: Takes a destination and what writes it, to run off the GUI thread.
Save = Callable[[Path, Work], object]
Pane = MeasurementPane | MeaningPane | OriginPane | MarkedRowsPane | ColumnsPane | ReadingPane | RecordPane


class Details(QWidget):
    def __init__(self, context: Context, back: Action, check_again: CheckAgain, save: Save) -> None:
        super().__init__()
        self._context, self._save, self._check_again = context, save, check_again
        self.result: CheckResult | None = None
        self._filled: set[Pane] = set()
        self.back_button = button("‹ All files", back, "Go back to the table of results.")
        self.name, self.verdict = ElidedLabel("heading"), VerdictCard()
        self.against_button = button(
            "Compare with a delivery…",
            self._compare,
            "Count the rows that this file shares with a file that you gave out. Anyone can repeat that with no key.",
        )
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
        self.marked_rows, self.record = MarkedRowsPane(self._export_rows), RecordPane()
        self._titles: dict[Pane, str] = {
            self.measurement: "Measurement",
            self.meaning: "What it means",
            self.origin: "Whose copy",
            self.marked_rows: "Marked rows",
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
        heading = row(self.back_button, self.name, self.against_button, self.pdf_button, self.json_button)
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
            self.marked_rows: result.verdict == "found" and result.false_discovery is not None,
            self.columns: readable,
            self.reading: not result.pasted and result.outcome not in ("picture", "no_table"),
        }
        self.against_button.setVisible(readable)
        for pane, shown in useful.items():
            self.tabs.setTabVisible(self.tabs.indexOf(pane), shown)
        first = next((pane for pane in (self.measurement, self.columns, self.reading) if useful[pane]), self.record)
        self.tabs.setCurrentWidget(page if same_file and useful.get(page, True) else first)
        self.result = result
        self._fill_current()

    def _fill_current(self) -> None:
        """A page is filled when it is first opened: some of them read the file or the library."""
        pane = list(self._titles)[self.tabs.currentIndex()]
        if self.result and pane not in self._filled:
            self._filled.add(pane)
            pane.show_result(self.result)

    def _compare(self) -> None:
        assert self.result
        if paths := dialogs.open_files(
            self, self._context, "Choose the files that you gave out", dialogs.table_filter()
        ):
            earlier = self.result.settings.get("against", ())
            self._check_again({"against": list(dict.fromkeys([*earlier, *map(str, paths)]))})

    def _export_rows(self) -> None:
        if (result := self.result) is None:
            return
        library, name = self._context.library, f"{Path(result.name).stem[:50]}-marked-rows.xlsx"
        if path := dialogs.save_file(self, self._context, "Export the row numbers", SPREADSHEET_FILTER, name):
            self._save(path, lambda progress: export_marked_rows([result], path, progress, library, replace=True))

    def _report(self, write: Callable[..., object], kind: str, suffix: str) -> None:
        if (result := self.result) is None or (case := ask_case(self, self._context)) is None:
            return
        library, name = self._context.library, f"{Path(result.name).stem[:50]}-report.{suffix}"
        if path := dialogs.save_file(self, self._context, "Save the evidence report", f"{kind} (*.{suffix})", name):
            self._save(path, lambda progress: write(result, path, library, case, replace=True))
