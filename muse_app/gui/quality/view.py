"""The verdict on a generator or a generated table, then its figures and plots."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QGridLayout, QMenu, QPushButton, QScrollArea, QStackedWidget, QWidget

from muse_app.evaluation.report import QualityReport
from muse_app.generators.model import Model
from muse_app.gui import dialogs
from muse_app.gui.context import Context, RealTable
from muse_app.gui.quality.plots import ColumnPlot, LinksPlot
from muse_app.gui.tasks import TaskBar
from muse_app.gui.widgets.basic import Banner, EmptyState, button, column, label, panel, row, scrolling, tooltip
from muse_app.gui.widgets.fields import choice, order_tabs
from muse_app.progress import Progress
from muse_app.workflows.quality import assess
from muse_app.workflows.trials import assess_with_mark

KINDS = {"good": "success", "fair": "warning", "poor": "error", "copies": "error"}


class QualityView(QWidget):
    """Measures when it is first seen, if the real table is known. Otherwise it asks for that."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._subject: tuple[Model | Path, Path | None] | None = None
        self._real: RealTable | None = None
        self._held_out: Path | None = None
        self._due = False
        self.report: QualityReport | None = None
        self.verdict, self.tasks = Banner(), TaskBar(context)
        self.choose_button = button("Choose the real table…", self._choose_real, "It is only read, never stored.")
        self._empty = EmptyState("", "", self.choose_button)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._empty)
        self.details: ReportDetails | None = None
        lines = column(self.verdict, self._pages, self.tasks)
        lines.setStretch(1, 1)
        self.setLayout(lines)
        self.tasks.busy_changed.connect(self._show_waiting)
        self.tasks.cancelled.connect(lambda: self.verdict.show_message("Stopped.", "info", ("Measure", self._measure)))

    def set_subject(self, generated: Model | Path, real: RealTable | None, marked: Path | None = None) -> None:
        """A generator with no `marked` table of its own is shown beside rows marked with a throwaway key."""
        self.tasks.abandon()
        self._subject, self._real, self._due, self.report = (generated, marked), real, True, None
        self._held_out = None
        self.verdict.clear()
        self._pages.setCurrentWidget(self._empty)
        self._show_waiting(False)
        if self.isVisible():
            self._measure()

    def showEvent(self, event: QShowEvent) -> None:
        if self._due:
            self._measure()

    def _choose_real(self) -> None:
        if path := dialogs.open_file(self, self._context, "Choose the real table", dialogs.table_filter()):
            self._real = RealTable(path)
            self._measure()

    def _choose_held_out(self) -> None:
        title = "Choose real rows that the generator never learnt from"
        if path := dialogs.open_file(self, self._context, title, dialogs.table_filter()):
            self._held_out = path
            self._measure()

    def _measure(self, target: str | None = None) -> None:
        if self._subject is None or (real := self._real) is None:
            return
        (generated, marked), self._due = self._subject, False

        choices: dict[str, Any] = {"held_out": self._held_out, "target": target, "options": real.options}
        choices["device"] = self._context.device

        def work(progress: Progress) -> QualityReport:
            if isinstance(generated, Model) and marked is None:
                return assess_with_mark(generated, real.path, progress=progress, **choices)
            return assess(generated, real.path, marked=marked, progress=progress, **choices)

        if self.report is None:
            self.verdict.clear()
        self.tasks.run(work, self._show_report, self.verdict.show_error)

    def _show_waiting(self, busy: bool) -> None:
        self._empty.title.setText("Measuring the quality…" if busy else "How good are the synthetic rows?")
        self._empty.text.setText(
            "You need not wait for this."
            if busy
            else "To find out, MUSE compares them with the real table that the generator learnt from."
        )
        self.choose_button.setVisible(not busy)

    def _show_report(self, report: QualityReport) -> None:
        self.report = report
        if self._subject and self._subject[0] is self._context.model:
            self._context.real_table = self._real
        sentences = [report.verdict, *([report.mark.sentence] if report.mark else [])]
        self.verdict.show_message(" ".join(sentences), KINDS[report.grade])
        if self.details is None:
            self.details = details = ReportDetails()
            details.tables.addAction("Choose another real table…", self._choose_real)
            details.tables.addAction("Add real rows that it never learnt from…", self._choose_held_out)
            details.target.activated.connect(lambda: self._measure(details.target.currentData()))
            self._pages.addWidget(details)
        self.details.show_report(report)
        self._pages.setCurrentWidget(self.details)


