"""The report's two plots as vector drawings. Unlike the window's, they need no widget and so no GUI thread."""

from __future__ import annotations

import math
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from muse_app.gui.pdf.gauge import faded
from muse_app.gui.pdf.pages import INKS, RULE, SMALL, font
from muse_app.reports import wording
from muse_app.watermark.detect.picture import Histogram, Trace

Range = tuple[float, float]


class _Axes:
    def __init__(self, painter: QPainter, area: QRectF, x: Range, y: Range, x_name: str, y_name: str) -> None:
        self._painter, self._x, self._y = painter, x, y
        self.box = area.adjusted(30, 16, -14, -28)
        painter.setFont(font(SMALL))
        for value in round_ticks(y):
            height = self.at(x[0], value).y()
            painter.setPen(QPen(RULE, 0.5))
            painter.drawLine(QPointF(self.box.left(), height), QPointF(self.box.right(), height))
            self._text(QRectF(area.left() - 10, height - 7, 36, 14), f"{value:,.0f}", Qt.AlignmentFlag.AlignRight)
        for value in round_ticks(x):
            self._text(QRectF(self.at(value, 0).x() - 40, self.box.bottom() + 1, 80, 14), f"{value:,.0f}")
        self._text(QRectF(self.box.left(), area.bottom() - 14, self.box.width(), 14), x_name)
        self._text(QRectF(area.left(), area.top(), 80, 12), y_name, Qt.AlignmentFlag.AlignLeft)

    def at(self, x: float, y: float) -> QPointF:
        (left, right), (bottom, top) = self._x, self._y
        return QPointF(
            self.box.left() + (x - left) / (right - left) * self.box.width(),
            self.box.bottom() - (y - bottom) / (top - bottom) * self.box.height(),
        )

    def legend(self, entries: Sequence[tuple[str, QColor | QPen]]) -> None:
        """Above the plot, ending at its right edge."""
        right, top = self.box.right(), self.box.top() - 16
        for name, sample in reversed(entries):
            right -= self._painter.fontMetrics().horizontalAdvance(name) + 4
            self._text(QRectF(right, top, 120, 12), name, Qt.AlignmentFlag.AlignLeft)
            if isinstance(sample, QPen):
                self._painter.setPen(sample)
                self._painter.drawLine(QPointF(right - 17, top + 6), QPointF(right - 3, top + 6))
            else:
                self._painter.fillRect(QRectF(right - 12, top + 2, 9, 8), sample)
            right -= 24

    def _text(self, area: QRectF, text: str, align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignHCenter) -> None:
        self._painter.setPen(INKS.muted)
        self._painter.drawText(area, align | Qt.AlignmentFlag.AlignVCenter, text)


def draw_histogram(painter: QPainter, area: QRectF, histogram: Histogram) -> None:
    edges, band = histogram.edges, faded(INKS.chance, 0.45)
    top = 1.05 * max(*histogram.counts, *histogram.decoy_high, 1)
    axes = _Axes(painter, area, (edges[0], edges[-1]), (0, top), wording.SCORE_AXIS, wording.COUNT_AXIS)
    bins = zip(edges, edges[1:], histogram.counts, histogram.decoy_low, histogram.decoy_high, strict=False)
    for left, right, rows, low, high in bins:
        inset = (right - left) / 4
        painter.fillRect(QRectF(axes.at(left, low), axes.at(right, 0)), faded(INKS.chance, 0.12))
        painter.fillRect(QRectF(axes.at(left, high), axes.at(right, low)), band)
        painter.fillRect(QRectF(axes.at(left + inset, rows), axes.at(right - inset, 0)), INKS.mark)
    axes.legend([(wording.OWN_LEGEND, INKS.mark), (wording.DECOY_LEGEND, band)])


def draw_trace(
    painter: QPainter, area: QRectF, trace: Trace, stretches: Sequence[tuple[int, int]], threshold: float
) -> None:
    x, y = trace_ranges(trace, stretches, threshold)
    axes, shade = _Axes(painter, area, x, y, wording.ROW_AXIS, "z-score"), faded(INKS.mark, 0.2)
    for first, last in stretches:
        painter.fillRect(QRectF(axes.at(first, y[1]), axes.at(last, y[0])).adjusted(-1.5, 0, 1.5, 0), shade)
    dashes = QPen(INKS.text, 0.8, Qt.PenStyle.DashLine)
    painter.setPen(dashes)
    painter.drawLine(axes.at(x[0], threshold), axes.at(x[1], threshold))
    painter.setPen(QPen(INKS.mark, 0.9, j=Qt.PenJoinStyle.RoundJoin))
    painter.drawPolyline(QPolygonF(list(map(axes.at, trace.rows, trace.z_scores))))
    axes.legend([*([("Marked rows", shade)] if stretches else []), ("Threshold", dashes)])


def trace_ranges(trace: Trace, stretches: Sequence[tuple[int, int]], threshold: float) -> tuple[Range, Range]:
    """The rows and the z-scores that a plot of the trace must span."""
    rows = [max(trace.rows[0] - trace.window / 2, 0), trace.rows[-1] + trace.window / 2, *sum(stretches, ())]
    return (min(rows), max(rows)), (min(-3, *trace.z_scores), 1.15 * max(threshold, *trace.z_scores))


def round_ticks(span: Range) -> list[int]:
    """At most six round whole numbers."""
    low, high = span
    unit = 10 ** max(math.floor(math.log10((high - low) / 5)), 0)
    step = next(unit * each for each in (1, 2, 5, 10) if (high - low) / (unit * each) <= 5)
    return list(range(math.ceil(low / step) * step, math.floor(high) + 1, step))
