"""The commands for keys, kits and the history."""

import argparse
import os

from muse_app.cli.console import ask_passphrase, say, showing_progress, unlocked
from muse_app.library.backups import backup_status
from muse_app.library.kit import check_is_kit
from muse_app.library.library import Library
from muse_app.workflows import history, kits

_KIT_PASSPHRASE = "MUSE_APP_KIT_PASSPHRASE"


def new_key(options: argparse.Namespace) -> None:
    library = Library()
    key = unlocked(library, lambda: library.create_key(options.name))
    say(
        f"Created the key “{key.name}”, fingerprint {key.fingerprint}.",
        f"Kept in: {library.where_kept(key)}.",
        "Without it no table that it marks can be checked. Back it up with “muse-app kit export”.",
    )


def list_keys(options: argparse.Namespace) -> None:
    library = Library()
    for key in library.keys():
        facts = f"created {key.created[:10]}  {library.where_kept(key)}. {backup_status(library, key).sentence}"
        say(f"{key.name}  {key.fingerprint}  {facts}")
    if not library.keys():
        say("There are no keys yet. Create one with “muse-app key new NAME”.")


def export_kit(options: argparse.Namespace) -> None:
    library = Library()
    key = library.find_key(options.key)
    passphrase = os.environ.get(_KIT_PASSPHRASE) or ask_passphrase("the kit", True, _KIT_PASSPHRASE)
    with showing_progress() as progress:
        unlocked(library, lambda: kits.export_kit(library, key, options.output, passphrase, progress))
    say(f"Saved the kit of “{key.name}” to {options.output}. Keep its passphrase apart from it.")


def import_kit(options: argparse.Namespace) -> None:
    library = Library()
    check_is_kit(options.file)
    passphrase = os.environ.get(_KIT_PASSPHRASE) or ask_passphrase("the kit", False, _KIT_PASSPHRASE)
    with showing_progress() as progress:
        say(unlocked(library, lambda: kits.import_kit(library, options.file, passphrase, progress)).sentence)


def show_history(options: argparse.Namespace) -> None:
    entries = history.history(Library(), " ".join(options.words))
    if options.output:
        history.export_history(entries, options.output)
        say(f"Saved {len(entries):,} entries to {options.output}.")
    else:
        say(*("  ".join(filter(None, entry.cells.values())) for entry in entries))
