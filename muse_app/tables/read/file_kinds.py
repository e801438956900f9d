"""Telling from its content what a file is, and saying why it is not a table."""

from __future__ import annotations

import contextlib
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Literal

from muse_app.tables.read.member import Member
from muse_app.tables.sheet import Refusal, UnreadableFile, damaged

FileFormat = Literal["text", "workbook", "parquet", "sqlite"]

EXPORT = "Export the table as CSV or XLSX from the program that it came from."
_PICKLE = "Such files can run code, so MUSE never opens them. Export the rows as CSV or Parquet instead."
#: A pickle's protocol and first opcode, or the folder in which torch.save zips one.
_PICKLE_START = re.compile(
    rb"\x80[\x02\x03][c(\]})\x8a]|\x80[\x04\x05]\x95|PK\x03\x04.{26}[^\0]{0,200}data\.pkl", re.DOTALL
)
_FORMATS: dict[bytes, FileFormat] = {
    rb"PAR1[\x15\0]|PAR1$": "parquet",
    rb"SQLite format 3\0": "sqlite",
}
_PICTURE = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0|....ftyp(hei|avif|mif1)"
_OTHERS: tuple[tuple[bytes, str, str, Refusal], ...] = (
    (rb"%PDF-", "a PDF document", EXPORT, "unsupported"),
    (
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]",
        "a compressed archive",
        "Unpack it and choose the table inside.",
        "unsupported",
    ),
    (rb"....Standard (Jet|ACE) DB|PGDMP|.{8}DUCK", "a database", EXPORT, "unsupported"),
    (rb"ARROW1\0|\$FL[23]@|<stata_dta>|\0{12}\xc2\xea\x81\x60", "a statistics program's data", EXPORT, "unsupported"),
    (rb"\{\\rtf", "an RTF document", "Open it and save it as DOCX.", "unsupported"),
    (rb"\x7fELF|MZ.\0", "a program", "Check that it is the right file.", "no table"),
)
#: An XLS workbook's first record. In a locked one the password record follows it, after at most one other.
_XLS_START = b"\x09\x08\x10\x00\x00\x06\x05\x00"
_XLS_PASSWORD = re.compile(rb".{20}(\x86\0\0\0)?\x2f\0", re.DOTALL)


def is_pickle(start: bytes) -> bool:
    """Judged by a file's first 256 bytes."""
    return bool(_PICKLE_START.match(start))


def detect_format(member: Member) -> FileFormat:
    start = member.start(1024)
    if not start:
        raise UnreadableFile("The file is empty. Copy or export it again.", "empty")
    if is_pickle(start):
        raise not_read("a Python pickle", _PICKLE)
    if start.startswith(b"PARE\x15"):
        raise password_protected()
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_format(member)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return _old_office_format(member)
    for signature, found in _FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            return found
    if re.match(_PICTURE, start, re.DOTALL):
        raise picture("a picture")
    for signature, what, advice, kind in _OTHERS:
        if re.match(signature, start, re.DOTALL):
            raise not_read(what, advice, kind)
    return "text"


def password_protected() -> UnreadableFile:
    return UnreadableFile(
        "The file is password-protected. Open it with its password and save a copy without one.", "locked"
    )


def picture(what: str) -> UnreadableFile:
    return UnreadableFile(
        f"The file is {what}, and MUSE cannot read text in an image. If it shows a table, ask for the file that it "
        "was made from, or turn it into a spreadsheet with a text recognition (OCR) program.",
        "picture",
    )


def not_read(what: str, advice: str, kind: Refusal = "unsupported") -> UnreadableFile:
    fault = "not a table" if kind == "no table" else "which MUSE does not read"
    return UnreadableFile(f"The file is {what}, {fault}. {advice}", kind)


@contextlib.contextmanager
def unpacking(what: str) -> Iterator[None]:
    """The standard library has many ways to say that packed data is broken."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, OverflowError):
        raise damaged(what) from None
    except NotImplementedError:
        raise not_read("packed by an unusual method", "Unpack it and choose the table inside.") from None


def _zip_format(member: Member) -> FileFormat:
    with unpacking("workbook or zip archive"), zipfile.ZipFile(member.file) as archive:
        names = {name.replace("\\", "/") for name in archive.namelist()}
        locked = any(entry.flag_bits & 1 for entry in archive.infolist())
        if locked or b"encryption-data" in _start_of(archive, "META-INF/manifest.xml"):
            raise password_protected()
        kind = _start_of(archive, "mimetype")
    if any(name.startswith("xl/workbook") for name in names) or b"spreadsheet" in kind:
        return "workbook"
    if "word/document.xml" in names or kind.endswith(b".text"):
        raise not_read("a Word or text document", EXPORT)
    if "ppt/presentation.xml" in names or b"presentation" in kind:
        raise not_read("a presentation", "Save it as PDF.")
    if "Index/Document.iwa" in names:
        raise not_read("an Apple Numbers or Pages document", EXPORT)
    raise not_read("a zip archive", "Unpack it and choose the table inside.")


def _old_office_format(member: Member) -> FileFormat:
    """XLS, DOC and every encrypted Office file share a container, and differ in the names of its parts."""
    data = member.start()
    parts = {name for name in ("EncryptedPackage", "WordDocument", "Workbook") if name.encode("utf-16-le") in data}
    start = data.find(_XLS_START)
    if "EncryptedPackage" in parts or (start >= 0 and _XLS_PASSWORD.match(data[start : start + 32])):
        raise password_protected()
    if parts == {"WordDocument"}:
        raise not_read("a Word 97-2003 document", "Open it and save it as DOCX.")
    return "workbook"


def _start_of(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        return b""
    with archive.open(name) as part:
        return part.read(1 << 16)