class ReportDetails(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._report: QualityReport | None = None
        self._figures: QScrollArea = scrolling(QWidget())
        self.target = choice("Column to predict", {}, "Tests how well the synthetic rows teach a program to guess it.")
        self.shown = choice("What to plot", {}, "One column's values, or the links between all columns.")
        self.column_plot, self.tables, tables_button = ColumnPlot(), QMenu(self), QPushButton("Real data")
        tables_button.setMenu(self.tables)
        self._links: list[LinksPlot] = []
        self._plots = QStackedWidget()
        self._plots.addWidget(self.column_plot)
        left = panel(column(self._figures, row(label("Usefulness for predicting", wrap=False), self.target)))
        left.setFixedWidth(470)
        body = row(left, column(row(label("Compare", wrap=False), self.shown, None, tables_button), self._plots))
        body.setSpacing(20)
        self.shown.setMinimumContentsLength(24)
        self.setLayout(body)
        self.shown.currentIndexChanged.connect(self._plot)
        order_tabs(self)

    def show_report(self, report: QualityReport) -> None:
        self._report = None
        self._figures.setWidget(_figures(report))
        self.target.clear()
        self.target.addItem("Choose a column…", None)
        for name in report.targets:
            self.target.addItem(name, name)
        if use := report.scores.usefulness:
            self.target.setCurrentIndex(self.target.findData(use.column))
        self.shown.clear()
        self.shown.addItems(["Links between columns", *(histogram.column for histogram in report.histograms)])
        self._report = report
        self.shown.setCurrentIndex(1)

    def _plot(self, place: int) -> None:
        if (report := self._report) is None:
            return
        if place:
            self.column_plot.show_histogram(report.histograms[place - 1])
        else:
            self._plot_links(report)
        self._plots.setCurrentIndex(0 if place else 1)

    def _plot_links(self, report: QualityReport) -> None:
        if not self._links:
            self._links = [LinksPlot("Real"), LinksPlot("Synthetic")]
            key = "Stronger colour is a stronger link; orange is one rising as the other falls. Both should look alike."
            self._plots.addWidget(panel(column(row(*self._links), label(key, "muted"))))
        links = report.correlations
        for plot, matrix in zip(self._links, (links.real, links.synthetic), strict=True):
            plot.show_links(links, matrix)


def _figures(report: QualityReport) -> QWidget:
    """The figures of the whole sample, and beside them those of equally many unmarked and marked rows."""
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    grid.setHorizontalSpacing(14)
    sets = {"Overall": report.scores}
    if report.mark:
        sets |= {"No mark": report.mark.unmarked, "Marked": report.mark.marked}
    for place, (title, scores) in enumerate(sets.items(), 1):
        heading = label(f"{title}\n{scores.rows:,} rows", "muted", wrap=False)
        heading.setContentsMargins(0, 0, 0, 8)
        heading.setAlignment(Qt.AlignmentFlag.AlignRight)
        heading.setToolTip(tooltip("Fewer rows score a little lower, so the mark is compared on equally many."))
        grid.addWidget(heading, 0, place)
        for line, figure in enumerate(scores.figures()):
            grid.addWidget(label(figure.value, wrap=False), 1 + 2 * line, place, Qt.AlignmentFlag.AlignRight)
    for line, figure in enumerate(report.scores.figures()):
        meaning = label(figure.meaning, "muted")
        meaning.setContentsMargins(0, 0, 0, 12)
        grid.addWidget(label(figure.title), 1 + 2 * line, 0)
        grid.addWidget(meaning, 2 + 2 * line, 0, 1, -1)
    grid.setColumnStretch(0, 1)
    return panel(column(grid, *(label(note) for note in report.notes), None), 14, card=True)


class QualityDialog(QDialog):
    """The report on one generated table."""

    def __init__(self, context: Context, table: Path, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Quality of {table.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.view = QualityView(context)
        lines = column(self.view, row(None, button("Close", self.reject)))
        lines.setContentsMargins(16, 16, 16, 16)
        self.setLayout(lines)
        self.finished.connect(lambda: self.view.tasks.abandon())
        self.resize(1160, 580)
