"""Back up a key, or carry it to another computer."""

import argparse
import os
from functools import partial
from pathlib import Path

from muse_app.cli.arguments import add_action, add_output
from muse_app.cli.console import ask_passphrase, say, showing_progress, unlocked
from muse_app.library.kit import check_is_kit
from muse_app.library.library import Library
from muse_app.workflows import kits

_KIT_PASSPHRASE = "MUSE_APP_KIT_PASSPHRASE"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    export = add_action(actions, "export", export_kit, "save a key's backup, or a kit for checking only")
    export.add_argument("--key", required=True, metavar="NAME")
    export.add_argument(
        "--checking", action="store_true", help="a kit that can check, but not generate or sign receipts"
    )
    add_output(export, "FILE", "the kit to write; a kit of the same key is renewed")
    add_action(actions, "import", import_kit, "merge a kit or backup").add_argument("file", type=Path, metavar="FILE")


def export_kit(options: argparse.Namespace) -> None:
    library = Library()
    key = unlocked(library, lambda: library.find_key(options.key))
    renewing = kits.check_destination(library, key, options.output, options.replace)
    passphrase = os.environ.get(_KIT_PASSPHRASE) or ask_passphrase("the kit", not renewing, _KIT_PASSPHRASE)
    export = partial(kits.export_kit, library, key, options.output, checking=options.checking, replace=options.replace)
    with showing_progress() as progress:
        outcome = unlocked(library, lambda: export(passphrase, progress))
    say(outcome, "Keep its passphrase apart from it.")


def import_kit(options: argparse.Namespace) -> None:
    library = Library()
    check_is_kit(options.file)
    passphrase = os.environ.get(_KIT_PASSPHRASE) or ask_passphrase("the kit", False, _KIT_PASSPHRASE)
    with showing_progress() as progress:
        say(unlocked(library, lambda: kits.import_kit(library, options.file, passphrase, progress)).sentence)
