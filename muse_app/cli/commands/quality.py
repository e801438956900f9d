"""Compare generated rows with the real table."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from muse_app.cli.arguments import add_reading
from muse_app.cli.console import read_options, say, showing_progress
from muse_app.evaluation.report import QualityReport
from muse_app.generators.model import Model
from muse_app.generators.model_file import load_model
from muse_app.workflows.quality import assess
from muse_app.workflows.trials import assess_with_mark


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("generated", type=Path, metavar="MODEL.muse|FILE")
    parser.add_argument("--real", type=Path, required=True, metavar="TABLE", help="the table that was learnt from")
    parser.add_argument("--held-out", type=Path, metavar="TABLE", help="real rows that the generator never saw")
    parser.add_argument("--marked", type=Path, metavar="FILE", help="marked output, to show what the mark costs")
    parser.add_argument("--predict", metavar="COLUMN", help="measure usefulness for predicting this column")
    add_reading(parser)


def run(options: argparse.Namespace) -> None:
    generated = load_model(options.generated) if options.generated.suffix.lower() == ".muse" else options.generated
    with showing_progress() as progress:
        on_trial = isinstance(generated, Model) and options.marked is None
        judge: Callable[..., QualityReport] = assess_with_mark if on_trial else partial(assess, marked=options.marked)
        report = judge(
            generated,
            options.real,
            held_out=options.held_out,
            target=options.predict,
            options=read_options(options),
            progress=progress,
        )
    say(report.verdict, *(f"  {each.title}: {each.value}. {each.meaning}" for each in report.scores.figures()))
    if report.mark:
        pairs = zip(report.mark.marked.figures(), report.mark.unmarked.figures(), strict=True)
        say(report.mark.sentence, *(f"  {one.title}: {one.value} marked, {other.value} not" for one, other in pairs))
    say(*report.notes)
