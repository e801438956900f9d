"""Telling from its content what a file is, and saying why it is not a table."""

from __future__ import annotations

import mmap
import re
import zipfile
from pathlib import Path
from typing import Literal

from muse_app.tables.sheet import UnreadableFile, damaged

_EXPORT = "Export the table as CSV or XLSX from the program that it came from."
_UNPACK = "Unpack it and choose the table inside."
_PICKLE = "Such files can run code, so MUSE never opens them. Export the rows as CSV or Parquet instead."
_NOT_TABLES = (
    (rb"%PDF-", "a PDF document", _EXPORT),
    (
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0|....ftyp(hei|avif)",
        "an image",
        _EXPORT,
    ),
    (rb"\x80[\x02-\x05]", "a Python pickle", _PICKLE),
    (
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]",
        "a compressed archive",
        _UNPACK,
    ),
    (rb"SQLite format 3\0|....Standard (Jet|ACE) DB", "a database", _EXPORT),
    (rb"\{\\rtf", "a text document", _EXPORT),
    (rb"\x7fELF|MZ.\0", "a program", _EXPORT),
)
#: An XLS workbook's first record. In a locked one the password record follows it, after at most one other.
_XLS_START = b"\x09\x08\x10\x00\x00\x06\x05\x00"
_XLS_PASSWORD = re.compile(rb".{20}(\x86\0\0\0)?\x2f\0", re.DOTALL)
#: Comments and code fences around JSON.
JSON_REMARKS = ("//", "#", "```")


def detect_format(path: Path) -> Literal["workbook", "parquet", "text"]:
    with path.open("rb") as file:
        start = file.read(512)
    if not start:
        raise UnreadableFile("The file is empty. Copy or export it again.")
    if re.match(rb"PAR1[\x15\0]|PAR1$", start):
        return "parquet"
    if start.startswith(b"PARE\x15"):
        raise _password_protected()
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        _check_zip(path)
        return "workbook"
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        _check_old_office(path)
        return "workbook"
    for signature, kind, advice in _NOT_TABLES:
        if re.match(signature, start, re.DOTALL):
            raise _not_a_table(kind, advice)
    return "text"


def detect_text_format(start: str) -> Literal["json lines", "json list", "delimited"]:
    start = start.lstrip("\ufeff \t\r\n")
    if re.match(r"<(\?xml|!doctype|html|table|head|body|meta|svg)", start, re.IGNORECASE):
        raise _not_a_table("a web page or XML", "If a spreadsheet opens it, save it from there as XLSX.")
    if len(re.findall(r"[\x00-\x08\x0e-\x19\ufffe]", start)) > len(start) / 50:
        raise _not_a_table("binary data", _EXPORT)
    lines = (line for line in start.splitlines() if not line.startswith(JSON_REMARKS))
    if re.match(r'\s*\{\s*["}]', "".join(lines)):
        return "json lines"
    return "json list" if re.match(r'\[\s*(\{\s*["}]|\]\s*$)', start) else "delimited"


def _password_protected() -> UnreadableFile:
    return UnreadableFile("The file is password-protected. Open it with its password and save a copy without one.")


def _not_a_table(kind: str, advice: str) -> UnreadableFile:
    return UnreadableFile(f"The file is {kind}, not a table. {advice}")


def _check_zip(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            locked = any(entry.flag_bits & 1 for entry in archive.infolist())
            if locked or b"encryption-data" in _start_of(archive, "META-INF/manifest.xml"):
                raise _password_protected()
            kind = _start_of(archive, "mimetype")
    except zipfile.BadZipFile:
        raise damaged("workbook or zip archive") from None
    folders = {name.replace("\\", "/").split("/")[0] for name in names}
    if "xl" in folders or b"spreadsheet" in kind:
        return
    if "word" in folders or kind.endswith(b".text"):
        raise _not_a_table("a Word or text document", _EXPORT)
    if "ppt" in folders or b"presentation" in kind:
        raise _not_a_table("a presentation", _EXPORT)
    if any(name.endswith(".iwa") for name in names):
        raise _not_a_table("an Apple Numbers or Pages document", _EXPORT)
    if any(name.endswith("/data.pkl") for name in names):
        raise _not_a_table("a Python pickle", _PICKLE)
    raise _not_a_table("a zip archive", _UNPACK)


def _check_old_office(path: Path) -> None:
    """XLS, DOC and every encrypted Office file share a container, and differ in the names of its parts."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        names = ("EncryptedPackage", "WordDocument", "Workbook")
        parts = {name for name in names if data.find(name.encode("utf-16-le")) >= 0}
        start = data.find(_XLS_START)
        locked = start >= 0 and _XLS_PASSWORD.match(data[start : start + 32])
    if locked or "EncryptedPackage" in parts:
        raise _password_protected()
    if parts == {"WordDocument"}:
        raise _not_a_table("a Word document", _EXPORT)


def _start_of(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        return b""
    with archive.open(name) as part:
        return part.read(1 << 16)
