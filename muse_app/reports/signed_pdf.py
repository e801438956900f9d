"""A PDF that carries its signed report after its last page, in comment lines that viewers ignore.

The report holds the digest of all that comes before it, and the lines can be written in only one way. So no byte of
the file can change unnoticed.
"""

import base64
import hashlib
import json

from muse_app.keys.signing import Document, Signer, canonical, signer_of

_MARKER = b"%MUSE signed report\n"
_END = b"startxref"


def sign_pdf(pages: bytes, report: Document, signer: Signer) -> bytes:
    return _joined(pages, signer.sign(report | {"pdf_sha256": hashlib.sha256(pages).hexdigest()}))


def carries_report(data: bytes) -> bool:
    return _MARKER in data


def intact_report(data: bytes) -> Document | None:
    """None unless the file is, byte for byte, the one that was signed."""
    pages, _, rest = data.rpartition(_MARKER)
    try:
        report = json.loads(base64.b64decode(rest.partition(b"\n" + _END)[0]))
        whole = report["pdf_sha256"] == hashlib.sha256(pages).hexdigest() and _joined(pages, report) == data
    except (KeyError, TypeError, ValueError, RecursionError):
        return None
    return report if whole and signer_of(report) else None


def _joined(pages: bytes, report: Document) -> bytes:
    """Viewers look for the pointer to the contents at the very end, so the pages' own is repeated there."""
    lines = base64.encodebytes(canonical(report)).splitlines(keepends=True)
    return pages + _MARKER + b"".join(b"%" + line for line in lines) + pages[pages.rindex(_END) :]
