"""Make a synthetic table."""

import argparse
from functools import partial
from pathlib import Path

from muse_app.cli.arguments import add_computing, add_output, count
from muse_app.cli.console import say, showing_progress, unlocked
from muse_app.errors import UserError
from muse_app.generators.model_file import load_model
from muse_app.generators.sampling.conditions import parse_conditions
from muse_app.library.library import Library
from muse_app.library.names import CloseRecipient, SimilarRecipient
from muse_app.watermark.format.schemes import SCHEME_NAMES, Scheme
from muse_app.workflows import generate as generating


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL.muse")
    parser.add_argument("--rows", type=count, required=True, metavar="N", help="rows or, for linked tables, people")
    add_output(parser, "OUT", "a .csv, .xlsx or .parquet file; for linked tables .xlsx, .sqlite or a folder")
    marking = parser.add_mutually_exclusive_group(required=True)
    marking.add_argument("--key", metavar="NAME", help="mark the table with this key")
    marking.add_argument("--unmarked", action="store_true")
    parser.add_argument(
        "--recipient", action="append", default=[], metavar="NAME", help="whose copy it is; repeat for one table each"
    )
    parser.add_argument("--recipients", type=Path, metavar="FILE", help="a UTF-8 text file with one name on each line")
    parser.add_argument("--same-recipient", action="store_true", help="accept another spelling of a known recipient")
    parser.add_argument("--new-recipient", action="store_true", help="accept a name that is close to a known one")
    parser.add_argument("--receipt", type=Path, metavar="FILE.json", help="save the signed receipt of the release")
    parser.add_argument("--purpose", metavar="TEXT", help="a note for the history")
    parser.add_argument("--where", action="append", default=[], metavar="CONDITION", help="such as 'region = North'")
    parser.add_argument("--excerpt", type=count, metavar="N", help="the fewest rows that must be recognised (50)")
    parser.add_argument("--least-visible", action="store_true", help="mask repeated tokens")
    add_computing(parser)
    method = parser.add_argument_group("the method")
    method.add_argument("--scheme", choices=SCHEME_NAMES, default="rare")
    method.add_argument("--candidates", type=int, metavar="M", help="rows drawn for each one kept")
    method.add_argument("--keyed-positions", action="store_true", help="jv: the key picks the columns")
    method.add_argument("--log-bins", action="store_true", help="pc: bin numbers in the log domain")


def run(options: argparse.Namespace) -> None:
    library, model = Library(), load_model(options.model)
    recipients = [*options.recipient, *(_names_in(options.recipients) if options.recipients else ())]
    request = generating.Request(
        options.rows,
        options.output,
        None if options.unmarked else unlocked(library, partial(library.find_key, options.key)),
        recipient=recipients[0] if recipients else None,
        purpose=options.purpose,
        excerpt_rows=options.excerpt,
        scheme=Scheme(options.scheme, options.least_visible, options.keyed_positions, options.log_bins),
        candidates=options.candidates,
        conditions=parse_conditions(options.where),
        seed=options.seed,
        device=options.device,
        replace=options.replace,
        inputs=[path for path in (options.model, options.recipients) if path],
        new_recipient=options.new_recipient,
        receipt=options.receipt,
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
    except CloseRecipient as error:
        raise UserError(f"{error} If it is someone else, add --new-recipient.") from error


def _names_in(path: Path) -> list[str]:
    try:
        return [line for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    except (OSError, UnicodeError) as error:
        raise UserError(f"{path.name} could not be read as UTF-8 text with one name on each line.") from error
