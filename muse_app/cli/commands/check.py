"""Look for marks in files and folders."""

import argparse
import json
import sys
from pathlib import Path

from muse_app.cli.arguments import add_output, add_reading, rate
from muse_app.cli.console import read_options, say, showing_progress, unlocked
from muse_app.errors import UserError
from muse_app.library.library import Library
from muse_app.reports import evidence
from muse_app.system_libraries import require_window_support
from muse_app.tables.write.saving import output_format
from muse_app.workflows.checking.checker import Checker, CheckSettings
from muse_app.workflows.checking.files import files_to_check, refuse_to_replace
from muse_app.workflows.checking.result import CheckResult


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--key", metavar="NAME", help="try only this key")
    parser.add_argument("--false-alarm", type=rate, default=1e-6, metavar="P", help="per file (default 1e-6)")
    parser.add_argument("--recipient", action="append", default=[], metavar="NAME", help="try this name as well")
    parser.add_argument("--json", action="store_true", help="print one line of JSON per file")
    parser.add_argument(
        "--report", action="append", default=[], type=Path, metavar="FILE", help="save the evidence as .pdf or .json"
    )
    add_output(parser, "FILE", "save the table of results as CSV or XLSX", required=False)
    add_reading(parser)


def run(options: argparse.Namespace) -> int:
    library, files = Library(), files_to_check(options.files)
    _check_destinations(options, files)
    settings = CheckSettings(options.key, options.false_alarm, options.recipient, reading=read_options(options))
    checker, results = unlocked(library, lambda: Checker(library, settings)), []
    with showing_progress() as progress:
        for result in checker.check_all(files, progress):
            results.append(result)
            if options.json:
                say(json.dumps(result.summary()))
            elif result.verdict != "unreadable":
                say(*describe(result))
            if result.verdict == "unreadable":
                say()
                print(f"muse-app: {result.name}: {result.reason}", file=sys.stderr)
    if options.output:
        evidence.export_results(results, options.output)
    for path in options.report if results[0].verdict != "unreadable" else ():
        _save_report(results[0], path)
    return 2 if any(result.verdict == "unreadable" for result in results) else 0


def describe(result: CheckResult) -> list[str]:
    lines = [*result.sentences, *result.notes]
    if result.z is not None:
        lines.append(
            f"z-score {result.z:.1f}, threshold {result.threshold:.1f}, p-value {result.p_text}; "
            f"{result.rows:,} rows and {len(result.columns_used)} of {len(result.columns)} columns used."
        )
    return [f"{result.path}: {result.headline}", *(f"  {line}" for line in lines)]


def _check_destinations(options: argparse.Namespace, files: list[Path]) -> None:
    if options.report and len(files) > 1:
        raise UserError("A report is about one file. Check them one at a time, or save the table of results with -o.")
    for path in options.report:
        if path.suffix.lower() not in (".pdf", ".json"):
            raise UserError(f"A report's name must end in .pdf or .json, and {path.name} does not.")
        refuse_to_replace(path, files)
    if options.output:
        output_format(options.output)
        refuse_to_replace(options.output, files)


def _save_report(result: CheckResult, path: Path) -> None:
    if path.suffix.lower() == ".json":
        evidence.save_json(result, path)
        return
    require_window_support(offscreen=True)
    from muse_app.gui.pdf.evidence_pages import write_pdf

    write_pdf(result, path)
