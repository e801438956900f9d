"""Back up a key or hand it to another computer, restore it, and say what deleting it would cost."""

import contextlib
from pathlib import Path

from muse_app import atomic
from muse_app.errors import UserError
from muse_app.keys.sealing import check_new_passphrase
from muse_app.library.backups import backup_status, count, record_backup
from muse_app.library.kit import Kit, fingerprint_on, read_kit, seal_kit
from muse_app.library.library import Library
from muse_app.library.merging import Imported, merge
from muse_app.library.records import KeyInfo, now
from muse_app.progress import Progress

_NAMES_SHOWN = 5


def export_kit(
    library: Library, key: KeyInfo, destination: Path, passphrase: str, progress: Progress | None = None
) -> None:
    """The kit takes every profile: the key may yet mark with any of them, and could then not be checked without it."""
    progress = progress or Progress()
    check_new_passphrase(passphrase)
    _refuse_to_replace_a_key(library, key, destination)
    progress.update("Reading the key", 0.0)
    secret = library.secret(key)
    kit = Kit(key.name, key.created, now(), secret, library.profiles(), library.recipients(key), library.releases(key))
    progress.update("Encrypting the kit", 0.2)
    with atomic.draft(destination) as path:
        with contextlib.suppress(OSError):  # A USB stick's file system may have no permissions.
            path.chmod(0o600)
        path.write_bytes(seal_kit(kit, passphrase))
        progress.update("Reading the kit back", 0.6)
        if not _reads_back(path, passphrase, kit):
            raise atomic.WriteError(f"{destination.name} did not read back as it was written. Try another disk.")
        progress.update("Saving the kit", 1.0)
    with library.database.transaction() as connection:
        record_backup(connection, kit)


def import_kit(library: Library, source: Path, passphrase: str, progress: Progress | None = None) -> Imported:
    """`PassphraseNeeded` from here is about this computer's key file; the kit's own is `WrongPassphrase`."""
    progress = progress or Progress()
    progress.update("Opening the kit", 0.0)
    kit = read_kit(source, passphrase)
    progress.update("Adding the key and its records", 0.7)
    return merge(library, kit)


def deletion_warning(library: Library, key: KeyInfo) -> str:
    """What could no longer be checked, and whether a backup could undo it."""
    releases, recipients = library.releases(key), library.recipients(key)
    parts = [f'Without the key "{key.name}", no table that it marked can be recognised on this computer.']
    if releases:
        rows = count(sum(release.rows for release in releases), "row")
        parts.append(f"It marked {count(len(releases), 'table')} ({rows}), the latest on {releases[-1].time[:10]}.")
    else:
        parts.append("The history here lists no such table.")
    if recipients:
        others = len(recipients) - _NAMES_SHOWN
        names = ", ".join(recipients[:_NAMES_SHOWN]) + (f" and {count(others, 'other')}" if others > 0 else "")
        parts.append(f"Copies could no longer be traced to {names}.")
    backup = backup_status(library, key)
    if backup.state == "missing":
        parts.append("The key has no backup, so this cannot be undone.")
    else:
        parts.append(f"{backup.sentence} Only that file and its passphrase can bring the key back.")
    return " ".join(parts)


def _refuse_to_replace_a_key(library: Library, key: KeyInfo, destination: Path) -> None:
    if not destination.is_file():
        return
    if any(own.exists() and destination.samefile(own) for own in (library.database.path, library.stores.file.path)):
        raise UserError(f"{destination.name} is one of MUSE's own files. Choose another name.")
    if fingerprint_on(destination) not in (None, key.fingerprint):
        raise UserError(f"{destination.name} is the backup of a different key. Choose another name.")


def _reads_back(path: Path, passphrase: str, kit: Kit) -> bool:
    try:
        return read_kit(path, passphrase) == kit
    except UserError:
        return False
