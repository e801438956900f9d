"""The evidence report on one or two pages."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QIODevice, QRectF
from PySide6.QtGui import QPdfWriter
from PySide6.QtWidgets import QApplication

from muse_app import atomic
from muse_app.gui.pdf import charts
from muse_app.gui.pdf.gauge import draw_gauge, faded
from muse_app.gui.pdf.pages import BODY, INKS, SMALL, TITLE, Paper, font
from muse_app.reports import facts, wording
from muse_app.reports.evidence import evidence
from muse_app.reports.facts import Fact, Room
from muse_app.workflows.checking.files import refuse_to_replace
from muse_app.workflows.checking.result import CheckResult

MOST_PAGES = 2
_ROOMS = (Room(12, 900), Room(8, 600), Room(5, 400), Room(3, 300), Room(2, 200), Room(1, 120), Room(1, 60))
_PLOT_HEIGHT, _PADDING = 150, 12


def write_pdf(result: CheckResult, destination: Path) -> None:
    """Works with no display. Where an application is running, any thread may call it."""
    refuse_to_replace(destination, [result.path])
    _start_qt()
    report = evidence(result)
    for room in _ROOMS:
        data, pages = _render(result, report, room)
        if pages <= MOST_PAGES:
            break
    with atomic.draft(destination) as path:
        path.write_bytes(data)


def _start_qt() -> None:
    """Fonts need an application. It is of the kind with widgets, since a process can never have a second one."""
    if QApplication.instance() is None:
        # Windows and macOS always have a display, and their offscreen platform finds no fonts.
        QApplication(["muse-app", *([] if sys.platform in ("win32", "darwin") else ["-platform", "offscreen"])])


def _render(result: CheckResult, report: dict[str, Any], room: Room) -> tuple[bytes, int]:
    """Into memory, because Qt does not report a full disk."""
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle("MUSE evidence report")
    writer.setCreator(f"MUSE {report['app_version']}")
    digest = report["file"]["sha256"]
    paper = Paper(writer, f"Check of {facts.moment(report['time'])}" + (f" · SHA-256 {digest[:16]}…" if digest else ""))
    try:
        _compose(paper, result, report, room)
    finally:
        paper.finish()
    return bytes(buffer.data().data()), paper.pages


def _compose(paper: Paper, result: CheckResult, report: dict[str, Any], room: Room) -> None:
    paper.write(paper.take(26, gap=8), "MUSE evidence report", 20, bold=True)
    _verdict(paper, report, room)
    _section(paper, "The file", facts.file_facts(report))
    _section(paper, "Where it came from", facts.origin_facts(report, room))
    _measurements(paper, result)
    paper.heading("What this result proves")
    paper.bullets(report["proves"])
    paper.heading("What it does not prove")
    paper.bullets(report["does_not_prove"])
    _section(paper, "How the check was made", facts.method_facts(report, room), keep_with=200)
    paper.heading("How to repeat it")
    paper.paragraph(Room(1, room.characters + 600).clip(report["how_to_repeat"]))


def _verdict(paper: Paper, report: dict[str, Any], room: Room) -> None:
    roomy = Room(1, room.characters + 150)
    headline, rest = roomy.clip(report["headline"]), "\n".join(map(roomy.clip, report["explanation"]))
    width = paper.width - 2 * _PADDING - 4
    first = paper.height_of(headline, width, TITLE, bold=True) + 5
    box = paper.take(first + paper.height_of(rest, width, BODY + 1) + 2 * _PADDING)
    ink = INKS.mark if report["verdict"] == "found" else INKS.chance
    paper.painter.fillRect(box, faded(ink, 0.1))
    paper.painter.fillRect(QRectF(box.left(), box.top(), 4, box.height()), ink)
    inside = box.adjusted(_PADDING + 4, _PADDING, -_PADDING, -_PADDING)
    paper.write(inside, headline, TITLE, bold=True)
    paper.write(inside.adjusted(0, first, 0, 0), rest, BODY + 1)


def _section(paper: Paper, title: str, lines: list[Fact], keep_with: float = 40) -> None:
    if lines:
        paper.heading(title, keep_with)
    for label, text in lines:
        paper.fact(label, text)


def _measurements(paper: Paper, result: CheckResult) -> None:
    if result.z is None or result.threshold is None:
        return
    paper.heading("The measurement", keep_with=80)
    gauge = paper.take(46, gap=8)
    paper.painter.setFont(font(BODY - 1))
    draw_gauge(paper.painter, gauge, result.z, result.threshold, INKS)
    for figure in wording.figures(result):
        meaning = paper.height_of(figure.meaning, paper.width - 210)
        strip = paper.take(max(meaning, paper.height_of(figure.value, 88, bold=True)))
        paper.write(strip, figure.name, ink=INKS.muted)
        paper.write(QRectF(strip.left() + 118, strip.top(), 88, strip.height()), figure.value, bold=True)
        paper.write(strip.adjusted(210, 0, 0, 0), figure.meaning)
    _plots(paper, result, result.threshold)


def _plots(paper: Paper, result: CheckResult, threshold: float) -> None:
    if result.histogram is None:
        return
    width = (paper.width - 24) / 2
    titles = wording.HISTOGRAM_TITLE, wording.TRACE_TITLE
    captions = wording.histogram_caption(result), wording.trace_caption(result)
    strip = paper.take(32 + _PLOT_HEIGHT + max(paper.height_of(caption, width, SMALL) for caption in captions))
    left, right = (QRectF(x, strip.top() + 28, width, _PLOT_HEIGHT) for x in (strip.left(), strip.right() - width))
    charts.draw_histogram(paper.painter, left, result.histogram)
    if result.trace:
        charts.draw_trace(paper.painter, right, result.trace, result.stretches, threshold)
    for area, title, caption, drawn in zip((left, right), titles, captions, (True, result.trace), strict=True):
        paper.write(area.translated(0, -18), title, bold=True)
        paper.write(area.translated(0, _PLOT_HEIGHT + 4 if drawn else 0), caption, SMALL, ink=INKS.muted)
