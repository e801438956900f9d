"""The quality report as a PDF that can be filed."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from muse_app import atomic
from muse_app.evaluation.report import QualityReport
from muse_app.gui.pdf.pages import HEADING, INKS, WARNING, Paper, render
from muse_app.library.records import now
from muse_app.reports import facts
from muse_app.reports.quality import NO_RISKS, NOT_PROMISED, RISK_SCALE, quality_content, save_quality_json
from muse_app.version import VERSION


def save_quality(report: QualityReport, subject: str, real: str, destination: Path, replace: bool = False) -> None:
    """As PDF or JSON, by the suffix."""
    if destination.suffix.lower() == ".json":
        save_quality_json(quality_content(report, subject, real), destination, replace)
        return
    footer = f"Measured on {facts.moment(now())} with MUSE {VERSION}"
    data, _ = render("MUSE quality and privacy report", footer, partial(_compose, report, subject, real))
    with atomic.draft(destination, replace) as path:
        path.write_bytes(data)


def _compose(report: QualityReport, subject: str, real: str, paper: Paper) -> None:
    _verdict(report, paper)
    paper.section("What was compared", [("Synthetic", subject), ("Real", real)])
    for table in report.tables or [report]:
        if report.tables:
            paper.heading(f"The table “{table.table}”", keep_with=120)
            _verdict(table, paper, HEADING)
        _table(table, paper)
    paper.heading("What this report does not promise")
    paper.bullets(NOT_PROMISED)


def _verdict(report: QualityReport, paper: Paper, *size: int) -> None:
    headline, _, rest = report.verdict.partition(". ")
    paper.callout(headline.removesuffix(".") + ".", rest, INKS.mark if report.grade == "good" else WARNING, *size)


def _table(report: QualityReport, paper: Paper) -> None:
    paper.section("What was done to each column", list(report.treatments.items()))
    paper.heading("Risks to the real people")
    for figure in (risk.figure() for risk in report.risks):
        paper.figure(figure.title, figure.value, figure.meaning)
    paper.paragraph(RISK_SCALE if report.risks else NO_RISKS, ink=INKS.muted)
    if report.expectations:
        paper.heading("What holds in the real table")
        paper.bullets([str(each) for each in sorted(report.expectations, key=lambda each: each.kept)])
    paper.heading("How alike the tables are")
    for figure in report.scores.figures():
        paper.figure(figure.title, figure.value, figure.meaning)
    sizes = (
        f"{report.scores.rows:,} synthetic rows were compared with {report.real_rows:,} real ones, of "
        f"{report.real_people:,} people or other subjects, and with {report.held_out_rows:,} that were held out."
    )
    paper.paragraph(" ".join([sizes, *([report.mark.sentence] if report.mark else [])]), ink=INKS.muted)
    if lines := [*report.not_judged, *report.notes]:
        paper.heading("What was not judged")
        paper.bullets(lines)
