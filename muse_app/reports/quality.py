"""What the quality report says on paper and in JSON. It holds figures and column names, and no row."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from muse_app import atomic
from muse_app.evaluation.report import QualityReport
from muse_app.library.library import Library
from muse_app.library.records import now
from muse_app.version import VERSION
from muse_app.workflows.outputs import check_output, check_report_suffix

FORMAT_VERSION = 1
NOT_PROMISED = (
    "That the rows are anonymous in law. That is a judgement for the controller, which these figures can inform.",
    "That no attack could succeed. Three were tried, by an attacker who holds only the synthetic rows. An interval "
    "that reaches high means that too few people were held out to rule a risk out.",
    "That nothing can be learnt about groups. What is true of many real people is true of the synthetic ones too.",
    "That no invented name, number or address belongs to someone. One can equal a real one by chance.",
    "That the generator file may be shared. It was learnt from real data, and is not judged here.",
    "That every analysis will give the real answer. Rare values and weak relations are the first to be lost.",
)
RISK_SCALE = "Each is an attack's extra success on people who were learnt from, with its 95% interval. 0% is best."
NO_RISKS = "The risks were not measured: that takes at least 10 real people whom the generator never learnt from."


def quality_content(report: QualityReport, subject: str, real: str) -> dict[str, Any]:
    """`subject` and `real` name the generator or generated file, and the real table."""
    return {
        "format": "muse-quality",
        "format_version": FORMAT_VERSION,
        "app_version": VERSION,
        "time": now(),
        "subject": subject,
        "real": real,
        "grade": report.grade,
        "verdict": report.verdict,
        "tables": [_table(each) for each in report.tables or [report]],
        "does_not_promise": list(NOT_PROMISED),
    }


def check_report_path(
    path: Path, inputs: Sequence[Path], library: Library | None = None, replace: bool = False
) -> None:
    check_report_suffix(path)
    check_output(path, inputs, library, replace)


def save_quality_json(content: dict[str, Any], destination: Path, replace: bool = False) -> None:
    with atomic.draft(destination, replace) as path:
        path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _table(report: QualityReport) -> dict[str, Any]:
    return {
        "name": report.table,
        "grade": report.grade,
        "verdict": report.verdict,
        "real_rows": report.real_rows,
        "real_people": report.real_people,
        "held_out_rows": report.held_out_rows,
        "columns": report.treatments,
        "risks": [asdict(risk) | {"in_words": risk.figure().meaning} for risk in report.risks],
        "copied_people": report.copied and asdict(report.copied),
        "expectations": [asdict(each) | {"kept": each.kept} for each in report.expectations],
        "fidelity": asdict(report.scores) | {"columns": {each.column: each.score for each in report.histograms}},
        "cost_of_the_mark": report.mark and asdict(report.mark),
        "not_judged": report.not_judged,
        "notes": report.notes,
    }
