"""What lies behind the verdict, a table at a time: privacy, rules, likeness and plots."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QMenu, QPushButton, QStackedWidget, QTabWidget, QWidget

from muse_app.evaluation.report import Figure, QualityReport
from muse_app.gui.quality.plots import ColumnPlot, LinksPlot
from muse_app.gui.widgets.basic import Badge, column, label, named, panel, row, scrolling, tooltip
from muse_app.gui.widgets.fields import choice, order_tabs
from muse_app.reports.quality import NO_RISKS, RISK_SCALE

PARTS = ("Privacy", "Rules", "Likeness", "Not judged")


class ReportDetails(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._reports: list[QualityReport] = []
        self._report: QualityReport | None = None
        self.parts, self._areas = named(QTabWidget(), "The report's parts"), [scrolling(QWidget()) for _ in PARTS]
        for area, name in zip(self._areas, PARTS, strict=True):
            self.parts.addTab(area, name)
        self.table = choice("Table", {}, "Each of the linked tables is judged beside the rows that it refers to.")
        self.target = choice("Column to predict", {}, "Tests how well the synthetic rows teach a program to guess it.")
        self.shown = choice("What to plot", {}, "One column's values, or the links between all columns.")
        self.column_plot, self.tables, tables_button = ColumnPlot(), QMenu(self), QPushButton("Real data")
        self.save_button = named(QPushButton("Save the report…"), "Save the report", "As PDF or JSON, to be filed.")
        tables_button.setMenu(self.tables)
        self._links: list[LinksPlot] = []
        self._plots = QStackedWidget()
        self._plots.addWidget(self.column_plot)
        left = panel(column(self.table, self.parts, row(label("Usefulness for predicting", wrap=False), self.target)))
        left.setFixedWidth(490)
        top = row(label("Compare", wrap=False), self.shown, None, tables_button, self.save_button)
        body = row(left, column(top, self._plots))
        body.setSpacing(20)
        self.shown.setMinimumContentsLength(20)
        self.setLayout(body)
        self.table.activated.connect(self._show_table)
        self.shown.currentIndexChanged.connect(self._plot)
        order_tabs(self)

    def show_report(self, report: QualityReport) -> None:
        self._reports = report.tables or [report]
        predicted = next((each for each in self._reports if each.scores.usefulness), None)
        self.table.clear()
        self.table.addItems([f"{each.table}: {each.verdict.partition(':')[0]}" for each in self._reports])
        self.table.setVisible(bool(report.tables))
        self.table.setCurrentIndex([each.table for each in self._reports].index((predicted or report).table))
        self._show_table(self.table.currentIndex())
        part = "Likeness" if predicted else {"broken": "Rules", "poor": "Likeness"}.get(report.grade, "Privacy")
        self.parts.setCurrentIndex(PARTS.index(part))

    def _show_table(self, place: int) -> None:
        report, self._report = self._reports[place], None
        unjudged = column(*(label(line) for line in (*report.notes, *report.not_judged)))
        for area, lines in zip(
            self._areas, (_privacy(report), _rules(report), _likeness(report), unjudged), strict=True
        ):
            area.setWidget(panel(column(lines, None), 14, card=True))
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


def _privacy(report: QualityReport) -> QGridLayout:
    grid = _grid([risk.figure() for risk in report.risks])
    grid.addWidget(label(RISK_SCALE if report.risks else NO_RISKS), grid.rowCount(), 0, 1, -1)
    return grid


def _rules(report: QualityReport) -> QGridLayout:
    grid = QGridLayout()
    for line, each in enumerate(sorted(report.expectations, key=lambda each: each.kept)):
        badge = Badge(16)
        badge.set_kind("success" if each.kept else "error")
        grid.addWidget(badge, line, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(label(str(each)), line, 1)
    if not report.expectations:
        grid.addWidget(label("No formula, link, calendar or form was found in the real table."), 0, 1)
    grid.setColumnStretch(1, 1)
    return grid


def _likeness(report: QualityReport) -> QGridLayout:
    """The figures of the whole sample, and beside them those of equally many unmarked and marked rows."""
    sets = {"Overall": report.scores}
    if report.mark:
        sets |= {"No mark": report.mark.unmarked, "Marked": report.mark.marked}
    grid = _grid(*(scores.figures() for scores in sets.values()))
    for place, (title, scores) in enumerate(sets.items(), 1):
        heading = _right(f"{title}\n{scores.rows:,} rows", "muted")
        heading.setContentsMargins(0, 0, 0, 8)
        heading.setToolTip(tooltip("Fewer rows score a little lower, so the mark is compared on equally many."))
        grid.addWidget(heading, 0, place)
    return grid


def _grid(first: list[Figure], *others: Iterable[Figure]) -> QGridLayout:
    """A column of values for each list of the same figures, under an empty line for headings."""
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    grid.setHorizontalSpacing(14)
    for line, figures in enumerate(zip(first, *others, strict=True)):
        grid.addWidget(label(figures[0].title), 1 + 2 * line, 0)
        for place, figure in enumerate(figures, 1):
            grid.addWidget(_right(figure.value), 1 + 2 * line, place)
        meaning = label(figures[0].meaning, "muted")
        meaning.setContentsMargins(0, 0, 0, 12)
        grid.addWidget(meaning, 2 + 2 * line, 0, 1, -1)
    grid.setColumnStretch(0, 1)
    return grid


def _right(text: str, role: str = "") -> QLabel:
    made = label(text, role, wrap=False)
    made.setAlignment(Qt.AlignmentFlag.AlignRight)
    return made
