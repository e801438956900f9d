"""From a finished folder to its list of contents, its archive and the archive's checksum."""

import hashlib
import sys
import tarfile
import zipfile
from pathlib import Path

from notices import Component

_LEVEL = 1  # Higher levels take several times as long over gigabytes of libraries, and save little.


def write_contents(folder: Path, parts: list[Component]) -> None:
    """CONTENTS.txt is for people, and SHA256SUMS for `sha256sum --check`."""
    rows = [("Component", "Version", "Licence"), *((part.name, part.version, part.licence) for part in parts)]
    lines = [
        folder.name,
        "",
        "MUSE is under the Apache License 2.0: see LICENSE.txt. It comes with the components below, whose licences",
        "are in the folder `licences`. SHA256SUMS lists every file.",
        "",
        *(f"{name:<28} {version:<24} {licence}" for name, version, licence in rows),
    ]
    _write_lines(folder / "CONTENTS.txt", lines)
    files = [path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink()]
    _write_lines(folder / "SHA256SUMS", [_checksum_line(path, folder) for path in files])


def pack(folder: Path) -> Path:
    """A zip on Windows. Elsewhere a tar, which keeps links and the right to run."""
    if sys.platform == "win32":
        archive = folder.with_name(f"{folder.name}.zip")
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=_LEVEL, strict_timestamps=False) as file:
            for path in sorted(folder.rglob("*")):
                file.write(path, path.relative_to(folder.parent))
    else:
        archive = folder.with_name(f"{folder.name}.tar.gz")
        with tarfile.open(archive, "w:gz", compresslevel=_LEVEL) as tar:
            tar.add(folder, folder.name, filter=_for_anyone)
    _write_lines(archive.with_name(f"{archive.name}.sha256"), [_checksum_line(archive, archive.parent)])
    return archive


def _for_anyone(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Without the builder's account or umask."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def _checksum_line(path: Path, base: Path) -> str:
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.relative_to(base).as_posix()}"


def _write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
