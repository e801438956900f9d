"""Files as evidence: which to check, and their digests."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from muse_app.errors import UserError
from muse_app.progress import Progress
from muse_app.tables.read.sheets import TABLE_SUFFIXES


def sha256_of(path: Path, progress: Progress) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 22):
            progress.stop_if_cancelled()
            digest.update(chunk)
    return digest.hexdigest()


def files_to_check(paths: Iterable[Path]) -> list[Path]:
    """The files that were named, and every table at any depth in the folders that were, each once."""
    files: list[Path] = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        tables = sorted(filter(_is_table, path.rglob("*")))
        if not tables:
            raise UserError(f"The folder {path} holds no table ({', '.join(sorted(TABLE_SUFFIXES))}).")
        files += tables
    return list(dict.fromkeys(files))


def refuse_to_replace(destination: Path, checked: Iterable[Path]) -> None:
    """A checked file is evidence, and no report or table of results may take its place."""
    if destination.exists() and any(path.exists() and path.samefile(destination) for path in checked):
        raise UserError(f"{destination.name} is one of the files being checked. Choose another name.")


def _is_table(path: Path) -> bool:
    """Excel's lock files and macOS's resource forks bear a table's suffix, but hold none."""
    return path.suffix.lower() in TABLE_SUFFIXES and not path.name.startswith(("~$", "._")) and not path.is_dir()


def printable(name: str) -> str:
    """A file's name need not be valid Unicode, but what is shown and stored must be."""
    return name.encode(errors="replace").decode()
