"""The commands that train, load, use and judge generators."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from muse_app.cli.checking import describe
from muse_app.cli.console import read_options, say, showing_progress, unlocked
from muse_app.errors import UserError
from muse_app.evaluation.report import QualityReport
from muse_app.generators.conditions import parse_conditions
from muse_app.generators.model import Model
from muse_app.generators.model_file import load_model
from muse_app.library.library import Library
from muse_app.library.names import SimilarRecipient
from muse_app.resources import SAMPLE_TABLE
from muse_app.watermark.schemes import Scheme
from muse_app.workflows import generate as generating
from muse_app.workflows import screening
from muse_app.workflows import train as training
from muse_app.workflows.check import Checker
from muse_app.workflows.import_tabsyn import import_tabsyn
from muse_app.workflows.load import load_pool
from muse_app.workflows.quality import assess
from muse_app.workflows.trials import assess_with_mark


def train(options: argparse.Namespace) -> None:
    if options.epsilon is not None and options.kind != "private":
        raise UserError("--epsilon belongs to --kind private.")
    with showing_progress() as progress:
        plan = training.plan_training(options.table, read_options(options), progress.part(0, 0.05))
        plan.correct(_by_column(options.type), _by_column(options.read_as))
        model = training.train(
            plan,
            options.output,
            kind=options.kind,
            seed=options.seed,
            device=options.device,
            settings=None if options.epsilon is None else {"epsilon": options.epsilon},
            screen=partial(screening.note_on_marked_training, Library()),
            progress=progress.part(0.05, 1),
        )
    _describe_model(model, options.output)


def import_generator(options: argparse.Namespace) -> None:
    library = Library()
    with showing_progress() as progress:
        if options.path.is_dir():
            screen = partial(screening.note_on_marked_training, library)
            model = import_tabsyn(options.path, options.output, progress, screen=screen)
        else:
            load = partial(
                load_pool,
                options.path,
                options.output,
                synthetic=options.synthetic,
                options=read_options(options),
                progress=progress,
                screen=partial(screening.refuse_marked_pool, library),
            )
            model = unlocked(library, load)
            model.notes.append(generating.pool_yield(model))
    _describe_model(model, options.output)


def generate(options: argparse.Namespace) -> None:
    library, model = Library(), load_model(options.model)
    recipients = [*options.recipient, *(_names_in(options.recipients) if options.recipients else ())]
    request = generating.Request(
        options.rows,
        options.output,
        None if options.unmarked else library.find_key(options.key),
        recipient=recipients[0] if recipients else None,
        purpose=options.purpose,
        excerpt_rows=options.excerpt,
        scheme=Scheme(options.scheme, options.least_visible, options.keyed_positions, options.log_bins),
        candidates=options.candidates,
        conditions=parse_conditions(options.where),
        seed=options.seed,
        device=options.device,
        confirm_recipient=options.same_recipient,
    )
    if request.key:
        unlocked(library, partial(library.secret, request.key))
    try:
        with showing_progress() as progress:
            if options.recipients or len(recipients) > 1:
                for generated in generating.generate_copies(library, model, request, recipients, progress):
                    say(*generated.sentences)
            else:
                say(*generating.generate(library, model, request, progress).sentences)
    except SimilarRecipient as error:
        raise UserError(f"{error} To go on as the same recipient, add --same-recipient.") from error


def quality(options: argparse.Namespace) -> None:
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


def demo(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="muse-demo-") as scratch, showing_progress() as progress:
        folder = Path(scratch)
        library = Library(folder / "app", throwaway=True)
        say("1. Training a generator on the fictional sample table.")
        plan = training.plan_training(SAMPLE_TABLE)
        model = training.train(plan, folder / "sample.muse", progress=progress.part(0, 0.8))
        say("2. Creating a throwaway key.")
        key = library.create_key("Demo key")
        say("3. Making a marked table for a recipient.")
        request = generating.Request(1_000, folder / "marked.csv", key, recipient="Example Partner")
        say(*(f"  {line}" for line in generating.generate(library, model, request, progress.part(0.8, 1)).sentences))
        say("4. Checking the marked table, and then the sample itself, which carries no mark.")
        for result in Checker(library).check_all([request.output, SAMPLE_TABLE]):
            result.path = Path(result.name)
            say(*describe(result))


def _by_column(assignments: list[str]) -> dict[str, str]:
    return {name.strip(): value.strip() for name, _, value in (each.rpartition("=") for each in assignments)}


def _describe_model(model: Model, path: Path) -> None:
    say(f"Saved the generator to {path}. Its columns:", *(f"  {name}: {kind}" for name, kind in model.columns))
    say(*(f"Rule kept: {rule}." for rule in model.rules), *model.notes)


def _names_in(path: Path) -> list[str]:
    try:
        return [line for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    except (OSError, UnicodeError) as error:
        raise UserError(f"{path.name} could not be read as UTF-8 text with one name on each line.") from error
